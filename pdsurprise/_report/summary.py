"""The facts about a finding that text, JSON, pages and plots all show."""

import math
import unicodedata
from typing import Any, NamedTuple

from .._bins.labels import Digest, LabelBins
from .._bins.numbers import NumberBins
from .._bins.tally import NULL, POOL, UNSEEN, VALUE
from .._values import mistakes, scalars, spelling
from .verdict import ALL, Finding, Findings

_MOVERS = 3
_LONGEST_NAME = 72
_NAMED_LABELS = 3
_CROWD = 20


class BinRow(NamedTuple):
    name: str
    reference_count: float
    observed_count: float
    reference_share: float
    """The share that PSI used, which is filled in if the bin is empty."""
    observed_share: float
    psi: float
    before: float
    """The share that the reference really has."""
    after: float
    role: str
    place: int


def bin_rows(findings: Findings, finding: Finding) -> list[BinRow]:
    """The bins that hold anything on either side, and all those that the user's edges make."""
    pair = finding.pair
    if pair is None:
        return []
    observed, reference = pair.observed.by_bin, pair.reference.by_bin
    n, m = sum(observed), sum(reference)
    p, q, terms = (shares.tolist() for shares in findings.shares(finding))
    given = isinstance(pair.bins, NumberBins) and not pair.bins.far
    return [
        BinRow(
            name,
            math.nan if pair.reference.exact else reference[at],
            math.nan if pair.observed.exact else observed[at],
            q[at],
            p[at],
            terms[at],
            reference[at] / m,
            observed[at] / n,
            role,
            at,
        )
        for at, (name, role) in enumerate(pair.bins.describe())
        if observed[at] or reference[at] or (given and role != NULL)
    ]


def movers(rows: list[BinRow]) -> list[BinRow]:
    """The few bins that carry the most PSI, and new labels if they gained the most rows."""
    ranked = sorted(rows, key=lambda row: (-row.psi, -abs(row.after - row.before)))
    moved = [row for row in ranked[:_MOVERS] if row.psi > 0]
    if moved:
        riser = max(rows, key=lambda row: row.after - row.before)
        if riser.role == UNSEEN and riser not in moved:  # Good-Turing can spare it any PSI
            moved[_MOVERS - 1 :] = [riser]
    return moved


def most_telling(rows: list[BinRow], most: int) -> list[BinRow]:
    """As many bins as a chart has room for, in order: the special ones and those that moved."""
    ranked = sorted(rows, key=lambda row: (row.role in (VALUE, POOL), -row.psi))
    return sorted(ranked[:most], key=lambda row: row.place)


def bin_label(finding: Finding, row: BinRow) -> str:
    """A bin's name, kept short, with the labels that fill it if it is shared."""
    name = row.name if len(row.name) <= _LONGEST_NAME else scalars.show(row.name)
    labels = _occupants(finding, row)
    return name + f" ({', '.join(map(scalars.quote, labels))})" * bool(labels)


def _strays(finding: Finding) -> list[tuple[Any, float]]:
    strays = (finding.pair and finding.pair.strays) or {}
    return sorted(strays.items(), key=lambda item: (-item[1], scalars.text(item[0])))


def _occupants(finding: Finding, row: BinRow) -> list[Any]:
    """The observed labels that fill a bin shared by many."""
    pair = finding.pair
    if not pair or not isinstance(pair.bins, LabelBins) or row.role not in (POOL, UNSEEN):
        return []
    if row.after <= row.before:
        return []
    strays = _strays(finding)
    homes = pair.bins.locate([label for label, _ in strays])
    # In a pool, a label that is one of a crowd explains nothing, and may be somebody's ID.
    least = max(pair.observed.by_bin[row.place] / 5, 0 if pair.observed.exact else 2)
    return [
        label
        for (label, count), home in zip(strays, homes, strict=True)
        if home == row.place and (row.role == UNSEEN or count >= least)
    ][:_NAMED_LABELS]


def hint(finding: Finding) -> str:
    """The likely accident behind new labels, if there is one."""
    pair = finding.pair
    if not pair or not isinstance(pair.bins, LabelBins):
        return ""
    strays = [label for label, _ in _strays(finding)]
    places = list(zip(strays, pair.bins.places(strays), strict=True))
    new = [label for label, at in places if at < 0]
    kept = [label for label in pair.bins.labels if not isinstance(label, Digest)]
    kept += [label for label, at in places if at >= 0]  # the batch shows what a digest hides
    known = {mistakes.folded(label): label for label in reversed(kept)}
    for label in new:
        if mistakes.folded(label) in known:
            twin = known[mistakes.folded(label)]
            names = [scalars.quote(label), scalars.quote(twin)]
            if len({unicodedata.normalize("NFC", name) for name in names}) == 1:  # they print alike
                names = [ascii(name)[1:-1] for name in names]
            return "the new label {} resembles {}".format(*names)
    if new and all(map(spelling.looks_like_date, new)):
        return "these look like dates left as text: use pd.to_datetime, or leave them out of cols="
    before, after = (pair.bins.rare_share(side.by_bin) for side in (pair.reference, pair.observed))
    if pair.bins.many and len(new) >= _CROWD and after - before > 0.25:
        return (
            f"new or rare labels {percent(before)} -> {percent(after)}: if these are IDs, leave "
            "them out of cols="
        )
    return ""


def group_name(findings: Findings, key: tuple[Any, ...]) -> str:
    """A segment or slice in words, such as "origin=JFK, date=2013-02-08"."""
    return ", ".join(
        f"{'slice' if level is None else scalars.show(level)}={scalars.show(value)}"
        for level, value in zip(findings.levels, key, strict=True)
        if not is_all(value)
    )


def is_all(value: object) -> bool:
    return isinstance(value, str) and value == ALL


def title(findings: Findings, finding: Finding) -> str:
    group = group_name(findings, finding.key)
    return scalars.show_name(finding.column) + f" [{group}]" * bool(group)


def percent(share: float) -> str:
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.0005 else ">99.9%" if share >= 0.9995 else f"{share:.1%}"


def decimal(number: float, digits: int = 3) -> str:
    return "-" if math.isnan(number) else f"{number:.{digits}f}"


def count(number: float) -> str:
    return "-" if math.isnan(number) else f"{number:,.0f}"


def p_value(p: float) -> str:
    return "-" if math.isnan(p) else "<1e-99" if p < 1e-99 else f"{p:.2g}"


def headline(findings: Findings) -> str:
    failed, total = len(findings.failures), len(findings.worst_first)
    things = scalars.counted(total, "comparison" if findings.levels else "column")
    return f"Drift in {failed:,} of {things}" if failed else f"No drift in {things}"
