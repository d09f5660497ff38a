"""Priors as plain specifications, read from TOML."""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass, fields
from os import PathLike
from pathlib import Path
from sys import float_info
from typing import Any

from mrci_bayes.errors import InputError
from mrci_bayes.resources import read_packaged, read_toml


@dataclass(frozen=True)
class Normal:
    """Cut off at the parameter's range."""

    mean: float
    sd: float


@dataclass(frozen=True)
class LogNormal:
    median: float
    log_sd: float


@dataclass(frozen=True)
class Uniform:
    lower: float
    upper: float


type Prior = Normal | LogNormal | Uniform

_FAMILIES: dict[str, type[Prior]] = {"normal": Normal, "lognormal": LogNormal, "uniform": Uniform}


def range_of(name: str) -> tuple[float, float]:
    signed = name.startswith(("delta_", "corr_", "overlap"))
    return (-1.0, 1.0) if signed else (0.0, math.inf)


def as_scipy(name: str, prior: Prior) -> Any:
    """The prior as a frozen SciPy distribution."""
    from scipy import stats  # slow to import, and a fit has no use for it

    match prior:
        case Normal(mean, sd):
            return stats.truncnorm(*((end - mean) / sd for end in range_of(name)), mean, sd)
        case LogNormal(median, log_sd):
            return stats.lognorm(log_sd, scale=median)
        case Uniform(lower, upper):
            return stats.uniform(lower, upper - lower)


def describe(prior: Prior) -> dict[str, Any]:
    """A prior as its line of TOML has it."""
    return {"distribution": type(prior).__name__.lower(), **vars(prior)}


def load_priors(source: str | PathLike[str] | Mapping[str, Any] | None = None) -> dict[str, Prior]:
    """The default priors, with those of a TOML file, or of a mapping of the same form, on top."""
    if source is None or isinstance(source, Mapping):
        label, given = "priors", source or {}
    else:
        label, given = str(source), read_toml(Path(source).expanduser())
    priors = dict(DEFAULT_PRIORS)
    for key, settings in given.items():
        if (name := key.lower()) not in priors:
            raise InputError(f"{label}: no parameter {key!r}. Choose from {', '.join(priors)}.")
        priors[name] = _parse(name, settings, label)
    return priors


def _parse(name: str, settings: Any, label: str) -> Prior:
    given = {k.lower(): v for k, v in settings.items()} if isinstance(settings, Mapping) else {}
    family = _FAMILIES.get(str(given.pop("distribution", "")).lower())
    if family is None:
        raise InputError(f"{label}: {name} needs a distribution, one of {', '.join(_FAMILIES)}.")
    wanted = [field.name for field in fields(family)]
    numeric = all(
        type(value) in (int, float) and abs(value) <= float_info.max for value in given.values()
    )
    if given.keys() != set(wanted) or not numeric:
        raise InputError(f"{label}: {name} needs the numbers {' and '.join(wanted)}, and no more.")

    prior, (lowest, highest) = family(*(float(given[key]) for key in wanted)), range_of(name)
    first, second = astuple(prior)
    possible = {
        Normal: lowest <= first <= highest and second > 0,
        LogNormal: lowest == 0 and first > 0 and second > 0,
        Uniform: lowest <= first < second <= highest,
    }
    if not possible[family]:
        raise InputError(
            f"{label}: {prior} is impossible for {name}, which lies between {lowest:g} and "
            f"{highest:g}. Keep to that range, with a spread above 0."
        )
    return prior


DEFAULT_PRIORS: Mapping[str, Any] = {
    name: _parse(name, settings, "priors.toml")
    for name, settings in read_packaged("priors.toml").items()
}
