"""LD-score regression's genetic correlations."""

from itertools import combinations

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from mrci_bayes.figures import literal, new_figure, styled
from mrci_bayes.ld_regression.estimates import pair_suffix
from mrci_bayes.ld_regression.result import LdscResult

_MOST_WITH_NUMBERS = 12


@styled
def genetic_correlations(result: LdscResult) -> Figure:
    """Every pair's rg; grey where it is not identified."""
    names = list(map(literal, result.covariance.names))
    matrix = np.eye(count := len(names))
    given = result.estimates.estimate.where(result.estimates.status == "ok")
    for i, j in combinations(range(count), 2):
        matrix[i, j] = matrix[j, i] = given[f"rg{pair_suffix(count, i, j)}"]
    figure = new_figure(4 + 0.4 * count, 3 + 0.4 * count)
    axes = figure.subplots()
    colours = colormaps["RdBu_r"].with_extremes(bad="0.6")
    figure.colorbar(axes.imshow(matrix, colours, vmin=-1, vmax=1), label="genetic correlation")
    for (i, j), value in np.ndenumerate(matrix) if count <= _MOST_WITH_NUMBERS else ():
        text, colour = "?" if np.isnan(value) else f"{value:.2f}", "w" if abs(value) > 0.6 else "k"
        axes.text(j, i, text, ha="center", va="center", color=colour, size=9)
    axes.set_xticks(range(count), names, rotation=45, ha="right")
    axes.set_yticks(range(count), names)
    return figure
