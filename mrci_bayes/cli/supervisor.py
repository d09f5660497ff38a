"""Running a command in a child process, so that even its sudden death gets a message.

A memory limit ends a process with SIGKILL, or makes a compiled library abort. Neither can be caught
from within.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

FAILED = 1


def supervise(work: Callable[[], int], memory_advice: str) -> int:
    """Return the status of `work`. Ctrl-C or SIGTERM interrupts it, and a second one kills it."""
    child = multiprocessing.Process(target=_work, args=(work,))
    interrupted_at: list[float] = []

    def pass_on(*_: Any) -> None:
        interrupted_at.append(time.monotonic())
        # Wrappers such as `timeout` send one signal twice.
        insisted = interrupted_at[-1] - interrupted_at[0] > 1
        (child.kill if insisted else child.terminate)()

    child.start()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, pass_on)
    child.join()
    status = child.exitcode or 0
    if status >= 0:
        return status
    if not interrupted_at and -status in (signal.SIGKILL, signal.SIGABRT, signal.SIGSEGV):
        print(
            f"mrci: the run was ended by {signal.Signals(-status).name}, most likely for lack of "
            f"memory. {memory_advice}",
            file=sys.stderr,
        )
    return 128 - status


def _work(work: Callable[[], int]) -> None:
    # A terminal or a scheduler signals both processes, and a second interrupt would cut short the
    # cleaning up after the first.
    def interrupt_once(*_: Any) -> None:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: None)
        raise KeyboardInterrupt

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, interrupt_once)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    sys.exit(work())


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(FAILED)
