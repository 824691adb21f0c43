"""The commands `backup` and `restore`."""

import signal
from pathlib import Path
from types import FrameType

import click

from onmyradar.cli.database import DatabaseCommand, open_installation
from onmyradar.transfer.backup import backups

# Windows has only some of these signals.
_STOP_SIGNALS = [
    stop
    for stop in signal.Signals
    if stop.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
]


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write the whole installation to FILE. The server may go on running."""
    open_installation()
    _clean_up_when_stopped()
    click.echo(f"Backed up {backups.create(file)} to {file}.")


@click.command(cls=DatabaseCommand)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill an installation that has no users from a backup, whichever database either has."""
    _clean_up_when_stopped()
    click.echo(f"Restored {backups.restore(file)}.")


def _clean_up_when_stopped() -> None:
    """Turn stop signals into KeyboardInterrupt.

    By default they end Python at once, which would leave a plain copy of the database.
    """
    for stop in _STOP_SIGNALS:
        if signal.getsignal(stop) != signal.SIG_IGN:  # nohup, for one, ignores a signal.
            signal.signal(stop, _interrupt)


def _interrupt(number: int, frame: FrameType | None) -> None:
    for stop in _STOP_SIGNALS:
        signal.signal(stop, signal.SIG_IGN)  # A second one must not cut the cleaning short.
    raise KeyboardInterrupt
