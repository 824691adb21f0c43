"""What a command may need before Django is set up."""

import os

import click

TOOL_NAME = "command line"

user_option = click.option("--user", "username", metavar="NAME", help="Optional when there is only one user.")


def set_up_django() -> None:
    import django
    from django.apps import apps

    if not apps.ready:
        os.environ["DJANGO_SETTINGS_MODULE"] = "onmyradar.settings"
        django.setup()
