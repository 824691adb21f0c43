"""What every command shares: a ready database or a server, and the user to act as."""

import gc
import json
import sys
from collections.abc import Callable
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
from onmyradar.cli.start import print_safely
from onmyradar.core import disk, locks
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.search import index

Row = dict[str, Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")


class DatabaseCommand(click.Command):
    """Creates or migrates the database first, so that the command can be the first one."""

    def invoke(self, ctx: click.Context) -> Any:
        _open_database()
        return super().invoke(ctx)


def local_actor(username: str | None) -> Actor:
    open_installation()
    return _acting_user(username).actor


def open_installation() -> None:
    """Where there is none, refuse without making one: a new one would have nothing to read, and no user."""
    if connection.vendor == "sqlite":
        exists = (settings.DATA_FOLDER / installation.SQLITE_FILE).exists()
    else:
        exists = User._meta.db_table in connection.introspection.table_names()
    if not exists:
        raise _no_user()
    _open_database()


def print_listing(
    rows: list[Row], line: Callable[[Row], str], *, as_json: bool, empty: str
) -> None:
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    elif rows or empty:
        print_safely("\n".join(map(line, rows)) or empty)


def _open_database() -> None:
    if not _prepare_unless_full():
        _open_alone()
        prepare_database()


def prepare_database() -> None:
    if installation.creates_data_later:
        settings.SECRET_KEY = installation.create_data(settings.DATA_FOLDER)
    with locks.held("migrate"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            # First, as each of the toolkit's many steps is slower for every table of ours that is already there.
            executor.migrate(executor.loader.graph.leaf_nodes("oauth2_provider"))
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
        advice = "ONMYRADAR_URL is set, but ONMYRADAR_TOKEN is not. Make a token on that server's Connect page."
    return Invalid(f"There is no user yet. {advice}")
