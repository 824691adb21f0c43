"""Detects a full disk, and frees room on it.

Room is freed a little at a time, because all of SQLite's writers wait for one lock.
"""

import errno
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from django.db import OperationalError, connection, transaction

if TYPE_CHECKING:  # Every command imports this module, and the models are slow to import.
    from django.db.models import QuerySet

# SHMSIZE means that SQLite found no room for the small file that its connections share.
_SQLITE = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
_POSTGRESQL = "53100"
_PAUSE_SECONDS = 0.1
_INCREMENTAL = 2
_PAGES_AT_ONCE = 2_000
_READER_MILLISECONDS = 500
_READER_TRIES = 10


def is_full(error: BaseException | None) -> bool:
    """Say whether an error, or one of its causes, means that the disk is full.

    Causes count because Django wraps a driver's error, and cleaning up may raise another.
    """
    if error is None:
        return False
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorname", None) in _SQLITE
        or getattr(error, "sqlstate", None) == _POSTGRESQL
        or is_full(error.__cause__ or error.__context__)
    )


def give_way() -> None:
    """Pause between a long job's transactions on SQLite, so that other writers get a turn."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(_PAUSE_SECONDS)


def erase(
    expired: "QuerySet[Any]", *, at_once: int, lock: Callable[[], object] = lambda: None
) -> int:
    """Delete the rows in transactions of `at_once` each, and return how many were deleted.

    `lock` is called at the start of each transaction.
    """
    count = 0
    while keys := list(expired.values_list("pk", flat=True)[:at_once]):
        with transaction.atomic():
            lock()
            batch = expired.filter(pk__in=keys).select_for_update(of=["self"])
            still_expired = list(batch.values_list("pk", flat=True))
            expired.model.objects.filter(pk__in=still_expired).delete()
        count += len(still_expired)
        give_way()
    return count


def shrink() -> None:
    """Give SQLite's free pages back to the disk. PostgreSQL reuses its own."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    try:
        if _run("PRAGMA auto_vacuum") != _INCREMENTAL:
            _run("PRAGMA auto_vacuum = INCREMENTAL")
            _run("VACUUM")  # Only a file that is written anew takes that setting.
        for _ in range(0, _run("PRAGMA freelist_count"), _PAGES_AT_ONCE):
            # An ordinary `execute` would stop after the first page.
            with connection.wrap_database_errors:
                connection.connection.executescript(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
            give_way()
        empty_log()
    except OperationalError as error:
        if not is_full(error):
            raise


def empty_log() -> bool:
    """Empty SQLite's write-ahead log, and say whether that worked.

    It fails while a long read, such as a backup, needs the log. Each try is short, because writers
    wait meanwhile.
    """
    usual = _run("PRAGMA busy_timeout")
    _run(f"PRAGMA busy_timeout = {_READER_MILLISECONDS}")
    try:
        for _ in range(_READER_TRIES):
            is_busy = _run("PRAGMA wal_checkpoint(TRUNCATE)")
            if not is_busy:
                return True
            give_way()
        return False
    finally:
        _run(f"PRAGMA busy_timeout = {usual}")


def _run(sql: str) -> int:
    """Run a statement, and return the first value of its result, or 0 if it has none."""
    with connection.cursor() as cursor:
        return (cursor.execute(sql).fetchone() or [0])[0]
