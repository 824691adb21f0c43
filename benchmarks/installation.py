"""A throwaway installation for the benchmarks."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import django
from django.core.management import call_command
from django.db import connection
from django.test import Client


@contextmanager
def temporary_installation() -> Iterator[tuple[Any, Any]]:
    """Yields a user and their agent. Import services only inside it.

    On SQLite; or, given DATABASE_URL, in a database that it creates beside that one and drops afterwards.
    """
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        os.environ.update(ONMYRADAR_HOME=folder, DJANGO_SETTINGS_MODULE="onmyradar.settings")
        django.setup()
        if connection.vendor == "sqlite":
            call_command("migrate", verbosity=0)
        else:
            cleanup.callback(connection.creation.destroy_test_db, connection.settings_dict["NAME"], verbosity=0)
            connection.settings_dict["TEST"]["NAME"] = f"onmyradar_benchmark_{os.getpid()}"
            connection.creation.create_test_db(verbosity=0, serialize=False)
        from onmyradar.accounts import users
        from onmyradar.agents import agents

        owner = users.create(username="owner", password="benchmark-password", is_admin=True)
        yield owner, agents.create(owner.actor, name="benchmark")


def signed_in_client(user: Any) -> Client:
    client = Client(headers={"host": "localhost"})
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return client
