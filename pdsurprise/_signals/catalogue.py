"""Every signal, from the plainest on. A message tells the first that fails."""

import copyreg
from operator import attrgetter

import numpy as np

from . import of_batch, of_bins, of_summaries
from .signal import Signal

SIGNALS = (
    of_batch.SCHEMA,
    of_batch.EMPTY_COLUMN,
    of_batch.COPY,
    of_batch.OVERLAP,
    of_batch.UNDATED,
    of_batch.WRONG_DATE,
    of_batch.NO_ROWS,
    of_batch.ROW_COUNT,
    of_batch.REPEATED_ROWS,
    of_bins.UNCOMPARED,
    of_bins.SEGMENT,
    of_bins.NULLS,
    of_summaries.CALENDAR,
    of_bins.UNSEEN,
    of_summaries.ZERO,
    of_summaries.INFINITE,
    of_bins.COMMONEST_VALUE,
    of_bins.VALUE,
    of_summaries.NEGATIVE,
    of_summaries.LOST_SIGN,
    of_bins.FAR,
    of_bins.FAR_TOO_SMALL,
    of_summaries.CAP,
    of_summaries.ROUNDING,
    of_summaries.UNIQUE,
    of_summaries.CHARACTERS_USED,
    of_summaries.LENGTH,
    of_bins.LABEL_FORMATS,
    of_bins.LABEL_SHAPES,
    of_summaries.NEW_LABELS,
    of_summaries.LAG,
    of_summaries.STILL_DATES,
    of_summaries.LEAST,
    of_summaries.GREATEST,
    of_summaries.LEVEL,
    of_summaries.TOTAL,
    of_summaries.SPREAD,
    of_bins.TIME_OF_DAY,
    of_batch.TIME_OF_DAY,
    of_bins.OTHERS,
    of_bins.SCORE,
    of_bins.CODES,
    of_batch.RELATION,
    of_batch.LONE_NULLS,
)

_NUMBERS = ("scale", "way", "change", "points", "least_rows", "gross", "has_precedents")
SETTINGS = np.array([*map(attrgetter(*_NUMBERS), SIGNALS)], [(name, float) for name in _NUMBERS])
"""Those of each signal, by its rank, so that one step judges them all."""


def _ranked(rank: int) -> Signal:
    return SIGNALS[rank]


# A report pickles, and a signal's functions don't.
copyreg.pickle(Signal, lambda signal: (_ranked, (SIGNALS.index(signal),)))
