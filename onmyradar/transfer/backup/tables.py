"""Copies every row that matters from one database to another, exactly, whichever kind each is."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.apps import apps
from django.db import connections, transaction
from django.db.migrations.recorder import MigrationRecorder

# The search index is rebuilt. The rest is sign-ins, failed sign-ins, uploads, replies to forms and
# Django's own.
_LEFT_OUT = {
    "search",
    "sessions",
    "axes",
    "auth",
    "contenttypes",
    "transfer.Upload",
    "transfer.UploadResult",
    "web",
}
_BATCH = 200


def kept_models() -> list[Any]:
    every = apps.get_models(include_auto_created=True)
    return [model for model in every if not _LEFT_OUT & {model._meta.app_label, model._meta.label}]


@contextmanager
def snapshot(alias: str) -> Iterator[None]:
    """Let the reads inside it see one moment, without holding up any writer."""
    connection = connections[alias]
    with connection.cursor() as cursor:
        is_sqlite = connection.vendor == "sqlite"
        cursor.execute(
            "BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        )
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def copy_schema(source: str, target: str) -> None:
    """Copy a SQLite database's schema to an empty one, with the record of its migrations."""
    with connections[source].cursor() as cursor:
        cursor.execute(
            "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' "
            "ORDER BY type != 'table'"
        )
        schema = cursor.fetchall()
    virtual = tuple(f"{name}_" for _, name, sql in schema if sql.startswith("CREATE VIRTUAL"))
    with connections[target].cursor() as cursor:
        for _, name, sql in schema:
            # A virtual table makes its own tables.
            if not (sql.startswith("CREATE TABLE") and name.startswith(virtual)):
                cursor.execute(sql)
    applied = MigrationRecorder(connections[source]).migration_qs
    MigrationRecorder(connections[target]).migration_qs.bulk_create(applied)


def copy(source: str, target: str, last_ids: dict[str, int]) -> None:
    """Replace the target's rows. Both databases have today's schema."""
    connection = connections[target]
    with transaction.atomic(target), connection.cursor() as cursor:
        for model in kept_models():
            # Not bulk_create, which would stamp new dates over the old.
            fields = model._meta.concrete_fields
            table = connection.ops.quote_name(model._meta.db_table)
            columns = ", ".join(connection.ops.quote_name(field.column) for field in fields)
            insert = f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
            stored = model._base_manager.using(source).order_by("pk").values().iterator(_BATCH)
            rows = (
                [field.get_db_prep_save(row[field.attname], connection) for field in fields]
                for row in stored
            )
            cursor.execute(f"DELETE FROM {table}")
            while batch := list(islice(rows, _BATCH)):
                cursor.executemany(insert, batch)
        connection.check_constraints()
        _continue_ids(target, last_ids)


def last_ids(alias: str) -> dict[str, int]:
    """Return the last id that each table has given out.

    Records of what was erased still name its id, so an id must never be given out twice.
    """
    connection = connections[alias]
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT name, seq FROM sqlite_sequence")
            return dict(cursor.fetchall())
        found = {}
        for table, column in _numbered():
            cursor.execute(
                "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s)::regclass)",
                [table, column],
            )
            found[table] = cursor.fetchone()[0] or 0
        return found


def _continue_ids(alias: str, last: dict[str, int]) -> None:
    connection = connections[alias]
    with connection.cursor() as cursor:
        for table, column in _numbered():
            cursor.execute(f"SELECT MAX({column}) FROM {table}")
            highest = max(cursor.fetchone()[0] or 0, last.get(table, 0))
            if connection.vendor == "sqlite":
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute(
                    "INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, highest]
                )
            elif highest:
                cursor.execute(
                    "SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, column, highest]
                )


def _numbered() -> list[tuple[str, str]]:
    return [
        (model._meta.db_table, model._meta.pk.column)
        for model in kept_models()
        if model._meta.auto_field
    ]
