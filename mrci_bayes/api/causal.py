"""Fitting and sampling the causal model, from files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mrci_bayes.api.folders import save_into
from mrci_bayes.calibration import Calibration
from mrci_bayes.errors import InputError, interruptible
from mrci_bayes.inference.answers import estimate_on_checked_scale, with_answers
from mrci_bayes.inference.diagnostics import diagnose
from mrci_bayes.inference.result import FitResult
from mrci_bayes.inputs import Gwas, Location, names_of, read_pair
from mrci_bayes.ld.reference import LDReference
from mrci_bayes.output import Destination, to_json
from mrci_bayes.pair import Pair
from mrci_bayes.parameters import SUBMODELS
from mrci_bayes.posterior.calibrate import calibration_for, starting_values
from mrci_bayes.priors import load_priors
from mrci_bayes.settings import Sampling, Settings, check_choice
from mrci_bayes.threads import thread_limit

if TYPE_CHECKING:
    from mrci_bayes.posterior.result import PosteriorResult


def fit(
    gwas_1: Gwas,
    gwas_2: Gwas,
    ld: Location | LDReference,
    out: Location | None = None,
    *,
    names: Sequence[str] | None = None,
    likelihood: str = Settings.likelihood,
    model: str = Settings.model,
    bound: str = Settings.bound,
    threads: int | None = None,
    seed: int = Settings.seed,
    compare_paper: bool = False,
    overwrite: bool = False,
    **reading: Any,
) -> FitResult:
    """Estimate each trait's causal effect on the other.

    Parameters
    ----------
    gwas_1, gwas_2, ld, **reading
        As for `read_pair`: `prevalence`, `units`, `sd`, `n`, `columns` and the rest.
    out
        A folder to save the result in.
    names
        The two traits' names; by default, those of their files.
    likelihood
        ``refined``, or ``paper`` for the estimator of Liu et al. (2023).
    model
        ``average``, or the one model to report. All five are fitted, since verdicts compare them.
    bound
        For ``paper``: at most three causal tags in ``total``, or of ``each`` component.
    threads
        By default, all that are available. Results do not depend on it.
    seed
        Chooses some of the starting points.
    compare_paper
        Also fit the paper's likelihood, and show it beside the refined one in the report.
    overwrite
        Replace files in `out` that are not an earlier result's. An input is never replaced.

    Raises
    ------
    InputError
        On bad input, with the file or option, the cause and the mend.
    """
    settings = Settings(
        names_of((gwas_1, gwas_2), names), likelihood, model, bound, seed, compare_paper
    )
    with FitResult.claim(out, (gwas_1, gwas_2, ld), overwrite) as destination:
        return _analyse(fit_pair, gwas_1, gwas_2, ld, destination, settings, threads, reading)


def sample(
    gwas_1: Gwas,
    gwas_2: Gwas,
    ld: Location | LDReference,
    out: Location | None = None,
    *,
    names: Sequence[str] | None = None,
    likelihood: str = Settings.likelihood,
    model: str = Settings.model,
    bound: str = Settings.bound,
    threads: int | None = None,
    seed: int = Settings.seed,
    priors: Location | Mapping[str, Any] | None = None,
    draws: int = Sampling.draws,
    chains: int = Sampling.chains,
    tune: int = Sampling.tune,
    exact: bool = Sampling.exact,
    compare_paper: bool = False,
    overwrite: bool = False,
    **reading: Any,
) -> "PosteriorResult":
    """Sample the posterior, calibrated for LD. The arguments are those of `fit`, and these.

    Parameters
    ----------
    priors
        A TOML file like ``models/priors.toml``, or a mapping of the same form.
    draws, chains, tune
        Draws to keep, and to tune on, in each of the chains.
    exact
        Sample on every SNP, about a hundred times more slowly. By default similar SNPs are
        merged, and the draws are checked against all the SNPs.
    """
    settings = Settings(
        names_of((gwas_1, gwas_2), names), likelihood, model, bound, seed, compare_paper
    )
    sampling, chosen = Sampling(draws, chains, tune, exact), load_priors(priors)

    from mrci_bayes.posterior.result import PosteriorResult

    def analysis(pair: Pair, settings: Settings) -> PosteriorResult:
        from mrci_bayes.posterior.sample import sample_posterior  # imports PyMC

        point, fits, pair = estimate_on_checked_scale(pair, settings)
        result = with_answers(sample_posterior(diagnose(point, fits), fits, sampling, chosen), pair)
        result.trace.attrs["notes"] = to_json(result.notes)  # The draws may be of a withheld scale.
        return result

    with PosteriorResult.claim(out, (gwas_1, gwas_2, ld, priors), overwrite) as destination:
        return _analyse(analysis, gwas_1, gwas_2, ld, destination, settings, threads, reading)


def fit_pair(pair: Pair, settings: Settings) -> FitResult:
    result, fits, pair = estimate_on_checked_scale(pair, settings)
    return with_answers(diagnose(result, fits), pair)


def calibrate(
    pair: Pair, *, likelihood: str = Settings.likelihood, model: str = "full"
) -> tuple[Calibration, dict[str, float]]:
    """Fit a pair, and return the calibration for `build_model` and the mode to start from."""
    check_choice("model", model, SUBMODELS)
    with thread_limit(None):
        settings = Settings(likelihood=likelihood, model=model)
        result, fits, checked = estimate_on_checked_scale(pair, settings)
    checked.check_scales()
    if checked.effects is not pair.effects:  # `build_model` would be given the pair as it was.
        raise InputError(f"{checked.notes[-1]} Read the pair again with that, or use `sample`.")
    calibration = calibration_for(fits.models[model], result, fits)
    return calibration, starting_values(fits.models[model].mode, calibration)


def _analyse[Result: FitResult](
    analysis: Callable[[Pair, Settings], Result],
    gwas_1: Gwas,
    gwas_2: Gwas,
    ld: Location | LDReference,
    destination: Destination | None,
    settings: Settings,
    threads: int | None,
    reading: Mapping[str, Any],
) -> Result:
    with thread_limit(threads), interruptible():
        pair = read_pair(gwas_1, gwas_2, ld, likelihood=settings.likelihood, **reading)
        result = analysis(pair, settings)
    save_into(result, destination)
    return result


@dataclass(frozen=True, repr=False)
class Demo:
    """A fit to simulated data, with the values that it should recover."""

    result: FitResult
    truth: dict[str, float]

    def __repr__(self) -> str:
        return self.result.summary(self.truth)


def demo(out: Location = "mrci-demo", *, overwrite: bool = False) -> Demo:
    """Simulate two GWAS with known effects into ``out/data``, and fit them into `out`."""
    from mrci_bayes.simulation import simulate  # a fit should not pay for importing it

    data = Path(out).expanduser() / "data"
    with FitResult.claim(out, overwrite=overwrite) as destination:
        truth = simulate("demo", out=data, overwrite=overwrite).truth
        files = data / "trait_1.tsv.gz", data / "trait_2.tsv.gz"
        result = fit(*files, data, names=("X", "Y"), units=("SD", "SD"))
        save_into(result, destination)
    return Demo(result, truth)
