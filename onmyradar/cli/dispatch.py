"""Runs a command, and reports its failure in one line."""

import io
import sys
from typing import NoReturn

import click

from onmyradar.cli import client_commands
from onmyradar.cli.startup import EXPECTED_FAILURES, failure_line, set_up_django


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal may lack a file name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _command_group().main(prog_name="onmyradar", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as usage:
        usage.show()
        sys.exit(usage.exit_code)
    except click.ClickException as error:
        status = error.exit_code
        if sys.argv[1:2] == ["hook"]:
            status = 1  # To a client, a hook's status 2 means "block the prompt".
        _fail(" ".join(error.format_message().split()), status)
    except click.Abort:
        _fail("Interrupted.", 130)
    except EXPECTED_FAILURES as error:
        _fail(failure_line(error))


def _command_group() -> click.Group:
    """Return the group that holds the command. Django is set up only if the command needs it."""
    light = click.Group(commands=client_commands.COMMANDS)
    if sys.argv[1:] and sys.argv[1] in light.commands:
        return light
    set_up_django()
    from onmyradar.cli.commands import onmyradar  # The others import models.

    return onmyradar


def _fail(message: str, status: int = 1) -> NoReturn:
    click.echo(f"Error: {message}", err=True)
    sys.exit(status)
