"""How often the interval on a PSI covers the true one, in 1,000 draws each.

    python benchmarks/interval.py

The true PSI is that of the two populations on the bins that each draw's reference gave.
"""

from functools import cache

import numpy as np
import pandas as pd
from scipy import optimize, stats

import pdsurprise

DRAWS = 1000
ROWS = [200, 1000, 5000]
PSIS = [0.02, 0.1, 0.25, 0.5]
DECILES = stats.norm.ppf(np.linspace(0, 1, 11))
rng = np.random.default_rng(0)


def psi(p, q):
    return np.sum((p - q) * np.log(p / q))


def solve(psi_of, wanted):
    return optimize.brentq(lambda amount: psi_of(amount) - wanted, 0, 3)


def numbers(change, weigh=None, lean=0):
    """Weights of exp(lean * x) move a weighted normal by `lean`."""

    def psi_on(edges, moved):
        return psi(np.diff(moved.cdf(edges - lean)), np.diff(stats.norm.cdf(edges - lean)))

    @cache
    def population(wanted):
        return change(solve(lambda amount: psi_on(DECILES + lean, change(amount)), wanted))

    def case(rows, wanted):
        moved = population(wanted)
        sides = [
            pd.DataFrame({"x": each.rvs(size=rows, random_state=rng)})
            for each in (moved, stats.norm)
        ]
        sides = [side.assign(w=weigh(side["x"]) if weigh else 1.0) for side in sides]
        ranked = sides[1].sort_values("x")
        shares = ranked["w"].cumsum() / ranked["w"].sum()
        edges = ranked["x"].iloc[shares.searchsorted(np.arange(1, 10) / 10)].unique()
        report = pdsurprise.compare(*sides, "x", bins=edges, weights="w" if weigh else None)
        return report, psi_on(np.array([-np.inf, *edges, np.inf]), moved)

    return case


def labels(count):
    shares = 1 / np.arange(1, count + 1)
    shares /= shares.sum()
    bins = [{label} for label in range(count)]

    def tilted(amount):
        moved = shares * np.exp(amount * np.cos(np.arange(count) * 2))
        return moved / moved.sum()

    def case(rows, wanted):
        moved = tilted(solve(lambda amount: psi(tilted(amount), shares), wanted))
        sides = (rng.choice(count, rows, p=each) for each in (moved, shares))
        return pdsurprise.compare(*sides, bins=bins), wanted

    return case


CASES = {
    "a shift": numbers(stats.norm),
    "a wider spread": numbers(lambda amount: stats.norm(0, 1 + amount)),
    "2 labels": labels(2),
    "8 labels": labels(8),
    "50 labels": labels(50),
    "a shift, with lognormal weights": numbers(stats.norm, lambda x: rng.lognormal(size=len(x))),
    "a lognormal amount, weighted by itself": numbers(stats.norm, np.exp, lean=1),
}


def covers(report, truth):
    row = report.table.iloc[0]
    return row["psi_low"] <= truth <= row["psi_high"]


if __name__ == "__main__":
    print("| Data |", " | ".join(f"{rows:,} rows" for rows in ROWS), "|\n|---|--:|--:|--:|")
    for name, case in CASES.items():
        cells = []
        for rows in ROWS:
            found = [np.mean([covers(*case(rows, x)) for _ in range(DRAWS)]) for x in PSIS]
            cells.append(f"{min(found):.0%} to {max(found):.0%}")
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
