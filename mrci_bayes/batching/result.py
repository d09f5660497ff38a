"""The result of a batch: one table of every direction."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from mrci_bayes.batching.effects import FAILED, NOT_RUN, NOTE_SEPARATOR, STATUSES, typed
from mrci_bayes.results import Result, p_text, wrapped
from mrci_bayes.tables import to_records

TABLE = "effects"
DISCOVERY_Q = 0.05
_MOST_LISTED = 20


@dataclass(frozen=True, repr=False)
class BatchResult(Result):
    """What `mrci_bayes.batch` returns. Print it for a summary.

    Attributes
    ----------
    effects
        A row for each direction: ``exposure outcome estimate se lower upper p q status reason rg
        rg_se n_snps folder``, then the effect in the files' own units under names that start with
        ``file_``, and the pair's ``notes``. ``status`` is the fit's verdict, ``failed`` or
        ``not_run``.
    traits
        The names of those that are in a pair, in the manifest's order.
    settings
        The options that every pair was fitted with.
    inputs
        Each trait's file, checksum and options, and the LD reference.
    """

    kind = "batch"

    effects: pd.DataFrame
    traits: tuple[str, ...]
    settings: dict[str, Any]
    inputs: dict[str, Any]

    @property
    def complete(self) -> bool:
        """Whether every pair was fitted, whatever its verdicts."""
        return not self.effects.status.isin([FAILED, NOT_RUN]).any()

    @property
    def discoveries(self) -> pd.DataFrame:
        """The directions with q < 0.05, strongest first."""
        return self.effects[self.effects.q < DISCOVERY_Q].sort_values(["q", "p"], kind="stable")

    @property
    def failures(self) -> dict[str, list[tuple[str, str]]]:
        """The pairs that failed, by cause."""
        by_cause: dict[str, list[tuple[str, str]]] = {}
        for row in self.effects[self.effects.status == FAILED].itertuples():
            if self.traits.index(row.exposure) < self.traits.index(row.outcome):
                by_cause.setdefault(row.reason, []).append((row.exposure, row.outcome))
        return by_cause

    @property
    def notes(self) -> list[str]:
        """Every note of every pair, once."""
        cells = self.effects.get("notes", pd.Series()).dropna().unique()
        return list(dict.fromkeys(note for cell in cells for note in cell.split(NOTE_SEPARATOR)))

    @property
    def tally(self) -> str:
        """The number of directions of each status, in words."""
        counts = self.effects.status.value_counts()
        listed = (
            f"{counts[each]:,} {each.replace('_', ' ')}" for each in STATUSES if each in counts
        )
        return f"{len(self.traits)} traits, {len(self.effects):,} directions: {', '.join(listed)}."

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {TABLE: self.effects}

    def _contents(self) -> dict[str, Any]:
        return {
            "traits": list(self.traits),
            "settings": self.settings,
            "inputs": self.inputs,
            TABLE: to_records(self.effects),
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        effects = typed(record[TABLE])[list(record[TABLE][0])]  # Earlier tables had fewer columns.
        return cls(effects, tuple(record["traits"]), record["settings"], record["inputs"])

    def _summary_lines(self) -> Iterator[str]:
        yield self.tally
        if len(found := self.discoveries):
            yield f"\nWith q < {DISCOVERY_Q}, in SDs of outcome per SD of exposure (95% interval):"
        elif self.effects.q.notna().any():
            yield f"No direction has q < {DISCOVERY_Q}."
        for row in found.head(_MOST_LISTED).itertuples():
            in_sds = f"{row.estimate:6.3f} ({row.lower:6.3f} to {row.upper:6.3f})"
            in_sds = in_sds if row.status == "ok" else "withheld".center(25)
            yield f"  {in_sds}  q {p_text(row.q):<8}  {row.exposure} -> {row.outcome}"
            if getattr(row, "file_status", None) == "ok":
                yield (
                    f"      {row.file_estimate:.3g} ({row.file_lower:.3g} to {row.file_upper:.3g}) "
                    f"{row.file_units}"
                )
        if len(found) > _MOST_LISTED:
            yield f"  and {len(found) - _MOST_LISTED:,} more, in {TABLE}.tsv"
        if notes := self.notes:
            yield ""
            yield from map(wrapped, notes[:_MOST_LISTED])
        if len(notes) > _MOST_LISTED:
            yield f"There are {len(notes) - _MOST_LISTED:,} more notes, in {TABLE}.tsv."
        for cause, pairs in self.failures.items():
            which = " and ".join(pairs[0]) if len(pairs) == 1 else f"{len(pairs)} pairs"
            yield "\n" + wrapped(f"Failed, {which}: {cause}")
        if not self.complete:
            yield "\nThe same command tries the missing pairs again, and keeps the finished ones."
