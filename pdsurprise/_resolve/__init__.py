"""From `other`, `cols`, `bins` and `by` to what is expected of each column."""

from .arguments import choose, resolve
from .other import AnyReference, Data, Other, OtherFrame, ScipyDistribution

__all__ = ["AnyReference", "Data", "Other", "OtherFrame", "ScipyDistribution", "choose", "resolve"]
