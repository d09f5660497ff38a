"""TOML files: those in ``models/``, and a user's own."""

import re
import tomllib
from pathlib import Path
from typing import Any

from mrci_bayes.errors import InputError
from mrci_bayes.nesting import MOST_LEVELS, TOO_DEEP, parse_shallow
from mrci_bayes.text_files import read_text

# A wheel carries the folder inside the package; a checkout has it at the top level.
_PACKAGED = Path(__file__).parent / "models"
MODELS_FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[1] / "models"
# The parser's time and memory grow with the square of a dotted key's length.
_DEEP_KEY = re.compile(rf"""^[ \t\[]*+(?:[\w"' -]++\.){{{MOST_LEVELS}}}""", re.MULTILINE)


def read_packaged(name: str) -> dict[str, Any]:
    """One of ours needs no guards, which take longer to import than ``--help`` should."""
    return tomllib.loads((MODELS_FOLDER / name).read_text(encoding="utf-8"))


def read_toml(path: Path) -> dict[str, Any]:
    text = re.sub(r"\r\n?", "\n", read_text(path))
    try:
        if _DEEP_KEY.search(text):
            raise ValueError(TOO_DEEP)
        return parse_shallow(tomllib.loads, text)
    except ValueError as error:
        raise InputError(
            f"{path}: cannot be read as TOML ({error}). Follow the examples in {MODELS_FOLDER}."
        ) from error
