"""What a Guard remembers: precedents, habits and what was accepted; and what those never excuse."""

import json
import shutil
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shop import date, failed, guarded, learned, orders, refusal
from support import reloaded

from pdsurprise import DriftError, DriftWarning, Guard


def passes(guard, batch, at):
    try:
        guard.check(batch, key=date(at))
    except DriftError:
        return False
    return True


def accepted(guard, batch, at):
    refusal(guard, batch, key=date(at))
    guard.accept(date(at))


def with_nulls(batch, share):
    return batch.assign(kilos=batch["kilos"].mask(batch.index < share * len(batch)))


def with_outlier(batch, size=1e5):
    return batch.assign(price=batch["price"].mask(batch.index == 0, size))


def after_a_storm(folder, day, storm=3, days=70, **options):
    """A fifth of one day's kilos were missing, long before the window."""
    return guarded(folder, lambda at: with_nulls(day(at), 0.2 * (at == storm + 7)), days, **options)


def test_a_precedent_makes_a_failure_amber_and_is_named(tmp_path, day):
    guard = after_a_storm(tmp_path, day)
    report = with_nulls(day(70), 0.25).surprise.compare(guard)
    assert report.table.loc["kilos", "band"] == "amber"
    assert "batch 2024-01-11 was like it" in report.table.loc["kilos", "note"]
    assert not with_nulls(day(70), 0.25).surprise.compare(guard.profile).passed


def test_a_precedent_covers_nothing_gross_nor_another_column(tmp_path, day):
    guard, batch = after_a_storm(tmp_path, day), day(70)
    assert ("kilos", "nulls") in failed(with_nulls(batch, 0.47), guard)
    others = batch.assign(price=batch["price"].mask(batch.index < 200))
    assert ("price", "nulls") in failed(others, guard)


def test_a_precedent_must_have_gone_nearly_as_far(tmp_path, day):
    """On the arcsine scale 5% is 0.23, 10% is 0.32 and 20% is 0.46."""
    guard = guarded(tmp_path, lambda at: with_nulls(day(at), 0.05 * (at == 10)), 70)
    assert with_nulls(day(70), 0.1).surprise.compare(guard).passed
    assert not with_nulls(day(70), 0.2).surprise.compare(guard).passed


def test_a_lasting_change_fails_on_its_third_batch(tmp_path, day):
    guard = after_a_storm(tmp_path, day)
    verdicts = [passes(guard, with_nulls(day(at), 0.2), at) for at in range(70, 76)]
    assert verdicts == [True, True, False, False, False, False]
    assert not with_nulls(day(76), 0.2).surprise.compare(reloaded(guard.profile)).passed
    assert passes(guard, day(76), 76)


def test_so_does_a_renamed_label_though_another_was_accepted(tmp_path, day, rng):
    def make(at, renamed=0):
        names = [f"new{k}" if k < renamed else f"old{k}" for k in range(16)]
        return day(at).assign(pay=rng.choice(names, 1000, p=[0.15] * 2 + [0.05] * 14))

    guard = guarded(tmp_path, make)
    accepted(guard, make(28, 1), 28)
    assert all(passes(guard, make(at, 1), at) for at in range(29, 60))
    assert not all(passes(guard, make(at, 2), at) for at in range(60, 63))


def test_precedents_do_not_ratchet(tmp_path, day):
    guard = guarded(tmp_path, lambda at: with_nulls(day(at), 0.05 * (at == 10)), 70)
    for at in range(70, 80):
        guard.check(with_nulls(day(at), 0.1 * (at == 70)))
    refusal(guard, with_nulls(day(80), 0.18))


def test_a_precedent_is_at_most_a_year_old(tmp_path, day):
    guard = guarded(tmp_path, lambda at: with_nulls(day(at, 200), 0.2 * (at == 10)), 370)
    assert passes(guard, with_nulls(day(370, 200), 0.2), 370)
    for at in range(371, 378):
        guard.check(day(at, 200))
    assert not passes(guard, with_nulls(day(378, 200), 0.2), 378)


def test_the_old_level_is_no_precedent(tmp_path, day):
    guard = guarded(tmp_path, lambda at: with_nulls(day(at), 0.2 * (at < 30)), 70)
    refusal(guard, with_nulls(day(70), 0.2))


