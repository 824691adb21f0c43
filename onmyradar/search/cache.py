"""Each worker caches what it has read of a scope, until the scope's change number moves.

The cache knows nothing of access. Callers check that first, on every call.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from onmyradar.core import limits
from onmyradar.search import change_numbers

T = TypeVar("T")
Read = tuple[str, T, int]  # A scope, what was read of it, and about how many bytes that takes.

_OVERHEAD_BYTES = 1_000
_SHARE_ONE_CALL_MAY_EVICT = 1 / 8  # One wide search must not push out everything else.


class _Item(NamedTuple):
    change_number: str
    value: Any
    size: int


class _Store:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.items = OrderedDict[Hashable, _Item]()  # The least recently used comes first.
        self.size = 0

    def get(self, key: Hashable) -> _Item | None:
        with self.lock:
            if key in self.items:
                self.items.move_to_end(key)
            return self.items.get(key)

    def put(self, key: Hashable, item: _Item) -> None:
        with self.lock:
            self._drop(key)
            self.items[key] = item
            self.size += item.size
            while self.size > limits.CACHE_BYTES:
                self._drop(next(iter(self.items)))

    def _drop(self, key: Hashable) -> None:
        if dropped := self.items.pop(key, None):
            self.size -= dropped.size


_store = _Store()


def values_for(
    what: Hashable, scopes: Collection[str], read: Callable[[Collection[str]], Iterable[Read[T]]]
) -> Iterator[T]:
    """Yield the value called `what` for each scope, in no order.

    `read` is given the scopes that have no current value. Callers share the values, and must not
    change them.
    """
    store = _store  # What is being read during a `clear` goes with the old store.
    # The numbers are read first. A write in between then leaves a newer value under a number that
    # is never seen again.
    numbers = change_numbers.current(scopes)
    missing = []
    for scope in scopes:
        item = store.get((what, scope))
        if item and item.change_number == numbers.get(scope):
            yield item.value
        else:
            missing.append(scope)
    if not missing:
        return
    room = limits.CACHE_BYTES * (1 + _SHARE_ONE_CALL_MAY_EVICT) - store.size
    for scope, value, size in read(missing):
        if scope in numbers and size <= room:
            store.put((what, scope), _Item(numbers[scope], value, size + _OVERHEAD_BYTES))
            room -= size
        yield value


def last_value(what: Hashable, scope: str) -> Any:
    """Return the cached value, however old, or None. `read` may build on it."""
    item = _store.get((what, scope))
    return item.value if item else None


def clear() -> None:
    global _store
    _store = _Store()
