"""Text that is really something else: numbers, durations or dates that a reader left unparsed."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from . import scalars
from .column import Column, Labels
from .scalars import BOOLEAN, TEXT

_TO_NUMBERS = "pd.to_numeric, or read the file with decimal=, thousands= and na_values="

# A sign, a currency or a unit may stand around the digits. A letter right before them makes a code,
# and so do leading zeros.
_NUMBER = re.compile(
    r"""\s* \(? [-+\u2212]? ([A-Z]{0,3}[$€£¥₹]\s* | [A-Z]{3}\s)? -? (?!0\d)
    (\d{1,3} (?P<gap>[\s,.'\u2019]) \d{3} ((?P=gap)\d{3})* | \d+ | (?=[.,]\d))
    ((?!(?P=gap))[.,]\d+)? ([eE][-+]?\d+)? (\s*[^-\d\s.,()]\S{0,5})? \)? \s*""",
    re.VERBOSE,
)
_PLAIN = re.compile(r"[-+\d\s,.eE]+")
_AMOUNT = re.compile(r"[$€£¥₹%]")
_WHOLE = re.compile(r"-?(0|[1-9]\d*)")
_DURATION = re.compile(r"-?\d+ days \+?\d\d:\d\d:\d\d(\.\d+)?")
_DATE = re.compile(r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4})")
_MARKS = frozenset(
    spell(word)
    for word in ("-", "--", ".", "..", "?", "n/a", "#n/a", "n.a.", "na", "nan", "null", "\\n")
    for spell in (str.lower, str.upper, str.title)
)


def looks_like_date(label: Any) -> bool:
    return isinstance(label, str) and _DATE.match(label) is not None


def to_numbers(example: Any) -> str:
    """How to convert text like this. Neither pandas' reader nor its parser takes a unit."""
    if not isinstance(example, str) or not _NUMBER.fullmatch(example) or _PLAIN.fullmatch(example):
        return _TO_NUMBERS
    comma = re.search(r",(\d{1,2}|\d{4,})\D*$|\d\.\d{3},", example)
    digits = r'.str.extract(r"(-?\d(?:[\d\s.,]*\d)?)")[0].str.replace(r"[^-\d{}]", "", regex=True)'
    point = digits.format(",") + '.str.replace(",", ".")' if comma else digits.format(".")
    return f"pd.to_numeric(column{point})"


def obstacles(labels: Sequence[Any], examples: Sequence[Any]) -> list[str]:
    """Marks for a missing number among the labels or, if the examples hold numbers, a word."""
    if marks := _MARKS.intersection(labels):
        return sorted(marks)
    if all(isinstance(label, str) for label in examples):
        return []
    return sorted(x for x in labels if isinstance(x, str) and not _NUMBER.fullmatch(x))[:1]


def refuse_measurements(examples: Sequence[Any]) -> None:
    """Measurements left as labels would be pooled like IDs, and pass however far they moved."""
    words = sorted(scalars.text(label) for label in examples if label not in _MARKS)
    numbers = [word for word in words if _NUMBER.fullmatch(word)]
    fractions = [word for word in numbers if re.search(r"[.,]\d", word)]
    odd = obstacles(examples, examples)
    # Whole numbers are text by choice, unless a mark kept them so. Those of one width are codes.
    marked = _MARKS.intersection(odd) and len(set(map(len, words))) > 1
    if words and all(map(_DURATION.fullmatch, words)):
        what, example, way = "durations", words[0], "pd.to_timedelta"
    elif len(numbers) >= 0.9 * len(words) and len(fractions) >= 0.1 * len(words) > 0:
        what, example, way = "numbers", fractions[0], to_numbers(fractions[0])
    elif marked and all(map(_WHOLE.fullmatch, words)):
        what, example, way = "numbers", words[0], to_numbers(words[0])
    elif len(amounts := [x for x in numbers if _AMOUNT.search(x)]) >= 0.9 * len(words) > 0:
        what, example, way = "numbers", amounts[0], to_numbers(amounts[0])
    elif sum(isinstance(label, int | float) for label in examples) >= 0.9 * len(examples):
        what, example, way = "numbers", words[0], to_numbers(words[0])
    else:
        return
    beside = f" beside {scalars.quote(odd[0])}" if odd else ""
    raise TypeError(
        f"the reference holds text that looks like {what}, such as {scalars.quote(example)}"
        f"{beside}, in which a shift can't be seen. Convert it with {way}. If these are codes, "
        "pass bins='values' for this column."
    )


def _parsed(words: list[str]) -> Any:
    return pd.to_numeric(np.array(words, dtype=object), errors="coerce")


def culprit(column: Column) -> Any:
    """A value to show: text that keeps a column from being read as numbers, if there is any."""
    if isinstance(column, Labels):
        words = [label for label in column.labels if isinstance(label, str)]
        if words:
            return words[int(pd.isna(_parsed(words)).argmax())]
    return column.example()


def respell(column: Column, known: Collection[Any]) -> Labels:
    """The text of a chunk of codes that its reader, seeing only digits, took for numbers."""
    spellings: dict[Any, list[str]] = {}
    words = [label for label in known if isinstance(label, str)]
    for word, number in zip(words, _parsed(words).tolist(), strict=True):
        flag = {"true": True, "false": False}.get(word.lower())
        value = flag if column.kind == BOOLEAN else int(word) if word.isdecimal() else number
        spellings.setdefault(value, []).append(word)
    source = column.as_labels()
    labels = []
    for label in source.labels:
        first, *others = spellings.get(label, [str(label)])
        if others:
            raise TypeError(
                f"a chunk was read as numbers, so its {label} could be {first!r} or "
                f"{others[0]!r}. Read the column with dtype=str."
            )
        labels.append(first)
    return Labels(TEXT, labels, source.codes, source.weights)
