"""What a Guard's file holds. docs/profiles.md describes the format."""

import json
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .._bins.binning import Spec
from .._format import plain, writer
from .._format.batch_reader import StoredBatch, read_batches
from .._format.batch_writer import write_batch
from .._format.codec import decode, encode, read_time, write_time
from .._format.fields import field, require, within
from .._format.parts import read_key
from .._reference.derive import fixed_axis
from .._reference.expected import GIVEN
from .._sources.weights import Weighing
from .._summaries.batch import BatchSummary
from .._values import scalars

FORMAT = "pdsurprise.batch"
VERSION = 1
LEARNING, PASSED, FAILED, ACCEPTED = VERDICTS = ("learning", "passed", "failed", "accepted")
GROSSLY = " grossly"
"""A gross fault is listed once more, with this after the way that it went."""


class Series(NamedTuple):
    """A signal that failed: in the batches that it was judged against, and last in its own."""

    title: str
    unit: str
    """One of "share", "time" (in nanoseconds) and "number"."""
    values: Sequence[float]
    least: Sequence[float]
    most: Sequence[float]
    """The usual range of each."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """What the log and the page need of a file."""

    key: Any
    rows: int
    verdict: str
    written: int
    """In nanoseconds since 1970."""
    message: str = ""
    against: Sequence[Any] = ()
    """The keys of the earlier batches in `series`."""
    series: Sequence[Series] = ()
    awaits_rerun: bool = False
    """Whether it was accepted, and has not been let through since."""
    faults: frozenset[tuple[str, ...]] = frozenset()
    """What failed: each column, with its signal and the way that went."""


@dataclass(frozen=True, slots=True)
class Record:
    verdict: Verdict
    summary: BatchSummary
    by: tuple[Hashable, ...]
    weighing: Weighing | None
    bins: Mapping[Hashable, Spec]
    """Each column that the batch had, with the `bins` that it was summarised for."""
    named: Sequence[Hashable]
    """The columns that the options named. They are no misspelling later, when they are gone."""
    came_with_key: bool = False
    """Whether it was checked with the column of `over`. Old rows need it to be told apart."""


def dumps(record: Record) -> str:
    verdict = record.verdict
    data = {
        "format": FORMAT,
        "version": VERSION,
        "verdict": verdict.verdict,
        "message": verdict.message,
        "written": write_time(verdict.written),
        "awaits_rerun": verdict.awaits_rerun,
        "by": [encode(name) for name in record.by],
        "counts": record.weighing and [encode(record.weighing.name)],
        "bins": [[encode(name), writer.write_spec(spec)] for name, spec in record.bins.items()],
        "named": [encode(name) for name in record.named],
        "came_with_key": record.came_with_key,
        "against": [encode(key) for key in verdict.against],
        "series": [_write_series(series) for series in verdict.series],
        "faults": sorted(verdict.faults),
        "batch": write_batch(record.summary, record.bins),
    }
    return json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":")) + "\n"


def _write_series(series: Series) -> dict[str, Any]:
    lines = {
        name: [x if math.isfinite(x) else None for x in getattr(series, name)]
        for name in ("values", "least", "most")
    }
    return {"title": series.title, "unit": series.unit, **lines}


class NewerFormatError(ValueError):
    pass


def read_verdicts(files: Sequence[Any]) -> list[Verdict]:
    return [_read_verdict(data) for data in files]


def _read_verdict(data: Any) -> Verdict:
    require(isinstance(data, dict) and data.get("format") == FORMAT, "it is no batch of a Guard")
    if (version := field(data, "version", int)) > VERSION:
        raise NewerFormatError(f"its format version is {version}, and this release reads {VERSION}")
    require(field(data, "verdict") in VERDICTS, "its verdict is unknown")
    batch, against = field(data, "batch"), [*map(read_key, field(data, "against", list))]
    with within("the batch"):
        rows = int(sum(field(batch, "rows", list)))
    with within("a series"):
        series = [_read_series(each, len(against) + 1) for each in field(data, "series", list)]
    with within("a fault"):  # 0.3 listed none
        faults = frozenset((str(a), str(b), str(c)) for a, b, c in data.get("faults", ()))
    return Verdict(
        read_key(field(batch, "key")),
        rows,
        data["verdict"],
        read_time(field(data, "written")),
        field(data, "message", str),
        against,
        series,
        field(data, "awaits_rerun", bool),
        faults,
    )


def _read_series(data: object, length: int) -> Series:
    lines = [
        [math.nan if x is None else float(x) for x in field(data, name, list)]
        for name in ("values", "least", "most")
    ]
    require(all(len(line) == length for line in lines), "there is not a value for each batch")
    return Series(field(data, "title", str), field(data, "unit", str), *lines)


def read_records(files: Sequence[Any]) -> list[Record]:
    verdicts = read_verdicts(files)
    keys = [plain.read_by(data) for data in files]
    batches = [StoredBatch(data["batch"], len(by)) for data, by in zip(files, keys, strict=True)]
    with within("the batch"):
        summaries = read_batches(batches)
    return list(map(_read_record, files, keys, verdicts, summaries))


def _read_record(
    data: Any, by: tuple[Hashable, ...], verdict: Verdict, summary: BatchSummary
) -> Record:
    with within("its settings"):
        bins = {decode(name): plain.read_spec(spec) for name, spec in field(data, "bins", list)}
        weighing = None
        if field(data, "counts") is not None:
            (name,) = field(data, "counts", list)
            weighing = Weighing(decode(name), counts=True)
        named = [*map(decode, field(data, "named", list))]
    with within("the batch"):
        for name, binnings in summary.binned.items():
            axis = fixed_axis(bins.get(name))
            shapes = {binning: counts.shape for binning, counts in binnings.items()}
            fits = axis is not None and shapes == {GIVEN: (len(summary.rows), len(axis))}
            require(fits, f"the counts of {scalars.quote(name)} don't fit its bins")
    columns = {name: summary.columns.get(name) for name in bins}  # with those of nulls
    came_with_key = field(data, "came_with_key", bool)
    has_warned = verdict.verdict in (LEARNING, PASSED) and bool(verdict.message)
    return Record(
        verdict,
        replace(summary, columns=columns, has_warned=has_warned),
        by,
        weighing,
        bins,
        named,
        came_with_key,
    )
