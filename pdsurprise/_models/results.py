"""What a ranking adds up: its parts, and each model's result in each."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .._bins.axes import Key
from .._values.kernels import Array

SHARES = "shares"
"""The baseline of a classifier: the data's shares of the classes."""


@dataclass(frozen=True, slots=True)
class Estimate:
    """Independent estimates add."""

    mean: float = 0.0
    variance: float = 0.0

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.mean + other.mean, self.variance + other.variance)

    def times(self, weight: float) -> "Estimate":
        return Estimate(weight * self.mean, weight**2 * self.variance)


@dataclass(frozen=True, slots=True)
class Result:
    """One model's in one part. The default is that of a model which is given the data's shares."""

    kl: float = 0.0
    excess: Array | None = None
    """Each row's surprise, less its empirical one. Its mean is the KL. None if it is constant."""
    psi: float = 0.0
    noise: Estimate = Estimate()
    """What the chance of a sample's draws adds to its KL."""
    floor: float = 0.0
    """The KL that a flawless sample of its size would have, on average."""
    p_value: float = 0.0
    """That a sample differs from the data only by chance; 0 for any other model."""
    margins: Mapping[str, Estimate] = field(default_factory=dict)
    """Its KL less each baseline's, after what noise adds."""
    common_margin: Estimate | None = None
    """The same for all the baselines at once, where they are given the data's shares."""


class Part(NamedTuple):
    """One term of the sum: a column or its nulls in a segment, the mix, or a relation."""

    key: Key
    column: Hashable
    rows: Array | slice
    """The data's rows that it is measured on."""
    weight: float
    entropy: float
    results: list[Result]
    """One for each model."""
