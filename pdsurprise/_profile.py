"""A reference without its rows, which can be saved."""

import json
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any, final

import pandas as pd

from ._constants import MOST_BYTES
from ._format import codec, files, reader, writer
from ._format.files import File, StorageOptions
from ._help import explains
from ._reference.expected import Expected
from ._reference.learn import update
from ._report.profile import describe
from ._sources.recognise import as_source

_TOO_LARGE = f"larger than the limit of {MOST_BYTES // 10**6} MB"


@final
class Profile:
    """The bins and counts of a reference, made by `df.surprise.profile()`.

    It is accepted wherever the rows are, and gives the same numbers. It is immutable, compares by
    value and pickles.

    Examples
    --------
    >>> profile = pd.DataFrame({"size": ["S", "M", "M", "L"]}).surprise.profile()
    >>> profile
    Profile of 4 rows, 1 column
      size  text, 3 labels, 0.0% missing
    >>> pd.DataFrame({"size": ["M", "L", "M", "S"]}).surprise.psi(profile, "size")
    0.0
    """

    __slots__ = ("_expected",)
    _expected: Expected

    def __init__(self, expected: Expected) -> None:
        if not isinstance(expected, Expected):
            raise TypeError(
                "Make a Profile with df.surprise.profile(), or with Profile.load(path)."
            )
        object.__setattr__(self, "_expected", expected)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A Profile can't be changed. Make another with .surprise.profile().")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __eq__(self, other: object) -> bool:
        return self.to_dict() == other.to_dict() if isinstance(other, Profile) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(self._expected.columns))

    def __reduce__(self) -> tuple[Any, ...]:
        # Through the versioned format, so that pickles outlive changes to the classes inside.
        return Profile.from_dict, (self.to_dict(),)

    @property
    def columns(self) -> list[Hashable]:
        """The names of its columns.

        Examples
        --------
        >>> pd.DataFrame({"size": ["S", "M"], "price": [1.5, 2.5]}).surprise.profile().columns
        ['size', 'price']
        """
        return list(self._expected.columns)

    @property
    def keys(self) -> list[Any]:
        """The keys of its history's slices, oldest first. Empty, if it was made without `over`.

        Examples
        --------
        >>> days = pd.DataFrame({"day": [1, 1, 2], "size": ["S", "M", "M"]})
        >>> days.surprise.profile(over="day").keys
        [1, 2]
        """
        history = self._expected.history
        return [batch.key for batch in history.slices] if history else []

    def update(
        self,
        batch: "pd.DataFrame | pd.Series[Any] | Iterable[pd.DataFrame]",
        *,
        key: Hashable = None,
        keep: int | None = None,
    ) -> "Profile":
        """A new Profile, with this batch added to the history and the oldest dropped.

        Parameters
        ----------
        batch
            One batch's rows, in any form that `compare` takes. Its columns may be new, lost or of
            another kind. One without rows is by default the slice after the last.
        key
            The batch's date, number or name. A slice with the same key is replaced. By default it
            is the batch's own, and other rows under a known key are one more slice.
        keep
            How many slices to keep, from now on. By default as many as the history began with, and
            at least 28.

        Examples
        --------
        >>> days = pd.DataFrame({"day": [1, 1, 2, 2], "size": ["S", "M", "M", "M"]})
        >>> usual = days.surprise.profile(over="day")
        >>> today = pd.DataFrame({"size": ["S", "M"]})
        >>> usual.update(today, key=3) == usual.update(today, key=3).update(today, key=3)
        True
        """
        return Profile(update(self._expected, as_source(batch), key, keep))

    def to_dict(self) -> dict[str, Any]:
        """The profile as plain data that strict JSON can hold.

        Examples
        --------
        >>> pd.Series([1.5, 2.5]).surprise.profile().to_dict()["version"]
        3
        """
        return writer.write(self._expected)

    @classmethod
    @explains(data="What `to_dict` gave, or the JSON of a saved file once it is parsed.")
    def from_dict(cls, data: dict[str, Any]) -> "Profile":
        """The profile that `to_dict` described. Anything else raises a ValueError.

        Examples
        --------
        >>> profile = pd.Series([1.5, 2.5]).surprise.profile()
        >>> pdsurprise.Profile.from_dict(profile.to_dict()) == profile
        True
        """
        try:
            return cls(reader.read(data))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"Can't read this profile: {error}.") from None

    @explains()
    def save(self, path: File, *, storage_options: StorageOptions = None) -> None:
        """Write the profile as JSON. If that fails, an earlier file at `path` stays whole.

        Examples
        --------
        >>> pd.Series([1.5, 2.5]).surprise.profile().save("price.json")
        """
        text = f"{codec.dumps(self.to_dict())}\n"
        if len(text) > MOST_BYTES:
            raise ValueError(f"This profile is {_TOO_LARGE}. Keep fewer columns or segments.")
        files.write(path, text, storage_options)

    @classmethod
    @explains()
    def load(cls, path: File, *, storage_options: StorageOptions = None) -> "Profile":
        """Read a profile that any release saved. No code runs, and a damaged file is a ValueError.

        Examples
        --------
        >>> profile = pd.Series([1.5, 2.5]).surprise.profile()
        >>> profile.save("price.json")
        >>> pdsurprise.Profile.load("price.json") == profile
        True
        """
        try:
            content = files.read(path, storage_options, MOST_BYTES)
            if content is None:
                raise ValueError(
                    f"it is {_TOO_LARGE}. If it is a profile, give its JSON to from_dict"
                )
            return cls(reader.read(json.loads(content)))
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            cause = f"it is truncated, or not JSON ({error})"
        except RecursionError:
            cause = "it is nested too deeply"
        except ValueError as error:
            cause = str(error)
        name = files.without_password(files.name_of(path))
        raise ValueError(f"Can't read the profile {name}: {cause}.")

    def __repr__(self) -> str:
        return describe(self._expected)


class KeepsProfile(ABC):
    """A reference whose Profile changes with time."""

    @property
    @abstractmethod
    def profile(self) -> Profile: ...


def contents(profile: Profile) -> Expected:
    return profile._expected
