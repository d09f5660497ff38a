"""The options of a fit, checked before any work is done. Light enough for ``--help``."""

from collections.abc import Collection
from dataclasses import dataclass

from mrci_bayes.errors import InputError
from mrci_bayes.limits import check_counts
from mrci_bayes.parameters import SUBMODELS

LIKELIHOODS = ("refined", "paper")
MODELS = ("average", *SUBMODELS)
BOUNDS = ("total", "each")
MOST_DRAWS = 1_000_000


@dataclass(frozen=True)
class Settings:
    names: tuple[str, ...] = ("trait 1", "trait 2")
    likelihood: str = LIKELIHOODS[0]
    model: str = MODELS[0]
    bound: str = BOUNDS[0]
    seed: int = 0
    compare_paper: bool = False

    def __post_init__(self) -> None:
        check_choice("likelihood", self.likelihood, LIKELIHOODS)
        check_choice("model", self.model, MODELS)
        check_choice("bound", self.bound, BOUNDS)
        if self.bound != BOUNDS[0] and self.likelihood != "paper":
            raise InputError(f"--bound {self.bound} needs --likelihood paper.")
        if self.compare_paper and self.likelihood == "paper":
            raise InputError("--compare-paper needs the refined likelihood to compare it with.")
        check_seed(self.seed)
        check_names(self.names, 2)


@dataclass(frozen=True)
class Sampling:
    """`retry` lets a run that fails its diagnostics be made once more."""

    draws: int = 600
    chains: int = 4
    tune: int = 150
    exact: bool = False
    calibrated: bool = True
    retry: bool = True

    def __post_init__(self) -> None:
        check_counts(draws=self.draws, chains=self.chains, tune=self.tune)
        if (steps := self.chains * (self.draws + self.tune)) > MOST_DRAWS:
            raise InputError(
                f"--chains times the sum of --draws and --tune is {steps:,}, above the limit of "
                f"{MOST_DRAWS:,}. Lower one of them."
            )


def check_seed(seed: int) -> None:
    if seed < 0:
        raise InputError(f"--seed must be 0 or more, not {seed}.")


def check_names(names: Collection[str], count: int) -> None:
    printable = all(isinstance(name, str) and name.strip() and name.isprintable() for name in names)
    if isinstance(names, str) or not printable or not len(names) == len(set(names)) == count:
        raise InputError(f"--names takes {count} different, printable names, not {names!r}.")


def check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"--{option} must be one of {', '.join(choices)}, not {value!r}.")
