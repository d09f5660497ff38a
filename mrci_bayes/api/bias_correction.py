"""Correcting for participation, from files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from mrci_bayes.api.folders import save_into
from mrci_bayes.errors import InputError, interruptible
from mrci_bayes.harmonise import AlignedTrait, align_trait, match
from mrci_bayes.harmonise.locate import ReferenceIndex
from mrci_bayes.harmonise.regions import parse_regions
from mrci_bayes.inputs import Gwas, Location, names_of, options_by_trait, read_located, read_trait
from mrci_bayes.ld.load import load_reference
from mrci_bayes.ld.reference import LDReference
from mrci_bayes.participation.analysis import correct
from mrci_bayes.participation.plan import Plan
from mrci_bayes.participation.result import BiasResult
from mrci_bayes.settings import Settings
from mrci_bayes.threads import thread_limit

_ANY_RATE = 0.5  # the path model is standardised, so the scale of participation drops out


def correct_bias(
    gwas_1: Gwas,
    gwas_2: Gwas,
    ld: Location | LDReference,
    out: Location | None = None,
    *,
    participation: Gwas | None = None,
    mills: Gwas | None = None,
    rate: float | None = None,
    mean_shifts: Sequence[float] | None = None,
    phenotypic_correlation: float | None = None,
    link: str | None = None,
    method: str | None = None,
    causal: bool = True,
    participation_counts: Sequence[float] | None = None,
    participation_columns: Mapping[str, str] | None = None,
    mills_n: float | None = None,
    mills_columns: Mapping[str, str] | None = None,
    names: Sequence[str] | None = None,
    exclude_regions: str | Sequence[str] = (),
    threads: int | None = None,
    seed: int = Settings.seed,
    overwrite: bool = False,
    **reading: Any,
) -> BiasResult:
    """Correct two traits' genetic correlation and causal effects for who took part in the study.

    Parameters
    ----------
    gwas_1, gwas_2, ld, out, names, exclude_regions, threads, seed, overwrite, **reading
        As for `fit`. Both GWAS are of the same study's participants.
    participation
        A GWAS of participants, as cases, against the rest of their population.
    mills
        A GWAS, among participants, of the inverse Mills ratio.
    rate
        The share of the population that took part.
    mean_shifts
        For each trait, (participants' mean − population's mean)/participants' SD.
    phenotypic_correlation
        Among participants; by default, LD-score regression's cross-trait intercept.
    link
        ``logistic``, or ``probit`` for a threshold on a normal liability. By default the estimates
        are for the first, and the intervals span both.
    method
        ``liability``, ``heckman`` or ``path``; by default, the first that the inputs allow.
    causal
        Whether to fit the causal model too.
    participation_counts, participation_columns, mills_n, mills_columns
        The (cases, controls), sample size and columns of those files, as for `read_sumstats`.
    """
    settings = Settings(names_of((gwas_1, gwas_2), names), seed=seed)
    extra = {"participation": participation, "mills": mills}
    roles = tuple(role for role, gwas in extra.items() if gwas is not None)
    described = {
        "participation": participation_counts or participation_columns,
        "mills": mills_n or mills_columns,
    }
    for role, description in described.items():
        if description and role not in roles:
            raise InputError(f"The options of the {role} GWAS need --{role}.")
    shifts = None if mean_shifts is None else tuple(mean_shifts)
    plan = Plan(roles, rate, shifts, phenotypic_correlation, link, method, causal)
    options, regions = options_by_trait(2, **reading), parse_regions(exclude_regions)
    inputs = (gwas_1, gwas_2, ld, participation, mills)

    with (
        BiasResult.claim(out, inputs, overwrite) as destination,
        thread_limit(threads),
        interruptible(),
    ):
        index = ReferenceIndex(load_reference(ld))
        traits = [read_trait(gwas, index, **options[i]) for i, gwas in enumerate((gwas_1, gwas_2))]
        insisted = reading.get("any_ancestry", False)
        if participation is not None:
            cases, controls = participation_counts or (None, None)
            given: dict[str, Any] = {
                "n_cases": cases,
                "n_controls": controls,
                "columns": participation_columns,
            }
            with _advice_for("participation", size="--participation-counts CASES CONTROLS"):
                traits.append(_read_participation(participation, index, plan, given, insisted))
        if mills is not None:
            with _advice_for("mills", size="--mills-n"):
                given = {"n": mills_n, "columns": mills_columns, "any_ancestry": insisted}
                traits.append(read_trait(mills, index, **given))
        result = correct(match(traits, index.reference, exclude=regions), plan, settings)
        save_into(result, destination)
    return result


def _read_participation(
    gwas: Gwas, index: ReferenceIndex, plan: Plan, options: Mapping[str, Any], any_ancestry: bool
) -> AlignedTrait:
    located = read_located(gwas, index, **options)
    if not (located.n_is_effective or "se" in located.table or located.implied_sd):
        if "liability" in plan.allowed:
            # At a rate of 5%, the total is five times the effective size.
            raise InputError(
                f"{located.label}: its N could be the total or the effective size, which the "
                "liability correction has to know. Give --n-cases and --n-controls, or, if it is "
                "the effective size, --column n_effective=NAME."
            )
        located = replace(located, n_is_effective=True)
    return align_trait(located, index.reference, plan.rate or _ANY_RATE, any_ancestry=any_ancestry)


@contextmanager
def _advice_for(role: str, size: str) -> Iterator[None]:
    """The reader's advice names the options of a trait; these files have their own."""
    try:
        yield
    except InputError as error:
        sizes = r"(--n, or with )?--n-cases and --n-controls|--n\b(?!-)"
        advice = str(error).replace("--n-is effective", "--column n_effective=NAME")
        advice = re.sub(sizes, size, advice).replace("--column ", f"--{role}-column ")
        raise InputError(advice) from error
