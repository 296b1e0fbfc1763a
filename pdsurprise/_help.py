"""What each shared argument means, written once, for the `help()` of every method that takes it."""

import inspect
import textwrap
from collections.abc import Callable
from typing import TypeVar

Function = TypeVar("Function", bound=Callable[..., object])

_OTHER = (
    "What you expected: a DataFrame, Series or array of rows, a Profile, a Guard, a table "
    "`{value: number}`, a `scipy.stats` distribution, Predictions, or a dict of these by "
    "column."
)
_ARGUMENTS = {
    "observed": "A DataFrame, a Series or a one-dimensional array of rows; an iterable of frames, "
    "such as `pd.read_csv(..., chunksize=...)`, which is read once; polars, Arrow or DuckDB data; "
    "or a table `{value: count or probability}`.",
    "other": _OTHER,
    "reference": _OTHER,
    "cols": "A column, or a list of them. By default the reference's, less any keys; dates are "
    "then not compared by their values. A Series takes none.",
    "bins": 'A number of quantile bins, a list of edges, "values" to treat numbers as labels, or a '
    "list of the bins themselves: `pd.Interval`s, single values and sets. Or a dict of these by "
    "column. By default deciles, with a bin for each common value.",
    "threshold": "The PSI above which a column fails, or a dict by column. It is then that "
    "column's whole verdict. By default a column fails when any of its signals is large and beyond "
    "chance and, with a history, beyond the usual.",
    "alpha": 'The significance level of "beyond chance", 0.001 by default. Giving it adds that '
    "guard to your own threshold too.",
    "by": "A key of segments, or a list of keys. Each segment meets the same one of the reference.",
    "over": "A key or a `pd.Grouper` that slices the data. Each slice meets the whole reference.",
    "key": "With a history, the date, number or name of the batch that this should be. Other dates "
    "fail, and the rows of that same batch are a retry and not stale.",
    "watch": 'The signals of a batch as a whole, out of "rows", "repeats" and "relations". By '
    "default all three with a history, and none without. The first two need a history.",
    "counts": "The column that says how many rows each row stands for, on whichever side has it. "
    "On a Series, a Series with the same index or an array as long.",
    "weights": "The same for how much each row matters, such as a balance. Shares are weighted, "
    "and chance is judged by the effective number of rows.",
    "ignore": "A list of columns to leave out, or a dict from a column to one or more of its "
    'signals. "*" is every column and the batch itself, or every signal. Ignoring "nulls" also '
    "leaves them out of the PSI.",
    "warn": "The same for what is only amber. In place of failing, a check gives a DriftWarning.",
    "path": "A path, an fsspec URL such as `s3://bucket/name`, or an open file.",
    "storage_options": "For a URL, the options of its fsspec file system, as in pandas.",
    "base": "The base of the logarithm: 2 gives bits. By default nats.",
}


def explains(**own: str) -> Callable[[Function], Function]:
    """Put a Parameters section before the Examples. `own` holds what this function alone means."""

    def decorate(function: Function) -> Function:
        if function.__doc__:  # Python's -OO drops them
            names = [x for x in inspect.signature(function).parameters if x not in ("self", "cls")]
            lines = [
                f"{x}\n{textwrap.indent(textwrap.fill((_ARGUMENTS | own)[x], 92), '    ')}"
                for x in names
            ]
            section = "\n".join(["Parameters", "----------", *lines, "", "Examples"])
            function.__doc__ = inspect.cleandoc(function.__doc__).replace("Examples", section, 1)
        return function

    return decorate


HISTORY = (
    "A batch key or a `pd.Grouper`. The Profile then keeps a history of those slices, and data "
    "that is checked against it is one batch, which fails only if it is beyond the usual."
)
LEFT_OUT = "A list of columns to leave out. A history never learns them."
