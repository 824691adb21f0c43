"""Says how long a hook waits for the server, and stops waiting then."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from onmyradar.core import limits
from onmyradar.core.refusals import Invalid

T = TypeVar("T")


def within(seconds: float, work: Callable[[], T]) -> T:
    """Return the work's result, or raise TimeoutError if it takes longer than `seconds`.

    A socket's own timeout would not bound a name lookup.
    """
    results: list[T] = []
    errors: list[Exception] = []

    def attempt() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(seconds)
    if errors:
        raise errors[0]
    if not results:
        raise TimeoutError
    return results[0]


def seconds_to_wait() -> float:
    """Return how long a hook that brings no load waits for the server."""
    try:
        return float(os.environ.get("ONMYRADAR_HOOK_SECONDS") or limits.HOOK_SECONDS)
    except ValueError:
        raise Invalid("ONMYRADAR_HOOK_SECONDS must be a number, such as 1.5.") from None


def seconds_for_a_load() -> float:
    with suppress(Invalid):  # `doctor` reports a variable that is no number.
        return max(seconds_to_wait(), limits.HOOK_START_SECONDS)
    return limits.HOOK_START_SECONDS
