"""Score the guard and `explain` on four real feeds, whose sources feeds.py credits.

    python benchmarks/replay.py [guard | explain]

The guard learns a feed's first 28 batches. It then meets each later one and is updated with it, as
in a daily job. At 30 points it also meets the batch after each fault, if the batch passed as it
came. A frozen guard is never updated, and meets every second one of the next 90 batches.

At the same points, a fault goes into one segment of a column of amounts, or into as many random
rows. Where the column then fails, `explain` should blame that segment, or none.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from faults import Columns, Faults
from feeds import feed

import pdsurprise

FEEDS = ["flights", "weather", "stops", "hotel"]
LEARNED, POINTS = 28, 30
CLEAN, FROZEN = "no fault", "no fault, never updated"
FACTORS = {"nulls": np.nan, "times 100": 100, "zeros": 0, "times 2.2": 2.2}


def points(batches):
    return np.linspace(LEARNED, len(batches) - 1, POINTS).astype(int)


def rows_before(batches, at):
    return pd.concat([rows for _, rows in batches[at - LEARNED : at]], ignore_index=True)


def guard(name):
    batches, results = feed(name), []

    def passes(case, rows, profile):
        signals = pdsurprise.compare(rows, profile).signals
        alarms = set(signals.loc[~signals["passed"], "signal"])
        results.append((name, case, bool(alarms), alarms.pop() if len(alarms) == 1 else None))
        return signals["passed"].all()

    dated = [rows.assign(date=date) for date, rows in batches]
    frozen = usual = pdsurprise.profile(pd.concat(dated[:LEARNED]), over="date")
    for at, rows in enumerate(dated[LEARNED:], LEARNED):
        if passes(CLEAN, rows, usual) and at in points(batches):
            columns, last = (
                Columns(rows_before(batches, at)),
                dated[at - 1].assign(date=batches[at][0]),
            )
            for case, spoiled in Faults(rows, last, columns, np.random.default_rng(at)):
                passes(case, spoiled, usual)
        usual = usual.update(rows)
    for rows in dated[LEARNED:][:90:2]:
        passes(FROZEN, rows, frozen)
    return pd.DataFrame(results, columns=["feed", "case", "failed", "only signal"])


def explain(name):
    batches, results = feed(name), []
    for at in points(batches):
        rows, (_, batch) = rows_before(batches, at), batches[at]
        rng = np.random.default_rng(at)
        amounts = Columns(rows).amounts
        segments = [
            (key, value)
            for key in batch.drop(columns=amounts).select_dtypes(exclude="float")
            for value, size in batch[key].value_counts().items()
            if max(5, 0.03 * len(batch)) <= size <= 0.4 * len(batch)
        ]
        for fault, factor in FACTORS.items():
            column, (key, value) = str(rng.choice(amounts)), segments[rng.integers(len(segments))]
            guilty = (batch[key] == value).to_numpy()
            profile = pdsurprise.profile(rows, column)
            drifted = not pdsurprise.compare(batch, profile).passed
            for spread, hit in (("one segment", guilty), ("even", rng.permutation(guilty))):
                spoiled = batch.assign(**{column: batch[column] * np.where(hit, factor, 1)})
                if pdsurprise.compare(spoiled, profile).passed:
                    continue
                for kind, reference in (("rows", rows), ("Profile", profile)):
                    first = spoiled.surprise.explain(reference, column).head(1)
                    blamed = [spoiled[x.key] == x.value for x in first.itertuples()]
                    named = any(spread == "even" or (x == guilty).all() for x in blamed)
                    results.append((name, spread, drifted, kind, fault, named))
    return pd.DataFrame(results, columns=["feed", "spread", "drifted", "against", "fault", "named"])


def over_feeds(trial):
    with ProcessPoolExecutor() as pool:
        return pd.concat(pool.map(trial, FEEDS))


def show(table):
    print(table.to_string(float_format="{:.1%}".format), end="\n\n")


def main(parts):
    if "guard" in parts:
        results = over_feeds(guard)
        faults = results[~results["case"].isin([CLEAN, FROZEN])].assign(case="all faults")
        results = pd.concat([results, faults])
        table = results.pivot_table("failed", "case", "feed", sort=False)
        show(table.assign(all=results.groupby("case")["failed"].mean()))
        print("The verdicts that one signal alone failed, and that would pass without it:")
        kinds = results[results["case"].isin([CLEAN, "all faults"])].reset_index()
        print(pd.crosstab(kinds["only signal"], kinds["case"]), kinds["case"].value_counts())
    if "explain" in parts:
        print("How often the first cause is the segment or, if the fault is even, there is any:")
        results = over_feeds(explain)
        for keys in (["spread", "against"], ["spread", "drifted", "against"]):
            show(results.groupby(keys)["named"].agg(["mean", "size"]))
        show(results.pivot_table("named", ["spread", "fault"], "feed"))


if __name__ == "__main__":
    main(sys.argv[1:] or ["guard", "explain"])
