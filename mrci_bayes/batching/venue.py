"""Where a batch runs: on this machine, on a Dask cluster, or in Slurm jobs of its own."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

from mrci_bayes.batching.local import Runner, run_locally
from mrci_bayes.batching.store import LOGS, Store
from mrci_bayes.errors import InputError
from mrci_bayes.limits import check_counts

SLURM_JOBS = 10


@dataclass(frozen=True)
class Venue:
    """The arguments are those of `mrci_bayes.batch`, checked before any work is done."""

    jobs: int | None = None
    threads: int | None = None
    scheduler: str | None = None
    client: Any = None
    slurm: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        check_counts(jobs=self.jobs, threads=self.threads)
        if len(self._clusters) > 1:
            raise InputError(f"Give only one of {' and '.join(self._clusters)}.")
        if self._clusters and not all(map(find_spec, ("distributed", "dask_jobqueue"))):
            raise InputError(
                f"{self._clusters[0]} needs Dask. Install the extra: pip install "
                "'mrci-bayes[dask]', or in a checkout, uv sync --extra dask."
            )
        if self.slurm is None:
            return
        if not shutil.which("sbatch"):
            raise InputError("--slurm: sbatch was not found. Run this where you submit Slurm jobs.")
        from mrci_bayes.batching.slurm import slurm_request

        slurm_request(self.slurm)

    @property
    def _clusters(self) -> list[str]:
        given = {"--scheduler": self.scheduler, "--slurm": self.slurm, "client": self.client}
        return [option for option, value in given.items() if value is not None]

    @contextmanager
    def runner(self, store: Store) -> Iterator[Runner]:
        if not self._clusters:
            yield partial(run_locally, jobs=self.jobs, threads=self.threads)
            return
        from mrci_bayes.batching import cluster, slurm

        connection: AbstractContextManager[Any] = nullcontext(self.client)
        if self.scheduler is not None:
            connection = cluster.scheduler_client(self.scheduler)
        elif self.slurm is not None:
            threads, logs = self.threads or 1, store.root / LOGS
            jobs = slurm.slurm_cluster(self.slurm, threads, store.scratch, logs)
            connection = slurm.slurm_client(jobs, self.jobs or SLURM_JOBS)
        with connection as client:
            yield partial(cluster.run_on_dask, client=client, jobs=self.jobs, threads=self.threads)
