"""A relation among labels, in batches so short that most labels are rare."""

import numpy as np
import pandas as pd
import pytest
from shop import date, failed, learned

DOGS = ["labrador", "boxer", "beagle", "husky", "poodle", "collie", "pug", "corgi"]
CATS = ["shorthair", "siamese", "persian", "bengal"]


def pets(day, rows_by_breed):
    breeds = np.repeat(list(rows_by_breed), list(rows_by_breed.values()))
    species = np.where(np.isin(breeds, DOGS), "dog", "cat")
    number = 1000 * day + np.arange(len(breeds))
    return pd.DataFrame({"date": date(day), "id": number, "breed": breeds, "species": species})


@pytest.fixture
def usual(rng):
    means = dict.fromkeys(DOGS + CATS, 4) | {"labrador": 15, "shorthair": 25}
    return learned(lambda day: pets(day, {x: rng.poisson(mean) for x, mean in means.items()}))


def strength(batch, usual):
    signals = batch.surprise.compare(usual, ["breed", "species"]).signals
    return signals.query("signal == 'relations'")["observed"].tolist()


def test_one_common_label_among_rare_ones_has_not_lost_its_relation(usual):
    """The four commonest after the labradors are all the cats, so V is 1 but for chance."""
    batch = pets(28, dict.fromkeys(DOGS, 3) | dict.fromkeys(CATS, 4) | {"labrador": 5})
    # The table has 6 groups by 2, and 42 rows.
    assert strength(batch, usual) == [pytest.approx(np.sqrt(1 - 5 / 41), abs=0.005)]


def test_a_shuffle_of_such_labels_still_fails(rng, usual):
    batch = pets(28, dict.fromkeys(DOGS + CATS, 4) | {"labrador": 15, "shorthair": 25})
    shuffled = batch.assign(species=rng.permutation(batch["species"]))
    assert failed(batch, usual) == set()
    assert {signal for _, signal in failed(shuffled, usual)} == {"relations"}


def test_rare_labels_alone_tell_nothing(usual):
    assert strength(pets(28, dict.fromkeys(DOGS + CATS, 3)), usual) == []


def test_a_column_that_is_all_but_constant_has_lost_no_relation(rng):
    def docks(day, open_docks=500):
        bikes = np.where(np.arange(500) < open_docks, rng.integers(0, 21, 500), 0)
        free = 20 - bikes if open_docks == 500 else rng.integers(0, 21, 500)
        return pd.DataFrame({"date": date(day), "bikes": bikes, "free": free})

    usual = learned(docks)
    for open_docks in (0, 6):
        assert "relations" not in {signal for _, signal in failed(docks(28, open_docks), usual)}
