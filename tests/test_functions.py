"""The plain functions, which take arrays too, and whose types a checker can see."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import spatial, stats
from support import HISTORY, LOGISTIC, ROOT, psi_by_hand, rows

import pdsurprise

P, Q = (np.array(list(counts.values())) / 100 for counts in (HISTORY, LOGISTIC))


@pytest.mark.parametrize(
    "form", [pd.Series, np.array, pd.Index, pd.Categorical, lambda x: np.array(x, dtype=str)]
)
def test_an_array_is_rows(form):
    observed, reference = (form(rows(counts).tolist()) for counts in (HISTORY, LOGISTIC))
    assert pdsurprise.psi(observed, reference) == pytest.approx(psi_by_hand(P, Q))
    assert pdsurprise.kl(observed, reference, base=2) == pytest.approx(stats.entropy(P, Q, base=2))
    js = spatial.distance.jensenshannon(P, Q) ** 2
    assert pdsurprise.js(observed, pdsurprise.profile(reference)) == pytest.approx(js)


def test_a_masked_value_is_a_null():
    values = np.ma.masked_equal([1, 1, 2, 9], 9)
    assert pdsurprise.psi(values, pd.Series([1, 1, 2, None])) == 0


def test_weights_may_be_an_array_too():
    labels = np.array(list(HISTORY))
    assert pdsurprise.psi(labels, LOGISTIC, counts=P * 100) == pytest.approx(psi_by_hand(P, Q))
    with pytest.raises(ValueError, match="one for each of the 3 rows; got 2"):
        pdsurprise.psi(labels, LOGISTIC, weights=np.ones(2))


def test_two_arrays_of_probabilities_are_not_taken_for_rows():
    with pytest.raises(ValueError, match="looks like a table"):
        pdsurprise.kl(P, Q)


@pytest.mark.parametrize("array", [np.ones((5, 2)), np.array(1.0), np.ones(5, "f8,i8")])
def test_an_array_of_another_shape_is_refused(array):
    with pytest.raises(ValueError, match="one value for each row"):
        pdsurprise.psi(array, np.ones(5))


def test_the_functions_take_the_accessors_options(flights, january):
    options = {"cols": ["distance", "carrier"], "by": "origin", "bins": 4}
    for name in ("psi", "kl", "js"):
        pd.testing.assert_frame_equal(
            getattr(pdsurprise, name)(flights, january, **options),
            getattr(flights.surprise, name)(january, **options),
        )


def test_check_gives_the_data_back_or_raises():
    values = np.arange(1000.0)
    assert pdsurprise.check(values, values) is values
    with pytest.raises(pdsurprise.DriftError, match=r"> 0\.1"):
        pdsurprise.check(values + 300, values, threshold=0.1)


def test_check_records_with_a_guard(tmp_path):
    guard = pdsurprise.Guard(tmp_path)
    pdsurprise.check(np.arange(100.0), guard, key=1)
    assert guard.log["rows"].to_dict() == {1: 100}


SCRIPT = """
from typing import assert_type
import numpy as np
import pandas as pd
import pdsurprise

def use(frame: pd.DataFrame, series: "pd.Series[float]") -> None:
    assert_type(pdsurprise.psi(np.ones(3), np.ones(3)), float)
    assert_type(pdsurprise.kl(series, {"a": 0.5, "b": 0.5}, base=2), float)
    assert_type(pdsurprise.js(frame, frame, "price"), float)
    assert_type(pdsurprise.psi(frame, frame, ["price"], bins=5), "pd.Series[float]")
    assert_type(pdsurprise.check(frame, pdsurprise.profile(frame)), pd.DataFrame)
    pdsurprise.psi(frame, frame, base=2)
"""


def test_a_type_checker_sees_the_results_and_a_wrong_option(monkeypatch):
    mypy = pytest.importorskip("mypy.api")
    monkeypatch.chdir(ROOT)
    output = mypy.run(["--config-file=", "--follow-imports=silent", "-c", SCRIPT])[0]
    assert set(re.findall(r":(\d+): error", output)) == {"13"}
