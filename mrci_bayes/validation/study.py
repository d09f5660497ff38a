"""Fitting simulated replicates in parallel, and picking up where an earlier run stopped."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from tqdm import tqdm

from mrci_bayes.errors import InputError
from mrci_bayes.output import staged
from mrci_bayes.provenance import code_checksum
from mrci_bayes.simulation import Genome
from mrci_bayes.simulation.genome import genome_from
from mrci_bayes.threads import thread_limit
from mrci_bayes.validation.plan import Replicate

TABLE = "replicates.tsv.gz"
_RECORD = "study.json"

type Analysis = Callable[[Replicate, Genome], pd.DataFrame]


class Population(NamedTuple):
    """PLINK files, or none for the synthetic panel, and the size that they are repeated to."""

    bfiles: tuple[str, ...]
    n_snps: int


def run_study(
    analysis: Analysis,
    replicates: Sequence[Replicate],
    population: Population,
    out: Path,
    jobs: int | None,
) -> pd.DataFrame:
    """Analyse the replicates that `out` does not hold yet, and return the table of them all."""
    table = _earlier_rows(out, population)
    done = set(zip(table.scenario, table.replicate, strict=True))
    waiting = [replicate for replicate in replicates if replicate not in done]
    if waiting:
        if len(table) and json.loads((out / _RECORD).read_text())["code"] != code_checksum():
            raise InputError(f"{out} holds part of a study by other code. Use another folder.")
        _genome(*population)  # bad PLINK files are refused here, not in a worker
    record = {"population": _describe(population), "code": code_checksum()}
    pool = ProcessPoolExecutor(jobs, get_context("spawn"))
    try:
        futures = [pool.submit(_analyse, analysis, each, population) for each in waiting]
        for future in tqdm(as_completed(futures), total=len(futures), disable=None):
            parts = [table, future.result()] if len(table) else [future.result()]
            table = pd.concat(parts).sort_values(["scenario", "replicate"], kind="stable")
            with staged(out) as staging:
                (staging / _RECORD).write_text(json.dumps(record) + "\n")
                table.to_csv(
                    staging / TABLE,
                    sep="\t",
                    index=False,
                    na_rep="NA",
                    float_format="%.4g",
                    compression={"method": "gzip", "compresslevel": 4, "mtime": 0},
                )
    finally:
        pool.shutdown(cancel_futures=True)
    return _earlier_rows(out, population)


def _earlier_rows(out: Path, population: Population) -> pd.DataFrame:
    record = out / _RECORD
    if any(out.glob("[!.]*")) and not (record.is_file() and b'"population"' in record.read_bytes()):
        raise InputError(f"{out} holds files that are not a study's. Use another folder.")
    if not (out / TABLE).exists():
        return pd.DataFrame(columns=["scenario", "replicate"])
    earlier = json.loads((out / _RECORD).read_text())["population"]
    if earlier != _describe(population):
        raise InputError(f"{out} holds a study of other genotypes, {earlier}. Use another folder.")
    return pd.read_csv(out / TABLE, sep="\t")


def _describe(population: Population) -> dict[str, object]:
    return {
        "panel": [Path(prefix).name for prefix in population.bfiles],
        "n_snps": population.n_snps,
    }


_genome = cache(genome_from)


def _analyse(analysis: Analysis, replicate: Replicate, population: Population) -> pd.DataFrame:
    with thread_limit(1):
        rows = analysis(replicate, _genome(*population))
    return rows.assign(**replicate._asdict())[[*Replicate._fields, *rows.columns]]
