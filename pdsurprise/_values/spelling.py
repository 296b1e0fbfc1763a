"""Text that is really something else: numbers, durations or dates that a reader left unparsed."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from . import scalars
from .scalars import BOOLEAN, TEXT
from .values import Labels, Values

TO_NUMBERS = "pd.to_numeric, or read the file with decimal=, thousands= and na_values="

# A sign, a currency or a unit may stand around the digits. A letter right before them makes a code.
_NUMBER = re.compile(
    r"""\s* \(? [-+\u2212]? ([$€£¥₹]\s* | [A-Z]{3}\s)? -?
    (?P<whole> \d{1,3}([\s,.'\u2019]\d{3})+ | \d+ | (?=[.,]\d)) ([.,]\d+)?
    ([eE][-+]?\d+)? (\s*[^\d\s.,()]{1,4})? \)? \s*""",
    re.VERBOSE,
)
_DURATION = re.compile(r"-?\d+ days \+?\d\d:\d\d:\d\d(\.\d+)?")
_DATE = re.compile(r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4})")
_MARKERS = frozenset(
    spell(word)
    for word in ("-", "--", ".", "..", "?", "n/a", "n.a.", "na", "nan", "null", "none", "\\n")
    for spell in (str.lower, str.upper, str.title)
)
_EXAMPLES = 100


def looks_like_date(label: Any) -> bool:
    return isinstance(label, str) and _DATE.match(label) is not None


def _numbers(labels: Sequence[Any]) -> list[re.Match[str]]:
    """The labels that read as numbers, if nearly all do."""
    matches = [match for label in labels if (match := _NUMBER.fullmatch(scalars.text(label)))]
    return matches if len(matches) >= 0.9 * len(labels) else []


def examples(labels: Sequence[Any]) -> list[Any]:
    """A few labels from all through the list and, among numbers, any mark for a missing one."""
    some = list(labels[:: len(labels) // _EXAMPLES + 1])
    return some + sorted(_MARKERS.intersection(labels)) if _numbers(some) else some


def refuse_measurements(examples: Sequence[Any]) -> None:
    """Measurements left as labels would be pooled like IDs, and pass however far they moved."""
    marks = [label for label in examples if label in _MARKERS]
    labels = [label for label in examples if label not in _MARKERS]
    numbers = _numbers(labels)
    fractions = [match for match in numbers if re.search(r"[.,]\d", match.string)]
    padded = any(re.match(r"0\d", match["whole"]) for match in numbers)
    if labels and all(_DURATION.fullmatch(scalars.text(label)) for label in labels):
        what, example, way = "durations", labels[0], "pd.to_timedelta"
    elif len(fractions) >= 0.1 * len(numbers) > 0 or (numbers and marks and not padded):
        what, example, way = "numbers", (fractions or numbers)[0].string, TO_NUMBERS
    else:
        return
    beside = f" beside {scalars.quote(marks[0])}" if marks else ""
    raise TypeError(
        f"the reference holds text that looks like {what}, such as {scalars.quote(example)}"
        f"{beside}, in which a shift can't be seen. Convert it with {way}. If these are codes, "
        "pass bins='values' for this column."
    )


def _parsed(words: list[str]) -> Any:
    return pd.to_numeric(np.array(words, dtype=object), errors="coerce")


def culprit(values: Values) -> Any:
    """A value to show: text that keeps a column from being read as numbers, if there is any."""
    if isinstance(values, Labels):
        words = [label for label in values.labels if isinstance(label, str)]
        if words:
            return words[int(pd.isna(_parsed(words)).argmax())]
    return values.example()


def respell(values: Values, known: Collection[Any]) -> Labels:
    """The text of a chunk of codes that its reader, seeing only digits, took for numbers."""
    spellings: dict[Any, list[str]] = {}
    words = [label for label in known if isinstance(label, str)]
    for word, number in zip(words, _parsed(words).tolist(), strict=True):
        flag = {"true": True, "false": False}.get(word.lower())
        value = flag if values.kind == BOOLEAN else int(word) if word.isdecimal() else number
        spellings.setdefault(value, []).append(word)
    source = values.as_labels()
    labels = []
    for label in source.labels:
        first, *others = spellings.get(label, [str(label)])
        if others:
            raise TypeError(
                f"a chunk was read as numbers, so its {label} could be {first!r} or "
                f"{others[0]!r}. Read the column with dtype=str."
            )
        labels.append(first)
    return Labels(TEXT, labels, source.counts, source.nulls, source.codes)
