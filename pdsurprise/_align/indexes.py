"""The pandas indexes of a result, which hold each label exactly as it was."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd


def column_index(names: Sequence[Hashable]) -> "pd.Index[Any]":
    """Column names as a frame holds them: tuples of one length make a MultiIndex."""
    if {*map(type, names)} == {str}:
        return _text_index(tuple(names)).copy()
    lengths = {len(name) if isinstance(name, tuple) else 0 for name in names}
    if len(lengths) == 1 and 0 not in lengths:
        return pd.Index(names)
    return _index(names)


def make_index(keys: Sequence[Sequence[Any]], names: Sequence[Hashable]) -> "pd.Index[Any]":
    """An index with a level for each name, from keys in which None is a null."""
    levels = []
    for level, name in enumerate(names):
        labels = [np.nan if key[level] is None else key[level] for key in keys]
        levels.append(_index(labels, name))
    if len(levels) == 1:
        return levels[0]
    coded = [_as_categorical(level) for level in levels]
    return pd.MultiIndex([x.categories for x in coded], [x.codes for x in coded], names=[*names])


def _as_categorical(level: "pd.Index[Any]") -> Any:
    # pandas would sort tuples among text, such as the keys of `by` among columns, and warn.
    if level.dtype == object and tuple in map(type, level):
        return pd.Categorical(level, categories=level.dropna().unique())
    return pd.Categorical(level)


def _index(labels: Sequence[Any], name: Hashable = None) -> "pd.Index[Any]":
    dtype = object if needs_objects(labels) else None
    return pd.Index(labels, name=name, dtype=dtype, tupleize_cols=False)


def needs_objects(labels: Sequence[Any]) -> bool:
    """Whether the dtype that pandas would infer can't hold them as they are."""
    types = set(map(type, labels))
    if {int, float} <= types:  # beside floats or NaN, large integers would be rounded
        return True
    # Arrow refuses lone surrogates.
    return str in types and any(isinstance(x, str) and not x.isprintable() for x in labels)


_text_index = lru_cache(maxsize=8)(_index)  # a guard sees the same columns again and again
