"""A throwaway installation for the benchmarks."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import django
from django.core.management import call_command
from django.db import connection
from django.test import Client


@contextmanager
def temporary_installation() -> Iterator[tuple[Any, Any]]:
    """Yields a user and their agent. Import services only inside it.

    On SQLite; or, given DATABASE_URL, in a database that it creates beside that one and drops
    afterwards.
    """
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        os.environ.update(ONMYRADAR_HOME=folder, DJANGO_SETTINGS_MODULE="onmyradar.settings")
        django.setup()
        if connection.vendor == "sqlite":
            call_command("migrate", verbosity=0)
        else:
            cleanup.callback(
                connection.creation.destroy_test_db, connection.settings_dict["NAME"], verbosity=0
            )
            connection.settings_dict["TEST"]["NAME"] = f"onmyradar_benchmark_{os.getpid()}"
            connection.creation.create_test_db(verbosity=0, serialize=False)
        yield _owner_and_agent()


def lasting_installation(folder: Path) -> tuple[Any, Any]:
    """The same, kept for the next run in the folder, or in the database of DATABASE_URL."""
    os.environ.update(ONMYRADAR_HOME=str(folder), DJANGO_SETTINGS_MODULE="onmyradar.settings")
    django.setup()
    call_command("migrate", verbosity=0)
    from onmyradar.accounts.models import User

    owner = User.objects.order_by("pk").first()
    if owner is None:
        return _owner_and_agent()
    agent = owner.agents.filter(name="benchmark").first()
    if owner.username != "owner" or agent is None:
        sys.exit("That installation is not a benchmark's. Give a new folder and an empty database.")
    return owner, agent


def _owner_and_agent() -> tuple[Any, Any]:
    from onmyradar.accounts import users
    from onmyradar.agents import agents

    owner = users.create(username="owner", password="benchmark-password", is_admin=True)
    return owner, agents.create(owner.actor, name="benchmark")


def signed_in_client(user: Any) -> Client:
    client = Client(headers={"host": "localhost"})
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return client


def import_found(actor: Any, found: list[Any], address: str = "") -> Any:
    """Import these file sets as the command does, and return the plan."""
    from onmyradar.transfer.importer import applying, planning
    from onmyradar.transfer.importer.choices import Choices

    choices = Choices()
    choices.aim(found, agent=address, company="", answer="")
    plan = planning.make(actor, found, choices)
    applying.apply(plan)
    return plan
