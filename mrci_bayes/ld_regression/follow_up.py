"""Undoing a follow-up of the best SNPs, which a regression of moments cannot allow for."""

import zlib

import numpy as np

from mrci_bayes.arrays import Floats
from mrci_bayes.pair import Traits


def at_first_stage(traits: Traits) -> tuple[Floats, Floats]:
    """Effects and variances, with noise added to bring followed-up SNPs to the first stage's N.

    Otherwise the strongest SNPs would have the greatest weight, which can double h².
    """
    effects, variances = traits.effects, traits.variances
    followed_up = {i: share for i, s in enumerate(traits.scales) if (share := s.first_stage_share)}
    if followed_up:
        effects, variances = effects.copy(), variances.copy()
    for i, share in followed_up.items():
        added = np.maximum(np.quantile(variances[i], 1 - share / 2) - variances[i], 0)
        # Seeded by the data, so that no two traits share noise, whatever their order.
        rng = np.random.default_rng(zlib.crc32(effects[i].astype(np.float32).tobytes()))
        effects[i] += np.sqrt(added) * rng.standard_normal(len(added))
        variances[i] += added
    return effects, variances
