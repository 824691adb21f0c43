"""For the reads that every call makes, or that return thousands of rows. There the ORM costs more than the query."""

from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

Row = TypeVar("Row", bound=Model)


def unconverted(values: "QuerySet[Any, Any]") -> list[Any]:
    """The rows of a `values_list` as the driver gives them. On SQLite a boolean is then 0 or 1."""
    with connection.cursor() as cursor:
        cursor.execute(*values.query.sql_with_params())
        return cursor.fetchall()


def first(model: type[Row], sql: str, *parameters: object) -> Row | None:
    return next(iter(model._default_manager.raw(sql, parameters)), None)


def number(sql: str, *parameters: Any) -> int:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchone()[0]
