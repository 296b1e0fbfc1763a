"""What signals read: each column's bins and, against a history, the figures of its summaries."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._align import Comparison, Layout, Margin
from .._bins.axes import Role
from .._bins.measures import Pair, score
from .._constants import INCIDENT_SHARE, KEPT_ROWS, UNIQUE, WILD
from .._history.figures import FIGURES, HIGH, LARGEST, LOW, LOWER, MIDDLE, UPPER, blank
from .._history.history import History
from .._history.moving import DatePart, Trend
from .._history.series import lately, median
from .._history.stack import Stack
from .._reference.expected import EACH_CODE, ExpectedColumn
from .._reference.observe import Arrival
from .._sources.plan import VALUES
from .._summaries.batch import BatchSummary
from .._values import scalars
from .._values.kernels import Array
from .signal import Readings, Subject


class Options(Protocol):
    """What the user asks that changes how bins are read."""

    @property
    def by_column(self) -> Mapping[Hashable, float | None]: ...
    def given(self, *names: Hashable) -> float | None: ...
    def leaves_out_nulls(self, column: Hashable) -> bool: ...


class Binned(NamedTuple):
    """A column, or the mix of the segments, in some groups. Each of those gets a finding."""

    bins: Comparison
    with_nulls: Comparison
    """The same, unless the user has left the nulls out."""
    threshold: float | None
    is_listed: bool
    """Whether the table always lists it. A column over all its segments or slices is not."""
    margin: Margin | None
    """How its groups take all the segments together. None, if they are single segments."""
    reference: ExpectedColumn | None
    """None for the mix."""
    moves: bool = False
    """Whether its values are expected to leave the reference's bins."""

    def subject(self, bins: Comparison) -> Subject:
        return Subject(bins.column, bins.keys, bins, self.threshold)


