"""Simulated GWAS as tables and files."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.special import ndtr

from mrci_bayes.arrays import Floats
from mrci_bayes.errors import InputError
from mrci_bayes.ld.reference import LDReference
from mrci_bayes.ld.store import MANIFEST, write_reference
from mrci_bayes.output import check_writable, staged, to_json
from mrci_bayes.simulation.genome import Genome
from mrci_bayes.simulation.study import Study


def gwas_table(genome: Genome, study: Study, z: Floats) -> pl.DataFrame:
    """Summary statistics per copy of A1; log odds ratios if the trait is binary."""
    frequency = genome.snps["a1_frequency"].to_numpy()
    error = study.standard_error / np.sqrt(2 * frequency * (1 - frequency))
    sizes = {"N": study.n}
    if study.prevalence is not None:
        sizes = {"N_CASES": study.cases, "N_CONTROLS": study.n - study.cases}
    return genome.snps.select(
        CHR="chrom",  # With SNP first, the header would start as MungeSumstats' do.
        SNP="snp",
        BP="pos",
        A1="a1",
        A2="a2",
        EAF="a1_frequency",
        BETA=z * error,
        SE=error,
        P=2 * ndtr(-np.abs(z)),
        **sizes,
    )


def check_folder(folder: str | Path) -> None:
    """A simulation brings its own LD reference, which must not replace one built from genotypes."""
    check_writable(folder := Path(folder).expanduser())
    manifest = folder / MANIFEST
    if manifest.exists() and b'"kind": "simulated"' not in manifest.read_bytes():
        raise InputError(f"{folder}: holds an LD reference, which would be lost. Choose another.")


def write_simulation(
    folder: str | Path,
    tables: Mapping[str, pl.DataFrame],
    reference: LDReference,
    record: Mapping[str, Any],
) -> None:
    """Write each table as ``NAME.tsv.gz``, the reference, and `record` as ``truth.json``."""
    check_folder(folder)
    with staged(Path(folder).expanduser()) as staging:
        paths = [staging / f"{name}.tsv.gz" for name in tables]
        # Compression takes most of the time, and uses one core a file.
        with ThreadPoolExecutor() as writers:
            list(writers.map(_write_gwas, tables.values(), paths))
        write_reference(reference, staging)
        text = to_json(record)
        (staging / "truth.json").write_text(text + "\n", "utf-8")


def _write_gwas(table: pl.DataFrame, path: Path) -> None:
    table.write_csv(
        path,
        separator="\t",
        float_scientific=True,
        float_precision=5,
        compression="gzip",
        compression_level=1,
    )
