"""A throwaway installation on SQLite for the benchmarks."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import django
from django.core.management import call_command
from django.test import Client


@contextmanager
def temporary_installation() -> Iterator[tuple[Any, Any]]:
    """Yields a user and their agent. Import services only inside it."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(ONMYRADAR_HOME=folder, DJANGO_SETTINGS_MODULE="onmyradar.settings")
        os.environ.pop("DATABASE_URL", None)
        django.setup()
        call_command("migrate", verbosity=0)
        from onmyradar.accounts import users
        from onmyradar.agents import services as agents

        owner = users.create(username="owner", password="benchmark-password", is_admin=True)
        yield owner, agents.create(owner.actor, name="benchmark")


def signed_in_client(user: Any) -> Client:
    client = Client(headers={"host": "localhost"})
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return client
