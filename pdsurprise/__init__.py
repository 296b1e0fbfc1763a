"""Does this data look like the data I expected?

Importing the package adds `.surprise` to DataFrame and Series, and `psi` to pandera's `Check`.
The caller is always the data you observed, and `other` is what you expected.

Examples
--------
>>> last_month = pd.Series(["S"] * 1 + ["M"] * 95 + ["L"] * 4)
>>> today = pd.Series(["S"] * 5 + ["M"] * 85 + ["L"] * 10)
>>> round(today.surprise.psi(last_month), 4)
0.1305
"""

from . import _accessor, checks
from ._compare import profile
from ._functions import check, compare
from ._guard.guard import Guard
from ._measures import js, kl, psi
from ._profile import Profile
from ._reference.predictions import Predictions
from ._report.report import DriftError, DriftWarning, Report

__version__ = "0.3.0"
__all__ = [
    "DriftError",
    "DriftWarning",
    "Guard",
    "Predictions",
    "Profile",
    "Report",
    "__version__",
    "check",
    "checks",
    "compare",
    "js",
    "kl",
    "profile",
    "psi",
]

_accessor.register()
