"""What every command shares: a ready database, and the user to act as."""

import gc
import sys
from pathlib import Path
from typing import Any

import click
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from onmyradar.accounts import users
from onmyradar.accounts.models import User
from onmyradar.core import disk, locks
from onmyradar.core.refusals import Invalid
from onmyradar.search import index


class DatabaseCommand(click.Command):
    """Creates or migrates the database first, so that any command can be the first one."""

    def invoke(self, ctx: click.Context) -> Any:
        if not _prepare_unless_full():
            _open_alone()
            prepare_database()
        return super().invoke(ctx)


def prepare_database() -> None:
    with locks.held("migrate"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)
            index.catch_up()


def _prepare_unless_full() -> bool:
    try:
        prepare_database()
    except OperationalError as error:
        if connection.vendor == "sqlite" and sys.platform != "win32" and disk.is_full(error):
            return False
        raise
    return True


def _open_alone() -> None:
    """Reads SQLite without the file that its first connection must create. Other processes wait until we end."""
    connection.close()
    gc.collect()  # Django leaves open a connection that it could not set up.
    connection.settings_dict["NAME"] = f"{Path(connection.settings_dict['NAME']).as_uri()}?vfs=unix-excl"


def acting_user(username: str | None) -> User:
    if username:
        return users.get_active(username)
    active = list(User.objects.filter(is_active=True)[:2])
    if not active:
        raise Invalid("There is no user yet. Add one with: onmyradar user add NAME --admin")
    if len(active) > 1:
        raise Invalid("There are several users. Say which with --user.")
    return active[0]
