"""Short ways to set a scene."""

from contextlib import contextmanager

import pytest
from django.apps import apps
from django.contrib.auth.hashers import PBKDF2PasswordHasher, make_password
from django.db import connection
from django.utils import timezone

from onmyradar.accounts.models import User
from onmyradar.agents import sessions
from onmyradar.agents.models import Grant
from onmyradar.briefs import brief_writing
from onmyradar.context import load
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.memories import writing
from onmyradar.memories.models import Memory
from onmyradar.sharing import grants
from onmyradar.transfer.local import claude_folders

PASSWORD = "radar-test-password"
# At full strength, or a server would redo it.
_HASHED_ONCE = make_password(PASSWORD, hasher=PBKDF2PasswordHasher())


def user(username, **options):
    return User.objects.create(username=username, password=_HASHED_ONCE, **options)


def sign_in(client, person):
    client.force_login(person, backend="django.contrib.auth.backends.ModelBackend")


def caller(person, tool="Claude Code"):
    return Actor(person.pk, ActorKind.AGENT, tool)


def session(person, agent, tool="Claude Code"):
    return sessions.start(caller(person, tool), agent)


def memory(actor, agent, name="note", **fields):
    content = {
        "type": "project",
        "description": f"About {name}",
        "body": f"Body of {name}.",
    } | fields
    return writing.create(actor, agent, name=name, **content)


def fill(agent, count):
    """Many memories at once, without history."""
    now = timezone.now()
    common = {
        "agent": agent,
        "author": agent.owner,
        "author_kind": "agent",
        "writer": "agent",
        "type": "project",
    }
    Memory.objects.bulk_create(
        Memory(
            name=f"filler-{n}",
            description=f"Filler {n}",
            revision=1,
            changed_at=now,
            created_at=now,
            **common,
        )
        for n in range(count)
    )


def grant(agent, person, prompt="view", memory="none", **fields):
    fields = {"accepted_at": timezone.now()} | fields
    return Grant.objects.create(
        agent=agent, user=person, prompt_access=prompt, memory_access=memory, **fields
    )


def every_row():
    """Return the rows of each of our tables."""
    rows = {}
    for model in apps.get_models(include_auto_created=True):
        if model.__module__.startswith("onmyradar."):
            rows[model._meta.label] = _rows_in(model)
    return rows


def _rows_in(model):
    # Most tables are empty, and the ORM would take ten times as long to find that out.
    with connection.cursor() as cursor:
        cursor.execute(f'SELECT 1 FROM "{model._meta.db_table}" LIMIT 1')
        if cursor.fetchone() is None:
            return []
    return list(model._base_manager.order_by("pk").values())


@contextmanager
def refused(kind, match=None):
    """Expects a refusal that leaves every row as it was."""
    before = every_row()
    with pytest.raises(kind, match=match) as caught:
        yield caught
    assert every_row() == before


def brief(actor, agent, name="deploy", **fields):
    content = {"description": f"About {name}", "body": f"Body of {name}."} | fields
    return brief_writing.create(actor, agent, name=name, **content)


def share(agent, person, prompt="view", memory="none", follow=False):
    """An invitation, accepted."""
    invited = grants.invite(
        agent.owner.actor,
        agent,
        username=person.username,
        prompt_access=prompt,
        memory_access=memory,
    )
    grants.accept(person.actor, invited.pk, follow=follow)


def claude_project(home, name):
    """Makes a project under `home`, and returns its memory folder."""
    (home / name).mkdir(exist_ok=True)
    memory = home / ".claude/projects" / claude_folders.project_key(home / name) / "memory"
    memory.mkdir(parents=True, exist_ok=True)
    return memory


def loaded(caller, agent, **arguments):
    """Opens a session, and returns the text of its load."""
    return load.gather(caller, agent, **arguments).text(sessions.start(caller, agent).session_id)
