"""Axes: the bins of a histogram. An axis says which bin each entry of a column is in."""

import hashlib
import math
from abc import abstractmethod
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise, repeat
from operator import sub
from typing import Any

import numpy as np

from .._constants import CODES, FEW, POOL_BINS
from .._values import errors, kernels, scalars
from .._values.column import Column, Labels, Numbers
from .._values.kernels import Array
from .._values.scalars import NUMBER, Number

Key = tuple[Any, ...]
"""A group's canonical value for each key, with None for a null. The whole frame's is ()."""

Cut = tuple[Number, bool]
"""A place on the line, and whether a value that equals it lies above the cut."""


class Role:
    """What a bin holds. It is no enum, since numpy takes several times as long to compare one."""

    RANGE = 0
    VALUE = 1
    SENTINEL = 2
    """One common value that lies far from the others, such as -9."""
    FAR = 3
    POOL = 4
    """Some of the kept labels that have no bin of their own."""
    RARE = 5
    """Some of the labels that aren't kept, seen or not."""
    UNSEEN = 6
    MISSING = 7


MISSING = "missing"


def as_text(name: str) -> str:
    """A bin's name, in quotes if a spreadsheet would run it as a formula."""
    return repr(name) if name.startswith("=") else name


class Axis:
    """The last bin of a column's axis holds the nulls."""

    kind: str | None = None
    unnamed: Array | None = None
    """The bins whose names don't tell their labels, so that counting remembers the commonest."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def index(self, column: Column) -> Array:
        """Each entry's bin, or a TypeError if the column is of another kind."""

    def names(self) -> list[str]:
        """Bins that no report shows are only numbered."""
        return [*map(str, range(len(self)))]

    def roles(self) -> Array:
        roles = np.zeros(len(self), dtype=np.int8)
        roles[-1] = Role.MISSING
        return roles

    def count(self, column: Column) -> Array:
        return kernels.bincount(self.index(column), column.weights, len(self))

    @property
    def missing(self) -> int:
        return len(self) - 1


class Numbered(Axis):
    """Bins for a column that holds their numbers, having been worked out from other columns."""

    def __init__(self, size: int) -> None:
        self._size = size

    def __len__(self) -> int:
        return self._size

    def index(self, column: Column) -> Array:
        return column.as_numbers().array


class Presence(Axis):
    """Only whether a value is there: for dates, and for a reference that is all null."""

    def __init__(self, kind: str | None = None) -> None:
        self.kind = kind

    def __len__(self) -> int:
        return 2

    def index(self, column: Column) -> Array:
        if not scalars.is_date(column.kind):  # one kind of date is as present as another
            errors.require_kind(column, self.kind, as_labels=False)
        return (~column.is_present()).view(np.uint8)

    def names(self) -> list[str]:
        return ["present", MISSING]


