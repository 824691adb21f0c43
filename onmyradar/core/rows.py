"""Read single rows in plain SQL or under a lock."""

from typing import TypeVar

from django.db import connection
from django.db.models import Model
from django.db.transaction import TransactionManagementError

Row = TypeVar("Row", bound=Model)


def first(model: type[Row], sql: str, *parameters: object) -> Row | None:
    """Run a SQL query, and return its first row as an instance of the model, or None."""
    return next(iter(model._default_manager.raw(sql, parameters)), None)


def locked(model: type[Row], pk: int) -> Row | None:
    """Lock a row until the transaction ends, and return it as it is now.

    On SQLite the transaction holds the only write lock already.
    """
    if not connection.in_atomic_block:
        raise TransactionManagementError("A row can be locked only inside a transaction.")
    return next(iter(model._default_manager.select_for_update(no_key=True).filter(pk=pk)), None)
