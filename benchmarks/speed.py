"""Time pdsurprise beside the usual snippet and feature-engine, in one run.

    python benchmarks/speed.py [word ...]

Words choose the rows whose names hold them. Each time is the best of several rounds, in which the
contestants take turns. Memory is the peak that tracemalloc sees beyond the inputs.
"""

import importlib.util
import os
import platform
import sys
import tempfile
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pandera.pandas as pa
from feeds import new_york

import pdsurprise

MILLION = 1_000_000
DAILY = pd.Grouper(key="day", freq="D")
rng = np.random.default_rng(0)
SCRATCH = tempfile.TemporaryDirectory()


def snippet(observed, reference, bins=10):
    """The PSI that people paste, without its usual slow habits and with nulls dropped once."""
    scores = {}
    for name in reference.columns:
        new, old = observed[name], reference[name]
        if old.dtype.kind in "fiu":
            new, old = (side.dropna() if side.hasnans else side for side in (new, old))
            new, old = new.to_numpy(), old.to_numpy()
            edges = np.unique(np.quantile(old, np.linspace(0, 1, bins + 1)))
            edges = np.concatenate([[-np.inf], edges[1:-1], [np.inf]])
            p, q = np.histogram(new, edges)[0] / len(new), np.histogram(old, edges)[0] / len(old)
        else:
            p, q = (side.value_counts(normalize=True, sort=False) for side in (new, old))
            p, q = (side.to_numpy(float) for side in p.align(q, fill_value=0))
        p, q = np.maximum(p, 1e-4), np.maximum(q, 1e-4)
        scores[name] = np.sum((p - q) * np.log(p / q))
    return scores


def feature_engine(observed, reference):
    """It splits one frame in two, so joining the sides is left out of its time."""
    from feature_engine.selection import DropHighPSIFeatures

    both = pd.concat([reference, observed], ignore_index=True)
    selector = DropHighPSIFeatures(strategy="equal_frequency", variables="all", threshold=99)

    def fit():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            selector.fit(both)

    return fit


def labels(rows):
    return pd.Series([f"label_{k}" for k in range(50)]).take(rng.integers(0, 50, rows)).array


def mixed(rows, columns=20):
    """Four floats to each column of text."""
    data = {f"c{k}": labels(rows) if k % 5 == 4 else rng.normal(size=rows) for k in range(columns)}
    return pd.DataFrame(data, copy=False)


def plain(make, peer=False, **options):
    def build():
        observed, reference = make(), make()
        calls = {
            "ours": lambda: observed.surprise.psi(reference, **options),
            "snippet": lambda: snippet(observed, reference, **options),
        }
        if peer and importlib.util.find_spec("feature_engine"):
            calls["feature-engine"] = feature_engine(observed, reference)
        return observed, calls

    return build


def against_profile():
    observed, reference = mixed(MILLION), mixed(MILLION)
    profile = reference.surprise.profile()
    return observed, {
        "ours": lambda: observed.surprise.psi(profile),
        "snippet": lambda: snippet(observed, reference),
    }


def guarding(call):
    """Calls that judge, on a feed whose first columns are related, beside the snippet's PSI."""

    def feed():
        rows = mixed(MILLION)
        return rows.assign(c1=rows["c0"] + rows["c1"], c3=rows["c2"] - rows["c3"])

    def build():
        observed, reference = feed(), feed()
        return observed, {
            "ours": call(observed, reference),
            "snippet": lambda: snippet(observed, reference),
        }

    return build


