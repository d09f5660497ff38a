"""The tables of a plan that has run, and their files."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from mrci_bayes.output import RECORD, Destination, checksums, write_record
from mrci_bayes.output.ownership import result_files, result_kind
from mrci_bayes.provenance import versions
from mrci_bayes.results import FORMAT_VERSION, claim_for
from mrci_bayes.tables import write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KIND = "bias simulate"


@dataclass(frozen=True, eq=False)
class SelectionTables:
    """A table for each part that ran, and the `inputs` that made them, as JSON values."""

    tables: Mapping[str, pd.DataFrame]
    inputs: Mapping[str, Any]

    def plot(self, part: str) -> "Figure":
        # Here, so that a run that only writes GWAS never waits for Matplotlib.
        from mrci_bayes.selection.plots import plot_grid, plot_match

        return (plot_match if part == "match" else plot_grid)(self.tables[part])

    def write(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write ``PART.tsv`` and ``PART.png`` for each part, and ``result.json``."""
        with claim_tables(folder, self.tables, (), overwrite) as destination:
            self.write_into(destination)

    def write_into(self, destination: Destination) -> None:
        record = {"kind": KIND, "format_version": FORMAT_VERSION, "parts": list(self.tables)}
        # Parts may be run one at a time, so the others' tables stay.
        folder, same_kind = destination.folder, result_kind(destination.folder) == KIND
        earlier = checksums(folder, result_files(folder) - {RECORD}) if same_kind else {}
        with destination.publishing(replace_all=not same_kind) as staging:
            for part, table in self.tables.items():
                write_table(table.map(_rounded), staging / f"{part}.tsv")
                self.plot(part).savefig(staging / f"{part}.png", dpi=100)
            record |= {"inputs": self.inputs, "versions": versions()}
            write_record(record | {"files": earlier | checksums(staging)}, staging)

    def __str__(self) -> str:
        grids = [table for part, table in self.tables.items() if part != "match"]
        lines = []
        if grids:
            ranges = pd.concat(grids).groupby(["model", "quantity"], sort=False)["estimate"]
            summary = ranges.agg(estimates="count", lowest="min", highest="max").reset_index()
            lines.append(summary.to_string(index=False, float_format="{:.3f}".format))
        if "match" in self.tables:
            lines.append(
                "Shifts of {male:g} SD in men and {female:g} in women, at a rate of {rate:g}, "
                "match OR = {odds:.3f} and k = {k:.3f}.".format(**self.tables["match"].loc[0])
            )
        return "\n".join(lines)


def claim_tables(
    folder: str | Path, parts: Iterable[str], inputs: Iterable[object], overwrite: bool
) -> AbstractContextManager[Destination]:
    names = [f"{part}.{form}" for part in parts for form in ("tsv", "png")]
    return claim_for(folder, [KIND], names, inputs, overwrite)


def _rounded(cell: Any) -> Any:
    return float(f"{cell:.6g}") if isinstance(cell, float) else cell
