"""Running a command, and ending it with the right status."""

import errno
import logging
import os
import re
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import mrci_bayes
from mrci_bayes.cli.arguments import parser
from mrci_bayes.cli.memory_advice import memory_advice
from mrci_bayes.cli.supervisor import FAILED, supervise
from mrci_bayes.errors import InputError
from mrci_bayes.limits import LIMITS, check_counts

BAD_INPUT, INCOMPLETE, INTERRUPTED = 2, 3, 130
# How libraries word a refused allocation: of an array, a thread's stack or a shared library.
_NO_MEMORY = re.compile(
    r"memory ?error|allocate memory|out of memory|bad_alloc|map segment|zero-fill pages|"
    r"start new thread|spawn threads?|resource temporarily unavailable",
    re.IGNORECASE,
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line under a supervisor, or else `arguments` in this process."""
    try:
        options = vars(parser().parse_args(arguments))
        check_counts(**{name: options.get(name) for name in LIMITS})  # before the slow imports
    except InputError as error:
        return _fail(str(error), BAD_INPUT)
    if arguments is not None:
        return _run(options)
    return supervise(partial(_run, options), memory_advice(options["function"]))


def _run(options: dict[str, Any]) -> int:
    logger, progress = logging.getLogger("mrci_bayes"), logging.StreamHandler()
    logger.addHandler(progress)
    logger.setLevel(logging.WARNING if options.pop("quiet") else logging.INFO)
    if options.get("threads"):
        os.environ["POLARS_MAX_THREADS"] = str(options["threads"])  # read once, on import
    function, show = options.pop("function"), options.pop("show")
    try:
        outcome = getattr(mrci_bayes, function)(**options)
        if show:
            print(outcome)
        logger.info("Written to %s", options.get("out") or options["folder"])
        return 0 if getattr(outcome, "complete", True) else INCOMPLETE
    except KeyboardInterrupt:
        return _fail("interrupted.", INTERRUPTED)
    except BaseException as error:  # Polars' panics are not Exceptions.
        if _is_lack_of_memory(error):
            return _fail(f"ran out of memory. {memory_advice(function)}", FAILED)
        if isinstance(error, InputError):
            column = "--column1/--column2 " if "gwas_1" in options else "--column "
            return _fail(str(error).replace("--column ", column), BAD_INPUT)
        if isinstance(error, BrokenPipeError):  # as under `head`; the results are written by now
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return FAILED
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return _fail(
                f"{error.strerror} while writing a cache or a temporary file. Free some space in "
                "your home and temporary folders. Earlier results are unharmed.",
                FAILED,
            )
        raise
    finally:
        logger.removeHandler(progress)


def _is_lack_of_memory(error: BaseException | None) -> bool:
    """A reader may have taken it for a damaged file, so its causes count too."""
    if error is None:
        return False
    said = not isinstance(error, InputError) and _NO_MEMORY.search(repr(error))
    context = None if error.__suppress_context__ else error.__context__
    return bool(said) or _is_lack_of_memory(error.__cause__ or context)


def _fail(message: str, status: int) -> int:
    print(f"mrci: {message}", file=sys.stderr)
    return status
