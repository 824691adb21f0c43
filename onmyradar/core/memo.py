"""Lets a large write do its slow work on text before it takes a lock, and use the results under the lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_results = ContextVar[dict[object, Any] | None]("results", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    token = _results.set({})
    try:
        yield
    finally:
        _results.reset(token)


def remembered(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Inside `remembering`, it runs once for the same arguments. So its callers must not change the result."""

    @wraps(work)
    def once(*given: Arguments.args, **named: Arguments.kwargs) -> Result:
        results = _results.get()
        if results is None:
            return work(*given, **named)
        key = (work, *(tuple(each.items()) if isinstance(each, dict) else each for each in (*given, named)))
        if key not in results:
            results[key] = work(*given, **named)
        return results[key]

    return once
