"""Score the guard and its messages on real feeds, whose sources feeds.py credits.

    python benchmarks/replay.py [guard | blame]

A Guard checks each batch of a feed from the first, and each failure is accepted, as an operator
would accept a false alarm. At 30 points it also meets the batch after each fault, if the batch
passes as it came. A profile of the first 28 batches is never updated, and meets every second one of
the next 90.

For `blame`, a fault goes into one segment of a column at the same points, or into as many random
rows, or into all. Where the column then fails, `explain` should name that segment, or none.
"""

import logging
import sys
import tempfile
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

    def passes(case, rows, reference, key=None):
        signals = pdsurprise.compare(rows, reference, key=key).signals
        alarms = set(signals.loc[~signals["passed"], "signal"])
        results.append((name, case, bool(alarms), alarms.pop() if len(alarms) == 1 else None))
        return signals["passed"].all()

    logging.getLogger("pdsurprise").setLevel(logging.ERROR)  # each folder is new
    dated = [rows.assign(date=date) for date, rows in batches]
    with tempfile.TemporaryDirectory() as folder:
        usual = pdsurprise.Guard(folder, over="date")
        for at, (rows, (date, _)) in enumerate(zip(dated, batches, strict=True)):
            if passes(CLEAN, rows, usual, date) and at in points(batches):
                columns, last = Columns(rows_before(batches, at)), dated[at - 1].assign(date=date)
                for case, spoiled in Faults(rows, last, columns, np.random.default_rng(at)):
                    passes(case, spoiled, usual, date)
            try:
                usual.check(rows, key=date)
            except pdsurprise.DriftError:
                usual.accept(date)

    frozen = pdsurprise.profile(pd.concat(dated[:LEARNED]), over="date")
    for rows in dated[LEARNED:][:90:2]:
        passes(FROZEN, rows, frozen)
    return pd.DataFrame(results, columns=["feed", "case", "failed", "only signal"])


def spoilers(columns, rng):
    """Each fault's name and column, and a function that puts it into some rows of that."""
    for fault, factor in FACTORS.items():
        yield fault, str(rng.choice(columns.amounts)), lambda x, hit, f=factor: x.mask(hit, x * f)
    yield "a default label", str(rng.choice(columns.words)), lambda x, hit: x.mask(hit, "(not set)")


def blamed_rows(batch, reference, column):
    """Those that `explain` blames, or None if the column passes."""
    report = pdsurprise.compare(batch, reference, column)
    if report.table.loc[column, "passed"]:
        return None
    causes = batch.surprise.explain(reference, column)
    if len(causes) not in range(1, 5):  # as many as a message names
        return np.zeros(len(batch), bool)
    return batch[causes["key"][0]].isin(causes["value"]).to_numpy()


def blame(name, batches=None):
    batches, results = batches or feed(name), []
    for at in points(batches):
        dated = [rows.assign(date=date) for date, rows in batches[at - LEARNED : at + 1]]
        batch, earlier = dated.pop(), pd.concat(dated, ignore_index=True)
        rng, columns = np.random.default_rng(at), Columns(earlier)
        segments = [
            (key, value)
            for key in batch.drop(columns=columns.amounts).select_dtypes(exclude="float")
            for value, size in batch[key].value_counts().items()
            if max(5, 0.03 * len(batch)) <= size <= 0.4 * len(batch)
        ]
        for fault, column, spoil in spoilers(columns, rng):
            others = [segment for segment in segments if segment[0] != column]
            if not others:
                continue
            key, value = others[rng.integers(len(others))]
            guilty = (batch[key] == value).to_numpy()
            spreads = {"one segment": guilty, "even": rng.permutation(guilty), "all": guilty | True}
            references = {"a history": pdsurprise.profile(earlier, column, over="date", watch=[])}
            references["rows"] = earlier
            for against, reference in references.items():
                passed = blamed_rows(batch, reference, column) is None
                for spread, hit in spreads.items():
                    spoiled = batch.assign(**{column: spoil(batch[column], hit)})
                    if (rows := blamed_rows(spoiled, reference, column)) is not None:
                        is_right = spread == "one segment" and (rows == guilty).all()
                        verdict = "named" if is_right else "another" if rows.any() else "none"
                        trial = name, against, spread, passed, fault, at, column, key, value
                        results.append((*trial, verdict))
    fields = ["feed", "against", "spread", "passed", "fault", "at", "column", "key", "value"]
    return pd.DataFrame(results, columns=[*fields, "blamed"])


def blame_figures(results):
    in_one = results[results["spread"] == "one segment"]
    trials = {
        "spread evenly: a segment is blamed": results.loc[results["spread"] != "one segment"],
        "in one segment: another is blamed": in_one,
        "the same, if it passed before: it is named": in_one[in_one["passed"]],
    }
    outcomes = zip(trials.values(), ("another", "another", "named"), strict=True)
    figures = [f"{(x['blamed'] == outcome).mean():.1%} of {len(x)}" for x, outcome in outcomes]
    return pd.Series(figures, list(trials))


def over_feeds(trial, names):
    with ProcessPoolExecutor() as pool:
        return pd.concat(pool.map(trial, names))


def show(table):
    print(table.to_string(float_format="{:.1%}".format), end="\n\n")


def main(parts):
    if "guard" in parts:
        results = over_feeds(guard, FEEDS)
        faults = results[~results["case"].isin([CLEAN, FROZEN])].assign(case="all faults")
        results = pd.concat([results, faults])
        table = results.pivot_table("failed", "case", "feed", sort=False)
        show(table.assign(all=results.groupby("case")["failed"].mean()))
        print("The verdicts that one signal alone failed, and that would pass without it:")
        kinds = results[results["case"].isin([CLEAN, "all faults"])].reset_index()
        print(pd.crosstab(kinds["only signal"], kinds["case"]), kinds["case"].value_counts())
    if "blame" in parts:
        results = over_feeds(blame, ["groceries", *FEEDS])
        for keys in (["against"], ["against", "feed"], ["against", "fault"]):
            print(results.groupby(keys).apply(blame_figures).to_string(), end="\n\n")


if __name__ == "__main__":
    main(sys.argv[1:] or ["guard", "blame"])
