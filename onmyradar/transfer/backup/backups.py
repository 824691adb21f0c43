"""Makes and restores backups.

A backup is a zip of one SQLite database, in the schema of the release that wrote it. So the
ordinary migrations bring an old backup up to date, on a scratch copy, before the installation is
touched.
"""

import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, connections, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from onmyradar.accounts.models import User
from onmyradar.agents.models import PERSONAL_NAME, Agent
from onmyradar.core import audit, disk, text
from onmyradar.core.refusals import Invalid
from onmyradar.memories.models import Memory
from onmyradar.search import index
from onmyradar.transfer.backup import scratch, tables

_FORMAT = 1
_MANIFEST = "onmyradar-backup.json"
_DATABASE = "database.sqlite3"
_SCRATCH = "scratch"
_UNREADABLE = (
    BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    ValueError,
    TypeError,
    RuntimeError,
    NotImplementedError,
)


def create(file: Path) -> str:
    """Write a backup, and return what it holds.

    An earlier backup is replaced only once the new one is whole.
    """
    # This is most likely the wrong folder, and it would replace a good backup.
    if not User.objects.exists():
        raise Invalid(
            f"There is nothing to back up in {settings.DATA_FOLDER}. "
            "Check ONMYRADAR_HOME and DATABASE_URL."
        )
    if not file.parent.is_dir():
        raise Invalid(f"There is no folder {file.parent}.")
    if file.exists() and not _is_replaceable(file):
        raise Invalid(f"{file} exists, and is not a backup. Choose another name.")
    scratch.sweep(file.parent)
    with scratch.folder_in(file.parent) as folder:  # The data folder's disk may be full.
        with _opened(folder / _DATABASE):
            if connection.vendor == "sqlite":
                # Migrating gives the same, and takes seconds.
                tables.copy_schema(DEFAULT_DB_ALIAS, _SCRATCH)
            else:
                _migrate()
            with tables.snapshot(DEFAULT_DB_ALIAS):
                tables.copy(DEFAULT_DB_ALIAS, _SCRATCH, tables.last_ids(DEFAULT_DB_ALIAS))
            summary = _summary(_SCRATCH)
        manifest = {
            "format": _FORMAT,
            "version": version("onmyradar"),
            "created": timezone.now().isoformat(),
        }
        draft = folder / "draft.zip"
        draft.touch(mode=0o600)
        with draft.open("wb") as written:
            with ZipFile(written, "w", ZIP_DEFLATED) as archive:
                archive.writestr(_MANIFEST, json.dumps(manifest))
                archive.write(folder / _DATABASE, _DATABASE)
            written.flush()
            os.fsync(written.fileno())
        draft.replace(file)
    audit.record("backup", None, file=file)
    return summary


def restore(file: Path) -> str:
    sweep()
    _require_empty()
    with scratch.folder_in(settings.DATA_FOLDER) as folder:
        _unpack(file, folder / _DATABASE)
        with _opened(folder / _DATABASE):
            last_ids = _checked_and_migrated(file)
            with transaction.atomic():
                if connection.vendor == "postgresql":
                    connection.cursor().execute(
                        f"LOCK TABLE {User._meta.db_table} IN EXCLUSIVE MODE"
                    )
                _require_empty()
                tables.copy(_SCRATCH, DEFAULT_DB_ALIAS, last_ids)
                index.catch_up()
    audit.record("restore", None, file=file)
    return _summary(DEFAULT_DB_ALIAS)


def sweep() -> None:
    """Remove the copies of the database that killed backups and restores have left."""
    scratch.sweep()


def _require_empty() -> None:
    if User.objects.exists():
        raise Invalid(
            "This installation has users, so nothing was restored. "
            "Use a new ONMYRADAR_HOME or database."
        )


def _unpack(file: Path, to: Path) -> None:
    try:
        with ZipFile(file) as archive:
            if json.loads(archive.read(_MANIFEST))["format"] > _FORMAT:
                raise _too_new(file)
            with archive.open(_DATABASE) as packed, to.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
    except _UNREADABLE as error:
        raise _damaged(file, error) from error


def _checked_and_migrated(file: Path) -> dict[str, int]:
    """Check and migrate the copy, and return its last ids, which a migration may forget."""
    try:
        with connections[_SCRATCH].cursor() as cursor:
            cursor.execute("PRAGMA quick_check")
            if (verdict := cursor.fetchone()[0]) != "ok":
                raise _damaged(file, verdict)
        loader = MigrationExecutor(connections[_SCRATCH]).loader
        if not loader.applied_migrations:
            raise _damaged(file, "it holds no tables")
        if loader.applied_migrations.keys() - loader.disk_migrations.keys():
            raise _too_new(file)
        last_ids = tables.last_ids(_SCRATCH)
        _migrate()
        connections[_SCRATCH].check_constraints()
    except DatabaseError as error:
        if disk.is_full(error):
            raise
        raise _damaged(file, error) from error
    return last_ids


def _damaged(file: Path, cause: object) -> Invalid:
    return Invalid(f"{file} is damaged, or is not a backup ({cause}). Nothing was restored.")


def _too_new(file: Path) -> Invalid:
    return Invalid(
        f"{file} comes from a newer On My Radar. Upgrade, then restore it. Nothing was restored."
    )


def _is_replaceable(file: Path) -> bool:
    try:
        with ZipFile(file) as archive:
            return _MANIFEST in archive.namelist()
    except BadZipFile:
        return file.is_file() and not file.stat().st_size


def _migrate() -> None:
    executor = MigrationExecutor(connections[_SCRATCH])
    executor.migrate(executor.loader.graph.leaf_nodes())


def _summary(alias: str) -> str:
    users = text.counted(User._base_manager.using(alias).count(), "user")
    agents = text.counted(
        Agent._base_manager.using(alias).exclude(name=PERSONAL_NAME).count(), "agent"
    )
    memories = text.counted(Memory._base_manager.using(alias).count(), "memory", "memories")
    return f"{users}, {agents} and {memories}"


@contextmanager
def _opened(path: Path) -> Iterator[None]:
    options = {"init_command": "PRAGMA synchronous=OFF"}
    config = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}
    opened = DatabaseWrapper(
        connections.configure_settings({DEFAULT_DB_ALIAS: config})[DEFAULT_DB_ALIAS], _SCRATCH
    )
    connections[_SCRATCH] = opened
    try:
        yield
    finally:
        opened.close()
        del connections[_SCRATCH]
