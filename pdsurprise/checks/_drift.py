"""What any psi check does, apart from pandera: from data to messages, and to its saved form."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from .._format.codec import decode, encode, within
from .._history.keys import as_batch_key
from .._report import messages
from .._report.report import Report, give_warnings
from .._signals.of_batch import unmeasured
from .._sources.recognise import as_rows
from .._values.errors import BAD_INPUT
from .._verdict.findings import BATCH
from ._fitted import StoredReference
from ._guarded import Guarded

_FORMAT = "pdsurprise.check"


@dataclass(frozen=True, slots=True, eq=False)
class DriftCheck:
    reference: StoredReference | Guarded
    key: Any
    """The batch's, or a function that gives it."""

    def failures(
        self, data: Any, column: Hashable, *, may_hold: bool = True
    ) -> tuple[dict[Hashable, str], Report | None]:
        """A message for each column that drifted or could not be measured, and any Report.

        `column` names the one column of a frame that a column's check is for. Lazy data is held in
        memory, where a failure's cause can be sought, if it `may_hold` it.
        """
        rows = as_rows(data, "data")  # pandera's Series are rows, whatever they look like
        if rows is None:
            raise TypeError(f"A psi check can't read a {type(data).__name__}.")
        own = rows.names[0] if rows.is_series else column
        key = self.key() if callable(self.key) else self.key
        try:
            findings = self.reference.judge(rows.collected() if may_hold else rows, own, key)
        except BAD_INPUT as error:
            return {own: unmeasured(error)}, None
        cases: dict[Hashable, str] = {}
        for name, said in messages.by_column(findings).items():
            name = own if name is BATCH else name
            cases[name] = f"{cases[name]} | {said}" if name in cases else said
        if cases and findings.title:
            last = next(reversed(cases))
            cases[last] += f" | In {findings.title}. {findings.advice}".rstrip()
        give_warnings(report := Report(findings))
        return cases, report

    def is_same(self, other: "DriftCheck") -> bool:
        if self is other:
            return True
        return (
            self._key() == other._key() and self.reference.identity() == other.reference.identity()
        )

    def _key(self) -> Any:
        return self.key if self.key is None or callable(self.key) else as_batch_key(self.key)

    @staticmethod
    def is_saved(reference: object) -> bool:
        form = reference.get("format") if isinstance(reference, dict) else None
        return isinstance(form, str) and form == _FORMAT

    def to_dict(self) -> dict[str, Any]:
        if callable(self.key):
            raise TypeError(
                "A check whose key= is a function can't be saved as YAML or JSON. Give the key "
                "itself, or leave it out."
            )
        return {"format": _FORMAT, "key": encode(self._key()), **self.reference.to_dict()}

    @classmethod
    def from_dict(cls, data: Any) -> "DriftCheck":
        try:
            with within():
                kind = Guarded if "guard" in data else StoredReference
                return cls(kind.from_dict(data), decode(data.get("key")))
        except ValueError as error:
            raise ValueError(f"Can't read the schema's psi check: {error}.") from None
