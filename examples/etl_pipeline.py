"""Guard a nightly job: profile January once, then validate each day of early February.

    python examples/etl_pipeline.py [folder]

A batch that fails is set aside in the folder, with its report. The data is that of flights.py.
"""

import sys
import tempfile
from pathlib import Path

import pandera.pandas as pa
from flights import COLUMNS, load

import pdsurprise


def run_nightly(batch, profile, quarantine):
    """Whether the batch may be loaded. The job needs the profile, but none of January's rows."""
    schema = pa.DataFrameSchema(
        {"distance": pa.Column(int, pa.Check.gt(0))}, checks=pdsurprise.checks.psi(profile)
    )
    day = f"{batch['date'].iloc[0]:%Y-%m-%d}"
    try:
        schema.validate(batch, lazy=True)
    except pa.errors.SchemaErrors as errors:
        batch.to_csv(quarantine / f"{day}.csv", index=False)
        batch.surprise.compare(profile).to_html(quarantine / f"{day}.html")
        worst = errors.failure_cases["failure_case"].iloc[0]
        print(f"{day} set aside, {len(errors.failure_cases)} failures. {worst}")
        return False
    print(f"{day} loaded {len(batch)} rows")
    return True


def main(folder):
    flights = load()
    quarantine = folder / "quarantine"
    quarantine.mkdir(parents=True, exist_ok=True)

    # Once, by hand. The file is small enough to commit.
    flights[flights["month"] == 1].surprise.profile(COLUMNS).save(folder / "january.json")

    for _, batch in flights[flights["date"].between("2013-02-05", "2013-02-12")].groupby("date"):
        run_nightly(batch, pdsurprise.Profile.load(folder / "january.json"), quarantine)
    print("In quarantine:", *sorted(path.name for path in quarantine.iterdir()))


if __name__ == "__main__":
    if sys.argv[1:]:
        main(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
