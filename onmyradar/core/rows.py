"""Read single rows in plain SQL or under a lock, and set up PostgreSQL's connections."""

from typing import Any, TypeVar

from django.db import connection
from django.db.backends.signals import connection_created
from django.db.models import Model
from django.db.transaction import TransactionManagementError
from django.dispatch import receiver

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


@receiver(connection_created)
def _without_jit(connection: Any, **_: object) -> None:
    """Turn off PostgreSQL's JIT compiler on each new connection.

    It spends seconds compiling a query with many checks of access, which then runs in milliseconds.
    """
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off")