def with_days(rows):
    return rows.assign(batch=np.arange(len(rows)) * 28 // len(rows))


def checking(observed, reference):
    return partial(observed.surprise.check, reference.surprise.profile())


def checking_a_history(observed, reference):
    """The batch has 28 days' rows, so it would fail; `compare` does the same work."""
    return partial(observed.surprise.compare, with_days(reference).surprise.profile(over="batch"))


def with_a_guard(observed, reference, is_new=False):
    """Every signal is read and the batch is recorded. It has 28 days' rows, which is no fault."""
    folder = tempfile.mkdtemp(dir=SCRATCH.name)
    pdsurprise.Guard(folder, over="batch").learn(with_days(reference))
    new_guard = partial(pdsurprise.Guard, folder, over="batch", ignore={"*": ["rows", "repeats"]})
    kept = new_guard()
    latest = max(Path(folder).glob("*/*.json"))

    def check():
        guard = new_guard() if is_new else kept
        with latest.open("a") as file:  # as in a loop, the last batch's file is one it hasn't read
            file.write("\n")
        guard.check(observed, key=28)
        guard.forget(28)

    return check


def learning(_, reference):
    return partial(with_days(reference).surprise.profile, over="batch")


def updating(observed, reference):
    return partial(with_days(reference).surprise.profile(over="batch").update, observed)


def explaining(observed, reference):
    spoiled = observed.assign(c0=observed["c0"].mask(observed["c4"] == "label_7", 0))
    return partial(spoiled.surprise.explain, reference)


def ranking(observed, reference):
    return partial(observed.surprise.rank_models, {"model": reference})


def informing(observed, _):
    return partial(observed.surprise.information, observed["c0"] + observed["c5"] > 1)


def on_polars():
    import polars as pl

    observed, profile = mixed(MILLION), mixed(MILLION).surprise.profile()
    frame = pl.from_pandas(observed)
    return observed, {
        "ours": lambda: pdsurprise.compare(frame, profile),
        "the pandas frame": lambda: pdsurprise.compare(observed, profile),
    }


def in_pandera():
    observed, profile = mixed(MILLION), mixed(MILLION).surprise.profile()
    check = pdsurprise.checks.psi(profile)
    schema, idle = (
        pa.DataFrameSchema(checks=check),
        pa.DataFrameSchema(checks=pa.Check(lambda _: True)),
    )
    # In place, because pandera's copy of the frame costs more than the check, and varies more.
    return observed, {
        "ours": lambda: schema.validate(observed, inplace=True),
        "pandera alone": lambda: idle.validate(observed, inplace=True),
        "check": lambda: observed.surprise.check(profile),
    }


def by_segment():
    observed, reference = (
        mixed(MILLION, 5).assign(store=rng.integers(0, 1000, MILLION)) for _ in "ab"
    )
    names = reference.columns[:-1]

    def loop():
        theirs = dict(iter(reference[names].groupby(reference["store"])))
        return {key: snippet(part, theirs[key]) for key, part in observed.groupby("store")}

    return observed, {"ours": lambda: observed.surprise.psi(reference, by="store"), "snippet": loop}


def over_days():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 365, MILLION), "D")
    observed, reference = mixed(MILLION, 5).assign(day=days), mixed(MILLION, 5)

    def loop():
        """Fairly, it bins the reference once and not once a day."""
        floats = reference.columns[:4]
        edges = {name: np.quantile(reference[name], np.linspace(0, 1, 11)) for name in floats}
        for cuts in edges.values():
            cuts[[0, -1]] = -np.inf, np.inf
        shares = {name: np.histogram(reference[name], edges[name])[0] / MILLION for name in floats}
        words = reference["c4"].value_counts(normalize=True, sort=False)
        scores = []
        for _, part in observed.groupby(DAILY):
            pairs = [(np.histogram(part[x], edges[x])[0] / len(part), shares[x]) for x in floats]
            both = part["c4"].value_counts(normalize=True, sort=False).align(words, fill_value=0)
            for p, q in [*pairs, [side.to_numpy() for side in both]]:
                p, q = np.maximum(p, 1e-4), np.maximum(q, 1e-4)
                scores.append(np.sum((p - q) * np.log(p / q)))
        return scores

    return observed, {
        "ours": lambda: observed.surprise.psi(reference, over=DAILY),
        "snippet": lambda: [snippet(part, reference) for _, part in observed.groupby(DAILY)],
        "a loop that bins once": loop,
    }


