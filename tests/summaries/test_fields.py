"""Each field of a summary must survive being added up from pieces, and being saved."""

from dataclasses import fields, is_dataclass

import numpy as np
import pandas as pd
import pytest
from support import reloaded

from pdsurprise._profile import contents


def require_equal(found, expected, path):
    if is_dataclass(expected):
        for field in fields(expected):
            name = field.name
            require_equal(getattr(found, name), getattr(expected, name), f"{path}.{name}")
    else:
        np.testing.assert_equal(found, expected, err_msg=f"{path} was lost on the way")


@pytest.mark.parametrize("way", ["in pieces", "saved"])
def test_no_field_of_a_column_is_lost(rng, way):
    rows = pd.DataFrame(
        {
            "whole": rng.integers(-500, 500, 3000),
            "price": rng.lognormal(3, 1, 3000).round(1),
            "at": pd.Timestamp("2024-01-01", tz="Asia/Tokyo")
            + pd.to_timedelta(rng.integers(0, 86_400, 3000), "s"),
            "label": rng.zipf(1.3, 3000).astype(str),
        }
    )
    start = rows.assign(batch=0).surprise.profile(over="batch")
    whole = start.update(rows, key=1)
    other = reloaded(whole) if way == "saved" else start.update([rows[:900], rows[900:]], key=1)
    found, expected = (contents(each).history.batches[-1].columns for each in (other, whole))
    for name in rows:
        require_equal(found[name], expected[name], name)
