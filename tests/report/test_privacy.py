"""No message and no error quotes a value that a summary may not hold."""

import re
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from scipy import stats
from shop import guarded, learned, orders, stored

import pdsurprise

SIZE = 1000
SECRET = re.compile(r"4,?111|Elm|secret", re.IGNORECASE)
CARDS = 4111_1111_0000_0000 + 7919 * np.arange(SIZE)
FILLINGS = {
    "cards": CARDS,
    "cards as text": CARDS.astype(str),
    "cards with gaps": [f"4111 1111 {k:04} {7 * k:04}" for k in range(SIZE)],
    "cards and dashes": [
        str(card // 10 ** (k % 3)) if k % 9 else "-" for k, card in enumerate(CARDS)
    ],
    "cards and a word": [*CARDS[1:].tolist(), "secret"],
    "cards 19 times": (CARDS[np.arange(SIZE) // 19]).astype(str),
    "salaries as text": [f"4,111.{k % 100:02}" for k in range(SIZE)],
    "addresses": [f"{k // 19} Elm Street" for k in range(SIZE)],
    "dicts": [{"street": f"{k} Elm Street"} for k in range(SIZE)],
    "lists": [[card] for card in CARDS],
    "bytes": [f"secret {k}".encode() for k in range(SIZE)],
    "tuples": [("Elm", k) for k in range(SIZE)],
}


def said_by(call):
    """What it raises or warns of, and the messages of any table or report that it gives."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = call()
        except Exception as error:
            return str(error)
    said = [str(each.message) for each in caught]
    if isinstance(result, pdsurprise.Report):
        said += [
            str(result.to_dict()["message"]),
            *result.table["note"],
            *result.signals["message"],
        ]
    elif isinstance(result, pd.DataFrame) and "message" in result:
        said += list(result["message"])
    return "\n".join(said)


def validate(batch, reference):
    pa.DataFrameSchema(checks=pdsurprise.checks.psi(reference)).validate(batch)


@pytest.mark.parametrize("column", ["pay", "kilos"])
@pytest.mark.parametrize("values", FILLINGS.values(), ids=FILLINGS)
def test_no_call_quotes_what_a_column_has_filled_with(rng, tmp_path, caplog, column, values):
    clean, batch = orders(rng, 0), orders(rng, 8)
    batch[column] = values
    guard = guarded(tmp_path / "old", partial(orders, rng), days=8)
    history, odd = guard.profile, batch[column]
    calls = [
        partial(door, batch, reference)
        for door in (pdsurprise.check, pdsurprise.compare, pdsurprise.psi, validate)
        for reference in (clean, clean.surprise.profile(), history, guard)
    ]
    calls += [
        lambda: pdsurprise.check(iter([batch[:500], batch[500:]]), clean),
        lambda: batch.surprise.check(clean, threshold=0.1),
        lambda: batch.surprise.check(history, warn="*"),
        lambda: batch.surprise.profile(),
        lambda: batch.surprise.profile(over="date"),
        lambda: batch.surprise.profile(over=pd.Grouper(key=column, freq="D")),
        lambda: batch.surprise.psi(clean, "price", bins=odd),
        lambda: batch.surprise.psi(clean, "price", counts=odd),
        lambda: batch.surprise.outliers(clean),
        lambda: odd.surprise.psi(stats.norm()),
        lambda: odd.surprise.psi(pdsurprise.Predictions(np.full((SIZE, 2), 0.5), ["a", "b"])),
        lambda: pdsurprise.psi(dict(zip(odd.astype(str), -np.ones(SIZE), strict=True)), clean),
        lambda: history.update(batch),
        lambda: pdsurprise.Guard(tmp_path / "new", over="date").check(batch),
        lambda: pdsurprise.Guard(tmp_path / "learned", over="date").learn(batch),
        guard.accept,
        lambda: guard.check(batch.assign(date=batch["date"] + pd.Timedelta(days=1))),
    ]
    said = "\n".join([*map(said_by, calls), *caplog.messages, *guard.log["message"]])
    assert said.count(column) > 10
    assert not SECRET.findall(said)


@pytest.mark.parametrize("rows", [19, 20])
def test_a_value_is_quoted_from_twenty_rows(rng, tmp_path, rows):
    def day(at):
        return orders(rng, at).assign(
            code=rng.integers(0, 5, SIZE), who=rng.choice(["a", "b"], SIZE)
        )

    guard, batch = guarded(tmp_path, day), day(28)
    few = batch.index < rows
    faults = [
        batch.assign(pay=batch["pay"].mask(few, "secret")),
        batch.assign(code=batch["code"].mask(few, 4111111)),
        batch.assign(who=batch["who"].mask(few, "Elm"), kilos=batch["kilos"].mask(few, -999)),
    ]
    for reference in (guard, pd.concat(map(day, range(9)))):
        said = "\n".join(said_by(partial(pdsurprise.check, x, reference)) for x in faults)
        assert "Drift" in said
        assert bool(SECRET.search(said)) == (rows == 20)
    assert rows == 20 or not any(SECRET.search(x) for x in guard.log["message"])
    assert rows == 20 or not any(b"secret" in x or b"Elm" in x for x in stored(tmp_path).values())


def test_a_label_that_a_history_hides_is_not_revealed_by_a_few_rows(rng):
    def day(at, rows=19):
        return orders(rng, at, 100).assign(who=["Elm"] * rows + ["shop"] * (100 - rows))

    said = said_by(lambda: day(28, 1).surprise.check(learned(day), threshold=0.1))
    assert "a rare label" in said
    assert "Elm" not in said


def test_information_names_no_rare_label():
    rows = pd.DataFrame({"who": ["Elm"] * 19 + ["shop"] * 500, "lost": [True] * 19 + [False] * 500})
    assert "Elm" not in rows.surprise.information("lost")["message"].item()
    with pytest.raises(ValueError, match="all in one: who is a rare label"):
        rows[:19].surprise.information("who")
