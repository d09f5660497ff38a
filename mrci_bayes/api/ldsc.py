"""LD-score regression, from files."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from mrci_bayes.api.folders import save_into
from mrci_bayes.coverage import coverage_notes
from mrci_bayes.errors import InputError
from mrci_bayes.harmonise import AlignedTrait, match, standardised_effects
from mrci_bayes.harmonise.locate import ReferenceIndex
from mrci_bayes.harmonise.regions import Region, parse_regions
from mrci_bayes.inputs import Gwas, Location, PerTrait, names_of, options_by_trait, read_trait
from mrci_bayes.ld.load import load_reference
from mrci_bayes.ld.reference import LDReference
from mrci_bayes.ld_regression.estimates import TraitFacts, definiteness_notes
from mrci_bayes.ld_regression.giant_locus import giant_locus
from mrci_bayes.ld_regression.regression import chi2_limit, covered_chromosomes, regress_pairwise
from mrci_bayes.ld_regression.result import LdscResult
from mrci_bayes.ld_regression.signal import check_signal
from mrci_bayes.pair import Traits
from mrci_bayes.sumstats.layouts import COLUMN_OPTION
from mrci_bayes.sumstats.table import drop_rows

type Columns = Mapping[str, str]

# The LD scores need no check if h² is this many SEs, and the intercept this share of the inflation.
PLAINLY_HERITABLE, USUAL_RATIO = 4.0, 0.25


def ldsc(
    gwas: Gwas | Sequence[Gwas],
    ld: Location | LDReference,
    out: Location | None = None,
    *,
    names: Sequence[str] | None = None,
    chi2_filter: bool = False,
    exclude_regions: str | Sequence[str] = (),
    columns: PerTrait[Columns] | Mapping[str, Columns] | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> LdscResult:
    """Estimate heritabilities, genetic correlations and intercepts by LD-score regression.

    Parameters
    ----------
    gwas
        One or more files, DataFrames, or results of `read_sumstats`.
    ld, exclude_regions, **reading
        As for `read_pair`, with one value for each trait: `prevalence`, `n` and the rest.
    out
        A folder to save the result in.
    names
        The traits' names; by default, those of their files.
    chi2_filter
        Drop a trait's SNPs with χ² above max(80, N/1000), as GenomicSEM does.
    columns
        As for `read_pair`, or only for some traits, by name or number: ``{"2": {"z": "T"}}``.
    overwrite
        Replace files in `out` that are not an earlier result's. An input is never replaced.

    Raises
    ------
    InputError
        On bad input, with the file or option, the cause and the mend.
    """
    sources = list(gwas) if isinstance(gwas, Sequence) and not isinstance(gwas, str) else [gwas]
    if not sources:
        raise InputError("LD-score regression needs at least one GWAS.")
    names = names_of(sources, names)
    regions = parse_regions(exclude_regions)
    options = options_by_trait(len(sources), columns=_by_trait(columns, names), **reading)
    with LdscResult.claim(out, (*sources, ld), overwrite) as destination:
        index = ReferenceIndex(load_reference(ld))
        traits = [_read(source, i + 1, index, options[i]) for i, source in enumerate(sources)]
        if chi2_filter:
            traits = list(map(_without_outliers, traits))
        result = _regress(traits, index.reference, names, regions, {"chi2_filter": chi2_filter})
        save_into(result, destination)
    return result


def _by_trait(
    columns: PerTrait[Columns] | Mapping[str, Columns] | None, names: Sequence[str]
) -> PerTrait[Columns]:
    if columns is None:
        columns = {}
    if not isinstance(columns, Mapping):
        return columns
    # A number always means a position, since messages advise one.
    known = {name: i for i, name in enumerate(names)}
    known |= {str(i + 1): i for i in range(len(names))}
    found: list[Columns | None] = [None] * len(names)
    for trait, roles in columns.items():
        if (i := known.get(str(trait))) is None:
            raise InputError(
                f"{COLUMN_OPTION} names no trait {trait!r}. Give a number from 1 to {len(names)}, "
                f"or one of {', '.join(names)}."
            )
        found[i] = {**(found[i] or {}), **roles}
    return found


def _read(
    gwas: Gwas, number: int, index: ReferenceIndex, options: Mapping[str, Any]
) -> AlignedTrait:
    try:
        return read_trait(gwas, index, **options)
    except InputError as error:
        # The reader advises ROLE=NAME, which here needs the trait before it.
        cause, option, advice = str(error).partition(COLUMN_OPTION)
        advice = re.sub(r" (?=\w+=)", f" {number}:", advice)
        raise InputError(cause + option + advice) from error


def _without_outliers(trait: AlignedTrait) -> AlignedTrait:
    _, variance_of_one = standardised_effects(np.ones(1), 1.0, trait.provenance["prevalence"])
    n = variance_of_one / trait.table["variance"].to_numpy()
    outlying = pl.col("effect") ** 2 / pl.col("variance") > chi2_limit(n)
    dropped = dict(trait.dropped)
    return replace(
        trait, table=drop_rows(trait.table, {"high_chi2": outlying}, dropped), dropped=dropped
    )


def _regress(
    traits: Sequence[AlignedTrait],
    reference: LDReference,
    names: Sequence[str],
    regions: Sequence[Region],
    settings: dict[str, Any],
) -> LdscResult:
    alone = [match([trait], reference, exclude=regions) for trait in traits]
    n_snps = np.diag([len(trait) for trait in alone])
    dropped = {
        f"trait_{i + 1}": {**trait.dropped["trait_1"], **trait.dropped["pair"]}
        for i, trait in enumerate(alone)
    }
    usable = [_only(trait, kept) for trait, kept in zip(traits, alone, strict=True)]

    opposed: list[dict[str, str]] = [{} for _ in traits]

    def shared(i: int, j: int) -> Traits:
        pair = match([usable[i], usable[j]], reference)
        n_snps[i, j] = n_snps[j, i] = len(pair)
        lost = sum(map(Counter, pair.dropped.values()), Counter[str]())
        dropped[f"pair_{i + 1}_{j + 1}"] = dict(lost)
        if doubt := pair.scales[0].doubt or pair.scales[1].doubt:
            opposed[j][str(i)] = doubt
        return pair

    covariance = regress_pairwise(alone, shared, names)
    chromosomes = covered_chromosomes(alone)
    n_common = sum(reference.n_common[chromosome] for chromosome in chromosomes)
    mean_chi2 = [float(np.mean(trait.effects**2 / trait.variances)) for trait in alone]
    notes = [note for trait in traits for note in trait.notes]
    facts, factors = [], []
    for i, (name, trait) in enumerate(zip(names, alone, strict=True)):
        share, se = trait.n_common / n_common, covariance.errors[i, i]
        unexplained = covariance.intercepts[i, i] - 1 > USUAL_RATIO * (mean_chi2[i] - 1)
        if unexplained or covariance.S[i, i] < PLAINLY_HERITABLE * se:
            check_signal(trait, [name], needs_heritability=False)
        scale, factor, note = trait.scales[0].after_genomic_control(
            covariance.intercepts[i, i], covariance.intercept_errors[i, i], mean_chi2[i]
        )
        notes += [f"{name}: {note}"] if note else []
        factors.append(factor)
        giant = giant_locus(trait, name, covariance.S[i, i] * share, se * share)
        facts.append(
            TraitFacts(trait.chromosomes, share, scale.sd_doubt, scale.doubt, opposed[i], giant)
        )
    return LdscResult(
        covariance=covariance.rescaled(factors),
        mean_chi2=mean_chi2,
        n_snps=n_snps.tolist(),
        n_common=n_common,
        chromosomes=chromosomes,
        dropped=dropped,
        notes=(
            *definiteness_notes(covariance),
            *notes,
            *coverage_notes(chromosomes),
            *_extrapolation_notes(alone, names, len(chromosomes)),
        ),
        settings=settings,
        inputs={
            **{f"trait_{i + 1}": trait.provenance for i, trait in enumerate(traits)},
            "ld": reference.provenance,
            "excluded_regions": list(map(str, regions)),
        },
        facts=facts,
    )


def _only(trait: AlignedTrait, kept: Traits) -> AlignedTrait:
    """Without the rows that it lost alone, so that no pair counts them again."""
    is_kept = np.isin(trait.table["row"], kept.rows, kind="table")
    return replace(trait, table=trait.table.filter(is_kept), dropped={})


def _extrapolation_notes(alone: Sequence[Traits], names: Sequence[str], covered: int) -> list[str]:
    return [
        f"{name} covers only {own} of the {covered} chromosomes, so its h2 is theirs alone. Its "
        "covariances, and its entries in S, assume that the other chromosomes are like those."
        for name, trait in zip(names, alone, strict=True)
        if (own := len(trait.chromosomes)) < covered
    ]