def test_neither_a_gross_fault_nor_a_warning_is_a_precedent(tmp_path, day):
    guard = guarded(tmp_path / "gross", lambda at: with_nulls(day(at), at == 10), 70)
    refusal(guard, with_nulls(day(70), 0.2))

    with pytest.warns(DriftWarning):
        guarded(tmp_path / "warned", day, warn={"*": "nulls"}).check(with_nulls(day(28), 0.2))
    guard = Guard(tmp_path / "warned", over="date")
    for at in range(29, 32):
        guard.check(day(at))
    refusal(guard, with_nulls(day(32), 0.2))


def test_a_profile_finds_precedents_among_its_slices(day):
    usual = learned(lambda at: with_nulls(day(at), 0.2 * (at == 10)))
    assert with_nulls(day(28), 0.2).surprise.compare(usual).table.loc["kilos", "band"] == "amber"


def test_a_lasting_change_fails_against_a_profile_too(day):
    usual = learned(lambda at: with_nulls(day(at), 0.2 * (at == 10)))
    later = [with_nulls(day(at), 0.2) for at in range(28, 33)]
    assert [x.surprise.compare(usual).passed for x in later] == [True, True, False, False, False]
    assert not pd.concat(later).surprise.compare(usual, over="date").passed
    assert not later[0].drop(columns="date").surprise.compare(usual).passed
    assert not later[1].surprise.compare(usual.update(later[0])).passed


def test_an_older_precedent_stills_a_warning(tmp_path, day):
    guard = after_a_storm(tmp_path, day, warn={"*": "nulls"})
    with warnings.catch_warnings(action="error"):
        guard.check(with_nulls(day(70), 0.2))


def test_a_second_change_keeps_failing_after_an_accepted_one(guard, day):
    def make(at, factor):
        return day(at).assign(kilos=lambda x: x["kilos"] * factor)

    accepted(guard, make(28, 2), 28)
    assert all(passes(guard, make(at, 2), at) for at in range(29, 40))
    assert not any(passes(guard, make(at, 4), at) for at in range(40, 52))


def test_only_the_old_level_is_a_return_to_health(guard, day):
    accepted(guard, day(28, 200), 28)
    assert all(passes(guard, day(at, 200), at) for at in range(29, 45))
    verdicts = [day(45, rows).surprise.compare(guard).passed for rows in (500, 670, 1000, 1400)]
    assert verdicts == [False, False, True, False]


def test_files_without_the_newer_keys_give_precedents_too(tmp_path, day):
    after_a_storm(tmp_path / "new", day)
    for path in shutil.copytree(tmp_path / "new", tmp_path / "old").rglob("*.json"):
        data = json.loads(path.read_text())
        del data["faults"]
        path.write_text(json.dumps(data))
    Guard(tmp_path / "old", over="date").check(with_nulls(day(70), 0.2))


def test_a_heavy_tail_is_accepted_once(guard, day):
    accepted(guard, with_outlier(day(28)), 28)
    for at in range(29, 100):
        guard.check(with_outlier(day(at), 1e5 * (1 + at % 3)) if at % 31 == 0 else day(at))


def test_an_empty_batch_never_becomes_the_level(guard, day):
    accepted(guard, day(28, 0), 28)
    assert not any(passes(guard, day(at, 0), at) for at in range(29, 43))
    guard.accept()
    assert not passes(guard, day(43, 0), 43)


def test_one_empty_day_is_no_habit(guard, day):
    accepted(guard, day(28, 0), 28)
    for at in range(29, 35):
        guard.check(day(at))
    assert "two of one weekday" in refusal(guard, day(35, 0), key=date(35))


@pytest.mark.parametrize("ordinary", [1, 6, 9])
def test_a_short_file_is_accepted_until_the_first_ordinary_one(guard, day, ordinary):
    accepted(guard, day(28, 600), 28)
    assert [day(29, rows).surprise.compare(guard).passed for rows in (600, 300)] == [True, False]
    for at in range(29, 29 + ordinary):
        guard.check(day(at))
    assert "rows: 600" in refusal(guard, day(29 + ordinary, 600))


@pytest.mark.parametrize("rows", [0, 200])
def test_two_weekends_make_a_habit_and_an_ordinary_one_ends_it(guard, day, rows):
    failures = []
    for at in range(28, 70):
        if not passes(guard, day(at, rows if at % 7 > 4 else 1000), at):
            failures += guard.accept()
    assert {*map(date, (33, 40))} <= set(failures) <= {*map(date, (33, 34, 40, 41))}
    assert not passes(guard, day(70, rows), 70)
    if not rows:
        assert all(passes(guard, day(at), at) for at in range(71, 82))
        assert not passes(guard, day(82, 0), 82)


