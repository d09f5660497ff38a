"""What every kind of result does: print itself, and save itself whole."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from math import isnan
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd

from mrci_bayes.errors import InputError
from mrci_bayes.output import RECORD, REPORT, Destination, checksums, claim, write_record
from mrci_bayes.output.ownership import result_files, result_kind
from mrci_bayes.provenance import code_checksum, versions
from mrci_bayes.tables import write_table

FORMAT_VERSION = 1
_WIDTH = 96

type Location = str | PathLike[str]


class Result(ABC):
    """`kind` is the command that makes it, and `files` those that it writes beside its record.

    It `replaces` every file of some other kinds.
    """

    kind: ClassVar[str]
    files: ClassVar[tuple[str, ...]] = ()
    replaces: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def _summary_lines(self) -> Iterator[str]: ...

    @property
    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """What is saved as ``NAME.tsv``."""

    @abstractmethod
    def _contents(self) -> dict[str, Any]:
        """All that `from_record` needs, as JSON values."""

    @classmethod
    @abstractmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """Rebuild a result from its ``result.json``."""

    @cached_property
    def versions(self) -> dict[str, str]:
        """Of the software that made the result, which for a loaded one may not be what is here."""
        return versions()

    @classmethod
    def from_folder(cls, folder: Path, record: Mapping[str, Any]) -> Self:
        """Rebuild a result whole, with whatever is saved beside its record."""
        return cls.from_record(record)

    def summary(self) -> str:
        """The answers in words."""
        return "\n".join(self._summary_lines())

    def __repr__(self) -> str:
        return self.summary()

    def record(self) -> dict[str, Any]:
        """What ``result.json`` holds."""
        header = {"format_version": FORMAT_VERSION, "kind": self.kind}
        return {**header, **self._contents(), "versions": self.versions}

    @property
    def is_by_this_code(self) -> bool:
        """If not, an earlier estimator may have made it, and a new run could differ."""
        return self.versions.get("code") == code_checksum()

    @classmethod
    @contextmanager
    def claim(
        cls, folder: Location | None, inputs: Iterable[object] = (), overwrite: bool = False
    ) -> Iterator[Destination | None]:
        """Hold a folder for this kind of result, or refuse before any work is done."""
        if folder is None:
            yield None
        else:
            with claim_for(folder, (cls.kind, *cls.replaces), cls.files, inputs, overwrite) as held:
                yield held

    def save(self, folder: Location, *, overwrite: bool = False) -> None:
        """Write the result's files, but no report. An interruption leaves the folder as it was."""
        with self.claim(folder, overwrite=overwrite) as destination:
            assert destination
            with destination.publishing(replace_all=True) as staging:
                self.write_files(staging)

    def write_files(self, folder: Path) -> None:
        """Into an empty folder."""
        self._write(folder)
        write_record(self.record() | {"files": checksums(folder)}, folder)

    def _write(self, folder: Path) -> None:
        for name, table in self.tables.items():
            write_table(table, folder / f"{name}.tsv")


@contextmanager
def claim_for(
    folder: Location,
    kinds: Sequence[str],
    files: Iterable[str],
    inputs: Iterable[object],
    overwrite: bool,
) -> Iterator[Destination]:
    """Hold a folder for the first of `kinds`, which may replace results of any of them."""
    with claim(folder, (), result_files, inputs, overwrite) as destination:
        found = result_kind(destination.folder)
        if found not in (None, *kinds) and not overwrite:
            raise InputError(
                f"{destination.folder}: holds results of 'mrci {found}'. Choose another folder, or "
                "give --overwrite."
            )
        destination.check([*files, RECORD, REPORT])
        yield destination


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=indent, subsequent_indent="    ")


def p_text(p: float) -> str:
    if isnan(p):
        return "NA"
    return f"{p:.2g}" if p > 1e-300 else "< 1e-300"


def p_value(p: float) -> str:
    return f"p = {p_text(p)}".replace("= <", "<")


def dropped_lines(
    dropped: Mapping[str, Mapping[str, int]], sources: Mapping[str, str]
) -> Iterator[str]:
    """`sources` says what to call each key of `dropped`."""
    for source, counts in dropped.items():
        if listed := [f"{n:,} {reason.replace('_', ' ')}" for reason, n in counts.items() if n]:
            yield wrapped(f"Dropped from {sources[source]}: {', '.join(listed)}.")