class Batch:
    """The observed rows beside their reference: one batch or, with `over`, one in each slice."""

    def __init__(self, layout: Layout, rule: Options, older: Sequence[BatchSummary] | None) -> None:
        """Only a Guard has `older` batches. They precede the history's, and serve as precedents."""
        self.is_guarded = older is not None
        self.layout, self.rule, self.expected = layout, rule, layout.expected
        self.history = layout.expected.history
        self.margins = layout.margins()
        self.margin, self.keys = next(iter(self.margins.items()))
        """The groups that are whole batches."""

        self.window = self.history.usable_batches if self.history else []
        self.earlier = [*(older or ()), *self.window]
        arrivals = list(layout.observed.arrivals.values())
        self.places = layout.arrivals_of(self.keys)
        self.arrivals: dict[int, Arrival] = {
            row: arrivals[place]
            for row, place in enumerate(self.places.tolist())
            if place >= 0 and len(arrivals[place].summary.rows)
        }
        """Against a history, those of the groups that have rows."""
        self.observed = [arrival.summary for arrival in arrivals]
        self.summaries = [*self.earlier, *(x for x in self.observed if len(x.rows))]

        self.names = [name for name in self.expected.columns if name not in layout.counts.errors]
        """The columns that could be counted."""
        binned = self._list() if self.names and layout.counts.rows.total() else ()
        self.binned = [x if x.threshold is None else self._in_nearest_era(x) for x in binned]
        self.still = [(column, column.bins) for column in self.binned if not column.moves]
        """Those that are expected to stay in the reference's bins, with those."""
        self._binnings: dict[str, list[tuple[Binned, Comparison]]] = {}

        self._stacked: list[tuple[Binned, Stack, Stack]] = []
        """With the history's summaries and the observed, if both are numbers or both labels."""
        for column in self.binned:
            theirs = column.reference and column.reference.stack
            ours = layout.observed.stacks.get(column.bins.column)
            if (
                theirs
                and ours
                and theirs.kind
                and ours.kind
                and theirs.is_numbers == ours.is_numbers
            ):
                self._stacked.append((column, theirs, ours))

    def _list(self) -> Iterator[Binned]:
        """The mix, and each column in the listed groups and then over all segments or slices."""
        layout, rule = self.layout, self.rule
        for margin, keys in self.margins.items() if self.expected.sizes else ():
            mix = layout.mix(margin, keys)
            threshold = rule.given(mix.column, *self.expected.by)
            yield Binned(mix, mix, threshold, keys is self.keys, margin, None)

        groups: list[tuple[Margin | None, Any]] = list(self.margins.items())
        if self.keys is not layout.keys:
            groups.insert(0, (None, layout.keys))
        for name in self.names:
            reference = self.expected.columns[name]
            # The PSI of a column that moves on is no fault, so a threshold would watch nothing.
            moves = bool(reference.moves) and not reference.nulls_only
            threshold = None if moves else rule.given(name)
            for over_all, keys in groups:
                is_listed = keys is layout.keys
                whole = layout.compare(name, VALUES, None if is_listed else over_all, keys)
                bins = (
                    whole.among(whole.roles != Role.MISSING)
                    if rule.leaves_out_nulls(name)
                    else whole
                )
                yield Binned(bins, whole, threshold, is_listed, over_all, reference, moves)

    def _in_nearest_era(self, column: Binned) -> Binned:
        """A threshold has no forecast to follow an accepted change, so its reference does."""
        bins = column.bins
        if self.history is None or bins.past is None or not self.history.eras:
            return column
        segments, past = bins.in_history[0], bins.past[-len(self.window) :]
        observed, reference, n, _ = bins.pair
        eras = [past[era].sum(axis=0)[segments] for era in self.history.eras]
        references = np.array([reference, *eras]) * (segments >= 0)[:, np.newaxis]
        scores = score([Pair.of(observed, each) for each in references], "psi")[0]
        nearest = np.nan_to_num(scores.reshape(len(references), -1), nan=np.inf).argmin(axis=0)
        chosen = references[nearest, np.arange(len(nearest))]
        return column._replace(bins=replace(bins, pair=Pair(observed, chosen, n, chosen.sum(1))))

    def binnings(self, binning: str) -> list[tuple[Binned, Comparison]]:
        """The columns that are counted in this other way too. In single segments, only codes."""
        if binning not in self._binnings:  # several signals may read one
            self._binnings[binning] = [
                (x, self.layout.compare(x.bins.column, binning, x.margin, x.bins.keys))
                for x in self.binned
                if x.reference
                and binning in x.reference.binnings
                and (x.margin or binning == EACH_CODE)
            ]
        return self._binnings[binning]

    def series(self, subjects: Sequence[Subject]) -> "Series":
        """One for each subject, with a reading in each batch that has rows."""
        rows = np.tile(np.array(list(self.arrivals), np.intp), len(subjects))
        numbers = np.arange(len(subjects)).repeat(len(self.arrivals))
        return Series(subjects, numbers, rows, self.places[rows], numbers, len(self.earlier))

    @cached_property
    def columns(self) -> list["Figures"]:
        """Those of all the columns in whole batches, if there are any."""
        stacked = [x for x in self._stacked if x[0].margin == self.margin]
        if not (stacked and self.arrivals):
            return []
        table = blank(len(self.summaries), len(stacked))
        for place, (_, theirs, ours) in enumerate(stacked):
            known = np.concatenate([self.layout.past(theirs.figures), ours.figures])
            table[-len(known) :, place] = known
        series = self.series([column.subject(column.bins) for column, _, _ in stacked])
        return [Figures(series, table, len(self.window), stacked)]

    @cached_property
    def segments(self) -> list["Figures"]:
        """Those of each column of numbers, with a series for each segment."""
        if not self.history or self.keys is self.layout.keys:
            return []
        keys, segments = self.layout.keys, self.history.segments
        places = self.layout.arrivals_of(keys)
        numbers = np.array([segments.places.get(x[: len(self.history.by)], -1) for x in keys])
        rows = ((places >= 0) & (places < len(self.arrivals)) & (numbers >= 0)).nonzero()[0]
        found = []
        for column, theirs, ours in self._stacked:
            if column.margin is None and ours.is_numbers:
                past = self.layout.past(theirs.figures_in(segments))
                table = np.concatenate([past, ours.figures_in(segments)])
                where = 0 * rows, rows, places[rows], numbers[rows]
                series = Series([column.subject(column.bins)], *where, len(past), len(segments))
                found.append(Figures(series, table, len(self.window), [(column, theirs, ours)]))
        return found

    def watches(self, name: str) -> History | None:
        """The history, if there are rows and it watches this."""
        return self.history if self.arrivals and name in self.expected.watch else None


