"""The findings of a screen, whose pairs are too many or too scattered for a heat map."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mrci_bayes.batching.result import DISCOVERY_Q, BatchResult
from mrci_bayes.figures import BLUE, GREY, literal, new_figure, styled
from mrci_bayes.plots.parts import forest

_EFFECT = "SDs of outcome per SD of exposure"
_SMALLEST_P = 1e-300


@styled
def ranked_effects(result: BatchResult, count: int = 30) -> Figure:
    """The `count` directions with the smallest p-values, in colour where q < 0.05."""
    rows = _answered(result).head(count)
    labels = [f"{literal(row.exposure)} → {literal(row.outcome)}" for row in rows.itertuples()]
    figure = new_figure(9, 1.2 + 0.22 * max(len(rows), 3))
    axes = figure.subplots()
    if len(rows):
        forest(axes, rows.assign(label=labels, colour=np.where(rows.q < DISCOVERY_Q, BLUE, GREY)))
    axes.set(xlabel=f"{_EFFECT}, with its 95% interval", title=f"Blue: q < {DISCOVERY_Q}")
    return figure


@styled
def volcano(result: BatchResult) -> Figure:
    """Each ``ok`` direction's effect against its p-value."""
    rows = _answered(result)
    figure = new_figure(9, 4)
    axes = figure.subplots()
    axes.axvline(0, color="k", lw=0.7)
    found = rows.q < DISCOVERY_Q
    for part, colour, label in ((~found, GREY, "others"), (found, BLUE, f"q < {DISCOVERY_Q}")):
        height = -np.log10(rows.p[part].clip(lower=_SMALLEST_P))
        axes.scatter(rows.estimate[part], height, 12, colour, lw=0, label=label, rasterized=True)
    axes.set(xlabel=_EFFECT, ylabel="−log₁₀ p")
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def _answered(result: BatchResult) -> pd.DataFrame:
    return result.effects[result.effects.status == "ok"].sort_values("p", kind="stable")
