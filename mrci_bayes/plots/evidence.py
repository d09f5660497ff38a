"""What an answer rests on: the models, other methods, and each chromosome."""

import pandas as pd
from matplotlib.figure import Figure

from mrci_bayes.classical import FEWEST_INSTRUMENTS
from mrci_bayes.figures import BLUE, GREEN, new_figure, styled
from mrci_bayes.inference.result import FitResult
from mrci_bayes.plots.parts import COLOUR_OF, diagnostic, direction, forest

_METHODS = {
    "ivw": "IVW",
    "egger": "MR-Egger",
    "weighted_median": "weighted median",
    "weighted_mode": "weighted mode",
}


@styled
def model_weights(result: FitResult) -> Figure:
    """Each model's weight in the reported estimates."""
    figure, weights = new_figure(5, 2.4), result.models.weight
    axes = figure.subplots()
    axes.bar_label(axes.barh(weights.index, weights, color=BLUE), fmt="%.2f", padding=3)
    axes.set(xlim=(0, 1.1), xlabel="weight")
    axes.invert_yaxis()
    return figure


@styled
def methods(result: FitResult, delta: str = "delta_21") -> Figure:
    """One direction's estimate beside classical MR's, and the paper's if that was fitted."""
    title = direction(delta, result.settings.names)
    rows = [result.estimates.loc[[delta]].assign(label="this model", colour=COLOUR_OF[delta])]
    if (other := result.diagnostics.get("comparison")) is not None:
        paper = other[(other.method == "paper") & (other.parameter == delta)]
        rows.append(paper.assign(label="paper's likelihood", colour=GREEN))
    classical = result.classical
    classical = classical[(classical.parameter == delta) & (classical.instruments == "all")]
    absent = "withheld" if (classical.n >= FEWEST_INSTRUMENTS).all() else "too few instruments"
    status = classical.estimate.notna().map({True: "ok", False: absent})
    rows.append(
        classical.assign(label=classical.method.map(_METHODS), status=status, colour="0.35")
    )

    figure = new_figure(5, 2.8)
    axes = figure.subplots()
    forest(axes, pd.concat(rows))
    axes.set_xlabel("effect in SDs, with its 95% interval")
    figure.suptitle(title, size="medium")
    return figure


@styled
def leave_one_out(result: FitResult, delta: str = "delta_21") -> Figure:
    """One direction's estimate without each chromosome, over the interval from all of them."""
    title, table = direction(delta, result.settings.names), diagnostic(result, "chromosomes")
    table, row = table[table.parameter == delta], result.estimates.loc[delta]
    figure = new_figure(5, 2.8)
    axes = figure.subplots()
    if row.status == "ok":
        axes.axhspan(row.lower, row.upper, color=COLOUR_OF[delta], alpha=0.15, lw=0)
    else:
        title += f" ({row.status.replace('_', ' ')})"
    axes.axhline(row.estimate, color=COLOUR_OF[delta], lw=1)
    axes.plot(table.chrom, row.estimate + table.change, "o", color="k", ms=4)
    axes.set_xticks(table.chrom.iloc[:: 1 + len(table) // 12])
    axes.set(xlabel="chromosome left out", ylabel="effect")
    figure.suptitle(title, size="medium")
    return figure
