"""Parsing TOML or JSON whose depth would otherwise exhaust the stack, at once or later on."""

from collections.abc import Callable
from typing import Any

MOST_LEVELS = 50
TOO_DEEP = f"nested more than {MOST_LEVELS} levels deep"


def parse_shallow[Source](parse: Callable[[Source], Any], source: Source) -> Any:
    """What `parse` makes of `source`, or a ValueError if that is nested too deeply."""
    try:
        parsed = parse(source)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    level = [parsed]
    for _ in range(MOST_LEVELS + 1):
        containers = [each for each in level if isinstance(each, dict | list)]
        if not containers:
            return parsed
        level = [
            member
            for each in containers
            for member in (each.values() if isinstance(each, dict) else each)
        ]
    raise ValueError(TOO_DEEP)
