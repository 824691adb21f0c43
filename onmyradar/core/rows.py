"""For the reads that every call makes, or that return thousands of rows. There the ORM costs more than the query."""

from collections.abc import Sized
from typing import Any, TypeVar

from django.db import connection
from django.db.backends.signals import connection_created
from django.db.models import Model, QuerySet
from django.db.transaction import TransactionManagementError
from django.dispatch import receiver

Row = TypeVar("Row", bound=Model)


def unconverted(values: "QuerySet[Any, Any]") -> list[Any]:
    """The rows of a `values_list` as the driver gives them. On SQLite a boolean is then 0 or 1."""
    sql, parameters = values.query.sql_with_params()
    return selected(sql, *parameters)


def selected(sql: str, *parameters: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def first(model: type[Row], sql: str, *parameters: object) -> Row | None:
    return next(iter(model._default_manager.raw(sql, parameters)), None)


def locked(model: type[Row], pk: int) -> Row | None:
    """Lock a row until the transaction ends, and return it as it is now.

    On SQLite the transaction holds the only write lock already.
    """
    if not connection.in_atomic_block:
        raise TransactionManagementError("A row can be locked only inside a transaction.")
    return next(iter(model._default_manager.select_for_update(no_key=True).filter(pk=pk)), None)


def number(sql: str, *parameters: Any) -> int:
    return selected(sql, *parameters)[0][0]


def marks(values: Sized) -> str:
    """For `IN`."""
    return f"({', '.join(['%s'] * len(values)) or 'NULL'})"


@receiver(connection_created)
def _without_jit(connection: Any, **_: object) -> None:
    """PostgreSQL spends seconds compiling a query with many checks of access, which then runs in milliseconds."""
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off")
