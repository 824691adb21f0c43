"""The `onmyradar` command."""

import io
import os
import sys
from typing import NoReturn

import click
import django
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError

from onmyradar.core.refusals import Refusal


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "onmyradar.settings"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may lack a file name's letters.
    try:
        django.setup()
        from onmyradar.cli.commands import onmyradar  # Commands import models, which need Django set up.

        onmyradar.main(prog_name="onmyradar", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as usage:
        usage.show()
        sys.exit(usage.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("Interrupted.", 130)
    except DatabaseError as error:
        _fail(f"The database cannot be used: {error}")
    except (Refusal, ImproperlyConfigured, OSError) as error:
        _fail(str(error))


def _fail(message: str, status: int = 1) -> NoReturn:
    click.echo(f"Error: {' '.join(message.split())}", err=True)
    sys.exit(status)