def test_every_third_day_may_be_empty_once_it_was_learned(tmp_path, day):
    guard = guarded(tmp_path, lambda at: day(at, 1000 * (at % 3 < 2)))
    assert all(passes(guard, day(at, 1000 * (at % 3 < 2)), at) for at in range(28, 60))
    assert not passes(guard, day(60, 0), 60)  # the second in a row


def test_or_once_three_were_accepted(tmp_path, day):
    guard, failures = Guard(tmp_path, over="date"), []
    for at in range(50):
        if not passes(guard, day(at, 1000 * (at % 3 < 2)), at):
            failures += guard.accept()
    assert failures == [date(2), date(5), date(8)]


def test_a_table_that_never_changes_is_never_stale(tmp_path, day):
    guard, table = Guard(tmp_path), day(0).drop(columns="date")
    assert all(passes(guard, table, at) for at in range(40))


def test_accept_takes_only_the_failures_like_the_latest(guard, day):
    for at in range(28, 31):
        refusal(guard, day(at).eval("price = price * 100"))
    for at in (31, 32):
        refusal(guard, day(at, 500))
    assert guard.accept() == [date(31), date(32)]
    with pytest.raises(ValueError, match="give its key"):
        guard.accept()


@pytest.mark.parametrize(
    "earlier",
    [
        lambda x: x.eval("price = price / 100"),
        lambda x: with_nulls(x.eval("price = price * 100"), 0.3),
    ],
)
def test_another_way_or_another_column_is_another_failure(guard, day, earlier):
    refusal(guard, earlier(day(28)))
    refusal(guard, day(29).eval("price = price * 100"))
    assert guard.accept() == [date(29)]


def test_a_gross_fault_is_not_accepted_with_a_milder_one(guard, day):
    refusal(guard, with_nulls(day(28), 0.9))
    refusal(guard, with_nulls(day(29), 0.15))
    assert guard.accept() == [date(29)]


def test_learn_finds_no_empty_days_in_a_weekly_feed(tmp_path, day):
    guard = Guard(tmp_path, over="date")
    guard.learn(pd.concat(map(day, [0, 7, 8, 14, 21])))
    assert len(guard.log) == 5


def ramp(first, last, days, geometric):
    return (np.geomspace if geometric else np.linspace)(first, last, days + 1)[1:]


@pytest.mark.parametrize("geometric", [False, True])
@pytest.mark.parametrize(("days", "rows"), [(10, 1000), (15, 1000), (30, 1000), (45, 400)])
def test_nulls_that_creep_up_fail_and_health_passes(tmp_path, day, rng, days, rows, geometric):
    def make(at, share=0.02):
        return day(at, rows).assign(kilos=lambda x: x["kilos"].mask(rng.random(rows) < share))

    guard, shares = guarded(tmp_path, make), ramp(0.02, 1, days, geometric)
    verdicts = np.array([passes(guard, make(at, x), at) for at, x in enumerate(shares, 28)])
    assert not verdicts[shares > 0.55].any()
    assert all(passes(guard, make(at), at) for at in range(28 + days, 33 + days))


@pytest.mark.parametrize("weekend", [1, 0.3])
@pytest.mark.parametrize("geometric", [False, True])
def test_so_do_rows_that_dwindle(tmp_path, day, rng, geometric, weekend):
    def make(at, share=1):
        return day(at, rng.poisson(1000 * share * (weekend if at % 7 > 4 else 1)))

    guard, shares = guarded(tmp_path, make), ramp(1, 0.1, 15, geometric)
    verdicts = np.array([passes(guard, make(at, x), at) for at, x in enumerate(shares, 28)])
    assert not verdicts[shares < 0.15].any()
    assert all(passes(guard, make(at), at) for at in range(43, 48))


def test_a_slow_change_counts_from_an_accepted_step(guard, day):
    accepted(guard, with_nulls(day(28), 0.4), 28)
    shares = np.linspace(0.4, 1, 16)
    verdicts = np.array(
        [passes(guard, with_nulls(day(at), x), at) for at, x in enumerate(shares, 29)]
    )
    assert verdicts[shares < 0.8].all()
    assert not verdicts[shares > 0.86].any()


def some(batch, name, share, how):
    return batch.assign(
        **{name: batch[name].mask(batch.index < share * len(batch), how(batch[name]))}
    )


