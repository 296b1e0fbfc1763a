"""Which way a column goes with the target, in a few words."""

import numpy as np

from .._bins.axes import Role
from .._bins.relations import expected_counts
from .._constants import KEPT_ROWS, REPEATED_ROWS
from .._signals import words
from .._values import scalars
from .._values.column import Numbers, without_nulls
from .._values.kernels import Array
from .binned import BinnedRows, Target
from .scores import cell_terms


def message(table: Array, binned: BinnedRows, numbers: Numbers | None, target: Target) -> str:
    """`table` has a row for each bin, and `numbers` are the column's, if its bins are ranges."""
    held = np.flatnonzero(table.sum(axis=1))
    if len(held) == 1:
        place: int = held[0]
        if binned.roles[place] == Role.RARE:
            return f"no label has {REPEATED_ROWS} rows, as with IDs"
        name = "infinite" if binned.roles[place] == Role.FAR else binned.name(place)
        return f"{name} in every row"
    by_bin = cell_terms(table).sum(axis=1)
    present = table[:-1]
    if numbers and _is_a_shift(present, by_bin) and (medians := _medians(present, numbers, target)):
        return medians

    # Of two bins that tell as much, as a flag's may, the later is the news.
    place = held[np.isclose(by_bin[held], by_bin.max())][-1]
    classes = _furthest_apart(table, scores=np.arange(len(table)) == place)
    shares = table[place, classes] / table[:, classes].sum(axis=0)
    shown = [*map(words.brief_percent, shares)]
    if len(set(shown)) == 1:
        shown = [*map(words.percent, shares)]
    name = binned.name(place)
    if numbers and binned.roles[place] in (Role.VALUE, Role.SENTINEL):
        name = f"exactly {name}"
    return f"{name}: {_by_class(shown, classes, target)}"


def _is_a_shift(present: Array, by_bin: Array) -> bool:
    """Whether high against low tells at least half as much as any one bin, and nulls don't lead."""
    sizes = present.sum(axis=1)
    is_flag = np.count_nonzero(sizes) <= 2  # whose median says little
    if is_flag or by_bin.argmax() == len(present):
        return False
    middle = abs(sizes.cumsum() - sizes.sum() / 2).argmin() + 1
    halves = np.array([present[:middle].sum(axis=0), present[middle:].sum(axis=0)])
    return bool(cell_terms(halves).sum() >= by_bin.max() / 2)


def _furthest_apart(table: Array, scores: Array) -> list[int]:
    """The classes whose rows score least and most. A class of a few rows must not win by luck."""
    sizes = table.sum(axis=0)
    excess = scores @ (table - expected_counts(table))
    held = np.flatnonzero(sizes)
    # Each class's mean score, drawn towards that of all the rows the smaller the class is.
    ranked = held[np.argsort(excess[held] / (sizes[held] + KEPT_ROWS))]
    return sorted({int(ranked[0]), int(ranked[-1])})


def _medians(present: Array, numbers: Numbers, target: Target) -> str:
    """Of the two classes that lie furthest apart; nothing if they are the same."""
    sizes = present.sum(axis=1)
    classes = _furthest_apart(present, scores=sizes.cumsum() - sizes / 2)
    medians = [_median(without_nulls(numbers.take(target.classes == each))) for each in classes]
    if len(set(medians)) < 2 or not np.isfinite(medians).all():
        return ""
    return f"median {_by_class(_in_units(medians, numbers), classes, target)}"


def _median(numbers: Numbers) -> float:
    values = numbers.array.astype(np.float64) / 2  # so that two add up without overflow
    if numbers.weights is None:
        return 2 * float(np.median(values, overwrite_input=True)) * numbers.scale
    order = values.argsort()
    upto = numbers.weights[order].cumsum()
    middle = [upto.searchsorted(upto[-1] / 2, side) for side in ("left", "right")]
    return float(values[order[middle]].sum()) * numbers.scale


def _in_units(medians: list[float], numbers: Numbers) -> list[str]:
    """In as few digits as tell them apart."""
    if numbers.kind == scalars.NUMBER:
        attempts = [[*map(words.amount, medians)]]
        attempts += [[scalars.show_number(x, digits) for x in medians] for digits in range(4, 18)]
    else:
        steps = [scalars.NANOSECONDS[unit] for unit in ("s", "ms", "us", "ns")]
        if numbers.kind.startswith(scalars.PERIOD):
            steps = [1]
        attempts = [
            [scalars.show_time(round(x / step) * step, numbers.kind, numbers.zone) for x in medians]
            for step in steps
        ]
    return next((shown for shown in attempts if len(set(shown)) > 1), attempts[-1])


def _by_class(figures: list[str], classes: list[int], target: Target) -> str:
    parts = zip(figures, classes, strict=True)
    return ", ".join(f"{figure} where {target.names[each]}" for figure, each in parts)
