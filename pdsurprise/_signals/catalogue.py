"""Every signal, in the order in which a message tells them."""

from . import batch, columns, segments, views

SIGNALS = (
    batch.ROW_COUNT,
    batch.REPEATED_ROWS,
    columns.PSI,
    segments.UNCOMPARED,
    segments.SEGMENT,
    columns.NULLS,
    columns.FAR,
    views.CALENDAR,
    columns.UNSEEN,
    views.COMMONEST_VALUE,
    columns.VALUE,
    columns.OTHERS,
    views.LABEL_SHAPES,
    views.TIME_OF_DAY,
    batch.KEY_TIME_OF_DAY,
    batch.RELATION,
    batch.LONE_NULLS,
)
