"""From a model and genetic covariances to a fitted path model."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from os.path import isfile
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from mrci_bayes.api.folders import load, save_into
from mrci_bayes.errors import InputError
from mrci_bayes.ld_regression.covariance import GeneticCovariance
from mrci_bayes.ld_regression.result import LdscResult
from mrci_bayes.output import RECORD
from mrci_bayes.path_models import PathFit, fit_paths
from mrci_bayes.path_models.files import read_matrix
from mrci_bayes.path_models.structure import Structure
from mrci_bayes.results import Location, Result
from mrci_bayes.text_files import read_text


def sem(
    model: str | PathLike[str],
    covariance: LdscResult | GeneticCovariance | Location | None = None,
    out: Location | None = None,
    *,
    S: ArrayLike | Location | None = None,
    V: ArrayLike | Location | None = None,
    names: Sequence[str] | None = None,
    overwrite: bool = False,
) -> PathFit:
    """Fit a path model to genetic covariances, as in Genomic SEM (Grotzinger et al. 2019).

    Parameters
    ----------
    model
        Lavaan-style text, such as ``"Y ~ X; X ~~ Z"``, or the `pathlib.Path` of a file of it.
    covariance
        The result of `mrci_bayes.ldsc`, its ``covariance``, or the folder that it wrote.
    out
        A folder for ``parameters.tsv``, ``result.json`` and ``report.html``.
    S, V
        In place of `covariance`: the genetic covariances, and the sampling covariance of their
        lower triangle, taken column by column. Each is an array, a frame or a text file.
    names
        The traits of `S`. By default, its columns' names.
    overwrite
        Replace files in `out` that are not an earlier result's. An input is never replaced.
    """
    saved = Path(covariance, RECORD) if isinstance(covariance, str | PathLike) else None
    inputs = (model if isinstance(model, PathLike) else None, saved, S, V)
    with PathFit.claim(out, inputs, overwrite) as destination:
        result = _fit(model, covariance, S, V, names)
        save_into(result, destination)
    return result


def _fit(
    model: str | PathLike[str],
    covariance: LdscResult | GeneticCovariance | Location | None,
    S: Any,
    V: Any,
    names: Sequence[str] | None,
) -> PathFit:
    source, text = None, _model_text(model)
    if covariance is not None and S is None and V is None and names is None:
        source = _estimated(covariance)
        estimated = source.covariance if isinstance(source, LdscResult) else source
        # V of all the traits can be far larger than memory.
        used = Structure(text, estimated.names).traits
        part = estimated.select([estimated.names.index(name) for name in used])
        data = part.names, part.S, part.V
    elif covariance is None and S is not None and V is not None:
        data = _own_matrices(names, S, V)
    else:
        raise InputError(
            "Give either the result of LD-score regression (--ldsc), or your own S and V "
            "(--s-matrix and --v-matrix, with --names if S has no header)."
        )
    result = fit_paths(text, *data)
    if isinstance(source, LdscResult):
        if doubt := source.doubt_on(result.names):
            raise InputError(f"The genetic covariances cannot be used. {doubt}")
        result = replace(result, data_notes=source.notes_on(result.names))
    return result


def _model_text(model: str | PathLike[str]) -> str:
    if not isinstance(model, str):
        return read_text(model)
    if "~" not in model and isfile(model):  # noqa: PTH113 (Path.is_file raises on long text)
        raise InputError(
            f"{model} is a file, not a model's text. Use --model-file, or in Python a pathlib.Path."
        )
    return model


def _estimated(source: LdscResult | GeneticCovariance | Location) -> LdscResult | GeneticCovariance:
    if isinstance(source, GeneticCovariance):
        return source
    result = load(source) if isinstance(source, str | PathLike) else source
    if isinstance(result, LdscResult):
        return result
    if isinstance(result, Result):
        raise InputError(f"Results of 'mrci {result.kind}' were given, not of 'mrci ldsc'.")
    raise InputError(
        f"covariance must come from mrci_bayes.ldsc, not be a {type(source).__name__}. "
        "Give your own matrices as S= and V=."
    )


def _own_matrices(names: Sequence[str] | None, S: Any, V: Any) -> tuple[tuple[str, ...], Any, Any]:
    header = list(map(str, S.columns)) if isinstance(S, pd.DataFrame) else None
    if isinstance(S, str | PathLike):
        S, header = read_matrix(S)
    if isinstance(V, str | PathLike):
        V, _ = read_matrix(V)
    if names is None:
        if header is None:
            raise InputError("S has no header to name its traits. Give --names, in the order of S.")
        return tuple(header), S, V
    if header and list(names) != header and sorted(names) == sorted(header):
        raise InputError(
            f"--names would swap the traits of S, whose header reads {', '.join(header)}. "
            "Leave it out, or follow that order."
        )
    return tuple(names), S, V
