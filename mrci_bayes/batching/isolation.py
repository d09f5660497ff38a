"""Running one task in a fresh process.

A crash then costs one task, and thread pools, which are sized once on import, get the right size
whatever the caller or a Dask worker has already imported. Dask workers import this, so it is light.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mrci_bayes.errors import InputError
from mrci_bayes.provenance import code_checksum

type Task = Callable[[Path], None]

_TASK, _MADE, _ERROR, _LOG = "task.pickle", "made", "error.txt", "log.txt"
_POLL_SECONDS = 0.1
_MEMORY_MEND = "Give it more memory, or lower --jobs."


@dataclass(frozen=True)
class Job:
    """A pickled task, with the folder to work under and the checksum of the code to run it."""

    task: bytes
    scratch: Path
    code: str


@dataclass(frozen=True)
class Failure:
    """`log` is what the process printed, unless the `message` says it all."""

    message: str
    log: str = ""


type Outcome = Path | Failure


def job_for(task: Task, scratch: Path) -> Job:
    return Job(pickle.dumps(task), scratch, code_checksum())


def thread_variables(threads: int) -> dict[str, str]:
    """BLAS gets one thread, as in `threads.thread_limit`."""
    shared = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "POLARS_MAX_THREADS")
    blas = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
    return dict.fromkeys(shared, str(threads)) | dict.fromkeys(blas, "1")


def run_isolated(job: Job, threads: int, abandoned: Callable[[], bool]) -> Outcome:
    """Return the folder that the task made, or why it made none."""
    try:
        attempt = Path(tempfile.mkdtemp(dir=job.scratch))
        (attempt / _TASK).write_bytes(job.task)
        status = _run_process(attempt, job.code, threads, abandoned)
    except OSError as error:
        return Failure(
            f"A worker could not start its task ({error}). Every worker must be able to write to "
            "the output folder, under the same path."
        )
    return attempt / _MADE if status == 0 else _failure(attempt, status)


def _run_process(attempt: Path, code: str, threads: int, abandoned: Callable[[], bool]) -> int:
    with (
        (attempt / _LOG).open("wb") as log,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, code, attempt],
            stdin=subprocess.PIPE,  # see `_exit_with_parent`
            stdout=log,
            stderr=log,
            env={**os.environ, **thread_variables(threads), "PYTHONFAULTHANDLER": "1"},
            start_new_session=True,  # Ctrl-C stops the run, and must not count as a task's failure.
        ) as process,
    ):
        while not abandoned():
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_POLL_SECONDS)
        process.kill()
        return process.wait()


def _failure(attempt: Path, status: int) -> Failure:
    if (attempt / _ERROR).exists():
        return Failure((attempt / _ERROR).read_text("utf-8"))
    log = (attempt / _LOG).read_text("utf-8", errors="replace")
    if status == -signal.SIGKILL:
        return Failure(f"Its process was killed, perhaps for lack of memory. {_MEMORY_MEND}", log)
    last_line = log.strip().rpartition("\n")[2]
    cause = signal.strsignal(-status) if status < 0 else last_line or f"status {status}"
    return Failure(f"Its process crashed ({cause}).", log)


def _exit_with_parent() -> None:
    """Nothing is sent down the pipe, which closes when the parent dies, even by SIGKILL."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _work(code: str, attempt: Path) -> int:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        if code_checksum() != code:  # Here, since each task loads the code anew.
            raise InputError(
                "The code of mrci-bayes that was to run it differs from the code that started the "
                "batch. Install the same on every worker, and run the batch again."
            )
        pickle.loads((attempt / _TASK).read_bytes())(attempt / _MADE)
    except InputError as error:
        message = str(error)
    except MemoryError:
        message = f"It ran out of memory. {_MEMORY_MEND}"
    else:
        return 0
    (attempt / _ERROR).write_text(message, "utf-8", errors="replace")
    return 1


if __name__ == "__main__":
    sys.exit(_work(sys.argv[1], Path(sys.argv[2])))
