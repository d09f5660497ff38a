"""One GWAS on a reference's SNPs and alleles, with every dropped row counted."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from mrci_bayes.arrays import Ints, Mask
from mrci_bayes.errors import InputError
from mrci_bayes.harmonise import frequencies
from mrci_bayes.harmonise.alleles import N_KINDS, allele_codes, check_alleles_agree
from mrci_bayes.harmonise.follow_up import without_odd_sizes
from mrci_bayes.harmonise.frequencies import frequency_column, minor, tabulated_column
from mrci_bayes.harmonise.scale import check_trait, scale_of, standardised_effects
from mrci_bayes.harmonise.sizes import with_uneven_sizes
from mrci_bayes.ld.reference import LDReference
from mrci_bayes.scales import Scale
from mrci_bayes.sumstats.layouts import COLUMN_OPTION
from mrci_bayes.sumstats.sidecar import RECORDED_FREQUENCY
from mrci_bayes.sumstats.table import SumStats, drop_rows


@dataclass(frozen=True)
class AlignedTrait:
    """One GWAS, ready to be matched with any others that were aligned with the same reference.

    `table` is sorted by ``variant``, and also has ``row``, ``kind``, ``other_strand``, and the
    standardised ``effect`` with its ``variance``. It may have ``per_allele``, the file's effect
    over the standardised one, and the counted allele's ``frequency``. The rest is as in `SumStats`.
    """

    table: pl.DataFrame
    label: str
    dropped: dict[str, int]
    notes: tuple[str, ...]
    provenance: dict[str, Any]
    scale: Scale


class Alignment(NamedTuple):
    """`doubt` says why the GWAS does not suit the reference, where that is not refused."""

    table: pl.DataFrame
    doubt: str | None
    effect_allele_is_sure: bool


def align_trait(
    gwas: SumStats,
    reference: LDReference,
    prevalence: float | None = None,
    min_maf: float | None = None,
    *,
    units: str | None = None,
    sd: float | None = None,
    any_ancestry: bool = False,
) -> AlignedTrait:
    """A located GWAS's standardised effects; with a prevalence, on the liability scale."""
    check_trait(gwas, prevalence, units, sd)
    dropped, notes = dict(gwas.dropped), list(gwas.notes)
    aligned = align(gwas, reference, dropped, notes, min_maf=min_maf, any_ancestry=any_ancestry)
    table, scale = scale_of(gwas, aligned.table, prevalence, units, sd, notes)
    table, first_stage_share = without_odd_sizes(table, reference, gwas.label, dropped, notes)
    effect, variance = standardised_effects(
        table["z"].to_numpy(), table["n"].to_numpy(), prevalence
    )
    described = {
        "prevalence": prevalence,
        "min_maf": min_maf,
        "median_n": table["n"].median(),
        "effect_allele_is_sure": aligned.effect_allele_is_sure,
    }
    optional = {}
    if "se" in table:
        optional["per_allele"] = pl.col("se") / pl.col("variance").sqrt()
    if gwas.frequency_is_signed:
        f = pl.col("frequency" if "frequency" in table else RECORDED_FREQUENCY).cast(pl.Float32)
        optional["frequency"] = pl.when(pl.col("sign") > 0).then(f).otherwise(1 - f)
    table = table.with_columns(effect=effect, variance=variance).select(
        "variant", "row", "kind", "other_strand", "effect", "variance", **optional
    )
    scale = replace(scale, first_stage_share=first_stage_share, doubt=aligned.doubt)
    provenance = gwas.provenance | described
    return AlignedTrait(table, gwas.label, dropped, tuple(notes), provenance, scale)


def align(
    gwas: SumStats,
    reference: LDReference,
    dropped: dict[str, int],
    notes: list[str],
    *,
    min_maf: float | None,
    any_ancestry: bool,
) -> Alignment:
    """A located GWAS's usable rows, one for each ``variant``: a reference row and kind of alleles.

    They are sorted by that, and ``z`` is for the counted allele (see `alleles`).
    """
    table = gwas.table.with_columns(
        allele_codes(gwas.table["effect_allele"], gwas.table["other_allele"])
    ).drop("effect_allele", "other_allele")
    table = table.with_columns(
        z=pl.col("z") * pl.col("sign"), variant=pl.col("row") * N_KINDS + pl.col("kind")
    )
    if "a1" in reference.snps:
        table = _on_reference_alleles(table, reference, gwas.label, dropped)
    checked = table.rename({RECORDED_FREQUENCY: "frequency"}, strict=False)
    ancestry = frequencies.find_ancestry(checked, reference)
    doubt = frequencies.ancestry_doubt(gwas.label, ancestry, reference, any_ancestry, notes)
    is_sure = frequencies.check_effect_allele(gwas, checked, reference, ancestry, notes)
    table = _without_duplicates(table.drop("same_allele", strict=False), dropped).sort("variant")
    if name := frequency_column(reference) or tabulated_column(reference):
        table = table.with_columns(reference_frequency=reference.snps[name].gather(table["row"]))
    if min_maf is not None:
        table = drop_rows(table, {"low_maf": _maf(gwas, table, reference) < min_maf}, dropped)
    return Alignment(with_uneven_sizes(gwas, table, notes), doubt, is_sure)


def repeated(keys: Ints) -> Mask:
    return (np.bincount(keys) > 1)[keys]


def _on_reference_alleles(
    table: pl.DataFrame, reference: LDReference, label: str, dropped: dict[str, int]
) -> pl.DataFrame:
    """Rows whose alleles the reference does not know stay, with a null ``same_allele``."""
    codes = allele_codes(*(reference.snps[name].gather(table["row"]) for name in ("a1", "a2")))
    table = table.with_columns(same_allele=table["sign"] == codes["sign"])
    differs = (table["kind"] != codes["kind"]).fill_null(False)
    kept = drop_rows(table, {"alleles_differ_from_reference": differs}, dropped)
    check_alleles_agree(table["row"].filter(differs), kept["row"], label, "the LD reference's")
    return kept


def _maf(gwas: SumStats, table: pl.DataFrame, reference: LDReference) -> pl.Expr:
    known = [minor("frequency")] if "frequency" in table else []
    if frequency_column(reference):
        known.append(minor("reference_frequency"))
    if not known:
        raise InputError(
            f"{gwas.label}: neither it nor the LD reference has allele frequencies for --min-maf. "
            f"Name their column with {COLUMN_OPTION} frequency=NAME, or leave --min-maf out."
        )
    return pl.coalesce(known).round(12)  # 1 − f is not exact.


def _without_duplicates(table: pl.DataFrame, dropped: dict[str, int]) -> pl.DataFrame:
    is_copy = repeated(table["variant"].to_numpy())
    if not is_copy.any():
        return table
    copies = table.filter(is_copy)
    # Copies of a row may count different alleles, and 1 − f is not exact.
    values = [
        pl.exclude("sign", "frequency"),
        *[minor("frequency").round(12)] * ("frequency" in table),
    ]
    copies = drop_rows(copies, {"duplicate": ~pl.struct(values).is_first_distinct()}, dropped)
    conflicting = pl.col("variant").is_duplicated()
    copies = drop_rows(copies, {"conflicting_duplicate": conflicting}, dropped)
    return pl.concat([table.filter(~is_copy), copies])
