"""Import pandera without letting it change the environment.

It sets PYARROW_IGNORE_TIMEZONE for Spark, which moves time stamps in the user's own pyarrow code.
"""

import os

_before = set(os.environ)
try:
    from pandera.api.base.checks import CheckResult
    from pandera.api.checks import Check
    from pandera.constants import CHECK_OUTPUT_KEY
    from pandera.errors import SchemaError, SchemaErrorReason, SchemaErrors
    from pandera.pandas import DataFrameSchema
finally:
    for _name in set(os.environ) - _before:
        del os.environ[_name]

__all__ = [
    "CHECK_OUTPUT_KEY",
    "Check",
    "CheckResult",
    "DataFrameSchema",
    "SchemaError",
    "SchemaErrorReason",
    "SchemaErrors",
]
