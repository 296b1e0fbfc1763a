"""Line up the observed groups with the reference's segments, and shape the results."""

from .comparison import ALL, Comparison, Margin, Total
from .indexes import column_index, make_index
from .layout import Layout, segment_labels

__all__ = [
    "ALL",
    "Comparison",
    "Layout",
    "Margin",
    "Total",
    "column_index",
    "make_index",
    "segment_labels",
]
