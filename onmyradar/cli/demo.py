import click

from onmyradar.cli.base import DatabaseCommand
from onmyradar.demo import build


@click.command(cls=DatabaseCommand)
def demo() -> None:
    """Fill a new installation with two users and an agent to look around in."""
    passwords = build.create()
    click.echo("Created demo/backend, shared with teammate. Start the server and sign in as either:\n")
    for username, password in passwords.items():
        click.echo(f"  {username:<10}{password}")
