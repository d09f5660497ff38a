"""The reciprocal mixture as a PyMC model. Nothing here fits."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.compile import SharedVariable
from pytensor.graph.traversal import graph_inputs

from mrci_bayes.arrays import Floats
from mrci_bayes.calibration import NOISE, Calibration, as_seen, slope_name, tilted
from mrci_bayes.errors import InputError
from mrci_bayes.free_parameters import Units, names_for, reduced_form
from mrci_bayes.likelihood.base import Likelihood, units_of
from mrci_bayes.likelihood.choose import likelihood_for
from mrci_bayes.likelihood.compress import compress
from mrci_bayes.likelihood.op import mixture_loglik
from mrci_bayes.pair import Pair
from mrci_bayes.parameters import DELTAS, SUBMODELS, Components, Number, reported
from mrci_bayes.priors import DEFAULT_PRIORS, LogNormal, Normal, Prior, Uniform, range_of
from mrci_bayes.settings import Settings, check_choice

_NO_CALIBRATION = Calibration()


def build_model(
    pair: Pair,
    *,
    likelihood: str = Settings.likelihood,
    model: str = "full",
    bound: str = Settings.bound,
    priors: Mapping[str, Prior | Number] | None = None,
    calibration: Calibration = _NO_CALIBRATION,
    width: float = 0.0,
) -> pm.Model:
    """Build the PyMC model of a harmonised pair, to sample or to extend.

    Its random variables are the free parameters of ``models/priors.toml``. The paper's other
    parameters, the heritabilities and rg are deterministic, and the likelihood is the potential
    ``mixture``.

    Parameters
    ----------
    pair
        From `mrci_bayes.read_pair`.
    model
        ``full``, ``no_1``, ``no_2``, ``no_c`` or ``only_c``. A δ whose component is absent keeps
        its prior.
    priors
        By free parameter: what `load_priors` gives, an unnamed distribution such as
        ``pm.Laplace.dist(0, 0.1)``, or a number that fixes it.
    calibration
        From `mrci_bayes.calibrate`. Without it the likelihood is the bare composite one, whose
        maximum is right but whose posterior is several times too narrow.
    width
        Merge SNPs whose z-scores differ by less than this; 0.3 is faster by about a hundredfold.
    """
    check_choice("model", model, SUBMODELS)
    chosen = likelihood_for(Settings(likelihood=likelihood, bound=bound))
    defaults = {**DEFAULT_PRIORS, **chosen.shape}
    if unknown := set(priors or ()) - defaults.keys():
        raise InputError(f"No parameter {min(unknown)!r}. Choose from {', '.join(defaults)}.")
    pair.check_scales()
    pair = chosen.select(pair)
    snps = compress(chosen.snps(pair), width) if width else chosen.snps(pair)
    all_priors = {**defaults, **(priors or {})}
    return assemble(chosen, SUBMODELS[model], snps, units_of(pair), all_priors, calibration)


def assemble(
    likelihood: Likelihood,
    components: Components,
    snps: Floats,
    units: Units,
    priors: Mapping[str, Prior | Number],
    calibration: Calibration,
) -> pm.Model:
    """`build_model`, from the kernel's inputs."""
    # Everything that depends on the data is a shared variable. A constant would be compiled in,
    # so that each new pair missed the compile cache, and pm.Data is copied into every trace.
    data = {
        name: pytensor.shared(value, name, borrow=True)
        for name, value in _data(snps, units, calibration).items()
    }
    shared_units = Units(*(data[name] for name in Units._fields))
    names = (*names_for(components), *(() if calibration.shape else likelihood.shape))
    with pm.Model() as model:
        drawn = {name: _variable(name, priors[name]) for name in dict.fromkeys((*DELTAS, *names))}
        free = {name: drawn[name] for name in names} | {
            name: data[name] for name in calibration.shape
        }
        for delta in (name for name in names if name in calibration.detached):
            free[delta] = _variable(slope_name(delta), DEFAULT_PRIORS[delta], like=delta)
        form = reduced_form(free, components, shared_units)
        form = replace(form, delta_12=drawn["delta_12"], delta_21=drawn["delta_21"])
        for name, value in reported(form, shared_units.n_common).items():
            if name not in DELTAS:
                pm.Deterministic(name, pt.as_tensor(value).astype("float64"))

        if calibration.loadings:
            offsets = data["loadings"] @ pm.Normal(
                NOISE, shape=data["loadings"].get_value().shape[1]
            )
            free = as_seen(
                free, {name: offsets[i] for i, name in enumerate(calibration.loadings)}, pt
            )
        terms = likelihood.terms(reduced_form(free, components, shared_units), pt)
        orders = likelihood.configurations(components).orders
        loglik = mixture_loglik(terms, orders, likelihood.depletion, data["snps"])
        if calibration.tilt:
            loglik += tilted(free, {n: data["tilt"][i] for i, n in enumerate(calibration.tilt)}, pt)
        pm.Potential("mixture", loglik / data["overcount"])
    return model


def replace_data(model: pm.Model, snps: Floats, units: Units, calibration: Calibration) -> None:
    """Point a model, and whatever was compiled from it, at other data of the same structure."""
    data = _data(snps, units, calibration)
    for variable in graph_inputs(model.potentials):
        if isinstance(variable, SharedVariable) and variable.name in data:
            variable.set_value(data[variable.name], borrow=True)


def _data(snps: Floats, units: Units, calibration: Calibration) -> dict[str, Floats]:
    values = {
        **units._asdict(),
        **calibration.shape,
        "snps": snps,
        "overcount": calibration.overcount,
        "tilt": list(calibration.tilt.values()),
        "loadings": list(calibration.loadings.values()),
    }
    return {name: np.asarray(value, dtype=np.float64) for name, value in values.items()}


def _variable(name: str, prior: Prior | Number, like: str | None = None) -> Number:
    lowest, highest = range_of(like or name)
    match prior:
        case Normal(mean, sd):
            upper = highest if np.isfinite(highest) else None
            return pm.TruncatedNormal(name, mean, sd, lower=lowest, upper=upper)
        case LogNormal(median, log_sd):
            return pm.LogNormal(name, np.log(median), log_sd)
        case Uniform(lower, upper):
            return pm.Uniform(name, lower, upper)
        case pt.TensorVariable():
            return pm.modelcontext(None).register_rv(prior, name)
    return pt.constant(prior, dtype="float64")
