import html
import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from support import awkward_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_browser = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH to show the page in")
TAGS = {"div", "style", "table", "thead", "tbody", "tr", "th", "td", "svg", "rect", "line"}
TAGS |= {"details", "summary", "p", "b", "br", "span", "bdi"}


@pytest.fixture
def ask(tmp_path):
    """The value of a JavaScript expression in a page that a real browser has laid out."""

    def evaluate(page, expression, *flags):
        probe = (
            "<script>const all = s => [...document.querySelectorAll(s)];"
            f"document.title = JSON.stringify({expression})</script>"
        )
        path = tmp_path / "probed.html"
        path.write_text(page + probe, encoding="utf-8")
        as_root = hasattr(os, "geteuid") and os.geteuid() == 0
        command = [
            *(CHROMIUM, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
            *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
            *(f"--user-data-dir={tmp_path / 'browser'}", "--window-size=1000,800"),
            *["--no-sandbox"] * as_root,
            *(*flags, "--dump-dom", path.as_uri()),
        ]
        dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
        return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))

    return evaluate


def saved(report, folder):
    report.to_html(folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "options", [{}, {"by": "carrier"}, {"over": pd.Grouper(key="date", freq="D")}]
)
def test_the_file_is_the_notebooks_page_small_and_alone(flights, january, tmp_path, options):
    report = flights.surprise.compare(january, **options)
    page = saved(report, tmp_path)
    assert report._repr_html_() in page
    assert len(page.encode()) < 400_000
    assert not re.search(r"<script|<link|src=|href=|url\(|@import|https?:", page)


@needs_browser
@pytest.mark.parametrize("dark", [False, True])
def test_the_page_shows_the_verdict_and_the_bins_in_either_theme(
    january, blizzard, tmp_path, ask, dark
):
    report = blizzard.surprise.compare(january, ["origin", "dep_delay", "arr_delay"])
    seen = ask(
        saved(report, tmp_path),
        """{
            verdict: all('.pds-verdict')[0].innerText,
            columns: all('details').map(x => [x.querySelector('b').textContent, x.open]),
            missing: all('details:nth-of-type(2) tr').pop().innerText.trim().split(/\\s+/),
            bars: all('details:nth-of-type(2) rect').slice(-2).map(x => x.getBBox().width),
            ink: getComputedStyle(all('td')[0]).color,
            fits: all('.pds-scroll, html').every(x => x.scrollWidth <= x.clientWidth),
        }""",
        f"--blink-settings=preferredColorScheme={int(not dark)}",
    )
    assert seen["verdict"] == "Drift in 2 of 3 columns"
    assert seen["columns"] == [["arr_delay", True], ["dep_delay", True], ["origin", False]]
    assert seen["missing"][:5] == ["missing", "1.9%", "50.8%", "521", "472"]
    assert seen["bars"][0] / seen["bars"][1] == pytest.approx(1.93 / 50.8, rel=0.05)
    assert seen["ink"] == ("rgb(255, 255, 255)" if dark else "rgb(0, 0, 0)")
    assert seen["fits"]


@needs_browser
@pytest.mark.parametrize("options", [{}, {"by": "key"}])
def test_users_text_stays_text(tmp_path, ask, options):
    tags, text, fits = ask(
        saved(awkward_report(**options), tmp_path),
        """[
            all('.pdsurprise *').map(x => x.localName),
            all('.pdsurprise')[0].textContent,
            all('html').every(x => x.scrollWidth <= x.clientWidth),
        ]""",
    )
    assert set(tags) <= TAGS
    for words in ("<script>alert(1)</script>", '"><img src=x', "$x^$", "שלום עולם", "🙂 東京"):
        assert words in text
    assert "\u202e" not in text
    assert fits


@needs_browser
def test_styles_stay_out_of_the_notebook(ask):
    host = (
        '<!doctype html><meta charset="utf-8"><title></title><div id="host"><p>text</p><svg></svg>'
        "<table><tr><th>a<td>b</table><details><summary>c</summary></details></div>"
    )
    styles = """all('#host, #host *').map(x => getComputedStyle(x))
        .map(style => [...style].map(name => style.getPropertyValue(name)))"""
    flag = "--hide-scrollbars"
    assert ask(host + awkward_report()._repr_html_(), styles, flag) == ask(host, styles, flag)
