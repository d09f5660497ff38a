"""The report of a fit, or of a posterior."""

from typing import Any

import pandas as pd

from mrci_bayes import plots
from mrci_bayes.inference.result import FitResult
from mrci_bayes.parameters import SLOPE_OF
from mrci_bayes.reporting.answers import answer
from mrci_bayes.reporting.page import Figures, render

_GIANT_SHARE = 1 / 3


def figures(result: Any) -> Figures:
    drawn = {"path_diagram": plots.path_diagram(result)}
    if result.diagnostics:
        drawn["snp_cloud"] = plots.snp_cloud(result)
    if result.diagnostics or result.kind == "sample":
        drawn["tails"] = plots.tails(result)
    drawn["model_weights"] = plots.model_weights(result)
    for delta in SLOPE_OF.values():
        drawn[f"methods_{delta}"] = plots.methods(result, delta)
        if result.slopes(delta) and len(_rows_of(result, "chromosomes", delta)):
            drawn[f"leave_one_out_{delta}"] = plots.leave_one_out(result, delta)
    if result.kind == "sample":
        drawn |= {"traces": plots.traces(result), "ranks": plots.ranks(result)}
    return drawn


def page(result: FitResult, figures: Figures) -> str:
    names, deltas = result.settings.names, SLOPE_OF.values()
    answers = [
        answer(
            delta,
            result.estimates.loc[delta],
            result.reasons[delta],
            names,
            result.inputs,
            result.in_file_units.get(delta),
        )
        for delta in deltas
    ]
    compared = result.diagnostics.get("comparison", pd.DataFrame(columns=["method", "parameter"]))
    return render(
        "fit.html",
        result,
        figures,
        names=names,
        deltas=deltas,
        answers=answers,
        sampled=result.kind == "sample",
        compared={
            method: rows.set_index("parameter").to_dict("index")
            for method, rows in compared.groupby("method")
        },
        loci={delta: rows for delta in deltas if len(rows := _loci_worth_showing(result, delta))},
    )


def _loci_worth_showing(result: FitResult, delta: str) -> pd.DataFrame:
    """Those of a slope with an answer, or a giant locus that may be why there is none."""
    loci = _rows_of(result, "loci", delta)
    return loci if result.slopes(delta) or loci.empty else loci[loci.share > _GIANT_SHARE]


def _rows_of(result: FitResult, table: str, delta: str) -> pd.DataFrame:
    rows = result.diagnostics.get(table, pd.DataFrame(columns=["parameter"]))
    return rows[rows.parameter == delta]
