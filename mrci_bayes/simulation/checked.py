"""Checks on a dataclass of settings that a user may have typed."""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from sys import float_info

from mrci_bayes.errors import InputError
from mrci_bayes.limits import is_within, span


@dataclass(frozen=True)
class Checked:
    def _check_types(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.type is str or (value is None and field.default is None):
                continue
            whole = field.type in (int, int | None)
            is_number = isinstance(value, Integral if whole else Real) and type(value) is not bool
            self._require(
                field.name,
                is_number and abs(value) <= float_info.max,  # isfinite raises on a huge integer
                "a whole number, such as 50_000" if whole else "a finite number",
            )

    def _require_within_limits(self, name: str) -> None:
        self._require(name, is_within(name, getattr(self, name)), span(name))

    def _require(self, name: str, holds: bool, expected: str) -> None:
        if not holds:
            raise InputError(f"{name} is {getattr(self, name)!r}, but must be {expected}.")
