"""The commands that give an installation its users and tokens, or the demo."""

import sys

import click
from django.conf import settings
from django.urls import reverse

from onmyradar import installation
from onmyradar.accounts import identities, sign_in_links, tokens, users
from onmyradar.accounts.models import User
from onmyradar.agents import agents
from onmyradar.cli.database import DatabaseCommand, local_actor
from onmyradar.cli.startup import user_option
from onmyradar.core import limits
from onmyradar.core.refusals import Invalid
from onmyradar.demo import build

_password_option = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input."
)


@click.group()
def user() -> None:
    """Add users, set passwords, and let someone back in."""


@user.command(cls=DatabaseCommand)
@click.argument("name")
@click.option("--admin", is_flag=True, help="Let them invite and deactivate people.")
@_password_option
def add(name: str, admin: bool, password_stdin: bool) -> None:
    """Add a user. While passwords are off, print a link that signs them in."""
    password = None
    if settings.PASSWORDS or password_stdin:
        password = _read_password(password_stdin)
    added = users.create(username=name, password=password, is_admin=admin)
    click.echo(f"Added {'administrator' if admin else 'user'} {added}.")
    if password is None:
        _print_sign_in_link(added)


@user.command(cls=DatabaseCommand)
@click.argument("name")
@_password_option
def password(name: str, password_stdin: bool) -> None:
    """Set a user's password, and sign them out everywhere."""
    person = users.get_active(name)
    users.set_password(person, password=_read_password(password_stdin))
    click.echo(f"Changed the password of {person}.")


@user.command("sign-in-link", cls=DatabaseCommand)
@click.argument("name")
def sign_in_link(name: str) -> None:
    """Print a link that signs a user in once, with no password or provider."""
    _print_sign_in_link(users.get_active(name))


@user.command(cls=DatabaseCommand)
@click.argument("name")
def unlink(name: str) -> None:
    """End a user's link to single sign-on, and sign them out everywhere."""
    person = users.get_active(name)
    identities.unlink(person)
    click.echo(f"Unlinked {person}. To let them in, run: onmyradar user sign-in-link {person}")


@click.group()
def token() -> None:
    """Make tokens for MCP clients."""


@token.command("create")
@user_option
@click.option("--label", default="", help="Where the token will be used.")
@click.option(
    "--agent", "addresses", multiple=True, help="Reach only this agent. Repeat it for several."
)
@click.option("--read-only", is_flag=True, help="Load and read, but change nothing.")
@click.option(
    "--expires", "days", type=int, metavar="DAYS", help="Stop working after so many days."
)
def create_token(
    username: str | None, label: str, addresses: tuple[str, ...], read_only: bool, days: int | None
) -> None:
    """Print a new token. It is shown only this once."""
    actor = local_actor(username)
    agent_ids = None
    if addresses:
        agent_ids = frozenset(agents.get(actor, address).pk for address in addresses)
    reach = tokens.Reach(agent_ids, read_only)
    click.echo(tokens.create(actor, label=label, reach=reach, days=days))


@click.command(cls=DatabaseCommand)
def demo() -> None:
    """Fill a new installation with two users and an agent to look around in."""
    passwords = build.create()
    click.echo(
        "Created demo/backend, shared with teammate, and demo/conventions, shared with everyone."
    )
    click.echo("Start the server and sign in as either:\n")
    for username, password in passwords.items():
        click.echo(f"  {username:<10}{password}")


def _print_sign_in_link(person: User) -> None:
    path = reverse("login-link", args=[sign_in_links.issue(person)])
    click.echo(f"This link signs {person} in once, within {limits.SIGN_IN_LINK_MINUTES} minutes:")
    click.echo(f"\n  {installation.own_address()}{path}\n")
    if not settings.PUBLIC_URL:
        click.echo("If the server has another address, put that at the start of the link.")


def _read_password(from_stdin: bool) -> str:
    users.require_passwords()
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not sys.stdin.isatty():
        raise Invalid(
            "There is no terminal to ask for the password. Pipe it in with --password-stdin."
        )
    return click.prompt("Password", hide_input=True, confirmation_prompt=True)