def over_many_slices():
    observed = pd.DataFrame({"x": normal(), "batch": rng.integers(0, 10_000, MILLION)})
    reference = pd.DataFrame({"x": normal()})
    edges = np.quantile(reference["x"], np.arange(1, 10) / 10)

    def bare():
        codes, keys = pd.factorize(observed["batch"])
        return np.bincount(codes * 10 + edges.searchsorted(observed["x"]), minlength=10 * len(keys))

    return observed, {
        "ours": lambda: observed.surprise.psi(reference, over="batch"),
        "bare factorize, searchsorted and bincount": bare,
    }


def on_the_flights(call):
    """The flights, drawn again and again: whole numbers, nulls and labels of many kinds."""

    def build():
        flights = new_york("flights.csv.zip")
        observed, reference = (
            flights.sample(MILLION, replace=True, random_state=rng) for _ in "ab"
        )
        undated = [side.drop(columns="date") for side in (observed, reference)]
        return observed, {"ours": call(*undated), "snippet": lambda: snippet(*undated)}

    return build


def a_day_of_flights():
    """As a nightly job runs it, which has nothing in memory from the night before."""
    flights = new_york("flights.csv.zip")
    old = flights[flights["date"].between("2013-04-09", "2013-05-06")]
    today = flights[flights["date"] == "2013-05-07"]
    folder = tempfile.mkdtemp(dir=SCRATCH.name)
    old.surprise.profile(over="date").save(f"{folder}/old.json")

    def by_hand():
        usual = pdsurprise.Profile.load(f"{folder}/old.json")
        usual.update(today.surprise.check(usual)).save(f"{folder}/new.json")

    def guarded():
        guard = pdsurprise.Guard(f"{folder}/guard", over="date")
        guard.check(today)
        guard.forget("2013-05-07")

    pdsurprise.Guard(f"{folder}/guard", over="date").learn(old)
    return today, {"ours": guarded, "load, check, update and save": by_hand}


def ten_million():
    observed, reference = mixed(10 * MILLION), mixed(10 * MILLION)
    small = mixed(MILLION), mixed(MILLION)
    return observed, {
        "ours": lambda: observed.surprise.psi(reference),
        "1M rows": lambda: small[0].surprise.psi(small[1]),
    }


def four(column):
    return plain(lambda: pd.DataFrame({f"c{k}": column() for k in range(4)}))


def normal():
    return pd.Series(rng.normal(size=MILLION))


def holed(column):
    return column.mask(rng.random(MILLION) < 0.3)


def integers():
    return pd.Series(rng.integers(0, 100_000, MILLION))


def object_strings():
    """Each cell its own string, as from a database driver."""
    return pd.Series([f"label_{k}" for k in rng.integers(0, 50, MILLION).tolist()], dtype=object)


def ids():
    return pd.DataFrame({"id": [f"id-{k:x}" for k in rng.integers(0, 2**60, MILLION).tolist()]})


