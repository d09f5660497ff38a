"""Sample sizes that vary by SNP: what the SEs show of them, and which SNPs they rule out.

The tables here are sorted by ``variant``. They have ``row``, ``z`` and ``n``, and perhaps ``se``,
``frequency`` and ``reference_frequency``.
"""

import numpy as np
import polars as pl

from mrci_bayes.arrays import Floats, Ints, Mask
from mrci_bayes.ld.reference import LDReference
from mrci_bayes.sumstats.table import SumStats, drop_rows

LOW_N_SHARE, HIGH_N_SHARE = 0.67, 1.25
# The share by which a filter may move h², and the SEs by which it must be seen to do so.
MAX_FILTER_EFFECT, FILTER_SES = 0.1, 3.0
# SEs overrule a constant N if they put this share of common SNPs this many times away from it.
UNEVEN_SHARE, UNEVEN_RATIO = 0.005, 1.5
MIN_SNPS_TO_JUDGE = 20
_COMMON_HETEROZYGOSITY = 0.32  # at a frequency of 0.2, above which errors in it hardly matter
_SAMPLE = 50_000
_NULL_MEDIAN_CHI2 = 0.4549


def heterozygosity(table: pl.DataFrame) -> pl.Expr:
    """2f(1 − f), by the GWAS's frequencies or else the reference's."""
    known = [name for name in ("frequency", "reference_frequency") if name in table]
    f = pl.coalesce(*known, pl.lit(None, pl.Float64))
    return pl.when(f.is_between(0, 1, closed="none")).then(2 * f * (1 - f))


def implied_sd(gwas: SumStats, table: pl.DataFrame) -> float | None:
    """The trait's SD in the file's units, were N right: SE = SD/√(2f(1 − f)N).

    For log odds ratios and an effective N it is 2. It is None if the SEs are not per allele.
    """
    if "se" not in table:
        return gwas.implied_sd
    known = table.select(spread=pl.col("se") * pl.col("n").sqrt(), het=heterozygosity(table))
    known = _sample(known.drop_nulls())
    if known.height < MIN_SNPS_TO_JUDGE:
        return None
    spread = known["spread"].to_numpy()
    sd = spread * np.sqrt(known["het"].to_numpy())
    return float(np.median(sd)) if log_iqr(sd) <= 2 * log_iqr(spread) + 0.01 else None


def sizes_from_se(gwas: SumStats, table: pl.DataFrame, sd: float, *, by_snp: bool) -> pl.Expr:
    """The N at which effects of a trait with this SD would have the file's SEs."""
    implied = implied_sd(gwas, table)
    assert implied is not None
    rescaled = pl.col("n") * (sd / implied) ** 2
    if by_snp and _shows_each_size(gwas, table):
        return (sd**2 / _variance_over_n()).fill_null(rescaled)
    return rescaled


def with_uneven_sizes(gwas: SumStats, table: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Where one N is stated and the SEs deny it, take it as that of the best covered SNPs."""
    if not _shows_each_size(gwas, table) or table["n"].min() != table["n"].max():
        return table
    common = _sample(table).filter(heterozygosity(table) > _COMMON_HETEROZYGOSITY)
    relative = common.select(1 / _variance_over_n()).drop_nulls().to_series().to_numpy()
    if len(relative) < MIN_SNPS_TO_JUDGE / UNEVEN_SHARE:
        return table
    usual, most = np.quantile(relative, [0.5, 1 - UNEVEN_SHARE / 2])
    uneven = np.mean(np.abs(np.log(relative / usual)) > np.log(UNEVEN_RATIO))
    if uneven < UNEVEN_SHARE or implied_sd(gwas, table) is None:
        return table
    if most < UNEVEN_RATIO * usual:  # The usual SNP is fully covered, and the most is noise.
        most = usual
    notes.append(
        f"{gwas.label}: its SEs show that the sample size varies by SNP, so the one stated size "
        "was taken as that of the best covered SNPs, and the others' come from their SEs."
    )
    relative_n = (1 / _variance_over_n()).fill_null(usual) / most
    return table.with_columns(n=pl.col("n") * relative_n)


def without_odd_sizes(
    table: pl.DataFrame,
    reference: LDReference,
    label: str,
    dropped: dict[str, int],
    notes: list[str],
) -> tuple[pl.DataFrame, bool]:
    """Drop SNPs of unusually low or high N, unless that would choose SNPs by their results.

    It would where the best SNPs of a first stage were followed up in more people. Keeping them all
    is then right, since a likelihood does not depend on why sampling went on. Also return whether
    that is so.
    """
    n = table["n"].to_numpy()
    if not len(n) or n.min() == n.max():
        return table, False
    usual = np.quantile(n, 0.9)
    # The intercepts must suit every SNP, so one with too small a variance would bias them all.
    groups = {"low_n": n < LOW_N_SHARE * usual, "high_n": n > HIGH_N_SHARE * usual}
    rest = ~(groups["low_n"] | groups["high_n"])
    chi2, scores = table["z"].to_numpy() ** 2, ld_scores(reference, table["row"].to_numpy())
    chosen = [
        reason
        for reason, group in groups.items()
        if group.any() and _differs_in_results(chi2, n, scores, group, rest)
    ]
    if chosen:
        notes.append(
            f"{label}: its SNPs of larger and smaller sample size differ in their results, as when "
            "the best are followed up in more people. So all were kept, each with its own N."
        )
    faults = {
        reason: pl.Series(group)
        for reason, group in groups.items()
        if reason not in chosen and group.mean() < 0.5
    }
    return (drop_rows(table, faults, dropped) if faults else table), bool(chosen)


def ld_scores(reference: LDReference, rows: Ints) -> Floats:
    """At least 1, which is also what a mere list of SNPs gives."""
    if "ld_score" not in reference.snps:
        return np.ones(len(rows))
    return np.maximum(reference.snps["ld_score"].to_numpy()[rows], 1.0)


def log_iqr(values: Floats) -> float:
    lower, upper = np.quantile(values, [0.25, 0.75])
    return float(np.log(upper / lower))


def _differs_in_results(chi2: Floats, n: Floats, ld_score: Floats, group: Mask, rest: Mask) -> bool:
    """Whether the `group` has much more or less signal than the `rest`: E[χ²] = a + c·N·ℓ."""
    intercept = min(1.0, float(np.median(chi2[rest])) / _NULL_MEDIAN_CHI2)
    load = n * ld_score
    slope = max(np.sum(chi2[rest] - intercept), 0.0) / load[rest].sum()
    expected = intercept + slope * load[group]
    excess = abs(np.sum(chi2[group] - expected))
    # A χ² has variance 2E², and is repeated by about ℓ neighbours if the group has them.
    repeats = 1 + (ld_score[group] - 1) * group.mean()
    is_clear = excess > FILTER_SES * np.sqrt(2 * np.sum(expected**2 * repeats))
    share = ld_score[group].sum() / ld_score.sum()
    return bool(is_clear and share * excess > MAX_FILTER_EFFECT * slope * load[group].sum())


def _shows_each_size(gwas: SumStats, table: pl.DataFrame) -> bool:
    """Another sample's frequencies, or rounded SEs, serve only for an average."""
    return gwas.se_is_exact and "frequency" in table and "se" in table


def _variance_over_n() -> pl.Expr:
    """2f(1 − f)·SE², which is SD²/N."""
    f = pl.col("frequency")
    return 2 * f * (1 - f) * pl.col("se") ** 2


def _sample(table: pl.DataFrame) -> pl.DataFrame:
    return table.gather_every(table.height // _SAMPLE + 1)
