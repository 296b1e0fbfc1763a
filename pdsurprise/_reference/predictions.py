"""A classifier's probabilities, row by row, as a reference."""

from collections.abc import Hashable, Iterable
from typing import final

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._bins.axes import Categories
from .._bins.histogram import Grouping, Histogram
from .._sources.columns import Columns
from .._sources.groups import in_order
from .._values import scalars, spelling
from .._values.column import Column
from .._values.kernels import Array
from .expected import ExpectedColumn

_ROUNDING = 1e-3  # how far from 1 a row may sum: probabilities are often saved to a few places


@final
class Predictions:
    """What a classifier's `predict_proba` returned for the rows of the data.

    In `rows`, `cross_entropy` and `rank_models` each row meets its own probabilities, so the
    cross-entropy is the log loss. `kl`, `psi` and `compare` meet their means.

    Parameters
    ----------
    proba
        A matrix or DataFrame with a column for each class or, for two classes, a vector of the
        probabilities of the second. A Series or DataFrame must have the data's index.
    classes
        The class of each column, such as a model's `classes_`. By default a DataFrame's columns,
        or else the data's values in order.

    Examples
    --------
    >>> won = pd.Series([1, 0, 1])
    >>> round(won.surprise.cross_entropy(pdsurprise.Predictions([0.5, 0.5, 0.25]), base=2), 4)
    1.3333
    """

    __slots__ = ("_classes", "_index", "_proba")

    def __init__(self, proba: ArrayLike, classes: Iterable[Hashable] | None = None) -> None:
        self._index = proba.index if isinstance(proba, pd.Series | pd.DataFrame) else None
        if (
            classes is None
            and isinstance(proba, pd.DataFrame)
            and not isinstance(proba.columns, pd.RangeIndex)
        ):
            classes = proba.columns
        try:
            table = np.array(proba, dtype=np.float64)
        except (TypeError, ValueError):
            raise TypeError(
                "Predictions takes numbers, without nulls, as predict_proba gives."
            ) from None
        if table.ndim == 1:
            table = np.column_stack([1 - table, table])
        if table.ndim != 2 or table.shape[1] < 2:
            raise ValueError(
                "Predictions takes a vector for two classes, or a column for each class; got the "
                f"shape {table.shape}."
            )
        sound = ((table >= 0) & (table <= 1)).all(axis=1) & (
            abs(table.sum(axis=1) - 1) <= _ROUNDING
        )
        if not sound.all():
            row = int(sound.argmin())
            raise ValueError(
                f"Each row of Predictions must hold probabilities from 0 to 1 that sum to 1; row "
                f"{row} holds {table[row, :8].round(6).tolist()}. Pass predict_proba, not scores."
            )
        self._proba = table
        self._classes = None if classes is None else [scalars.canonical(x) for x in classes]
        if (
            self._classes is not None
            and not len({*self._classes} - {None}) == len(self._classes) == table.shape[1]
        ):
            raise ValueError(
                f"classes must name each of the {table.shape[1]} classes once; got "
                f"{self._classes[:8]}."
            )

    def __repr__(self) -> str:
        rows, classes = self._proba.shape
        return f"Predictions of {scalars.counted(rows, 'row')} and {classes:,} classes"


def align(predictions: Predictions, frame: Columns, column: Column) -> tuple[Categories, Array]:
    """The classes, and the probabilities of the frame's rows."""
    proba, index, classes = predictions._proba, predictions._index, predictions._classes
    if len(proba) != len(frame.index):
        raise ValueError(
            f"the Predictions have {len(proba):,} rows, and the data {len(frame.index):,}. Predict "
            "for these very rows."
        )
    if index is not None and not index.equals(frame.index):
        raise ValueError(
            "the Predictions have another index than the data. Align them with .reindex or, if "
            "they are in the data's order, pass .to_numpy()."
        )
    labels = column.as_labels().labels
    if classes is None:
        classes = [x for (x,) in in_order((label,) for label in labels)]
        classes = [0, 1] if proba.shape[1] == 2 and set(labels) < {0, 1} else classes
        if len(classes) != proba.shape[1]:
            raise ValueError(
                f"it has {len(classes):,} classes, and the Predictions {proba.shape[1]:,}. Name "
                "theirs, as in Predictions(proba, model.classes_)."
            )
    axis = Categories(scalars.MIXED, classes, many=False, most_named=len(classes))
    if (unknown := axis.places(labels) < 0).any():
        raise ValueError(
            f"it holds a value{spelling.such_as(labels[unknown.argmax()])} that is none of the "
            f"Predictions' {len(classes):,} classes. Name them as the data does, with classes=."
        )
    return axis, proba if frame.kept is None else proba[frame.kept]


def surprise(axis: Categories, proba: Array, column: Column) -> Array:
    """Each row's surprise under its own probabilities. A null is impossible."""
    index = axis.index(column)
    known = index < axis.named
    with np.errstate(divide="ignore"):
        return np.where(known, -np.log(proba[np.arange(len(index)), index * known]), np.inf)


def means(
    axis: Categories, proba: Array, weights: Array | None, grouping: Grouping
) -> ExpectedColumn:
    """The rows that each group should have of each class."""
    counts = np.zeros((len(grouping.keys), len(axis)))
    codes = np.zeros(len(proba), np.intp) if grouping.codes is None else grouping.codes
    np.add.at(
        counts[:, : axis.named], codes, proba if weights is None else proba * weights[:, np.newaxis]
    )
    return ExpectedColumn(Histogram(grouping.keys, axis, counts), exact=True)


def refuse_bare(column: Column, other: object) -> None:
    """Outcomes against a Series of probabilities, which would be read as a sample of them."""
    if not isinstance(other, pd.Series) or other.dtype.kind != "f" or len(other) != len(column):
        return
    if (
        other.between(0, 1).all()
        and not other.isin([0, 1]).all()
        and set(column.as_labels().labels) <= {0, 1}
    ):
        raise TypeError(
            "it holds outcomes, and the reference looks like their probabilities, but a Series is "
            "read as a sample. Pass pdsurprise.Predictions(proba)."
        )