class Series(NamedTuple):
    """Where readings lie in arrays by batch and series, with the `earlier` batches first."""

    subjects: Sequence[Subject]
    subject: Array
    row: Array
    arrival: Array
    series: Array
    earlier: int
    chances: float = 1

    def read(self, observed: Array, applies: Any = True, **fields: Any) -> Readings:
        """All the arguments broadcast against `observed`."""
        places = self.earlier + self.arrival, self.series
        is_read = (~np.isnan(observed) & applies)[places]
        places = places[0][is_read], places[1][is_read]
        fields = {"observed": observed, "rows": np.inf, "error": 0, **fields}
        fields = {x: np.broadcast_to(y, observed.shape) for x, y in fields.items()}
        return Readings.of(
            self.subjects,
            self.row[is_read],
            [fields[name][: self.earlier] for name in ("observed", "rows", "error")],
            subject=self.subject[is_read],
            series=places[1],
            chances=self.chances,
            **{name: values[places] for name, values in fields.items()},
        )


class Figures:
    """The figures of some columns by batch and series, and the traits of each series."""

    def __init__(
        self,
        series: Series,
        table: Array,
        window: int,
        columns: Sequence[tuple[Binned, Stack, Stack]],
    ) -> None:
        self.read, self.earlier, self.columns = series.read, series.earlier, columns
        self.all = table
        self.window = slice(series.earlier - window, series.earlier)
        self.usual = usual = table[self.window]
        recent = lately(np.ascontiguousarray(usual).view(float))
        self.lately = recent = recent.view(FIGURES)

        binned, stacks, _ = zip(*columns, strict=True)
        kinds = np.array([stack.kind for stack in stacks])
        moves = [column.reference and column.reference.moves for column in binned]
        is_numbers = np.array([stack.is_numbers for stack in stacks])
        self.moves = np.array([column.moves for column in binned])
        self.is_text = np.isin(kinds, (scalars.TEXT, scalars.MIXED)) & ~is_numbers
        self.is_stamp = np.isin(kinds, (scalars.TIMESTAMP, scalars.INSTANT))
        self.is_plain_number = kinds == scalars.NUMBER
        self.is_number = is_numbers & ~np.array([*map(scalars.is_date, kinds)])
        is_calendar = [isinstance(x, DatePart) or x == Trend(starts_over=True) for x in moves]
        self.is_amount = self.is_number & ~np.array(is_calendar)
        is_code = [stack.is_numbers and stack.has_few_values for stack in stacks]
        self.is_measurement = self.is_amount & ~np.array(is_code)
        """Unlike a few codes, the share of each of which is watched."""

        counted = recent["distinct"] + recent["repeats"]
        self.is_unique = (recent["repeats"] <= UNIQUE * counted) & (counted >= KEPT_ROWS)
        self.is_id = self.is_unique & [isinstance(x, Trend) for x in moves]
        self.had_zeros = (usual["zeros"] > 0).any(axis=0)
        middle = recent["bands"][:, MIDDLE]
        varies = recent["ends"][:, 0] < recent["ends"][:, 1]
        self.is_mostly_one_value = varies & (recent["errors"][:, MIDDLE] == 0)

        self.spread = recent["bands"][:, UPPER] - recent["bands"][:, LOWER]
        step = lately(abs(np.diff(usual["bands"][..., MIDDLE], axis=0, prepend=np.nan)))
        self.unit = np.fmax.reduce(
            [self.spread / 2, 3 * step, np.fmax(abs(middle) / 1000, 1 / LARGEST)]
        )
        """How far apart its values lie: within a slice, or from one slice to the next."""

        with_one = (usual["infinities"] > 0).sum(axis=0)
        is_usual = with_one > INCIDENT_SHARE * (usual["rows"] > 0).sum(axis=0)[:, np.newaxis]
        self.new_infinities = table["infinities"] * ~is_usual
        """The rows of -inf and of inf, unless many slices hold it, as those of a ratio may."""

    @cached_property
    def may_cross_zero(self) -> Array:
        """Of its own accord, as a temperature does."""
        low, high = self.usual["bands"][..., LOW], self.usual["bands"][..., HIGH]
        nearer = np.where(abs(median(low)) <= abs(median(high)), low, high)
        typical = median(nearer)
        return np.asarray(WILD * median(abs(nearer - typical)) > np.fmax(abs(typical), self.spread))
