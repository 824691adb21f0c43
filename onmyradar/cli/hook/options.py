"""Reads what the command line tells a hook."""

import re
from typing import NamedTuple


class Options(NamedTuple):
    agent: str = ""
    username: str | None = None
    client: str | None = None
    part: int = 1
    part_count: int = 1
    # The client keeps this much of the output, if it was set up to keep more than usual.
    keeps: int = 0


def read_part(given: str) -> tuple[int, int] | None:
    """Return (2, 8) for "2/8", and None for what is no such part."""
    found = re.fullmatch(r"([1-9]\d?)/([1-9]\d?)", given)
    if found and int(found[1]) <= int(found[2]):
        return int(found[1]), int(found[2])
    return None
