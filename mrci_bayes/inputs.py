"""From GWAS files and an LD reference to harmonised data."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from mrci_bayes.errors import InputError
from mrci_bayes.harmonise import AlignedTrait, align_trait, match_pair
from mrci_bayes.harmonise.locate import Locator, ReferenceIndex, located
from mrci_bayes.harmonise.regions import parse_regions
from mrci_bayes.ld.load import load_reference
from mrci_bayes.ld.reference import LDReference
from mrci_bayes.pair import Pair
from mrci_bayes.settings import Settings, check_names
from mrci_bayes.sumstats import SumStats, read_sumstats
from mrci_bayes.sumstats.read import check_share

if TYPE_CHECKING:
    import pandas as pd

type Location = str | PathLike[str]
type Gwas = Location | pd.DataFrame | pl.DataFrame | SumStats
type PerTrait[T] = Sequence[T | None]

MAX_MAF = 0.5
_THRESHOLDS = ("min_info", "min_maf")
PER_TRAIT = (
    *("prevalence", "units", "sd", "n", "n_cases", "n_controls", "n_is", "columns", "population"),
    *_THRESHOLDS,
    "any_ancestry",
)
_NEITHER = (None, None)


def read_pair(
    gwas_1: Gwas,
    gwas_2: Gwas,
    ld: Location | LDReference,
    *,
    prevalence: PerTrait[float] = _NEITHER,
    units: PerTrait[str] = _NEITHER,
    sd: PerTrait[float] = _NEITHER,
    n: PerTrait[float] = _NEITHER,
    n_cases: PerTrait[float] = _NEITHER,
    n_controls: PerTrait[float] = _NEITHER,
    n_is: PerTrait[str] = _NEITHER,
    columns: PerTrait[Mapping[str, str]] = _NEITHER,
    population: PerTrait[str] = _NEITHER,
    min_info: PerTrait[float] | float | None = None,
    min_maf: PerTrait[float] | float | None = None,
    exclude_regions: str | Sequence[str] = (),
    any_ancestry: bool = False,
    likelihood: str = Settings.likelihood,
) -> Pair:
    """Read two GWAS and align them with each other and an LD reference.

    Parameters
    ----------
    gwas_1, gwas_2
        Files, DataFrames, or what `read_sumstats` returned.
    ld
        What `load_reference` takes.
    prevalence
        For each trait, its population prevalence if it is binary, and None if it is not.
    units, sd
        For each trait, None or the unit of its file's effects, such as ``kg/m2``, and the trait's
        SD in that unit. With an SD, the SD scale comes from the effects and not from z and N.
    n, n_cases, n_controls, n_is, columns, population
        For each trait, None or what `read_sumstats` takes.
    min_info, min_maf, exclude_regions
        As for `munge`. A threshold may be one for both traits, or one for each.
    any_ancestry
        Go on even if a file's allele frequencies are of another ancestry than the reference's.
    likelihood
        The one that the pair is for: only ``paper`` keeps palindromic SNPs.
    """
    regions = parse_regions(exclude_regions)
    options = options_by_trait(
        2,
        prevalence=prevalence,
        units=units,
        sd=sd,
        n=n,
        n_cases=n_cases,
        n_controls=n_controls,
        n_is=n_is,
        columns=columns,
        population=population,
        min_info=min_info,
        min_maf=min_maf,
        any_ancestry=any_ancestry,
    )
    index = ReferenceIndex(reference := load_reference(ld))
    traits = [read_trait(gwas, index, **options[i]) for i, gwas in enumerate((gwas_1, gwas_2))]
    return match_pair(traits, reference, keep_palindromic=likelihood == "paper", exclude=regions)


def options_by_trait(count: int, **options: Any) -> list[dict[str, Any]]:
    """Turn `read_pair`'s options, each a value for every trait, into each trait's options."""
    if unknown := options.keys() - set(PER_TRAIT):
        raise InputError(f"No option {min(unknown)!r}. Choose from {', '.join(PER_TRAIT)}.")
    by_trait: list[dict[str, Any]] = [{} for _ in range(count)]
    for option, values in options.items():
        if option in (*_THRESHOLDS, "any_ancestry"):
            values = values if isinstance(values, Sequence) else [values]
            values = [*values] * count if len(values) == 1 else values
        if not isinstance(values, Sequence) or isinstance(values, str) or len(values) != count:
            raise InputError(
                f"{option} takes one value for each trait, {count} in all, not {values!r}."
            )
        for own, value in zip(by_trait, values, strict=True):
            own[option] = value
    for own in by_trait:
        check_share("--min-maf", own.get("min_maf"), MAX_MAF)
    return by_trait


def read_trait(
    gwas: Gwas,
    index: ReferenceIndex,
    *,
    prevalence: float | None = None,
    min_maf: float | None = None,
    units: str | None = None,
    sd: float | None = None,
    any_ancestry: bool = False,
    **reading: Any,
) -> AlignedTrait:
    table = read_located(gwas, index, **reading)
    return align_trait(
        table, index.reference, prevalence, min_maf, units=units, sd=sd, any_ancestry=any_ancestry
    )


def names_of(sources: Sequence[Gwas], given: Sequence[str] | None = None) -> tuple[str, ...]:
    """The names that were given, or else the files' if those tell the traits apart."""
    if given is not None:
        check_names(given, len(sources))
        return tuple(given)
    stems = {Path(s).name.split(".")[0]: None for s in sources if isinstance(s, str | PathLike)}
    usable = tuple(stem for stem in stems if stem.strip() and stem.isprintable())
    if len(usable) == len(sources):
        return usable
    return tuple(f"trait {number}" for number in range(1, len(sources) + 1))


def read_located(gwas: Gwas, index: ReferenceIndex, **options: Any) -> SumStats:
    if not isinstance(gwas, SumStats):
        return read_sumstats(gwas, screen=Locator(index), **options)
    if any(value is not None for value in options.values()):
        raise InputError(f"{gwas.label} is already read. Give its options to read_sumstats.")
    return located(gwas, index)
