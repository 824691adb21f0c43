import sys

import click

from onmyradar.accounts import tokens, users
from onmyradar.cli.base import DatabaseCommand, acting_user
from onmyradar.cli.start import user_option
from onmyradar.core.refusals import Invalid

_password_option = click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")


@click.group()
def user() -> None:
    """Add users and set passwords."""


@user.command(cls=DatabaseCommand)
@click.argument("name")
@click.option("--admin", is_flag=True, help="Let them invite and deactivate people.")
@_password_option
def add(name: str, admin: bool, password_stdin: bool) -> None:
    """Add a user."""
    added = users.create(username=name, password=_password(password_stdin), is_admin=admin)
    click.echo(f"Added {'administrator' if admin else 'user'} {added}.")


@user.command(cls=DatabaseCommand)
@click.argument("name")
@_password_option
def password(name: str, password_stdin: bool) -> None:
    """Set a user's password, and sign them out everywhere."""
    person = users.get_active(name)
    users.set_password(person, password=_password(password_stdin))
    click.echo(f"Changed the password of {person}.")


@click.group()
def token() -> None:
    """Make tokens for MCP clients."""


@token.command(cls=DatabaseCommand)
@user_option
@click.option("--label", default="", help="Where the token will be used.")
def create(username: str | None, label: str) -> None:
    """Print a new token. It is shown only this once."""
    click.echo(tokens.create(acting_user(username).actor, label=label))


def _password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not sys.stdin.isatty():
        raise Invalid("There is no terminal to ask for the password. Pipe it in with --password-stdin.")
    return click.prompt("Password", hide_input=True, confirmation_prompt=True)
