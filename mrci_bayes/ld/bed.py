"""PLINK 1 genotype files: .bed, .bim and .fam."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mrci_bayes.arrays import Ints

_BIM_COLUMNS = ("chrom", "snp", "centimorgans", "pos", "a1", "a2")

# After these bytes, a .bed has a row for each variant, with four people to a byte, low bits first.
_BED_HEADER = b"\x6c\x1b\x01"
_COPIES_OF_CODE = np.array([2, -1, 1, 0], np.int8)
_FOUR_MISSING = 0b01010101
_GENOTYPES_OF_BYTE = _COPIES_OF_CODE[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 0b11]
_COPIES_IN_BYTE = _GENOTYPES_OF_BYTE.clip(0).sum(axis=1, dtype=np.int32)
_ALLELES_IN_BYTE = 2 * (_GENOTYPES_OF_BYTE >= 0).sum(axis=1, dtype=np.int32)


class Bed:
    def __init__(self, bed: Path, bim: Path, n_people: int) -> None:
        self._bed, self._n_people = bed, n_people
        self.variants = _read_variants(bim)
        self._shape = (self.variants.height, (n_people + 3) // 4)
        self._check_bed()

    def genotypes(self, indices: Ints) -> NDArray[np.int8]:
        unpacked = _GENOTYPES_OF_BYTE.take(self._packed(indices), axis=0)
        return unpacked.reshape(len(indices), 4 * self._shape[1])[:, : self._n_people].T

    def allele_counts(self, indices: Ints) -> tuple[Ints, Ints]:
        packed = self._packed(indices)
        return _COPIES_IN_BYTE.take(packed).sum(axis=1), _ALLELES_IN_BYTE.take(packed).sum(axis=1)

    def _packed(self, indices: Ints) -> NDArray[np.uint8]:
        """Rows of the .bed, with the spare bits of their last byte marked as missing."""
        # Mapped anew each time, so that the pages read do not pile up in memory.
        rows = np.memmap(self._bed, np.uint8, "r", len(_BED_HEADER), self._shape)[indices]
        used = np.uint8(0xFF >> 2 * (-self._n_people % 4))
        rows[:, -1] = rows[:, -1] & used | _FOUR_MISSING & ~used
        return rows

    def _check_bed(self) -> None:
        with self._bed.open("rb") as file:
            if file.read(len(_BED_HEADER)) != _BED_HEADER:
                raise ValueError("the .bed does not begin as PLINK's do")
        size, needed = self._bed.stat().st_size, len(_BED_HEADER) + self._shape[0] * self._shape[1]
        if size != needed:
            raise ValueError(f"the .bed has {size:,} bytes, and the other two imply {needed:,}")


def _read_variants(bim: Path) -> pl.DataFrame:
    words = pl.col("line").str.replace_all("\t", " ", literal=True).str.split(" ")
    return (
        pl.scan_lines(bim, name="line", glob=False)
        .select(cells=words.list.filter(pl.element() != ""))
        .filter(pl.col("cells").list.len() > 0)
        .select(pl.col("cells").list.get(i).alias(name) for i, name in enumerate(_BIM_COLUMNS))
        .select(
            "snp",
            "chrom",
            pl.col("pos").cast(pl.Float64).cast(pl.Int64),  # R writes 100000 as 1e+05.
            "a1",
            "a2",
        )
        .with_row_index("index")
        .collect(engine="streaming")
    )
