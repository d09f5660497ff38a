"""Cleaning one GWAS into LDSC's format."""

from collections.abc import Sequence
from os import PathLike
from os.path import lexists
from pathlib import Path
from typing import Any

from mrci_bayes.errors import InputError
from mrci_bayes.harmonise.locate import ReferenceIndex
from mrci_bayes.harmonise.munged import Munged, to_ldsc
from mrci_bayes.harmonise.regions import parse_regions
from mrci_bayes.inputs import MAX_MAF, Gwas, Location, read_located
from mrci_bayes.ld.load import load_reference
from mrci_bayes.ld.reference import LDReference
from mrci_bayes.output import check_writable
from mrci_bayes.sumstats.read import check_share
from mrci_bayes.sumstats.sidecar import is_sidecar, sidecar_of


def munge(
    gwas: Gwas,
    ld: Location | LDReference,
    out: Location | None = None,
    *,
    min_maf: float | None = None,
    exclude_regions: str | Sequence[str] = (),
    any_ancestry: bool = False,
    **reading: Any,
) -> Munged:
    """Clean one GWAS into LDSC's columns, ``SNP A1 A2 Z N``, under the reference's SNP names.

    Z is for A1. For a case-control study, N is the effective size, 4/(1/cases + 1/controls).

    Parameters
    ----------
    gwas, ld, any_ancestry
        As for `read_pair`.
    out
        A file to write, such as ``bmi.sumstats.gz``. What its columns cannot hold, such as that
        the trait is binary, goes into ``bmi.sumstats.gz.json``, which every command reads with it.
    min_maf
        Drop SNPs with a lower minor allele frequency: the GWAS's, or else the reference's.
    exclude_regions
        Such as ``"19:44400000-46500000"``, by the reference's positions.
    **reading
        As for `read_sumstats`: `n`, `n_cases`, `n_controls`, `n_is`, `columns` and the rest.
    """
    check_share("--min-maf", min_maf, MAX_MAF)
    regions = parse_regions(exclude_regions)
    path = None if out is None else _output_file(out, gwas)
    reference = load_reference(ld)
    table = read_located(gwas, ReferenceIndex(reference), **reading)
    munged = to_ldsc(table, reference, min_maf, regions, any_ancestry)
    if path:
        munged.save(path)
    return munged


def _output_file(out: Location, gwas: Gwas) -> Path:
    path = Path(out).expanduser()
    check_writable(path.parent)
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give --out a file, such as trait.sumstats.gz.")
    if path.suffix == ".zip":
        raise InputError(f"{path}: cannot be a zip archive. End the name in .gz instead.")
    if isinstance(gwas, str | PathLike) and path.resolve() == Path(gwas).expanduser().resolve():
        raise InputError(
            f"{path}: is the GWAS itself, which would be lost. Give --out another file."
        )
    if lexists(sidecar := sidecar_of(path)) and not (sidecar.is_file() and is_sidecar(sidecar)):
        raise InputError(
            f"{sidecar}: was not written by munge, and would be lost. Give --out another name."
        )
    return path
