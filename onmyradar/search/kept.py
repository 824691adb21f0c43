"""What a worker keeps of each scope between calls, for as long as its change number stays the same.

It knows nothing of access: callers check that first, on every call.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from onmyradar.core import limits
from onmyradar.search import change_numbers

T = TypeVar("T")
Read = tuple[str, T, int]  # A scope, what was read of it, and about how many bytes that takes.

_BYTES_BESIDE = 1_000


class _Kept(NamedTuple):
    number: str
    value: Any
    size: int


class _Store:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.items = OrderedDict[Hashable, _Kept]()  # The least recently used first.
        self.size = 0

    def get(self, key: Hashable, number: str | None) -> _Kept | None:
        with self.lock:
            if key in self.items and self.items[key].number == number:
                self.items.move_to_end(key)
                return self.items[key]
            self._drop(key)
            return None

    def put(self, key: Hashable, item: _Kept) -> None:
        with self.lock:
            self._drop(key)
            self.items[key] = item
            self.size += item.size
            while self.size > limits.KEPT_BYTES:
                self._drop(next(iter(self.items)))

    def _drop(self, key: Hashable) -> None:
        if dropped := self.items.pop(key, None):
            self.size -= dropped.size


_store = _Store()


def each(
    what: Hashable, scopes: Collection[str], read: Callable[[Collection[str]], Iterable[Read[T]]]
) -> Iterator[T]:
    """In no order. `read` gets the scopes that are not kept. Callers share the values, and must not change them."""
    store = _store  # What is being read during a `clear` goes with the old store.
    # The numbers come first. A write in between then leaves a newer value under a number that is never seen again.
    numbers = change_numbers.of(scopes) if scopes else {}
    found = {scope: store.get((what, scope), numbers.get(scope)) for scope in scopes}
    yield from (item.value for item in found.values() if item)
    missing = [scope for scope, item in found.items() if not item]
    room = limits.KEPT_BYTES * 3 // 4  # One wide search must not push out everything else.
    for scope, value, size in read(missing) if missing else ():
        if scope in numbers and size <= room:
            store.put((what, scope), _Kept(numbers[scope], value, size + _BYTES_BESIDE))
            room -= size
        yield value


def clear() -> None:
    global _store
    _store = _Store()
