"""Sets up Django, and holds what a command may need before that."""

import os
import re

import click
import django
from django import db
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured

from onmyradar import installation
from onmyradar.core import disk
from onmyradar.core.refusals import Refusal

# A command reports these in one line.
EXPECTED_FAILURES = (
    Refusal,
    ImproperlyConfigured,
    OSError,
    db.Error,
)

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")

user_option = click.option(
    "--user", "username", metavar="NAME", help="Optional when there is only one user."
)


def set_up_django() -> None:
    if not apps.ready:
        os.environ["DJANGO_SETTINGS_MODULE"] = "onmyradar.settings"
        installation.creates_data_later = True
        django.setup()


def print_safely(output: str) -> None:
    click.echo(_CONTROLS.sub("\ufffd", output))  # Someone's text must not drive the terminal.


def failure_line(error: Exception) -> str:
    """Return one line that tells the person why a command failed."""
    if disk.is_full(error):
        return "The disk is full. Free some space, then try again."
    message = " ".join(str(error).split())
    if isinstance(error, db.Error):
        return f"The database cannot be used: {message}"
    return message
