"""The options that every call shares: their types, and their checks."""

import math
import numbers
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence, Set
from decimal import Decimal
from fractions import Fraction
from itertools import islice, pairwise
from typing import Any, Literal, TypeAlias

import pandas as pd

from ._bins.binning import Spec
from ._bins.listed import Listed, Listing
from ._constants import MOST_BINS
from ._history.keys import as_batch_key
from ._reference.expected import RELATIONS, REPEATS, WATCHES, Expected
from ._sources.calendar import Calendar
from ._sources.columns import tidy_name
from ._sources.groups import in_order
from ._sources.plan import Slicing
from ._sources.weights import Weighing
from ._values import errors, scalars
from ._values.errors import refusal
from ._values.kernels import Array

Cols = Hashable | Iterable[Hashable]
By = Hashable | list[Any]
Slices = Hashable | pd.Grouper
Threshold = float | Mapping[Any, float] | None
ColumnBins = int | Literal["values"] | Iterable[Hashable | Set[Hashable]] | None
Bins = ColumnBins | Mapping[Any, ColumnBins]
Weights: TypeAlias = "Hashable | pd.Series[Any] | Array"
Muted = Cols | Mapping[Any, str | Iterable[str]]
Watch = Iterable[Literal["rows", "repeats", "relations"]] | None

_INFINITIES = (math.inf, -math.inf)


def is_real(value: object) -> bool:
    """Whether this is a number that a float can hold."""
    if isinstance(value, Decimal):
        return not value.is_nan()
    if isinstance(value, bool):
        return False
    if isinstance(value, int | Fraction):
        return -(10**308) < value < 10**308
    return isinstance(value, numbers.Real)


def read_spec(bins: Any) -> Spec:
    """One column's `bins`."""
    if bins is None:
        return None
    if isinstance(bins, str) and bins == "values":
        return "values"
    if is_real(bins) and isinstance(bins, numbers.Integral) and 1 <= int(bins) <= MOST_BINS:
        return int(bins)
    if not pd.api.types.is_list_like(bins, allow_sets=False) or isinstance(bins, Mapping):
        allowed = f"a whole number from 1 to {MOST_BINS:,}, a list of edges, 'values' or a dict"
        raise refusal("bins", f"{allowed} of these by column", bins)

    # Enough to tell that there are too many, even with both infinite ends. It may be endless.
    items = list(islice(bins, MOST_BINS + 3))
    if any(isinstance(item, pd.Interval | Set) for item in items):
        return read_listing(items)

    edges = [scalars.canonical(edge) for edge in items]
    kind = scalars.common_kind(map(scalars.kind_of, edges))
    if not scalars.has_order(kind) or any(low >= high for low, high in pairwise(edges)):
        raise refusal("bins", "edges of one kind in rising order, without nulls or repeats", bins)
    finite = tuple(edge for edge in edges if edge not in _INFINITIES)  # the ends are open anyway
    if not 0 < len(finite) <= MOST_BINS:
        raise refusal("bins", f"a list of 1 to {MOST_BINS:,} finite edges", bins)
    return finite


def read_listing(items: Sequence[Any]) -> Listing:
    """Bins that are given one by one: each is an interval, a value or a set of values."""
    listed = tuple(map(_read_listed_bin, items))
    if not 0 < len(listed) <= MOST_BINS or () in listed:
        allowed = f"up to {MOST_BINS:,} intervals, finite values and sets of them, without nulls"
        raise refusal("bins", allowed, items)
    listing = Listing(listed)
    Listed(listing)  # refuses overlaps
    return listing


def _read_listed_bin(item: Any) -> Any:
    """An interval, or else a tuple of values in order, which is empty if any isn't allowed."""
    if isinstance(item, pd.Interval):
        return item
    given = item if isinstance(item, Set) else [item]
    values = tuple(value for (value,) in in_order((scalars.canonical(x),) for x in given))
    if any(x is None or x in _INFINITIES or isinstance(x, pd.Interval) for x in values):
        return ()
    return values


def read_weighing(counts: Any, weights: Any) -> Weighing | None:
    if counts is not None and weights is not None:
        raise ValueError(
            "Give counts= or weights=, not both. To use both, multiply them as weights."
        )
    parameter, given = ("counts", counts) if weights is None else ("weights", weights)
    if given is None:
        return None
    name = given.name if isinstance(given, pd.Series) else given
    if not isinstance(name, Hashable):
        allowed = "the name of a column or, for pandas data, a Series with its index or an array"
        raise refusal(parameter, allowed, given)
    return Weighing(name, counts=weights is None)


