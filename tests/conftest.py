import os
import shutil
import uuid
from functools import partial

import psycopg
import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.db import connection
from django.db.models.signals import post_migrate
from filelock import FileLock
from hypothesis import HealthCheck, settings

from onmyradar.accounts import tokens
from onmyradar.agents import agents
from onmyradar.search import embedding_model
from tests.support import build
from tests.support.git import Repo
from tests.support.server import (
    Server,
    SharedServer,
    environment,
    environment_of_test_database,
    migrated,
    postgresql_url,
    run,
)

# Playwright leaves an event loop running in the thread in which tests then use the ORM.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=80,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Nothing reads these rows, which Django would write again after every test that empties the tables.
post_migrate.disconnect(create_contenttypes)
post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")

_ON_EITHER_DATABASE = {"db", "transactional_db", "new_installation", "own_postgresql"}
_SLOW_FIXTURES = {
    "browser",
    "server",
    "new_installation",
    "own_postgresql",
    "_model_folder",
    "repo",
}


def pytest_addoption(parser):
    parser.addoption(
        "--few-people",
        action="store_true",
        help="Try each row of the access table as three people.",
    )


def pytest_itemcollected(item):
    if _ON_EITHER_DATABASE.intersection(item.fixturenames):
        item.add_marker("database")
    if _SLOW_FIXTURES.intersection(item.fixturenames) or _starts_the_command(item.function):
        item.add_marker("slow")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The tests that share a server run last and in a row, so that it seldom starts again."""
    items.sort(key=lambda item: "server" in item.fixturenames)


def _starts_the_command(test):
    """Say whether the test's own body uses one of the helpers that start a real process."""
    for name in test.__code__.co_names:
        helper = test.__globals__.get(name)
        if helper is run or helper is Server:
            return True
    return False


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    """Parallel workers each copy a migrated database.

    On SQLite each has a data folder, with one name in it.
    """
    if connection.vendor == "postgresql":
        request.getfixturevalue("django_db_modify_db_settings_parallel_suffix")
        connection.settings_dict["TEST"]["TEMPLATE"] = request.getfixturevalue(
            "_postgresql_template"
        )
    else:
        migrated(os.environ)


@pytest.fixture(scope="session")
def django_db_keepdb():
    """On SQLite, the tests begin with the migrated copy that was just put in place."""
    return connection.vendor == "sqlite"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test may see the real home folder, or Claude Code's files in it."""
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    for variable in ("CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"):
        monkeypatch.delenv(variable, raising=False)
    return home


@pytest.fixture
def owner(db):
    return build.user("owner")


@pytest.fixture
def teammate(db):
    return build.user("teammate")


@pytest.fixture
def stranger(db):
    return build.user("stranger")


@pytest.fixture
def admin(db):
    return build.user("admin", is_admin=True)


@pytest.fixture
def agent(owner):
    return agents.create(
        owner.actor, name="backend", description="The API", prompt="You work on the API."
    )


@pytest.fixture
def bot(owner, agent):
    """The owner's agent, inside a load session."""
    return build.session(owner, agent)


@pytest.fixture
def web(client, owner):
    build.sign_in(client, owner)
    return client


@pytest.fixture(scope="session")
def _shared_server():
    shared = SharedServer()
    yield shared
    shared.stop()


@pytest.fixture(autouse=True)
def _no_server_unless_asked_for(request, _shared_server):
    """A server's periodic jobs would write to the database of a test that expects no writer."""
    if "server" not in request.fixturenames:
        _shared_server.stop()


@pytest.fixture(scope="session")
def _new_server(django_db_setup, tmp_path_factory):
    """The environment is read once, before a test has changed any variable or setting."""
    folder = tmp_path_factory.mktemp("server")
    return partial(Server, folder, environment_of_test_database(folder), workers=2)


@pytest.fixture
def server(_shared_server, _new_server, transactional_db):
    """`onmyradar serve` with two workers, on the database that the test's own ORM calls use."""
    running = _shared_server.start(_new_server)
    logged = len(running.output)
    yield running
    shutil.rmtree(running.home / ".claude", ignore_errors=True)
    assert "Traceback" not in running.output[logged:]


def _administer(statement):
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as admin:
        admin.execute(statement)


@pytest.fixture(scope="session")
def _postgresql_template(tmp_path_factory):
    name = f"onmyradar_test_{uuid.uuid4().hex}"
    _administer(f"CREATE DATABASE {name}")
    env = environment(tmp_path_factory.mktemp("template"), DATABASE_URL=postgresql_url(name))
    assert run(env, "housekeep").returncode == 0
    yield name
    _administer(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def new_installation(request, tmp_path):
    """Makes the environment of an installation without users, by default on the kind of database
    that the tests use.
    """
    made = []

    def make(vendor=connection.vendor, *, has_tables=True):
        name = f"onmyradar_test_{uuid.uuid4().hex}"
        (tmp_path / name).mkdir()
        if vendor == "sqlite":
            env = environment(tmp_path / name)
            return migrated(env) if has_tables else env
        if connection.vendor != "postgresql":
            pytest.skip("Needs DATABASE_URL.")
        template = request.getfixturevalue("_postgresql_template") if has_tables else "template1"
        _administer(f"CREATE DATABASE {name} TEMPLATE {template}")
        made.append(name)
        return environment(tmp_path / name, DATABASE_URL=postgresql_url(name))

    yield make
    for name in made:
        _administer(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def claude_folder(home, monkeypatch):
    """A project's empty memory folder, on a server that is bound to loopback."""
    monkeypatch.setenv("_ONMYRADAR_BOUND_TO", "127.0.0.1")
    return build.claude_project(home, "my_app")


@pytest.fixture
def file_manager(tmp_path, monkeypatch):
    """Stands in for the desktop's opener. Returns the file to which it writes its argument."""
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("xdg-open", "open"):
        (programs / name).write_text(
            f'#!/bin/sh\nprintf %s "$1" > {tmp_path}/draft && mv {tmp_path}/draft {tmp_path}/opened'
        )
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    return tmp_path / "opened"


@pytest.fixture(scope="session")
def _model_folder(pytestconfig):
    folder = pytestconfig.cache.mkdir("model")
    try:
        with FileLock(folder / "fetching.lock"):  # Parallel workers share the folder.
            embedding_model.fetch(folder)
    except OSError as error:
        (pytest.fail if os.environ.get("ONMYRADAR_REQUIRE_MODEL") else pytest.skip)(str(error))
    return folder


@pytest.fixture
def model(_model_folder, settings):
    """Turns on search by meaning, with the real model. Returns its folder."""
    settings.SEMANTIC, settings.MODEL_DIR = True, _model_folder
    return _model_folder


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "app")


@pytest.fixture
def token(owner):
    return tokens.create(owner.actor)
