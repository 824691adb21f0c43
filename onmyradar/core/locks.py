"""Provides locks that span every process and host of an installation.

A process that dies lets go of its locks.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection
from filelock import FileLock, Timeout


@contextmanager
def held(name: str, *, wait: bool = True) -> Iterator[bool]:
    """Hold the named lock for the block, and yield whether it was acquired.

    That can be False only without `wait`.
    """
    take_lock = _on_file if connection.vendor == "sqlite" else _in_postgresql
    with take_lock(name, wait) as is_held:
        yield is_held


@contextmanager
def _on_file(name: str, wait: bool) -> Iterator[bool]:
    lock = FileLock(settings.DATA_FOLDER / f"{name}.lock")
    with suppress(Timeout):
        lock.acquire(blocking=wait)
    try:
        yield lock.is_locked
    finally:
        lock.release()


@contextmanager
def _in_postgresql(name: str, wait: bool) -> Iterator[bool]:
    number = zlib.crc32(f"onmyradar {name}".encode())
    with connection.cursor() as cursor:
        if wait:
            cursor.execute("SELECT pg_advisory_lock(%s)", [number])
            is_held = True
        else:
            cursor.execute("SELECT pg_try_advisory_lock(%s)", [number])
            is_held = cursor.fetchone()[0]
    try:
        yield is_held
    finally:
        if is_held:
            # A connection that is lost has let go already.
            with suppress(Error), connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [number])