def read_specs(
    bins: Any, names: Collection[Hashable], known: Collection[Hashable]
) -> dict[Hashable, Spec]:
    """The `bins` of each of `names`. A dict may also hold `known` columns that weren't chosen."""
    if not isinstance(bins, Mapping):
        return dict.fromkeys(names, read_spec(bins))
    require_known("bins", bins, [*names, *known])
    specs = {name: read_spec(spec) for name, spec in bins.items()}
    return {name: specs.get(name) for name in names}


def require_known(parameter: str, names: Collection[Hashable], known: Collection[Hashable]) -> None:
    """Refuse a dict by column that names a column nobody has."""
    columns = dict.fromkeys(known)
    for name in names:
        if name not in columns:
            raise ValueError(
                f"{parameter} must name only the reference's columns; got {scalars.quote(name)}. "
                f"{errors.suggest(name, columns)}"
            )


def read_cols(cols: Any) -> list[Hashable] | None:
    """The names in `cols`. A tuple is one name, as in `df[cols]`."""
    if cols is None:
        return None
    names = [cols] if is_one_name(cols) else list(cols)
    if not names or not all(isinstance(name, Hashable) for name in names):
        raise refusal("cols", "a column's name, a list of at least one, or None", cols)
    return list(dict.fromkeys(map(tidy_name, names)))


def is_one_name(cols: object) -> bool:
    return cols is not None and (isinstance(cols, tuple) or not pd.api.types.is_list_like(cols))


def read_key(parameter: str, key: Any) -> Hashable:
    """The name of a key of `by` or `over`."""
    if isinstance(key, pd.Grouper):
        grouper: Any = key
        if grouper.freq is not None:
            raise refusal(parameter, "keys without a frequency (slices of time go in over=)", key)
        key = grouper.level if grouper.key is None else grouper.key
    if not is_one_name(key) or callable(key) or not isinstance(key, Hashable):
        raise refusal(parameter, "the name of a column or index level (add one with .assign)", key)
    name: Hashable = key
    return name


def read_by(by: Any) -> tuple[Hashable, ...]:
    if by is None:
        return ()
    keys = by if isinstance(by, list) else [by]
    return tuple(dict.fromkeys(read_key("by", key) for key in keys))


def read_over(over: Any) -> Slicing | None:
    if over is None or isinstance(over, Slicing):
        return over
    if isinstance(over, pd.Grouper) and (freq := getattr(over, "freq", None)) is not None:
        if freq.n < 1:
            raise refusal("over", "a Grouper whose frequency is above zero", freq)
        calendar = Calendar(over)
        return Slicing(calendar.name, calendar)
    return Slicing(read_key("over", over))


def read_batch_key(key: Any, expected: Expected, over: Slicing | None) -> Any:
    """Which batch of a history the data should be, if the user said."""
    if key is None:
        return None
    if expected.history is None:
        raise ValueError(
            "key= names a batch of a history, and this reference has none. Make it with "
            ".surprise.profile(over=...), or leave key out."
        )
    if over is not None:
        raise ValueError("Give key= for one batch, or over= for several, but not both.")
    return as_batch_key(key)


def read_watch(watch: Any, *, history: bool) -> tuple[str, ...] | None:
    if watch is None:
        return None
    names = [watch] if isinstance(watch, str) or not isinstance(watch, Iterable) else list(watch)
    if not all(isinstance(name, str) and name in WATCHES for name in names):
        raise refusal("watch", "a list out of 'rows', 'repeats' and 'relations', or None", watch)
    needs_history = [name for name in names if name != RELATIONS]
    if needs_history and not history:
        raise ValueError(
            f"watch={needs_history[0]!r} needs a history, to know what is usual. Make the "
            "reference with .surprise.profile(over=...)."
        )
    return tuple(name for name in WATCHES if name in names)


def watched_with(
    weighing: Weighing | None, asked: tuple[str, ...] | None, default: Collection[str]
) -> tuple[str, ...]:
    """What the user asked to watch or, by default, all that counted rows can show."""
    if asked is None:
        return tuple(name for name in default if name != REPEATS or not weighing)
    if weighing and REPEATS in asked:
        raise ValueError("watch='repeats' needs the rows themselves, and counts= has merged them.")
    return asked


def read_base(base: Any) -> float:
    """The nats in one unit of this base."""
    if base is None:
        return 1.0
    if not (is_real(base) and 1 < float(base) < math.inf):
        raise refusal("base", "a number above 1, such as 2 for bits, or None for nats", base)
    return math.log(base)
