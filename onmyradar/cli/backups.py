from pathlib import Path

import click

from onmyradar.cli.base import DatabaseCommand
from onmyradar.transfer import backups


@click.command(cls=DatabaseCommand)
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write the whole installation to FILE. The server may go on running."""
    click.echo(f"Backed up {backups.create(file)} to {file}.")


@click.command(cls=DatabaseCommand)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill an installation that has no users from a backup, whichever database either has."""
    click.echo(f"Restored {backups.restore(file)}.")
