"""Tells a full disk from other failures, whichever database or file met it."""

import errno

# SHMSIZE: SQLite found no room for the small file through which its connections share the database.
_SQLITE = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
_POSTGRESQL = "53100"


def is_full(error: BaseException | None) -> bool:
    """Looks at its causes too: Django wraps a driver's error, and cleaning up may raise another."""
    if error is None:
        return False
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorname", None) in _SQLITE
        or getattr(error, "sqlstate", None) == _POSTGRESQL
        or is_full(error.__cause__ or error.__context__)
    )
