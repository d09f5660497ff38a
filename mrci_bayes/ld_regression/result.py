"""The result of LD-score regression: its summary in words and its files."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from mrci_bayes.ld_regression.covariance import GeneticCovariance, lower_triangle
from mrci_bayes.ld_regression.estimates import TraitFacts, estimates_of, pair_suffix, withheld
from mrci_bayes.provenance import file_name, without_paths
from mrci_bayes.results import Result, dropped_lines, p_text, wrapped
from mrci_bayes.tables import to_records

_MATRICES = ("S", "V", "intercepts", "intercept_errors")


@dataclass(frozen=True, repr=False)
class LdscResult(Result):
    """What `mrci_bayes.ldsc` returns. Print it for a summary.

    Attributes
    ----------
    covariance
        S, V and the intercepts. A binary trait is on the liability scale.
    mean_chi2
        Each trait's, over the SNPs of its regression.
    n_snps
        For each entry of S, the SNPs that it was estimated from.
    n_common, chromosomes
        The reference SNPs that every entry is summed over, and where they are.
    dropped
        By reason: under ``trait_1`` and so on, the rows that a trait lost; under ``pair_1_2`` and
        so on, the further rows, of either file, that only their covariance lost.
    inputs
        Where the data came from, with checksums and the options that they were read with.
    facts
        For each trait, the chromosomes that its h² in `estimates` is for, and any doubts.
    """

    kind = "ldsc"

    covariance: GeneticCovariance
    mean_chi2: list[float]
    n_snps: list[list[int]]
    n_common: int
    chromosomes: list[int]
    dropped: dict[str, dict[str, int]]
    notes: tuple[str, ...]
    settings: dict[str, Any]
    inputs: dict[str, Any]
    facts: list[TraitFacts] = field(default_factory=list)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """By parameter: ``estimate se lower upper p status label reason``."""
        return estimates_of(self.covariance, self.mean_chi2, self.facts)

    @property
    def reasons(self) -> dict[str, str]:
        """By parameter, why it is missing or should be doubted; the others are left out."""
        return self.estimates.reason.dropna().to_dict()

    def doubt_on(self, names: Collection[str]) -> str | None:
        """Why the covariances among these traits cannot be reported, if they cannot."""
        doubts = withheld(self.covariance, self.facts) if self.facts else {}
        return next((doubts[name] for name in self._parameters_of(names) if name in doubts), None)

    def notes_on(self, names: Collection[str]) -> tuple[str, ...]:
        """The reasons and notes that go with any number that comes from these traits."""
        others = [i for i, name in enumerate(self.covariance.names) if name not in names]
        sources = [self.inputs.get(f"trait_{i + 1}", {}).get("path") for i in others]
        unused = {
            *(self.covariance.names[i] for i in others),
            *map(file_name, filter(None, sources)),
        }
        notes = (without_paths(note, self.inputs) for note in self.notes)
        reasons = (self.reasons.get(name) for name in self._parameters_of(names))
        return (
            *filter(None, reasons),
            *(
                note
                for note in notes
                if not note.startswith("S is") and note.partition(": ")[0] not in unused
            ),
        )

    def _parameters_of(self, names: Collection[str]) -> list[str]:
        every = self.covariance.names
        used = [i for i, name in enumerate(every) if name in names]
        pairs = (f"gcov{pair_suffix(len(every), i, j)}" for i, j in combinations(used, 2))
        return [*(f"h2_total_{i + 1}" for i in used), *pairs]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        names = self.covariance.names
        rows, columns = lower_triangle(len(names))
        entries = [f"{names[j]}~~{names[i]}" for i, j in zip(rows, columns, strict=True)]
        return {
            "estimates": self.estimates.reset_index(),
            "S": _labelled(self.covariance.S, "trait", names),
            "V": _labelled(self.covariance.V, "entry", entries),
        }

    def _contents(self) -> dict[str, Any]:
        matrices = {name: getattr(self.covariance, name).tolist() for name in _MATRICES}
        return {
            **{name: getattr(self, name) for name in self.__dataclass_fields__},
            "covariance": {"names": self.covariance.names, **matrices},
            "facts": list(map(asdict, self.facts)),
            "estimates": to_records(self.estimates.reset_index()),
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        values = {name: record[name] for name in cls.__dataclass_fields__ if name != "facts"}
        values["facts"] = [TraitFacts(**facts) for facts in record.get("facts", ())]
        saved = record["covariance"]
        values["covariance"] = GeneticCovariance(
            tuple(saved["names"]), *(np.array(saved[name], dtype=float) for name in _MATRICES)
        )
        values["notes"] = tuple(record["notes"])
        return cls(**values)

    def _summary_lines(self) -> Iterator[str]:
        names = self.covariance.names
        sources = {f"trait_{i + 1}": name for i, name in enumerate(names)}
        traits, pairs = [], []
        for i in range(len(names)):
            shown = (f"{each}_{i + 1}" for each in ("h2_total", "intercept", "mean_chi2", "ratio"))
            label = self.estimates.label[f"h2_total_{i + 1}"].removeprefix("h2 of ")
            traits.append([label, *map(self._cell, shown), f"{self.n_snps[i][i]:,}"])
        for i, j in combinations(range(len(names)), 2):
            both, suffix = f"{names[i]} and {names[j]}", pair_suffix(len(names), i, j)
            sources[f"pair_{i + 1}_{j + 1}"] = f"the covariance of {both}"
            rg, *rest = (self._cell(each + suffix) for each in ("rg", "gcov", "cross_intercept"))
            p = p_text(self.estimates.p[f"rg{suffix}"])
            pairs.append([both, rg, p, *rest, f"{self.n_snps[i][j]:,}"])

        yield f"LD-score regression, summed over {self.n_common:,} reference SNPs: estimate (SE)"
        if binary := [n for k, n in sources.items() if self.inputs.get(k, {}).get("prevalence")]:
            yield wrapped(f"On the liability scale: {', '.join(binary)}.")
        yield _aligned(["", "h2", "intercept", "mean chi2", "ratio", "SNPs"], traits)
        if pairs:
            yield _aligned(["", "rg", "p", "covariance", "intercept", "SNPs"], pairs)
        yield ""
        yield from map(wrapped, dict.fromkeys((*self.reasons.values(), *self.notes)))
        yield from dropped_lines(self.dropped, sources)

    def _cell(self, parameter: str) -> str:
        row = self.estimates.loc[parameter]
        if row.status != "ok":
            return row.status.replace("_", " ")
        return f"{row.estimate:.4f}" + ("" if np.isnan(row.se) else f" ({row.se:.4f})")


def _labelled(matrix: np.ndarray, corner: str, labels: Sequence[str]) -> pd.DataFrame:
    table = pd.DataFrame(matrix, columns=labels)
    while corner in labels:
        corner += "_"
    table.insert(0, corner, labels)
    return table


def _aligned(header: list[str], rows: list[list[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(header, *rows, strict=True))
    return "".join(
        "\n" + "  ".join([label.ljust(first), *map(str.rjust, cells, widths)])
        for label, *cells in (header, *rows)
    )
