"""Text that is really something else: numbers, durations or dates that a reader left unparsed."""

import re
import string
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
WORD = re.compile(rf"[^\s{re.escape(string.punctuation)}]+")
_PLAIN = re.compile(r"[-+\d\s,.eE]+")
_AMOUNT = re.compile(r"[$€£¥₹%]")
_FRACTION = re.compile(r"[.,]\d")
_DECIMAL_COMMA = re.compile(r",(\d{1,2}|\d{4,})\D*$|\d\.\d{3},")
_WHOLE = re.compile(r"-?(0|[1-9]\d*)")
_DURATION = re.compile(r"-?\d+ days \+?\d\d:\d\d:\d\d(\.\d+)?")
_DATE = re.compile(r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4})")
# What files write in place of a missing number.
_MARKS = frozenset(
    spell(word)
    for word in ("-", "--", ".", "..", "?", "n/a", "#n/a", "n.a.", "na", "nan", "null", "\\n")
    for spell in (str.lower, str.upper, str.title)
)


def looks_like_date(label: Any) -> bool:
    return isinstance(label, str) and _DATE.match(label) is not None


def such_as(example: Any) -> str:
    """For an error, which quotes only a mark for a missing number, and gives other text's shape."""
    if not isinstance(example, str):
        return ""
    if example in _MARKS:
        return f", such as {example!r}"
    return f", shaped like {scalars.quote(shape(example))}"


def shape(label: str) -> str:
    """Its punctuation, as in "x@x.x" for an address, or "9-9" for a phone number."""
    return WORD.sub(lambda word: "9" if word[0].isdigit() else "x", label)


def to_numbers(example: Any) -> str:
    """How to convert text like this. Neither pandas' reader nor its parser takes a unit."""
    if not isinstance(example, str) or not _NUMBER.fullmatch(example) or _PLAIN.fullmatch(example):
        return _TO_NUMBERS
    digits = r'.str.extract(r"(-?\d(?:[\d\s.,]*\d)?)")[0].str.replace(r"[^-\d{}]", "", regex=True)'
    if _DECIMAL_COMMA.search(example):
        steps = digits.format(",") + '.str.replace(",", ".")'
    else:
        steps = digits.format(".")
    return f"pd.to_numeric(column{steps})"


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
    odd = obstacles(examples, examples)
    if words and all(map(_DURATION.fullmatch, words)):
        what = "durations"
        example = words[0]
        way = "pd.to_timedelta"
    elif (number := _unparsed_number(examples, words, odd)) is not None:
        what = "numbers"
        example = number
        way = to_numbers(number)
    else:
        return
    beside = f", beside other text{such_as(odd[0])}" if odd and odd[0] != example else ""
    raise TypeError(
        f"it holds text that looks like {what}{such_as(example)}{beside}, in which a shift can't "
        f"be seen. Convert it with {way}. If these are codes, "
        "pass bins='values' for this column."
    )


def _unparsed_number(examples: Sequence[Any], words: list[str], odd: list[str]) -> str | None:
    """A word to show if the examples are measured numbers, and None if they may be codes.

    `words` is their text without the marks for a missing number, and `odd` is their `obstacles`.
    """
    nearly_all = 0.9 * len(words)
    numbers = [word for word in words if _NUMBER.fullmatch(word)]

    # Codes have no fractions.
    fractions = [word for word in numbers if _FRACTION.search(word)]
    if words and len(numbers) >= nearly_all and len(fractions) >= 0.1 * len(words):
        return fractions[0]

    # Whole numbers are text by choice, unless a mark kept them so. Those of one width are codes.
    widths = set(map(len, words))
    if _MARKS.intersection(odd) and len(widths) > 1 and all(map(_WHOLE.fullmatch, words)):
        return words[0]

    # Nor have codes a currency or a percent sign.
    amounts = [word for word in numbers if _AMOUNT.search(word)]
    if words and len(amounts) >= nearly_all:
        return amounts[0]

    # Real numbers, with a few words among them.
    if sum(isinstance(label, int | float) for label in examples) >= 0.9 * len(examples):
        return words[0]
    return None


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
    # For each value that a reader could make of the known words, the words that give it.
    spellings: dict[Any, list[str]] = {}
    words = [label for label in known if isinstance(label, str)]
    for word, value in zip(words, _parsed(words).tolist(), strict=True):
        if column.kind == BOOLEAN:
            value = {"true": True, "false": False}.get(word.lower())
        elif word.isdecimal():
            value = int(word)  # a float would round a long code
        spellings.setdefault(value, []).append(word)

    source = column.as_labels()
    labels = []
    for label in source.labels:
        first, *others = spellings.get(label, [str(label)])
        if others:
            raise TypeError(
                "a chunk was read as numbers, and several labels spell one of them, as '7' and "
                "'007' would. Read the column with dtype=str."
            )
        labels.append(first)
    return Labels(TEXT, labels, source.codes, source.weights)
