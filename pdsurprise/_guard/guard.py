"""The public Guard. All its state is in the folder, which each call reads anew."""

import os
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, TypeVar, final, overload

import pandas as pd

from .._align import make_index
from .._constants import KEPT_SLICES
from .._format import files
from .._format.files import File, Location, StorageOptions
from .._help import explains
from .._options import (
    Bins,
    By,
    Cols,
    Muted,
    Slices,
    Threshold,
    Watch,
    read_by,
    read_cols,
    read_over,
    read_spec,
    read_watch,
    read_weighing,
    watched_with,
)
from .._profile import KeepsProfile, Profile
from .._reference.expected import WATCHES
from .._reference.learn import read_keep
from .._report.report import Report, enforce
from .._sources.plan import NO_KEY
from .._verdict.rule import Rule
from . import ledger, page
from .checking import Check
from .feed import Feed
from .folder import END, Folder
from .settings import Settings

Data = TypeVar("Data")
_ROWS = (
    "Rows of pandas, polars, Arrow, DuckDB or Dask, or an iterable of frames. They are read once."
)


@final
@explains(
    location="A folder of its own, or any fsspec URL such as `s3://state/orders`. It is made when "
    "the first batch comes.",
    cols="The columns to watch. By default all but the keys, and any that come later.",
    over="The column that tells which batch some rows are, or a `pd.Grouper` such as that of a "
    "time stamp's day. Without it, each check needs `key`.",
    counts="The column that says how many rows each row stands for.",
    keep="How many of the latest batches are learned from, 28 by default. No file is deleted.",
)
class Guard(KeepsProfile):
    """Judges each batch of a feed against those before it, and keeps a small file for each.

    Examples
    --------
    >>> guard = pdsurprise.Guard("state/orders", over="date")
    >>> monday = pd.DataFrame({"date": "2024-03-04", "price": [9.5, 4.0, 12.5]})
    >>> guard.check(monday) is monday
    True
    """

    def __init__(
        self,
        location: Location,
        cols: Cols = None,
        *,
        over: Slices = None,
        bins: Bins = None,
        threshold: Threshold = None,
        alpha: float | None = None,
        by: By = None,
        ignore: Muted = None,
        warn: Muted = None,
        watch: Watch = None,
        counts: Hashable = None,
        keep: int | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        if not isinstance(location, str | os.PathLike):
            raise TypeError(
                "A Guard takes a folder or a URL, such as 'state/orders'; got "
                f"{type(location).__name__}. Give old rows to its learn()."
            )
        rule = Rule.of(threshold, alpha, ignore, warn)
        if isinstance(counts, pd.Series):
            raise TypeError("In a Guard, counts= names a column of each batch.")
        weighing = read_weighing(counts, None)
        watched = watched_with(weighing, read_watch(watch, history=True), WATCHES)
        by_column = bins if isinstance(bins, Mapping) else {}
        settings = Settings(
            read_over(over) or NO_KEY,
            read_cols(cols),
            None if by_column is bins else read_spec(bins),
            {name: read_spec(spec) for name, spec in by_column.items()},
            read_by(by),
            watched,
            weighing,
            KEPT_SLICES if keep is None else read_keep(keep),
            rule,
        )
        self._feed = Feed.at(location, settings, storage_options)

    @overload
    def check(self, batch: Iterator[Any], key: Hashable = None) -> None: ...
    @overload
    def check(self, batch: Data, key: Hashable = None) -> Data: ...
    @explains(
        batch=_ROWS,
        key="The batch's date, number or name. A rerun or a backfill gives it, and then replaces "
        "what that key had. By default it comes from `over`, and must be near the last one.",
    )
    def check(self, batch: Data, key: Hashable = None) -> Data | None:
        """Record the batch, and then return it or raise a DriftError.

        A batch that fails is recorded, but not learned from. A stream that can be read only
        once, such as a reader of chunks, is used up and gives None.

        Examples
        --------
        >>> guard = pdsurprise.Guard("state/prices")
        >>> _ = guard.check(pd.DataFrame({"price": [9.5, 4.0, 12.5]}), key=1)
        >>> guard.check(pd.DataFrame({"cost": [9.5, 4.0]}), key=2)  # doctest: +ELLIPSIS
        Traceback (most recent call last):
        pdsurprise.DriftError: Drift in prices, 2:...
        """
        __tracebackhide__ = True  # pytest shows the caller's line and the message
        check = Check(self._feed, batch, key, Rule())
        enforce(Report(check.record()))
        return None if check.source.is_read_once else batch

    @explains(rows=_ROWS)
    def learn(self, rows: Any) -> None:
        """Start from old batches, which `over` tells apart. Other rows of their keys are replaced.

        Examples
        --------
        >>> guard = pdsurprise.Guard("state/sizes", over="day")
        >>> guard.learn(pd.DataFrame({"day": [1, 1, 2], "size": ["S", "M", "M"]}))
        >>> guard.profile.keys
        [1, 2]
        """
        ledger.learn(Folder(self._feed), rows)

    @explains(
        key="The batch that failed. By default the latest, and those just before it that failed "
        "in the same way."
    )
    def accept(self, key: Hashable = None) -> list[Any]:
        """Say that the feed may do what failed, so that it is learned. Gives the accepted keys.

        The next batch like it passes, unless that is empty. So does a return to the old level.

        Examples
        --------
        >>> guard = pdsurprise.Guard("state/costs")
        >>> _ = guard.check(pd.DataFrame({"price": [9.5, 4.0, 12.5]}), key=1)
        >>> try:
        ...     guard.check(pd.DataFrame({"cost": [9.5, 4.0]}), key=2)
        ... except pdsurprise.DriftError:
        ...     print(guard.accept())
        [2]
        """
        return ledger.accept(Folder(self._feed), key)

    @explains(key="As the log has it. None is that of the batches without one.")
    def forget(self, key: Hashable) -> None:
        """Delete a batch's files, so that it is neither learned from nor in the log.

        Examples
        --------
        >>> guard = pdsurprise.Guard("state/sizes", over="day")
        >>> guard.learn(pd.DataFrame({"day": [1, 1, 2], "size": ["S", "M", "M"]}))
        >>> guard.forget(1)
        >>> guard.profile.keys
        [2]
        """
        folder = Folder(self._feed)
        folder.remove(ledger.files_of(folder, key))

    @property
    def log(self) -> pd.DataFrame:
        """The `rows`, `verdict` and `message` of each key, with any undated failure last.

        A verdict is "learning", "passed", "failed" or "accepted". This reads every file.

        Examples
        --------
        >>> guard = pdsurprise.Guard("state/sizes", over="day")
        >>> guard.learn(pd.DataFrame({"day": [1, 1, 2], "size": ["S", "M", "M"]}))
        >>> guard.log["verdict"].to_dict()
        {1: 'learning', 2: 'learning'}
        """
        verdicts = ledger.read_log(Folder(self._feed)).values()
        keys = [verdict.key for verdict in verdicts]
        if any(isinstance(key, pd.Timestamp) and key.tz is None for key in keys):
            keys = [key.tz_localize(None) if isinstance(key, pd.Timestamp) else key for key in keys]
        index = make_index([(key,) for key in keys], ["key"])
        rows = [(verdict.rows, verdict.verdict, verdict.message) for verdict in verdicts]
        table = pd.DataFrame(rows, index, ["rows", "verdict", "message"], dtype=object)
        return table.astype({"rows": "int64"})

    @property
    def profile(self) -> Profile:
        """What it has learned from the latest batches, as a Profile with a history.

        Examples
        --------
        >>> guard = pdsurprise.Guard("state/sizes", over="day")
        >>> guard.learn(pd.DataFrame({"day": [1, 1, 2], "size": ["S", "M", "M"]}))
        >>> guard.profile.columns
        ['size']
        """
        feed = self._feed
        history = feed.settings.history(Folder(feed).window(END))
        if history is None:
            raise ValueError(
                f"The Guard at {files.without_password(feed.given)} has learned nothing yet. Check "
                "a batch, or give old ones to learn()."
            )
        return Profile(feed.settings.expected(history, is_series=list(history.columns) == [None]))

    @explains(title="A heading for the page. By default the folder's name.")
    def to_html(
        self, path: File, *, title: str | None = None, storage_options: StorageOptions = None
    ) -> None:
        """Write the feed's page: the verdicts through time, and the signals that failed.

        Examples
        --------
        >>> pdsurprise.Guard("state/orders").to_html("orders.html")
        """
        verdicts = ledger.read_log(Folder(self._feed)).values()
        document = page.document(self._feed.name, list(verdicts), title and str(title))
        files.write(path, document, storage_options)

    def __repr__(self) -> str:
        over = self._feed.settings.over
        key = (
            ""
            if over == NO_KEY
            else f", over={over.calendar.grouper if over.calendar else over.name!r}"
        )
        return f"Guard({files.without_password(self._feed.given)!r}{key})"


def feed_of(guard: Guard) -> Feed:
    return guard._feed
