"""What a Guard's file holds. docs/profiles.md describes the format."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._bins.binning import Spec
from .._format import plain, writer
from .._format.batches import read_batches, require_to_fit, write_batch
from .._format.codec import (
    decode,
    dumps_tightly,
    encode,
    field,
    read_counts,
    read_key,
    read_names,
    read_time,
    require,
    within,
    write_time,
)
from .._reference.derive import fixed_axis
from .._reference.expected import GIVEN
from .._sources.weights import Weighing
from .._summaries.batch import BatchSummary

FORMAT = "pdsurprise.batch"
VERSION = 1
LEARNING, PASSED, FAILED, ACCEPTED = VERDICTS = ("learning", "passed", "failed", "accepted")
GROSSLY = " grossly"
"""A gross fault is listed once more, with this after the way that it went."""
_LINES = ("values", "least", "most")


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
    series = [each._asdict() for each in verdict.series]
    for each in series:
        for name in _LINES:
            each[name] = [x if math.isfinite(x) else None for x in each[name]]
    data = {
        "format": FORMAT,
        "version": VERSION,
        "verdict": verdict.verdict,
        "message": verdict.message,
        "written": write_time(verdict.written),
        "awaits_rerun": verdict.awaits_rerun,
        "by": [*map(encode, record.by)],
        "counts": record.weighing and [encode(record.weighing.name)],
        "bins": [[encode(name), writer.write_spec(spec)] for name, spec in record.bins.items()],
        "named": [*map(encode, record.named)],
        "came_with_key": record.came_with_key,
        "against": [*map(encode, verdict.against)],
        "series": series,
        "faults": sorted(verdict.faults),
        "batch": write_batch(record.summary, record.bins),
    }
    return dumps_tightly(data) + "\n"


class NewerFormatError(ValueError):
    pass


def read_verdicts(files: Sequence[Any]) -> list[Verdict]:
    return [*map(_read_verdict, files)]


def _read_verdict(data: Any) -> Verdict:
    require(isinstance(data, dict) and data.get("format") == FORMAT, "it is no batch of a Guard")
    version = data.get("version")
    if isinstance(version, int) and version > VERSION:
        raise NewerFormatError(f"its format version is {version}, and this release reads {VERSION}")
    with within():
        is_known = version == VERSION and data["verdict"] in VERDICTS
        require(is_known, "its version or verdict is unknown")
        against = [*map(read_key, data["against"])]
        return Verdict(
            read_key(data["batch"]["key"]),
            sum(read_counts(data["batch"]["rows"])),
            data["verdict"],
            read_time(data["written"]),
            field(data, "message", str),
            against,
            [_read_series(each, len(against) + 1) for each in data["series"]],
            field(data, "awaits_rerun", bool),
            # 0.3 listed no faults.
            frozenset((str(a), str(b), str(c)) for a, b, c in data.get("faults", ())),
        )


def _read_series(data: Any, length: int) -> Series:
    """A null is NaN."""
    lines = np.array([data[name] for name in _LINES], dtype=float).reshape(-1, length)
    return Series(field(data, "title", str), field(data, "unit", str), *lines.tolist())


def read_records(files: Sequence[Any]) -> list[Record]:
    verdicts = read_verdicts(files)
    with within("the batch"):
        summaries = list(read_batches([data["batch"] for data in files]))
    records = []
    for data, verdict, summary in zip(files, verdicts, summaries, strict=True):
        with within("its settings"):
            by = plain.read_by(data)
            bins = {decode(name): plain.read_spec(spec) for name, spec in data["bins"]}
            weighing = None
            if data["counts"] is not None:
                (name,) = data["counts"]
                weighing = Weighing(decode(name), counts=True)
            named = read_names(data, "named")
            came_with_key = field(data, "came_with_key", bool)
        with within("the batch"):
            axes = {name: {GIVEN: fixed_axis(bins[name]) or ()} for name in summary.binned}
            require_to_fit(summary, by, axes)
        columns = {name: summary.columns.get(name) for name in bins}  # with those of nulls
        has_warned = verdict.verdict in (LEARNING, PASSED) and bool(verdict.message)
        summary = replace(summary, columns=columns, has_warned=has_warned)
        records.append(Record(verdict, summary, by, weighing, bins, named, came_with_key))
    return records
