"""A scipy.stats distribution as plain data, and back. Only a pandera check saves one."""

from typing import Any

from .._bins.distribution import Distribution, is_family
from .fields import field, require


def write_distribution(distribution: Distribution) -> dict[str, Any]:
    family, parameters = distribution.parameters() or (None, {})
    if family is None or not _is_known_by_name(family):
        raise TypeError(
            "Only a named scipy.stats distribution with no settings but its parameters, such as "
            "stats.gamma(2), can be written to YAML or JSON. Pickle the schema, or use a sample of "
            "the distribution as the reference."
        )
    return {"type": "distribution", "family": family.name, "parameters": parameters}


def read_distribution(data: object) -> Distribution:
    from scipy import stats

    family = getattr(stats, field(data, "family", str), None)
    require(is_family(family), "scipy.stats has no such family")
    assert family is not None
    return Distribution(family(**field(data, "parameters")))


def _is_known_by_name(family: Any) -> bool:
    """Whether looking its name up in scipy.stats gives the same family again."""
    from scipy import stats

    name = getattr(family, "name", "")
    if not name:
        return False
    stock: Any = getattr(stats, name, None)
    if type(stock) is not type(family):
        return False
    return (family.a, family.b) == (stock.a, stock.b) and not _has_settings(family)


def _has_settings(family: Any) -> bool:
    """Whether a default of its class was overridden, such as levy_stable's parameterization."""
    return any(
        value != getattr(type(family), name)
        for name, value in vars(family).items()
        if isinstance(value, str | float)
        and not name.startswith("_")
        and hasattr(type(family), name)
    )
