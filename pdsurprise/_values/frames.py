"""Find columns and keys in a frame. A Series is a frame of one column."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from . import mistakes, scalars


def tidy_name(name: Any) -> Hashable:
    """A column label in a form that equals itself: NaN becomes None."""
    return None if isinstance(name, float) and name != name else name


class Frame:
    """Read-only access to the user's DataFrame or Series."""

    def __init__(self, data: "pd.DataFrame | pd.Series[Any]", side: str) -> None:
        self.data = data
        self.side = side
        """What errors call it: the data or the reference."""
        self.is_series = isinstance(data, pd.Series)
        labels = [data.name] if isinstance(data, pd.Series) else data.columns.tolist()
        self.names = [tidy_name(label) for label in labels]
        self._places = {name: place for place, name in enumerate(self.names)}
        self._repeated = set()
        if len(self._places) < len(self.names):
            self._repeated = {name for name, count in Counter(self.names).items() if count > 1}

    def __len__(self) -> int:
        return len(self.data)

    def __contains__(self, name: Hashable) -> bool:
        return name in self._places

    def column(self, name: Hashable) -> "pd.Series[Any]":
        """The column of this name. A Series answers to any name."""
        if isinstance(self.data, pd.Series):
            return self.data
        if name not in self._places:
            raise mistakes.missing_column(name, self.names, self.side)
        if name in self._repeated:
            raise ValueError(
                f"The {self.side} has several columns named {scalars.quote(name)}. Rename or "
                "drop all but one."
            )
        return self.data[name] if isinstance(name, str) else self.data.iloc[:, self._places[name]]

    def key(self, name: Hashable) -> "pd.Series[Any]":
        """The column or, as in `groupby`, the index level of this name."""
        index = self.data.index
        if name in index.names and (self.is_series or name not in self._places):
            return self.level(name)
        if self.is_series and name not in self._places:
            raise KeyError(
                f"The {self.side} is a Series with no index level {scalars.quote(name)}. Pass the "
                "frame that holds the key, and name the column in cols=."
            )
        return self.column(name)

    def level(self, level: Any) -> "pd.Series[Any]":
        return pd.Series(self.data.index.get_level_values(level), copy=False)


def column_index(names: Sequence[Hashable]) -> "pd.Index[Any]":
    """Column names as a frame holds them: tuples of one length make a MultiIndex."""
    lengths = {len(name) if isinstance(name, tuple) else 0 for name in names}
    return pd.Index(names) if len(lengths) == 1 and 0 not in lengths else _index(names)


def _index(labels: Sequence[Any], name: Hashable = None) -> "pd.Index[Any]":
    # Beside floats or NaN, large integers would be rounded; and Arrow refuses lone surrogates.
    mixed = {int, float} <= set(map(type, labels))
    odd = any(isinstance(label, str) and not label.isprintable() for label in labels)
    return pd.Index(labels, name=name, dtype=object if mixed or odd else None, tupleize_cols=False)


def make_index(keys: Sequence[Sequence[Any]], names: Sequence[Hashable]) -> "pd.Index[Any]":
    """An index with a level for each name, from keys in which None is a null."""
    levels = [
        _index([np.nan if key[level] is None else key[level] for key in keys], name)
        for level, name in enumerate(names)
    ]
    return levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
