"""An LD reference from PLINK genotype files."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl
from tqdm import tqdm

from mrci_bayes.errors import InputError
from mrci_bayes.ld.checks import snps_per_chromosome
from mrci_bayes.ld.plink import PlinkFiles
from mrci_bayes.ld.reference import LDReference
from mrci_bayes.ld.scores import (
    SNPS_PER_STRETCH,
    TAG_R2,
    WINDOW,
    LDScores,
    single_threaded_blas,
    stream_ld_scores,
)
from mrci_bayes.ld.store import stored_provenance, write_reference
from mrci_bayes.ld.tag_spool import TagSpool
from mrci_bayes.output import claim
from mrci_bayes.output.ownership import REFERENCE_FILES, reference_files

logger = logging.getLogger(__name__)

MIN_MAF = 0.05
# Each thread holds its own genotypes, and more than these mostly wait for the interpreter.
MAX_THREADS = 4


def build_reference(
    bfiles: Sequence[str | PathLike[str]], out: str | PathLike[str], *, overwrite: bool = False
) -> LDReference:
    """Compute LD among the common autosomal SNPs of PLINK files, and write it to the folder `out`.

    Each of `bfiles` is the prefix of a .bed, .bim and .fam file, or of a .pgen, .pvar (or
    .pvar.zst) and .psam file, that hold whole chromosomes.
    The result's `tags` are read-only, and stay on disk until they are used. Only an earlier
    reference's files are replaced, unless `overwrite` is set.
    """
    if isinstance(bfiles, str | PathLike):
        bfiles = [bfiles]
    with claim(out, REFERENCE_FILES, reference_files, overwrite=overwrite) as destination:
        reference = _computed(bfiles, destination.folder)
        with destination.writing():
            destination.check(REFERENCE_FILES)
            write_reference(reference, destination.folder)
        return replace(
            reference, provenance=stored_provenance(destination.folder, reference.provenance)
        )


def _computed(bfiles: Sequence[str | PathLike[str]], out: Path) -> LDReference:
    panels = [PlinkFiles(Path(prefix).expanduser()) for prefix in bfiles]
    try:
        # Beside the output, since the system's temporary folder is often held in memory.
        with tempfile.TemporaryFile(dir=out) as file:
            spool = TagSpool(file)
            tables = _score_genome(panels, spool)
            if not tables:
                raise InputError(
                    f"{', '.join(map(str, bfiles)) or '--bfile'}: no SNP on chromosomes 1 to 22 "
                    f"has a position and a minor allele frequency of at least {MIN_MAF}. "
                    "Use other genotypes."
                )
            tags = spool.matrix()
    except OSError as error:
        raise InputError(
            f"{error.filename or out}: the build stopped ({error.strerror or error}). "
            "Check that the genotypes are still there, and that the output's disk has space."
        ) from error

    snps = pl.concat(tables, rechunk=True)
    source = {
        "bfiles": [
            {"path": str(panel.prefix.absolute()), "people": panel.n_people} for panel in panels
        ],
        "min_maf": MIN_MAF,
        "window": WINDOW,
        "tag_r2": TAG_R2,
    }
    return LDReference(snps, snps_per_chromosome(snps), tags, source)


@single_threaded_blas
def _score_genome(panels: Sequence[PlinkFiles], spool: TagSpool) -> list[pl.DataFrame]:
    """The common SNPs with their scores, in consecutive tables. Their tags go to `spool`."""
    owners = _panel_of_each_chromosome(panels)
    total = sum(panel.variants.height for panel in panels)
    tables: list[pl.DataFrame] = []
    with tqdm(total=total, desc="LD", unit="SNP", unit_scale=True, disable=None) as progress:
        for count, (chromosome, panel) in enumerate(owners.items(), 1):
            variants = panel.variants.filter(chrom=chromosome)
            if progress.disable:  # A log file gets lines in place of the bar.
                logger.info("Computing LD on chromosome %d (%d/%d)", chromosome, count, len(owners))
            snps = _common(panel, variants)
            progress.update(variants.height - snps.height)
            first_column, done = sum(table.height for table in tables), 0
            for scores in _score_chromosome(panel, snps):
                size = len(scores.ld_score)
                spool.append(scores.tags, first_column)
                tables.append(_with_scores(snps.slice(done, size), scores))
                done += size
                progress.update(size)
    return tables


def _score_chromosome(panel: PlinkFiles, snps: pl.DataFrame) -> Iterator[LDScores]:
    indices = snps["index"].to_numpy()
    threads = min(pl.thread_pool_size(), MAX_THREADS)
    return stream_ld_scores(
        lambda stretch: panel.genotypes(indices[stretch]), snps["pos"].to_numpy(), threads
    )


def _panel_of_each_chromosome(panels: Sequence[PlinkFiles]) -> dict[int, PlinkFiles]:
    owners: dict[int, PlinkFiles] = {}
    for panel in panels:
        for chromosome in panel.variants["chrom"].unique():
            if owners.setdefault(chromosome, panel) is not panel:
                raise InputError(
                    f"{owners[chromosome].prefix} and {panel.prefix}: both hold chromosome "
                    f"{chromosome}. Give each chromosome in one --bfile only."
                )
    return dict(sorted(owners.items()))


def _common(panel: PlinkFiles, variants: pl.DataFrame) -> pl.DataFrame:
    stretches = variants.iter_slices(SNPS_PER_STRETCH)
    copies, alleles = np.hstack([panel.allele_counts(s["index"].to_numpy()) for s in stretches])
    alleles = np.maximum(alleles, 1)
    common = np.minimum(copies, alleles - copies) / alleles >= MIN_MAF
    return variants.with_columns(a1_frequency=copies / alleles).filter(common)


def _with_scores(snps: pl.DataFrame, scores: LDScores) -> pl.DataFrame:
    return snps.with_columns(
        ld_score=scores.ld_score, tag_count=scores.tag_count, tag_score=scores.tag_score
    ).select(
        "snp", "chrom", "pos", "ld_score", "tag_count", "tag_score", "a1", "a2", "a1_frequency"
    )
