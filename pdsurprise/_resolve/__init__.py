"""From `other`, `cols`, `bins` and `by` to what is expected of each column."""

from .arguments import choose, resolve, without_ignored
from .other import AnyReference, Data, Observed, Other, OtherFrame, ScipyDistribution

__all__ = [
    "AnyReference",
    "Data",
    "Observed",
    "Other",
    "OtherFrame",
    "ScipyDistribution",
    "choose",
    "resolve",
    "without_ignored",
]
