"""The result of sampling."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd
import polars as pl
import xarray as xr
from matplotlib.figure import Figure

from mrci_bayes.inference.result import FitResult
from mrci_bayes.inference.tail_plot import plot_tails
from mrci_bayes.parameters import DELTAS
from mrci_bayes.results import wrapped

POSTERIOR_FILE = "posterior.nc"
_SNP_FILE, _PLOT_FILE = "snp_components.parquet", "predictive.png"
_TABLES = ("map_estimates.tsv", "sensitivity.tsv", "predictive.tsv")
SENSITIVE = 0.05  # the threshold of Kallioinen et al. (2024)


@dataclass(frozen=True, repr=False)
class PosteriorResult(FitResult):
    """What `mrci_bayes.sample` returns: a `FitResult` whose estimates are the posterior's.

    Attributes
    ----------
    failures
        The diagnostics that failed. If there are any, no row is ``ok``.
    structures
        The probability of no causation, of each one-way kind, and of two-way causation.
    sampled
        Each mode that the draws come from, with its weight and calibration.
    map_estimates
        The estimates that `fit` gives.
    sensitivity
        How far the headline parameters move when the prior or likelihood is power-scaled.
    predictive
        The tails of |z|: observed, and expected under the posterior and the prior.
    snps
        Each SNP's probability of tagging a causal SNP of components 1, 2 and c.
    trace
        For ArviZ; the same as ``posterior.nc``.
    """

    kind = "sample"
    files = (*FitResult.files, *_TABLES, POSTERIOR_FILE, _SNP_FILE, _PLOT_FILE)
    replaces = ("fit",)
    _indexed = FitResult._indexed | {"map_estimates", "sensitivity"}

    failures: list[str]
    structures: dict[str, float]
    sampled: list[dict[str, Any]]
    sampling: dict[str, Any]
    priors: dict[str, Any]
    # These are not for result.json, or enter it as tables.
    map_estimates: pd.DataFrame = field(compare=False)
    sensitivity: pd.DataFrame = field(compare=False)
    predictive: pd.DataFrame = field(compare=False)
    snps: pl.DataFrame = field(compare=False)
    trace: xr.DataTree = field(compare=False)

    def plot_predictive(self) -> Figure:
        """Both traits' z-scores and their tails, against what posterior and prior predict."""
        return plot_tails(self.predictive, self.settings.names)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables | {
            "map_estimates": self.map_estimates.reset_index(),
            "sensitivity": self.sensitivity.reset_index(),
            "predictive": self.predictive,
        }

    def _write(self, folder: Path) -> None:
        super()._write(folder)
        self.trace.to_netcdf(folder / POSTERIOR_FILE, engine="h5netcdf")
        self.snps.write_parquet(folder / _SNP_FILE)
        self.plot_predictive().savefig(folder / _PLOT_FILE, dpi=120)

    @classmethod
    def from_folder(cls, folder: Path, record: Mapping[str, Any], **unrecorded: Any) -> Self:
        trace = xr.load_datatree(folder / POSTERIOR_FILE, engine="h5netcdf")
        snps = pl.read_parquet(folder / _SNP_FILE, glob=False)
        return super().from_folder(folder, record, trace=trace, snps=snps)

    def _summary_lines(self, truth: Mapping[str, float] | None = None) -> Iterator[str]:
        if self.failures:
            yield wrapped(
                f"Sampling failed its checks, so nothing below can be trusted: "
                f"{'; '.join(self.failures)}. Try more --draws and --tune."
            )
            yield ""
        yield from super()._summary_lines(truth)

    def _evidence(self, row: pd.Series) -> str:
        sign, share = (
            ("> 0", row.prob_positive) if row.estimate > 0 else ("< 0", 1 - row.prob_positive)
        )
        return f"P({sign}) {_probability(share)}"

    def _further_lines(self) -> Iterator[str]:
        if not self.failures:
            first, second = self.labels["delta_21"], self.labels["delta_12"]
            words = ("no causation", f"only {first}", f"only {second}", "both")
            shares = zip(words, self.structures.values(), strict=True)
            yield wrapped(
                f"Structure: {', '.join(f'P({w}) {_probability(p)}' for w, p in shares)}."
            )
        if len(self.sampled) > 1:
            modes = (f"{run['model']} ({run['weight']:.0%})" for run in self.sampled)
            yield wrapped(f"The draws mix {len(self.sampled)} modes: {', '.join(modes)}.")
        deltas = self.estimates.loc[list(DELTAS)]
        yield (
            f"Both effects: R-hat at most {deltas.r_hat.max():.3f}, "
            f"bulk ESS at least {deltas.ess_bulk.min():,.0f}. "
            f"Divergences: {sum(run['divergences'] for run in self.sampled)}."
        )
        for delta in DELTAS:
            if deltas.status[delta] == "ok" and self.sensitivity.prior[delta] > SENSITIVE:
                yield f"{self.labels[delta]} is sensitive to the priors; see sensitivity.tsv."
        yield ""
        yield from super()._further_lines()


def _probability(share: float) -> str:
    if 0.001 <= share <= 0.999:
        return f"= {share:.3f}"
    return "< 0.001" if share < 0.001 else "> 0.999"
