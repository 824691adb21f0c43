"""Opens this machine's database for a command, and finds the user that it acts as."""

import gc
import sys
from pathlib import Path
from typing import Any

import click
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from onmyradar import installation
from onmyradar.accounts import users
from onmyradar.accounts.models import User
from onmyradar.core import disk, locks
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.search import index


class DatabaseCommand(click.Command):
    """Creates or migrates the database first, so that the command can be the first one."""

    def invoke(self, ctx: click.Context) -> Any:
        _open_database()
        return super().invoke(ctx)


def local_actor(username: str | None) -> Actor:
    open_installation()
    return _acting_user(username).actor


def open_installation() -> None:
    """Open the database. Refuse if there is none, since a new one would have no user."""
    if connection.vendor == "sqlite":
        exists = (settings.DATA_FOLDER / installation.SQLITE_FILE).exists()
    else:
        exists = User._meta.db_table in connection.introspection.table_names()
    if not exists:
        raise _no_user()
    _open_database()


def _open_database() -> None:
    if not _prepare_unless_full():
        _open_alone()
        prepare_database()


def prepare_database() -> None:
    """Create the data folder if it is missing, and apply any new migrations."""
    if installation.creates_data_later:
        settings.SECRET_KEY = installation.create_data(settings.DATA_FOLDER)
    with locks.held("migrate"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            # The OAuth toolkit goes first, as every table of ours slows each of its many steps.
            executor.migrate(executor.loader.graph.leaf_nodes("oauth2_provider"))
            call_command("migrate", interactive=False, verbosity=0)
            index.catch_up()


def _prepare_unless_full() -> bool:
    """Prepare the database. Return False if a full disk stops SQLite from opening it."""
    try:
        prepare_database()
    except OperationalError as error:
        if connection.vendor == "sqlite" and sys.platform != "win32" and disk.is_full(error):
            return False
        raise
    return True


def _open_alone() -> None:
    """Open SQLite without the file that its first connection must create.

    That works on a full disk. Other processes wait until this one ends.
    """
    connection.close()
    gc.collect()  # Django leaves open a connection that it could not set up.
    connection.settings_dict["NAME"] = (
        f"{Path(connection.settings_dict['NAME']).as_uri()}?vfs=unix-excl"
    )


def _acting_user(username: str | None) -> User:
    if username:
        return users.get_active(username)
    active = list(User.objects.filter(is_active=True)[:2])
    if not active:
        raise _no_user()
    if len(active) > 1:
        raise Invalid("There are several users. Say which with --user.")
    return active[0]


def _no_user() -> Invalid:
    advice = "Add one with: onmyradar user add NAME --admin. To use a server: onmyradar login URL"
    if settings.PUBLIC_URL:
        advice = (
            "ONMYRADAR_URL is set, but ONMYRADAR_TOKEN is not. "
            "Make a token on that server's Connect page."
        )
    return Invalid(f"There is no user yet. {advice}")
