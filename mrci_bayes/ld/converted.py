"""References that are slow to read, converted once and kept in the cache."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mrci_bayes.compile_caches import CACHE_VARIABLE
from mrci_bayes.errors import InputError
from mrci_bayes.ld.cache import cache_folder
from mrci_bayes.ld.reference import LDReference
from mrci_bayes.ld.store import read_reference, write_reference
from mrci_bayes.provenance import sha256

logger = logging.getLogger(__name__)

# Raise a kind's number when its reader changes what it returns, so that older copies go unused.
CONVERSIONS = {"rdata": 1, "ldsc": 1}


def load_converted(
    kind: str, path: Path, files: Iterable[Path], read: Callable[[], LDReference], *, warn: bool
) -> LDReference:
    """What `read` makes of `files`, from the cache if it is there.

    A cache that fails costs time and nothing else; `warn` says whether that is worth a warning.
    """
    checksum = sha256(files)
    origin = {"kind": kind, "path": str(path.absolute()), "sha256": checksum}
    folder = cache_folder() / f"{kind}-{CONVERSIONS[kind]}-{checksum}"
    with suppress(InputError, OSError):  # not converted yet, or damaged since
        copy = read_reference(folder)
        return replace(copy, provenance={"ancestry": None} | copy.provenance["source"] | origin)
    reference = read()
    reference = replace(reference, provenance={"ancestry": None} | reference.provenance | origin)
    try:
        write_reference(reference, folder)
    except (InputError, OSError):
        logger.log(
            logging.WARNING if warn else logging.DEBUG,
            "%s cannot be written, so %s will be converted again next time. "
            "Set %s to a folder of your own with free space.",
            folder.parent,
            path.name,
            CACHE_VARIABLE,
        )
    return reference
