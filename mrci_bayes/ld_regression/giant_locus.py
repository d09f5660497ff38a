"""Finding the one locus that spoils a trait's LD-score regression, if there is one."""

import numpy as np

from mrci_bayes.errors import InputError
from mrci_bayes.ld_regression.regression import regress
from mrci_bayes.pair import Traits

FEWEST_CHI2 = 300.0
PRECISE = 10.0  # An h² of this many SEs is not spoilt.
# A locus runs as far as SNPs with this share of its lead's χ², within this reach, and a margin.
_SHARE_OF_LEAD, _REACH, _MARGIN = 0.02, 3_000_000, 500_000
# It spoils the regression if, without it, the SE is at most this share of what it was.
SPOILT_BELOW = 0.5


def giant_locus(trait: Traits, name: str, h2: float, se: float) -> str | None:
    """A sentence on the locus of the strongest SNP, if it makes most of the `se` of its `h2`."""
    chi2 = trait.effects[0] ** 2 / trait.variances[0]
    lead = int(chi2.argmax())
    if chi2[lead] < FEWEST_CHI2 or h2 > PRECISE * se:
        return None
    chromosome, position = trait.column("chrom"), trait.column("pos")
    on_chromosome = chromosome == chromosome[lead]
    near = on_chromosome & (np.abs(position - position[lead]) < _REACH)
    strong = position[near & (chi2 > max(_SHARE_OF_LEAD * chi2[lead], 30))]
    start, end = max(strong.min() - _MARGIN, 1), strong.max() + _MARGIN
    try:
        rest = regress(
            trait.drop(on_chromosome & (position >= start) & (position <= end), ""), [name]
        )
    except InputError:  # Little else is there.
        return None
    if not rest.errors[0, 0] < SPOILT_BELOW * se:
        return None
    snp = trait.reference.snps["snp"][int(trait.rows[lead])]
    return (
        f"One locus, around {snp} (chi2 {chi2[lead]:,.0f}), dominates the regression of {name}. "
        f"Without it, h2 is {rest.S[0, 0]:.3g} (SE {rest.errors[0, 0]:.2g}). Leave it out with "
        f"--exclude-region {chromosome[lead]}:{start}-{end}."
    )
