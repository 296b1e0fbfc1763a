"""Which column is most to blame for a strange row, and the sentence that says why."""

import math
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from .._values import scalars
from .._values.column import Column, floats_or_nan, is_numeric
from .._values.kernels import Array
from .scores import FAR

_RARE = math.log(10)  # a value that a tenth of the rows have is no news

PairNames = tuple[Hashable, Hashable]


class ColumnEvidence(NamedTuple):
    """What one column shows in the strangest rows. Each array has an entry for each of those."""

    values: Column
    kind: str | None
    """That of the reference."""
    surprise: Array
    remoteness: Array
    usual_ranges: Array
    """The low and the high end, which are NaN for labels."""


class Reasons:
    """The methods take a row's place among the strangest."""

    def __init__(
        self, columns: Mapping[Hashable, ColumnEvidence], pairs: Mapping[PairNames, Array]
    ) -> None:
        self._columns = columns
        self._pairs = pairs
        """The surprise of each pair of related columns."""

    def blame(self, row: int) -> tuple[Hashable, str]:
        name = max(self._columns, key=lambda name: self._columns[name].surprise[row])
        pair = max(self._pairs, key=lambda pair: self._pairs[pair][row], default=None)
        if pair and self._is_better_told_by(pair, name, row):
            suspect, partner = sorted(pair, key=lambda name: self._soundness(name, row))
            reason = f"{self._equation(suspect, row)} doesn't go with "
            return suspect, reason + self._equation(partner, row)
        return name, self._about_value(name, row)

    def _is_better_told_by(self, pair: PairNames, name: Hashable, row: int) -> bool:
        def is_far(name: Hashable) -> bool:
            return bool(self._columns[name].remoteness[row] >= FAR)

        if is_far(name) and any(map(is_far, pair)):  # then the far value is the plainer cause
            return False
        return bool(self._pairs[pair][row] > self._columns[name].surprise[row])

    def _soundness(self, name: Hashable, row: int) -> tuple[float, bool]:
        """A column that agrees with its other partners is the sound one, or else a label is."""
        surprises = [surprise[row] for pair, surprise in self._pairs.items() if name in pair]
        return -float(np.mean(surprises)), not is_numeric(self._columns[name].values)

    def _value(self, name: Hashable, row: int) -> Column:
        return self._columns[name].values.take(np.array([row]))

    def _equation(self, name: Hashable, row: int) -> str:
        value = self._value(name, row).example()
        if isinstance(value, float) and math.isfinite(value):
            return f"{scalars.show_name(name)} = {scalars.show_number(value, 6)}"
        return f"{scalars.show_name(name)} = {scalars.quote(value)}"

    def _about_value(self, name: Hashable, row: int) -> str:
        column = self._columns[name]
        if column.surprise[row] < _RARE:
            return "no value is unusual"
        value = self._value(name, row)
        if not value.is_present().item():
            return f"{scalars.show_name(name)} is missing, which is rare"
        low, high = column.usual_ranges[row].tolist()
        if math.isnan(low):
            return f"{self._equation(name, row)} is rare or new"

        place = _place(floats_or_nan(value).item(), low, high)
        if column.remoteness[row] >= FAR:
            place = f"far {place}"
        kind = str(column.kind)
        zone = column.values.as_numbers().zone
        usual = f"{_show_end(low, kind, zone)} to {_show_end(high, kind, zone)}"
        return f"{self._equation(name, row)} is {place} the usual {usual}"


def _place(value: float, low: float, high: float) -> str:
    if value < low:
        return "below"
    if value > high:
        return "above"
    return "rare, within"


def _show_end(end: float, kind: str, zone: str | None) -> str:
    if kind == scalars.NUMBER:
        return scalars.show_number(end, 3)
    unit = scalars.unit(kind)
    return scalars.show_time(round(end / unit) * unit, kind, zone)
