"""A feed's page."""

import re

import pandas as pd
import pytest
from shop import guarded, orders, refusal
from support import AWKWARD

from pdsurprise import DriftWarning, Guard


def page_of(guard, tmp_path, **options):
    guard.to_html(tmp_path / "page.html", **options)
    return (tmp_path / "page.html").read_text(encoding="utf-8")


def test_it_has_each_verdict_and_the_series_of_each_signal_that_failed(tmp_path, rng):
    guard = guarded(tmp_path / "orders", lambda day: orders(rng, day), warn={"pay": "nulls"})
    refusal(guard, orders(rng, 28, 400))
    with pytest.warns(DriftWarning):
        guard.check(orders(rng, 29).assign(pay=None))
    refusal(guard, orders(rng, 30).eval("price = 100 * price"))
    guard.accept()
    page = page_of(guard, tmp_path)
    assert "The latest batch, 2024-01-31, was accepted" in page
    tips = re.findall(r"<path[^>]*><title>([^<]+)", page)
    assert len(tips) == 31
    assert tips[28] == "2024-01-29: failed, 400 rows"
    charts = dict(re.findall(r'aria-label="([^"]*)">(.*?)</svg>', page))
    assert {"rows", "pay: nulls", "price: level (middle)"} <= set(charts)

    # The earlier batches lie inside their band, and the failure below it.
    band, line = re.findall(r'<path d="([^"]*)" fill', charts["rows"])
    bottoms, tops = zip(*re.findall(r" ([\d.]+)V([\d.]+)", band), strict=True)
    *earlier, last = map(float, re.findall(r" ([\d.]+)", line))
    assert len(earlier) == 28
    assert max(map(float, tops)) <= min(earlier) <= max(earlier) <= min(map(float, bottoms)) < last


def test_a_users_text_stays_text(tmp_path, rng):
    def batch(at):
        rows = pd.DataFrame(rng.lognormal(size=(200, len(AWKWARD))))
        return rows.set_axis(pd.Index(AWKWARD, dtype=object), axis=1) * (1000 if at == 8 else 1)

    guard = Guard(tmp_path / "<b>")
    for at in range(8):
        guard.check(batch(at), key=AWKWARD[at])
    refusal(guard, batch(8), key="<script>")
    page = page_of(guard, tmp_path, title="<img src=x>")
    assert "&lt;script&gt;alert(1)" in page
    assert not re.search("<(script|img)", page)


def test_a_new_feed_has_a_page_too(tmp_path):
    assert "No batch has been checked yet" in page_of(Guard(tmp_path / "new"), tmp_path)


def test_accepting_an_earlier_batch_does_not_hide_the_latest_failure(tmp_path, rng):
    guard = guarded(tmp_path / "orders", lambda day: orders(rng, day))
    refusal(guard, orders(rng, 28, 400))
    refusal(guard, orders(rng, 29).assign(pay=None))
    guard.accept("2024-01-29")
    assert "The latest batch, 2024-01-30, failed" in page_of(guard, tmp_path)
