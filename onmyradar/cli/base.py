"""What every command shares: a ready database or a server, and the user to act as."""

import gc
import json
import sys
from collections.abc import Callable
from dataclasses import replace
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
from onmyradar.cli import credential, server
from onmyradar.cli.start import TOOL_NAME, print_safely
from onmyradar.core import disk, locks
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.operations.registry import OPERATIONS
from onmyradar.search import index

Row = dict[str, Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")


class DatabaseCommand(click.Command):
    """Creates or migrates the database first, so that any command can be the first one."""

    def invoke(self, ctx: click.Context) -> Any:
        _open_database()
        return super().invoke(ctx)


def perform(route: str, username: str | None, **arguments: Any) -> dict[str, Any]:
    """Runs an operation: on the server that one is signed in to, or else on this machine's data, as a person."""
    if signed_in := credential.current(username):
        return server.call(signed_in, route, arguments)
    return OPERATIONS[route](replace(local_actor(username), tool=TOOL_NAME), **arguments)


def local_actor(username: str | None) -> Actor:
    _open_database()
    return acting_user(username).actor


def print_listing(rows: list[Row], line: Callable[[Row], str], *, as_json: bool, empty: str) -> None:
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
    connection.settings_dict["NAME"] = f"{Path(connection.settings_dict['NAME']).as_uri()}?vfs=unix-excl"


def acting_user(username: str | None) -> User:
    if username:
        return users.get_active(username)
    active = list(User.objects.filter(is_active=True)[:2])
    if not active:
        raise Invalid(
            "There is no user yet. Add one with: onmyradar user add NAME --admin. To use a server: onmyradar login URL"
        )
    if len(active) > 1:
        raise Invalid("There are several users. Say which with --user.")
    return active[0]
