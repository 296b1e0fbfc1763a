"""Guard a nightly job: learn January once, and roll the profile forward with each day that passes.

    python examples/etl_pipeline.py [folder]

A batch that fails is set aside in the folder, with its report. The data is that of flights.py.
"""

import sys
import tempfile
from pathlib import Path

import pandera.pandas as pa
from flights import load

import pdsurprise


def run_nightly(day, batch, folder):
    """The job needs the profile's file, but none of the earlier rows. It may run twice."""
    usual = pdsurprise.Profile.load(folder / "usual.json")
    schema = pa.DataFrameSchema(checks=pdsurprise.checks.psi(usual, key=day))
    try:
        schema.validate(batch)
    except pa.errors.SchemaError as error:
        stem = folder / "quarantine" / f"{day:%Y-%m-%d}"
        batch.to_csv(stem.with_suffix(".csv"), index=False)
        error.check_output.report.to_html(stem.with_suffix(".html"))
        print(f"{day:%Y-%m-%d} set aside, for", ", ".join(error.failure_cases["column"].dropna()))
    else:
        usual.update(batch, key=day).save(folder / "usual.json")
        print(f"{day:%Y-%m-%d} loaded {len(batch)} rows")


def main(folder):
    flights = load()
    (folder / "quarantine").mkdir(parents=True, exist_ok=True)

    flights[flights["month"] == 1].surprise.profile(over="date").save(folder / "usual.json")

    for day, batch in flights[flights["date"].between("2013-02-05", "2013-02-12")].groupby("date"):
        run_nightly(day, batch, folder)
    print("In quarantine:", *sorted(path.name for path in (folder / "quarantine").iterdir()))


if __name__ == "__main__":
    if sys.argv[1:]:
        main(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
