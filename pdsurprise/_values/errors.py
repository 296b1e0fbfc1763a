"""Errors that name the column, the cause and the way out."""

import difflib
import logging
import re
import reprlib
import unicodedata
from collections.abc import Collection, Hashable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from . import scalars, spelling
from .column import Column
from .scalars import BOOLEAN, DURATION, INSTANT, MIXED, NUMBER, TEXT, TIMESTAMP

LOGGER = logging.getLogger("pdsurprise")
BAD_INPUT = (KeyError, TypeError, ValueError)
_BRIEF = reprlib.Repr()
_BRIEF.maxother = 80


def named(error: Exception, name: Hashable, what: str = "Column") -> Exception:
    """An error about some values, with their column's name at its head."""
    head = "The Series" if name is None else f"{what} {scalars.quote(name)}"
    message = f"{head}: {str(error).removeprefix('The Series: ')}"
    return TypeError(message) if isinstance(error, TypeError) else ValueError(message)


def text_of(error: Exception) -> str:
    """Without the quotes that a KeyError adds."""
    return str(error.args[0]) if error.args else repr(error)


@contextmanager
def naming(name: Hashable, what: str = "Column") -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise named(error, name, what) from None


def refusal(parameter: str, allowed: str, got: object) -> ValueError:
    is_data = bool(getattr(got, "shape", None))  # given in an option's place
    shown = f"a {type(got).__name__}" if is_data else _BRIEF.repr(got)[:80]
    return ValueError(f"{parameter} must be {allowed}; got {shown}.")


def kinds_agree(observed: str | None, reference: str | None, *, as_labels: bool) -> bool:
    """Whether the two can share bins. A column of only nulls has no kind, and meets any."""
    kinds = {observed, reference}
    if len(kinds) == 1 or None in kinds or kinds == {BOOLEAN, NUMBER}:
        return True
    return as_labels and MIXED in kinds


def require_kind(column: Column, kind: str | None, *, as_labels: bool, example: Any = None) -> None:
    """Refuse values that can't meet a reference of this kind, of which `example` is one."""
    if not kinds_agree(column.kind, kind, as_labels=as_labels) and column.example() is not None:
        raise wrong_kind(column, str(kind), example)


def wrong_kind(column: Column, kind: str, example: Any) -> TypeError:
    return TypeError(
        f"the data holds {contents(column)}, but the reference holds {scalars.in_words(kind)}"
        f"{spelling.such_as(example)}. {_way_to_convert(column, kind, example)}."
    )


def contents(column: Column) -> str:
    """Its kind, and what any text in it looks like."""
    return scalars.in_words(str(column.kind)) + spelling.such_as(spelling.culprit(column))


def _way_to_convert(column: Column, kind: str, example: Any) -> str:
    kinds = {str(column.kind), kind}
    if kinds == {TIMESTAMP, INSTANT}:
        return "Give the one side its zone with .dt.tz_localize"
    if isinstance(example, bytes) or isinstance(column.example(), bytes):
        return "Turn the bytes into text with .str.decode"
    if kinds.isdisjoint({TEXT, MIXED}):
        return "Convert one side to the other's kind"
    # One side holds text, and the other tells what it should have been read as.
    if any(map(scalars.is_date, kinds)):
        return "Convert the text with pd.to_datetime, giving its format="
    if BOOLEAN in kinds:
        return "Convert the text with .map, or read the file with true_values= and false_values="
    if DURATION in kinds:
        return "Convert the text with pd.to_timedelta"
    text = example if kind == TEXT else spelling.culprit(column)
    return (
        f"Convert the text with {spelling.to_numbers(text)}. "
        "If these are codes, read both with dtype=str"
    )


def folded(label: Any) -> str:
    """Text that is the same for labels or names that differ only in case, spaces or encoding."""
    text = unicodedata.normalize("NFKC", scalars.text(label))
    without_spaces = "".join(text.split())
    return without_spaces.lstrip("\ufeff").casefold()  # a file's byte order mark


def is_part_of_a_name(name: Hashable, columns: Collection[Hashable]) -> bool:
    parts = {part for column in columns for part in re.split("[;,|\t]", str(column))}
    return str(name) in parts and folded(name) not in map(folded, columns)


def suggest(name: Hashable, columns: Collection[Hashable]) -> str:
    """A sentence on what may have been meant by a name that isn't among the columns."""
    names = {folded(column): column for column in columns}
    if is_part_of_a_name(name, columns):
        return "It is part of another column's name: was the file read with the wrong sep=?"
    if near := difflib.get_close_matches(folded(name), names, n=1, cutoff=0.8):
        return f"Did you mean {scalars.quote(names[near[0]])}?"
    listed = ", ".join(map(scalars.quote, islice(columns, 8)))
    if len(columns) > 8:
        listed += ", ..."
    return f"The columns are {listed or 'none'}."


def cols_of_series() -> TypeError:
    return TypeError("A Series has no cols. Options such as bins= are passed by keyword.")


def missing_column(name: Hashable, columns: Collection[Hashable] | None, side: str) -> KeyError:
    """The error for a column that `side`, the data or the reference, lacks."""
    hint = "" if columns is None else f" {suggest(name, columns)}"
    return KeyError(
        f"The {side} has no column {scalars.quote(name)}.{hint} Rename it, or choose the columns "
        "with a list in cols=."
    )


def changed() -> ValueError:
    return ValueError(
        "The reference changed between the passes that fit its bins. Give random steps a seed, "
        "or persist it first."
    )


def no_rows() -> ValueError:
    return ValueError("The reference has no rows, so there is nothing to compare with.")
