"""The model's parameters, and the algebra between the paper's and the reduced form.

The formulas use arithmetic alone, so the same lines serve floats, the complex NumPy arrays that
give the optimiser exact derivatives, and PyTensor variables.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mrci_bayes.resources import read_packaged

type Number = Any  # a float, a NumPy array or a PyTensor variable
type Components = tuple[str, ...]

DELTAS = ("delta_12", "delta_21")
NATURAL = (
    *DELTAS,
    *("pi_1", "pi_2", "pi_c"),
    *("sigma2_1", "sigma2_2", "sigma2_c1", "sigma2_c2", "rho_c"),
    *("a_1", "a_2", "rho_0"),
)
TOTALS = ("h2_total_1", "h2_total_2")
DERIVED = ("h2_1", "h2_2", "h2_c1", "h2_c2", *TOTALS, "rg")
REPORTED = NATURAL + DERIVED
POSITIVE = tuple(name for name in REPORTED if name.startswith(("pi_", "sigma2_", "h2_")))

# A trait's effect on the other is the slope of the SNPs that act on it alone.
SLOPE_OF = {"1": "delta_21", "2": "delta_12"}

# The components without which a parameter has no meaning. A direct pleiotropic effect is the total
# one less what came through the other trait, so it needs that trait's slope too.
NEEDS: dict[str, Components] = {
    **dict.fromkeys(REPORTED, ()),
    **dict.fromkeys(("delta_21", "pi_1", "sigma2_1", "h2_1"), ("1",)),
    **dict.fromkeys(("delta_12", "pi_2", "sigma2_2", "h2_2"), ("2",)),
    "pi_c": ("c",),
    **dict.fromkeys(("sigma2_c1", "h2_c1"), ("c", "2")),
    **dict.fromkeys(("sigma2_c2", "h2_c2"), ("c", "1")),
    "rho_c": ("c", "1", "2"),
}

SUBMODELS: dict[str, Components] = {
    name: tuple(model["components"]) for name, model in read_packaged("submodels.toml").items()
}


def exposure_first[T](delta: str, by_trait: Sequence[T]) -> tuple[T, T]:
    """Something of traits 1 and 2 as that of a δ's exposure and outcome, or the reverse."""
    first, second = by_trait
    return (first, second) if delta == SLOPE_OF["1"] else (second, first)


class Covariance(NamedTuple):
    """A symmetric 2×2 matrix over the two traits."""

    first: Number
    cross: Number
    second: Number

    def scaled(self, factor: Number) -> "Covariance":
        return Covariance(*(entry * factor for entry in self))

    def plus(self, other: "Covariance") -> "Covariance":
        return Covariance(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))

    def mixed(self, into_first: Number, into_second: Number) -> "Covariance":
        """The covariance of (x₁ + into_first·x₂, x₂ + into_second·x₁)."""
        first, cross, second = self
        return Covariance(
            first + into_first * (2 * cross + into_first * second),
            into_second * first + (1 + into_first * into_second) * cross + into_first * second,
            second + into_second * (2 * cross + into_second * first),
        )

    @property
    def correlation(self) -> Number:
        return self.cross / (self.first * self.second) ** 0.5


ZERO = Covariance(0.0, 0.0, 0.0)


@dataclass(frozen=True)
class ReducedForm:
    """What the likelihood sees: each component's share of SNPs and its total effects' covariance.

    Total effects include what passes through the other trait (the paper's equations 6 to 8).
    `shape` holds whatever else a likelihood estimates about the distribution of effect sizes.
    """

    pi: Mapping[str, Number]
    covariances: Mapping[str, Covariance]
    delta_12: Number
    delta_21: Number
    intercept: Covariance
    shape: Mapping[str, Number] = field(default_factory=dict)

    @property
    def per_snp(self) -> Covariance:
        """The covariance of an average SNP's total effects, null SNPs included."""
        summed = ZERO
        for component, covariance in self.covariances.items():
            summed = summed.plus(covariance.scaled(self.pi[component]))
        return summed


def from_natural(natural: Mapping[str, Number], components: Components) -> ReducedForm:
    delta_12, delta_21 = natural["delta_12"], natural["delta_21"]
    direct = {
        "1": Covariance(natural["sigma2_1"], 0.0, 0.0),
        "2": Covariance(0.0, 0.0, natural["sigma2_2"]),
        "c": Covariance(natural["sigma2_c1"], natural["rho_c"], natural["sigma2_c2"]),
    }
    feedback = 1 / (1 - delta_12 * delta_21) ** 2
    return ReducedForm(
        pi={h: natural[f"pi_{h}"] for h in components},
        covariances={h: direct[h].mixed(delta_12, delta_21).scaled(feedback) for h in components},
        delta_12=delta_12,
        delta_21=delta_21,
        intercept=Covariance(natural["a_1"], natural["rho_0"], natural["a_2"]),
    )


def reported(form: ReducedForm, n_common: int) -> dict[str, Number]:
    """The paper's 13 parameters, then the heritabilities over `n_common` SNPs and rg."""
    pi = {h: form.pi.get(h, 0.0) for h in "12c"}
    direct = {h: form.covariances.get(h, ZERO).mixed(-form.delta_12, -form.delta_21) for h in "12c"}
    genetic = form.per_snp.scaled(n_common)
    return {
        "delta_12": form.delta_12,
        "delta_21": form.delta_21,
        **{f"pi_{h}": share for h, share in pi.items()},
        "sigma2_1": direct["1"].first,
        "sigma2_2": direct["2"].second,
        "sigma2_c1": direct["c"].first,
        "sigma2_c2": direct["c"].second,
        "rho_c": direct["c"].cross,
        "a_1": form.intercept.first,
        "a_2": form.intercept.second,
        "rho_0": form.intercept.cross,
        "h2_1": n_common * pi["1"] * direct["1"].first,
        "h2_2": n_common * pi["2"] * direct["2"].second,
        "h2_c1": n_common * pi["c"] * direct["c"].first,
        "h2_c2": n_common * pi["c"] * direct["c"].second,
        "h2_total_1": genetic.first,
        "h2_total_2": genetic.second,
        "rg": genetic.correlation,
    }