class Edges(Axis):
    """Right-closed bins between edges, with open ends."""

    kind: str

    def __init__(
        self,
        kind: str,
        edges: Sequence[Number],
        atoms: Collection[Number] = (),
        far: tuple[Number, Number] | None = None,
        zone: str | None = None,
        tolerances: Mapping[Number, float] | None = None,
        sentinels: Collection[Number] = (),
        whole: bool = False,
    ) -> None:
        """Edges in `atoms` have their own bin. A value within an edge's tolerance equals it."""
        self.kind, self.edges, self.atoms, self.far, self.zone = kind, edges, atoms, far, zone
        self.tolerances, self.sentinels, self.whole = tolerances or {}, sentinels, whole
        # A cut is a point, and whether a value on it lies above. Making pairs of those for each of
        # thousands of segments would keep Python's garbage collector busy.
        self.points: Sequence[Number] = (far[0], *edges, far[1]) if far else edges
        self.above: Sequence[bool] = (True,) * bool(far) + (False,) * (len(edges) + bool(far))
        if atoms or (far and edges and not far[0] < edges[0] <= edges[-1] < far[1]):
            cuts = {*self.cuts, *((value, True) for value in atoms)}
            self.points, self.above = zip(*sorted(cuts, key=lambda c: (c[0], -c[1])), strict=True)
        self._placed = _widen(self.cuts, tolerances) if tolerances else self.points

    @property
    def cuts(self) -> list[Cut]:
        return list(zip(self.points, self.above, strict=True))

    def __len__(self) -> int:
        return len(self.points) + 2

    def numbers(self, column: Column) -> Numbers:
        if column.kind != self.kind:
            errors.require_kind(column, self.kind, as_labels=False)
        return column.as_numbers()

    def limits(self, numbers: Numbers) -> tuple[int, Array]:
        cuts = zip(self._placed, self.above, strict=True)
        return cut_limits(cuts, numbers.array.dtype, numbers.scale)

    def index(self, column: Column) -> Array:
        numbers = self.numbers(column)
        passed, limits = self.limits(numbers)
        index = kernels.digitize(numbers.array, limits)
        if passed:
            index = np.add(index, passed, dtype=np.intp)
        if numbers.valid is not None:
            np.putmask(index, ~numbers.valid, self.missing)
        return index

    def count(self, column: Column) -> Array:
        """Faster than through `index`, since no row need be told its bin."""
        if column.weights is not None:
            return super().count(column)
        numbers = self.numbers(column)
        passed, limits = self.limits(numbers)
        upto = kernels.count_upto(numbers.countable(), limits).tolist()
        counts = map(sub, [*upto, len(numbers.array)], [0, *upto])
        return np.fromiter(chain(repeat(0, passed), counts), np.int64, passed + len(upto) + 1)

    def bounds(self) -> Array:
        """The greatest float of each bin but the last two."""
        return self.limits(Numbers(self.kind, np.empty(0)))[1][:-1]

    def atom_bins(self) -> list[int]:
        """The bins that hold a single value, in the order of their values."""
        return [at + 1 for at, (a, b) in enumerate(pairwise(self.points)) if a == b]

    def roles(self) -> Array:
        roles = super().roles()
        if self.far:
            cuts = self.cuts
            roles[: cuts.index((self.far[0], True)) + 1] = Role.FAR
            roles[cuts.index((self.far[1], False)) + 1 : self.missing] = Role.FAR
        if self.atoms:
            for at in self.atom_bins():
                roles[at] = Role.SENTINEL if self.points[at] in self.sentinels else Role.VALUE
        return roles

    def names(self) -> list[str]:
        if not self.cuts:
            return ["any value", MISSING]
        shown = self.edge_names()
        under = [f"{'<' if above else '<='} {shown[edge]}" for edge, above in self.cuts]
        over = [f"{'>=' if above else '>'} {shown[edge]}" for edge, above in self.cuts]
        inner = [self._name_between(start, end, shown) for start, end in pairwise(self.cuts)]
        # No data need lie near a far edge, so "<= 48" says more than "[-67, 48]".
        if self.far and self.edges and self.far[0] < self.edges[0]:
            inner[0] = under[1]
        if self.far and self.edges and self.far[1] > self.edges[-1]:
            inner[-1] = over[-2]
        names = zip([under[0], *inner, over[-1], MISSING], self.roles().tolist(), strict=True)
        return [f"{name} (far)" if role == Role.FAR else name for name, role in names]

    def _name_between(self, start: Cut, end: Cut, shown: Mapping[Number, str]) -> str:
        low, holds_low = start
        high, lacks_high = end
        if low == high:
            return shown[low]
        if self.whole and max(-low, high) < 1e21:
            first = int(low) if holds_low else int(low) + 1
            last = int(high) - 1 if lacks_high else int(high)
            if first == last:
                return str(first)
            if first < last:
                return f"{first} to {last}"
        opening = "[" if holds_low else "("
        closing = ")" if lacks_high else "]"
        return f"{opening}{shown[low]}, {shown[high]}{closing}"

    def edge_names(self) -> dict[Number, str]:
        """Each edge in as few digits as tell it from the others."""
        edges = list(dict.fromkeys(edge for edge, _ in self.cuts))
        if self.kind != NUMBER:
            return {edge: scalars.show_time(edge, self.kind, self.zone) for edge in edges}
        exact = self.atoms if self.far else set(edges)  # values that users know by heart
        for digits in range(4, 18):
            names = {
                x: scalars.show_number(x, max(digits, 7) if x in exact else digits) for x in edges
            }
            if len(set(names.values())) == len(edges):
                break
        return names


