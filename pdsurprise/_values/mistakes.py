"""Recognise the usual accidents of loading data, and say what happened and the way out."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Hashable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from . import scalars, spelling
from .scalars import BOOLEAN, DURATION, INSTANT, MIXED, NUMBER, TEXT, TIMESTAMP
from .values import Values


@contextmanager
def naming(column: Hashable, what: str = "Column") -> Iterator[None]:
    """Put the column's name at the head of an error about its values."""
    try:
        yield
    except (TypeError, ValueError) as error:
        name = "The Series" if column is None else f"{what} {scalars.quote(column)}"
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{name}: {error}") from None


def kinds_agree(observed: str | None, reference: str | None, *, as_labels: bool) -> bool:
    kinds = {observed, reference}
    if len(kinds) == 1 or None in kinds or kinds == {BOOLEAN, NUMBER}:
        return True
    return as_labels and MIXED in kinds


def require_kind(values: Values, kind: str | None, *, as_labels: bool, example: Any = None) -> None:
    """Refuse values that can't meet a reference of this kind, of which `example` is one."""
    if not kinds_agree(values.kind, kind, as_labels=as_labels) and values.example() is not None:
        raise wrong_kind(values, str(kind), example)


def wrong_kind(values: Values, kind: str, example: Any) -> TypeError:
    kinds = {str(values.kind), kind}
    if kinds == {TIMESTAMP, INSTANT}:
        way = "Give the one side its zone with .dt.tz_localize"
    elif isinstance(example, bytes) or isinstance(values.example(), bytes):
        way = "Turn the bytes into text with .str.decode"
    elif kinds.isdisjoint({TEXT, MIXED}):
        way = "Convert one side to the other's kind"
    elif any(map(scalars.is_date, kinds)):
        way = "Convert the text with pd.to_datetime, giving its format="
    elif BOOLEAN in kinds:
        way = "Convert the text with .map, or read the file with true_values= and false_values="
    elif DURATION in kinds:
        way = "Convert the text with pd.to_timedelta"
    else:
        way = f"Convert the text with {spelling.TO_NUMBERS}. "
        way += "If these are codes, read both with dtype=str"
    such = "" if example is None else f", such as {scalars.quote(example)}"
    return TypeError(
        f"the data holds {scalars.in_words(str(values.kind))}, such as "
        f"{scalars.quote(spelling.culprit(values))}, but the reference holds "
        f"{scalars.in_words(kind)}{such}. {way}."
    )


def folded(label: Any) -> str:
    """Text that is the same for labels or names that differ only in case, spaces or encoding."""
    return (
        "".join(unicodedata.normalize("NFKC", scalars.text(label)).split())
        .lstrip("\ufeff")
        .casefold()
    )


def suggest(name: Hashable, columns: Collection[Hashable]) -> str:
    """A sentence on what may have been meant by a name that isn't among the columns."""
    names = {folded(column): column for column in columns}
    parts = {part for column in columns for part in re.split("[;,|\t]", str(column))}
    if str(name) in parts and folded(name) not in names:
        return "It is part of another column's name: was the file read with the wrong sep=?"
    if near := difflib.get_close_matches(folded(name), names, n=1, cutoff=0.8):
        return f"Did you mean {scalars.quote(names[near[0]])}?"
    listed = ", ".join(map(scalars.quote, islice(columns, 8)))
    return f"The columns are {listed or 'none'}{', ...' * (len(columns) > 8)}."


def missing_column(name: Hashable, columns: Collection[Hashable], side: str) -> KeyError:
    """The error for a column that `side`, the data or the reference, lacks."""
    return KeyError(
        f"The {side} has no column {scalars.quote(name)}. {suggest(name, columns)} Rename it, or "
        "choose the columns with a list in cols=."
    )


def refuse_tables(*sides: object) -> None:
    """Refuse Series that are tables of counts or probabilities, which would be read as rows."""
    series = [side for side in sides if isinstance(side, pd.Series)]
    vectors = len(series) == 2 and all(map(_is_probability_vector, series))
    if (vectors and series[0].index.equals(series[1].index)) or any(map(_is_value_counts, series)):
        raise ValueError(
            "A Series is read as rows, but this one looks like a table of counts or "
            "probabilities. Pass a table as .to_dict(), as in pdsurprise.compare(a.to_dict(), "
            "b.to_dict()). If these really are rows, pass them with .to_frame()."
        )


def _weights(series: "pd.Series[Any]") -> Any:
    if series.dtype.kind not in "iuf" or not 1 <= len(series) <= 100_000:
        return None
    weights = series.to_numpy(np.float64, na_value=np.nan)
    return weights if ((weights >= 0) & (weights < 2**53)).all() else None


def _is_probability_vector(series: "pd.Series[Any]") -> bool:
    weights = _weights(series)
    return weights is not None and abs(weights.sum() - 1) < 1e-6 and weights.max() < 1


def _is_value_counts(series: "pd.Series[Any]") -> bool:
    if not isinstance(series.name, str) or series.name not in ("count", "proportion"):
        return False
    index, weights = series.index, _weights(series)
    if weights is None or (isinstance(index, pd.RangeIndex) and index.name is None):
        return False
    if series.name == "proportion":
        return bool(abs(weights.sum() - 1) < 1e-6)
    if (weights % 1).any() or not index.is_unique:
        return False
    # Rows can be called "count" too. Results come largest first, or are short and re-sorted.
    keyed = index.dtype.kind not in "iuM" or (index.name is not None and index.dtype.kind != "M")
    return bool((np.diff(weights) <= 0).all()) or (keyed and len(index) <= 50)