FAULTS = {
    "nulls": lambda x, share: with_nulls(x, share),
    "too large": lambda x, share: some(x, "price", share, lambda y: y * 1000),
    "too small": lambda x, share: some(x, "price", share, lambda y: y / 1000),
    "a factor": lambda x, share: x.assign(price=x["price"] * (1.5 + 3 * share)),
    "a sign": lambda x, share: some(x, "price", share, lambda y: -y),
    "zeros": lambda x, share: some(x, "price", share, lambda _: 0),
    "a sentinel": lambda x, share: some(x, "price", share, lambda _: -999),
    "infinities": lambda x, share: some(x, "price", share, lambda _: np.inf),
    "a cap": lambda x, share: x.assign(price=x["price"].clip(upper=10 / share)),
    "rounded": lambda x, share: some(x, "price", share, lambda y: y.round()),
    "shuffled": lambda x, share: some(x, "price", share, lambda y: y.to_numpy()[::-1]),
    "a default": lambda x, share: some(x, "pay", share, lambda _: "n/a"),
    "letter case": lambda x, share: some(x, "pay", share, lambda y: y.str.upper()),
    "other names": lambda x, share: some(x, "name", share, lambda y: "x" + y),
    "few names": lambda x, share: x.assign(name=x["name"].str[:3]),
    "a flag": lambda x, share: x.assign(price=x["price"] > 20 * share),
    "a lost column": lambda x, share: x.drop(columns="pay"),
    "a lost label": lambda x, share: x[x["pay"] != "card"],
    "short": lambda x, share: x.head(int(1000 - 950 * share)),
    "repeats": lambda x, share: pd.concat([x, x.head(int(1000 * share))]),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_after_accept_a_batch_like_it_passes(tmp_path_factory, fault):
    @settings(max_examples=max(settings().max_examples // 20, 3))
    @given(st.integers(0, 2**32), st.floats(0.03, 1))
    def holds(seed, share):
        rng = np.random.default_rng(seed)

        def make(at):
            return orders(rng, at).assign(name=[f"n{x:03}" for x in rng.integers(0, 700, 1000)])

        guard = guarded(tmp_path_factory.mktemp("orders"), make)
        if not passes(guard, fault(make(28), share), 28):
            guard.accept()
            for at in range(29, 33):
                guard.check(fault(make(at), share))

    holds()


def with_names(batch, numbers):
    return batch.assign(name=[f"name {number}" for number in numbers])


def test_batches_of_many_names_and_of_fewer_have_no_new_ones(tmp_path, day):
    def make(at):
        size = 2160 if at % 4 else 3600
        return with_names(day(at, size), range(size))

    guard = guarded(tmp_path, make, watch=[])
    for at in range(28, 36):
        signals = make(at).surprise.compare(guard).signals
        assert signals.query("value == 'different labels'")["observed"].item() == 0
        guard.check(make(at))


def test_a_table_that_shrinks_to_its_commonest_is_accepted_once(tmp_path, day):
    guard = guarded(tmp_path, lambda at: with_names(day(at, 350), range(350)))
    accepted(guard, with_names(day(28, 45), range(45)), 28)
    assert all(passes(guard, with_names(day(at, 45), range(45)), at) for at in range(29, 60))


@pytest.mark.parametrize("size", [200, 1000, 4000])
def test_more_rare_labels_that_stay_fail_once_at_most(tmp_path, day, size):
    guard = guarded(tmp_path, lambda at: with_names(day(at, size), range(size)))
    size += size // 20
    if not passes(guard, with_names(day(28, size), range(size)), 28):
        guard.accept()
    assert all(passes(guard, with_names(day(at, size), range(size)), at) for at in range(29, 44))


@pytest.mark.parametrize("first", [0, 3, 340])
@pytest.mark.parametrize(
    "part",
    [lambda x: x.week + 1, lambda x: (x.week - 14) % 52 + 1, lambda x: (x.month - 4) % 12 + 1],
    ids=["the next week", "a week from April", "a month from April"],
)
def test_a_fiscal_calendar_passes_from_the_start_and_is_watched(tmp_path, day, part, first):
    guard = Guard(tmp_path, over="date")
    for at in range(first, first + 40):
        guard.check(day(at, 100).assign(fiscal=part(date(at))))
    assert "fiscal" in refusal(guard, day(first + 40, 100).assign(fiscal=77))