CASES = {
    "1M x 20": plain(lambda: mixed(MILLION), peer=True),
    "1M x 20, against a Profile": against_profile,
    "1M x 20, check against a Profile": guarding(checking),
    "1M x 20, compare with a history": guarding(checking_a_history),
    "1M x 20, Guard.check": guarding(with_a_guard),
    "1M x 20, Guard.check, by a new Guard": guarding(partial(with_a_guard, is_new=True)),
    "1M x 20, learn a history": guarding(learning),
    "1M x 20, update a history": guarding(updating),
    "1M x 20, explain": guarding(explaining),
    "1M x 20, outliers": guarding(lambda observed, _: observed.surprise.outliers),
    "1M x 20, rows": guarding(lambda observed, other: partial(observed.surprise.rows, other)),
    "1M x 20, rank_models": guarding(ranking),
    "1M x 20, information": guarding(informing),
    "1M x 20, compare a polars frame": on_polars,
    "1,000 x 20": plain(lambda: mixed(1000), peer=True),
    "1M x 20, in pandera": in_pandera,
    "10,000 x 2,000": plain(lambda: mixed(10_000, 2000)),
    "1M x 5, by 1,000 segments": by_segment,
    "1M x 5, over 365 days": over_days,
    "1M x 1, over 10,000 slices": over_many_slices,
    "10M x 20": ten_million,
    "1M flights, psi": on_the_flights(lambda new, old: partial(new.surprise.psi, old)),
    "1M flights, check against a Profile": on_the_flights(checking),
    "1M flights, Guard.check": on_the_flights(with_a_guard),
    "1M flights, learn a history": on_the_flights(learning),
    "1M flights, outliers": on_the_flights(lambda new, _: new.surprise.outliers),
    "1M flights, rows": on_the_flights(lambda new, old: partial(new.surprise.rows, old)),
    "1M flights, rank_models": on_the_flights(ranking),
    "a day of 900 flights, through a new Guard": a_day_of_flights,
    "30% nulls": four(lambda: holed(normal())),
    "mostly zeros": four(lambda: normal().where(rng.random(MILLION) < 0.05, 0)),
    "heavy tails": four(lambda: np.exp(4 * normal())),
    "sorted": four(lambda: np.sort(normal())),
    "integers": four(integers),
    "small integers": four(lambda: (integers() % 12).astype("int8")),
    "float32": four(lambda: normal().astype("float32")),
    "nullable Float64": four(lambda: holed(normal().astype("Float64"))),
    "nullable Int64": four(lambda: holed(integers().astype("Int64"))),
    "Arrow doubles": four(lambda: holed(normal().astype("double[pyarrow]"))),
    "Arrow integers": four(lambda: holed(integers().astype("int64[pyarrow]"))),
    "booleans": four(lambda: normal() > 0),
    "text": four(lambda: labels(MILLION)),
    "object strings": four(object_strings),
    "shared object strings": four(
        lambda: pd.Series(labels(MILLION)).astype("category").astype(object)
    ),
    "categories": four(lambda: pd.Categorical(labels(MILLION))),
    "a million unique IDs": plain(ids),
    "one row-major array": plain(lambda: pd.DataFrame(rng.normal(size=(MILLION, 16)), copy=False)),
    "bins=1000": plain(lambda: mixed(MILLION, 4), bins=1000),
}


def best_times(calls, seconds=3):
    best, spent = dict.fromkeys(calls, np.inf), dict.fromkeys(calls, 0.0)
    for turn in range(200):
        for name, call in calls.items():
            if spent[name] < seconds or (turn < 3 and spent[name] < 4 * seconds):
                start = time.perf_counter()
                call()
                took = time.perf_counter() - start
                best[name], spent[name] = min(best[name], took), spent[name] + took
    return best


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main(words):
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, "
        f"numpy {np.__version__}, pandas {pd.__version__}\n"
    )
    print("| Work | pdsurprise | Extra memory | One side | Others, as multiples of that time |")
    print("|---|--:|--:|--:|---|")
    for name, build in CASES.items():
        if words and not any(word in name for word in words):
            continue
        observed, calls = build()
        times = best_times(calls)
        ours = times.pop("ours")
        others = ", ".join(
            f"{who} {took / ours:,.{1 if took > 2 * ours else 3 if took < ours / 5 else 2}f}x"
            + (f" ({peak_megabytes(calls[who]):,.0f} MB)" if name == "1M x 20" else "")
            for who, took in times.items()
        )
        memory, size = peak_megabytes(calls["ours"]), observed.memory_usage(deep=True).sum() / 1e6
        print(
            f"| {name} | {ours * 1000:,.1f} ms | {memory:,.1f} MB | {size:,.1f} MB | {others} |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])
