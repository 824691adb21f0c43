"""Reads what the command line and the environment tell a hook."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from onmyradar.core import limits
from onmyradar.core.refusals import Invalid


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


def seconds_to_wait() -> float:
    """Return how long a prompt's or a file's hook waits for the server."""
    try:
        return float(os.environ.get("ONMYRADAR_HOOK_SECONDS") or limits.HOOK_SECONDS)
    except ValueError:
        raise Invalid("ONMYRADAR_HOOK_SECONDS must be a number, such as 1.5.") from None


def seconds_for_a_load() -> float:
    with suppress(Invalid):  # `doctor` reports a variable that is no number.
        return max(seconds_to_wait(), limits.HOOK_START_SECONDS)
    return limits.HOOK_START_SECONDS
