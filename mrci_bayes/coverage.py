"""Saying which chromosomes a heritability is summed over, in the same words everywhere."""

from collections.abc import Sequence
from itertools import groupby

N_AUTOSOMES = 22


def h2_label(name: str, covered: Sequence[int]) -> str:
    part = "" if len(covered) in (0, N_AUTOSOMES) else f" ({_listed(covered)} only)"
    return f"h2 of {name}{part}"


def coverage_notes(covered: Sequence[int]) -> list[str]:
    if len(covered) == N_AUTOSOMES:
        return []
    return [
        f"The data cover only {_listed(covered)}, so each heritability is that of the covered "
        "chromosomes alone."
    ]


def _listed(covered: Sequence[int]) -> str:
    """Such as "chromosomes 1-5, 7, 8"."""
    runs = [[c for _, c in run] for _, run in groupby(enumerate(covered), lambda at: at[1] - at[0])]
    parts = (f"{run[0]}-{run[-1]}" if len(run) > 3 else ", ".join(map(str, run)) for run in runs)
    return f"chromosome{'s' * (len(covered) > 1)} {', '.join(parts)}"
