"""The JSON record that says what a folder holds."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from mrci_bayes.errors import InputError

RECORD = "result.json"


def read_record(folder: Path) -> dict[str, Any]:
    """A folder's ``result.json``, whose ``kind`` names the analysis that wrote it."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{folder}: its {RECORD} cannot be read ({cause}).") from error
    if not is_result(record):
        raise InputError(f"{folder}: its {RECORD} was not written by mrci.")
    return record | {"kind": kind_of(record)}


def is_result(record: Any) -> bool:
    has_versions = isinstance(record, dict) and isinstance(record.get("versions"), dict)
    return has_versions and "mrci-bayes" in record["versions"] and "format_version" in record


def kind_of(record: dict[str, Any]) -> str:
    """The first results named no kind."""
    return str(record.get("kind", "sample" if "sampling" in record else "fit"))


def to_json(values: Any) -> str:
    """Users' options may be NumPy numbers."""
    return json.dumps(values, indent=2, allow_nan=False, default=np.generic.item)


def write_record(record: dict[str, Any], folder: Path, name: str = RECORD) -> None:
    (folder / name).write_text(to_json(record) + "\n", encoding="utf-8")
