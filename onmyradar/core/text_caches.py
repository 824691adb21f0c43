"""Keeps track of a worker's caches that hold people's text, so that Redact can empty them."""

from collections.abc import Callable
from functools import lru_cache
from typing import ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_clearers: list[Callable[[], None]] = []


def cached(size: int) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Return a decorator like `lru_cache`, whose cache `clear` empties."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        with_cache = lru_cache(size)(function)
        _clearers.append(with_cache.cache_clear)
        return cast(Callable[Arguments, Result], with_cache)

    return decorate


def clear() -> None:
    for clear_one in _clearers:
        clear_one()