def _widen(cuts: Sequence[Cut], tolerances: Mapping[Number, float]) -> list[Number]:
    """Each cut moved away from its edge by the edge's tolerance, at most halfway to the next."""
    edges = list(dict.fromkeys(edge for edge, _ in cuts))
    lower = dict(zip(edges, [-math.inf, *edges], strict=False))
    upper = dict(zip(edges, [*edges[1:], math.inf], strict=True))
    widened: list[Number] = []
    for edge, above in cuts:
        place = edge
        if edge in tolerances and abs(edge) < 2**52:
            room = (edge - lower[edge] if above else upper[edge] - edge) / 2
            place = edge + min(tolerances[edge], room) * (-1 if above else 1)
        widened.append(place)
    return widened


def cut_limits(cuts: Iterable[Cut], dtype: np.dtype[Any], scale: int) -> tuple[int, Array]:
    """For each cut, the greatest value of this dtype below it; and last, the greatest of all.

    Cuts below every such value have no limit, and the first result counts them. Two cuts that
    tolerances moved to one place may cross in rounding, so no limit is less than the one before.
    """
    if dtype.kind == "f":
        floats, last = [], -math.inf
        for value, above in cuts:
            near = float(value)
            if near > value or (above and near == value):
                near = math.nextafter(near, -math.inf)
            floats.append(last := near if near > last else last)
        return 0, np.array([*floats, math.inf])
    if dtype.kind == "O":  # integers too large for numpy, perhaps among floats
        return 0, np.array([*accumulate(map(_object_limit, cuts), max), math.inf], dtype=object)
    least, most = (0, 2**64 - 1) if dtype.kind == "u" else (-(2**63), 2**63 - 1)
    whole = [(math.ceil(v) - 1 if above else math.floor(v)) // scale for v, above in cuts]
    whole = list(accumulate(whole, max))
    passed = bisect_left(whole, least)
    limits = [min(limit, most) for limit in whole[passed:]]
    return passed, np.array([*limits, most], dtype=kernels.wide(dtype))


def _object_limit(cut: Cut) -> Number:
    value, above = cut
    if not above:
        return value
    return math.nextafter(value, -math.inf) if abs(value) < 2**53 else int(value) - 1


def locate(numbers: Numbers, cuts: Sequence[Cut]) -> Array:
    """For each value, none of them null, the number of cuts below it."""
    passed, limits = cut_limits(cuts, numbers.array.dtype, numbers.scale)
    return np.add(kernels.digitize(numbers.array, limits), passed, dtype=np.intp)


@dataclass(frozen=True, slots=True)
class Digest:
    """A label that can be recognised, but not read. It is short, so that many guesses match it."""

    hex: str

    @classmethod
    def of(cls, label: Any, digits: int) -> "Digest":
        tagged = f"{isinstance(label, str):d}{scalars.text(label)}"
        return cls(hashlib.sha256(tagged.encode(errors="surrogatepass")).hexdigest()[:digits])


def _as_float32(label: Any) -> float | None:
    return float(np.float32(label)) if isinstance(label, float) and abs(label) < 1e38 else None


class Categories(Axis):
    """A bin for each of the first labels, a pool for the other kept ones, and the rest.

    The rest is one bin of unseen labels or, if `many`, a second pool of rare and unseen ones.
    """

    kind: str

    def __init__(
        self, kind: str, labels: Sequence[Any], *, many: bool, most_named: int = FEW
    ) -> None:
        self.kind, self.labels, self.many = kind, labels, many
        self.named = min(len(labels), most_named)
        """The number of labels that have a bin to themselves."""
        self.rest = self.named + (POOL_BINS if len(labels) > self.named else 0)
        """The first bin of labels that aren't kept."""
        self._places = dict(zip(labels, range(len(labels)), strict=True))
        self._bin_of = np.arange(len(labels) + 1)
        if len(labels) > self.named:
            pooled = Labels(kind, list(labels[self.named :]), np.zeros(0, np.intp))
            self._bin_of[self.named : -1] = self.named + self._checksums(pooled) % POOL_BINS
        self._bin_of[-1] = self.rest
        self.unnamed: Array = np.zeros(len(self), dtype=bool)
        self.unnamed[self.named : -1] = True
        self.unnamed[: self.named] = [isinstance(label, Digest) for label in labels[: self.named]]

    def __len__(self) -> int:
        return self.rest + (POOL_BINS if self.many else 1) + 1

    def _checksums(self, column: Labels) -> Array:
        return column.hashes()

    def as_labels(self, column: Column) -> Labels:
        if column.kind != self.kind:
            readable = (label for label in self.labels if not isinstance(label, Digest))
            errors.require_kind(column, self.kind, as_labels=True, example=next(readable, None))
        return column.as_labels()

    def places(self, labels: Sequence[Any]) -> Array:
        """Each label's place among the kept ones, or -1."""
        places = np.fromiter(map(self._places.get, labels, repeat(-1)), np.intp, len(labels))
        if not np.count_nonzero(places < 0):
            return places
        # A hidden label is known by its digest, and 9.99 is still 9.99 as a float32.
        digests = {x: place for x, place in self._places.items() if isinstance(x, Digest)}
        digits = max((len(digest.hex) for digest in digests), default=0)
        floats: dict[float | None, int] = {
            y: place for x, place in self._places.items() if (y := _as_float32(x)) is not None
        }
        if digests:
            for at in (places < 0).nonzero()[0].tolist():
                places[at] = digests.get(Digest.of(labels[at], digits), -1)
        if floats:
            for at in (places < 0).nonzero()[0].tolist():
                places[at] = floats.get(_as_float32(labels[at]), -1)
        return places

    def index(self, column: Column) -> Array:
        column = self.as_labels(column)
        places = self.places(column.labels)
        bin_of = self._bin_of.take(places)
        if self.many:
            bin_of += np.where(places < 0, self._checksums(column) % POOL_BINS, 0)
        return column.spread(bin_of, self.missing)

    def roles(self) -> Array:
        roles = super().roles()
        roles[: self.named], roles[self.named : self.rest] = Role.VALUE, Role.POOL
        roles[self.rest : self.missing] = Role.RARE if self.many else Role.UNSEEN
        return roles

    def names(self) -> list[str]:
        def pool(name: str, size: int) -> list[str]:
            return [f"{name} labels {n + 1}/{size}" for n in range(size)]

        rest = pool("rare", POOL_BINS) if self.many else ["unseen labels"]
        shared = [*pool("other", self.rest - self.named), *rest, MISSING]
        own = [
            f"rare label {x.hex[:6]}" if isinstance(x, Digest) else scalars.show(x, short=False)
            for x in self.labels[: self.named]
        ]
        uses = Counter(own + shared)
        clear = (
            repr(x) if uses[name] > 1 else as_text(name)
            for x, name in zip(self.labels, own, strict=False)
        )
        return [*clear, *shared]


def watched(roles: Array, counts: Array) -> tuple[Array, Array]:
    """The bins of the values whose shares are judged one by one, and that of a dominant value.

    They are every value of a few codes, a sentinel, and a value that holds most rows.
    """
    values = (roles == Role.VALUE) | (roles == Role.SENTINEL)
    if not np.count_nonzero(values):
        return values, values
    present = (counts * (roles != Role.MISSING)).sum(axis=-1, keepdims=True)
    held = counts * values
    dominant = 2 * held > present
    listed = (held > 0).sum(axis=-1, keepdims=True) <= CODES
    codes = listed & (held.sum(axis=-1, keepdims=True) >= present * (1 - 1e-9))
    return dominant | (roles == Role.SENTINEL) | (codes & (held > 0)), dominant
