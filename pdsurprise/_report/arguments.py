"""The arguments of a Report's methods: a column, a key, and the names of the two sides."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from .._sources.columns import tidy_name
from .._values import errors, scalars
from .._verdict.findings import BATCH, Finding, Findings
from . import frames


class _Unset:
    """The default of an argument for which None is a value, as it is for a column or a key."""

    def __repr__(self) -> str:
        return "..."


UNSET: Any = _Unset()


class Names(NamedTuple):
    """What to call the two sides."""

    reference: str = "reference"
    observed: str = "observed"


def read_names(names: Any) -> Names | None:
    if names is None:
        return None
    if not isinstance(names, tuple | list) or len(names) != 2:
        raise TypeError(
            "names= takes the reference's name and the observed data's, such as "
            f"('Development', 'Q1'); got {names!r}."
        )
    return Names(str(names[0]), str(names[1]))


def of_all_columns(findings: Findings) -> list[Finding]:
    return [finding for finding in findings.worst_first if finding.column is not BATCH]


def of_column(findings: Findings, column: Hashable) -> list[Finding]:
    """Its findings, worst first. A report's only column needn't be named."""
    of_batch = [finding for finding in findings.worst_first if finding.column is BATCH]
    if of_batch and column in (BATCH, frames.batch_label(findings)):
        return of_batch
    found = of_all_columns(findings)
    names = list(dict.fromkeys(finding.column for finding in found))
    column = tidy_name(column)
    if column is UNSET:
        if len(names) > 1:
            raise TypeError(f"Name one of the report's columns. {errors.suggest('', names)}")
        column = names[0]
    elif names == [None] and column == scalars.show_name(None):
        column = None  # a Series without a name, as the report shows it
    if column not in names:
        hint = errors.suggest(column, names)
        raise KeyError(f"The report has no column {scalars.quote(column)}. {hint}")
    return [finding for finding in found if finding.column == column]


def of_group(found: Sequence[Finding], key: object) -> list[Finding]:
    """Those of one segment or slice."""
    wanted = key if isinstance(key, tuple) else (key,)
    matches = [
        finding
        for finding in found
        if len(finding.key) == len(wanted) and all(map(_is_same_label, finding.key, wanted))
    ]
    if not matches:
        raise KeyError(f"The report has no segment or slice {key!r}. See its .table.")
    return matches


def _is_same_label(label: Any, wanted: Any) -> bool:
    """The one wanted may be written as the report shows it, such as a date as text."""
    wanted = scalars.canonical(wanted)
    return bool(label == wanted) or (isinstance(wanted, str) and scalars.show(label) == wanted)
