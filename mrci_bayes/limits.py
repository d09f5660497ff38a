"""The least and the most of each count that a user sets, so that a slip is refused at once."""

from numbers import Integral

from mrci_bayes.errors import InputError

LIMITS = {
    "draws": (50, 100_000),
    "chains": (2, 64),
    "tune": (50, 100_000),
    "n_snps": (1, 50_000_000),
    "people": (100, 50_000_000),
    "threads": (1, 1_024),
    "jobs": (1, 1_024),
}


def check_counts(**counts: int | None) -> None:
    """None stands for the default."""
    for name, count in counts.items():
        if count is not None and not (isinstance(count, Integral) and is_within(name, count)):
            raise InputError(f"--{name.replace('_', '-')} must be {span(name)}, not {count!r}.")


def is_within(name: str, count: int) -> bool:
    least, most = LIMITS[name]
    return least <= count <= most


def span(name: str) -> str:
    least, most = LIMITS[name]
    return f"a whole number from {least:,} to {most:,}"
