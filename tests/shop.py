"""A made-up shop's daily batches, for the tests of a history."""

import fsspec
import pandas as pd
import pytest

import pdsurprise

DAILY = pd.Grouper(key="date", freq="D")
START = pd.Timestamp("2024-01-01")  # a Monday


def message(batch, usual, *cols, **options):
    with pytest.raises(pdsurprise.DriftError) as caught:
        batch.surprise.check(usual, *cols, **options)
    return str(caught.value)


def failed(batch, usual, **options):
    signals = batch.surprise.compare(usual, **options).signals.query("not passed")
    return set(zip(signals["column"].fillna(""), signals["signal"], strict=True))


def orders(rng, day, rows=1000):
    """A day of a made-up shop, whose prices differ a little from day to day."""
    kilos = rng.lognormal(size=rows)
    return pd.DataFrame(
        {
            "date": START + pd.Timedelta(days=day),
            "kilos": kilos,
            "price": kilos * rng.lognormal(rng.normal(2, 0.1), 0.2, rows),
            "pay": rng.choice(["card", "cash", "app"], rows, p=[0.5, 0.3, 0.2]),
        }
    )


def learned(make, days=28, over=DAILY, **options):
    return pd.concat(map(make, range(days))).surprise.profile(over=over, **options)


def guarded(folder, make, days=28, over="date", **options):
    guard = pdsurprise.Guard(folder, over=over, **options)
    guard.learn(pd.concat(map(make, range(days))))
    return guard


def refusal(guard, batch, **options):
    with pytest.raises(pdsurprise.DriftError) as caught:
        guard.check(batch, **options)
    return str(caught.value)


def stored(folder):
    """The content of each file in a Guard's folder, by its path there."""
    system, root = fsspec.core.url_to_fs(str(folder))
    return {path.removeprefix(f"{root}/"): system.cat_file(path) for path in system.find(root)}


def date(day):
    return START + pd.Timedelta(days=day)
