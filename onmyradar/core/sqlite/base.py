"""Makes SQLite's writers queue for the write lock.

SQLite has no queue: a writer that finds the database busy sleeps and tries again. One that writes
without pause has the lock back before the sleepers wake. So a writer here first takes the one place
at the head of the queue, and gives it up once it has the write lock. Whoever has just written must
take that place again, and finds the next writer in it.
"""

import re
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

_BEGIN = "BEGIN IMMEDIATE"
_TAKES_THE_LOCK = re.compile(rf"\s*({_BEGIN}|INSERT|UPDATE|DELETE|VACUUM|PRAGMA wal_checkpoint)")
_LOCK_POLL_SECONDS = 0.001
_PLACE_POLL_SECONDS = 0.004  # Every waiting process asks for the place, and only one for the lock.

# A process's threads queue here, so only one of them polls for the place.
_threads = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.execute_wrappers.append(self._in_turn)
        self._timeout: float = self.settings_dict["OPTIONS"]["timeout"]
        self._place_file = f"{self.settings_dict['NAME']}-turn"
        self._place: sqlite3.Connection | None = None

    def close(self) -> None:
        super().close()
        if self._place:
            self._place.close()
            self._place = None

    def _in_turn(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        """Execute a statement, queueing first if it will take the write lock."""
        if self.connection.in_transaction or not _TAKES_THE_LOCK.match(sql):
            return execute(sql, *rest)
        deadline = time.monotonic() + self._timeout
        is_first_thread = _threads.acquire(timeout=self._timeout)
        try:
            # The queue only decides the order. A writer that cannot get in it still has SQLite's
            # own lock.
            with suppress(sqlite3.OperationalError):
                _when_free(self._take_place, deadline, _PLACE_POLL_SECONDS)
            if sql == _BEGIN:
                return self._begin_promptly(lambda: execute(sql, *rest), deadline)
            return execute(sql, *rest)
        finally:
            if self._place:
                self._place.rollback()
            if is_first_thread:
                _threads.release()

    def _take_place(self) -> None:
        """Take the place at the head of the queue, or raise if another writer has it.

        The place is SQLite's lock on an empty file. That works on every system, at a tenth of
        filelock's cost.
        """
        if self._place is None:
            place = sqlite3.connect(
                self._place_file, timeout=0, isolation_level=None, check_same_thread=False
            )
            place.execute("PRAGMA journal_mode = OFF")
            self._place = place
        self._place.execute(_BEGIN)

    def _begin_promptly(self, begin: Callable[[], Any], deadline: float) -> Any:
        """Begin a transaction, polling for the write lock until the deadline.

        SQLite's own wait sleeps for up to 100 ms at a time, and the whole queue would idle behind
        it.
        """
        self.connection.execute("PRAGMA busy_timeout = 0")
        try:
            return _when_free(begin, deadline, _LOCK_POLL_SECONDS)
        finally:
            self.connection.execute(f"PRAGMA busy_timeout = {self._timeout * 1000:.0f}")


def _when_free(attempt: Callable[[], Any], deadline: float, pause: float) -> Any:
    """Return the result of `attempt`, retrying until the deadline while SQLite is busy."""
    while True:
        try:
            return attempt()
        except (sqlite3.OperationalError, OperationalError) as error:
            cause = error.__cause__ or error
            error_name = getattr(cause, "sqlite_errorname", "")
            is_busy = error_name in ("SQLITE_BUSY", "SQLITE_BUSY_RECOVERY")
            if not is_busy or time.monotonic() > deadline:
                raise
        time.sleep(pause)
