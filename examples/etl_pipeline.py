"""Guard a nightly job. A batch that fails is set aside, and the others are loaded.

    python examples/etl_pipeline.py [folder]

The folder gets the Guard's state, the quarantine and the feed's page. The data is that of
flights.py.
"""

import sys
import tempfile
from pathlib import Path

from flights import load

import pdsurprise


def run_nightly(guard, day, batch, quarantine):
    """The job needs none of the earlier rows. With its key, it may run twice."""
    try:
        guard.check(batch, key=day)
    except pdsurprise.DriftError as error:
        batch.to_csv(quarantine / f"{day:%Y-%m-%d}.csv", index=False)
        error.report.to_html(quarantine / f"{day:%Y-%m-%d}.html")
        failed = error.report.table.query("not passed").index
        print(f"{day:%Y-%m-%d} set aside, for", ", ".join(failed))
    else:
        print(f"{day:%Y-%m-%d} loaded {len(batch)} rows")


def main(folder):
    flights, quarantine = load(), folder / "quarantine"
    quarantine.mkdir(parents=True, exist_ok=True)
    guard = pdsurprise.Guard(folder / "flights", over="date")
    guard.learn(flights[flights["month"] == 1])

    for day, batch in flights[flights["date"].between("2013-02-05", "2013-02-12")].groupby("date"):
        run_nightly(guard, day, batch, quarantine)
    guard.to_html(folder / "flights.html")
    print("In quarantine:", *sorted(path.name for path in quarantine.iterdir()))


if __name__ == "__main__":
    if sys.argv[1:]:
        main(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
