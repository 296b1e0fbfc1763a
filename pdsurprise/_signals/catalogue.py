"""Every signal, in the order in which a message tells them."""

from . import batch, columns, moving, relations, segments, views

SIGNALS = (
    batch.ROW_COUNT,
    batch.REPEATED_ROWS,
    columns.PSI,
    segments.UNCOMPARED,
    segments.SEGMENT,
    columns.NULLS,
    columns.FAR,
    moving.OFF_TREND,
    moving.CALENDAR,
    columns.UNSEEN,
    views.COMMONEST_VALUE,
    columns.VALUE,
    columns.OTHERS,
    views.LABEL_SHAPES,
    views.LABEL_FORMATS,
    views.TIME_OF_DAY,
    batch.KEY_TIME_OF_DAY,
    relations.RELATION,
    relations.LONE_NULLS,
)
