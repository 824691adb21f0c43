"""Gives the demo's Review tab a doubtful session, and one finding of each kind."""

import os
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import F, Max

from onmyradar.agents import sessions
from onmyradar.agents.models import Agent, SessionChange
from onmyradar.briefs import bindings, brief_writing, checks, linking
from onmyradar.core import clock
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.memories import pinning, trash, writing
from onmyradar.memories.models import Memory
from onmyradar.repositories import repositories
from onmyradar.review import changes

_DEPOTS = 700


def add(owner: Actor, agent: Agent, data: dict[str, Any]) -> None:
    # Backdate each memory's history, so that the oldest have gone unrecalled.
    Memory.history.filter(agent=agent).update(history_date=F("changed_at"))
    _pin_too_much(owner, agent)
    _outlast_a_freeze(owner, agent)
    if shutil.which("git"):
        _let_the_code_move_on(owner, agent)
    changes.keep(owner, agent, up_to=SessionChange.objects.aggregate(last=Max("pk"))["last"])

    session = sessions.start(Actor(owner.user_id, ActorKind.AGENT, "Claude Code"), agent)
    for draft in data["created"]:
        writing.create(session, agent, **draft)
    trash.delete(
        session, agent, names=[data["forgotten"]["name"]], reason=data["forgotten"]["reason"]
    )
    brief = agent.briefs.get(name=data["brief"]["name"])
    body = f"{brief.body}\n\n{data['brief']['addition']}"
    brief_writing.revise(session, agent, name=brief.name, base=brief.revision, body=body)
    writing.update(session, agent, base=1, **data["updated"])


def _outlast_a_freeze(owner: Actor, agent: Agent) -> None:
    freeze = writing.create(
        owner,
        agent,
        name="audit-freeze",
        type="project",
        description="No schema changes while the audit runs",
        body="The auditors compare two snapshots of the database, so hold migrations back.",
    )
    # A write refuses a day that is over.
    last_day = str(clock.today() - timedelta(days=3))
    Memory.objects.filter(pk=freeze.pk).update(until=last_day)
    Memory.history.filter(id=freeze.pk).update(until=last_day)


def _pin_too_much(owner: Actor, agent: Agent) -> None:
    rows = (
        f"- Depot D{n:03}: last collection at {15 + n % 5}:{n % 4 * 15:02}, dock {n % 9 + 1}"
        for n in range(_DEPOTS)
    )
    name = "depot-cut-offs"
    description = "The last collection time of every depot"
    writing.create(
        owner, agent, name=name, type="reference", description=description, body="\n".join(rows)
    )
    pinning.set_pinned(owner, agent, names=[name], pinned=True)


def _let_the_code_move_on(owner: Actor, agent: Agent) -> None:
    folder = settings.DATA_FOLDER / "demo-repository"
    (folder / "deploy").mkdir(parents=True, exist_ok=True)
    _git(folder, "init", "--initial-branch=main")
    repository = repositories.register(owner, location=str(folder), branch="main")
    bindings.bind(
        owner,
        repository_id=repository.pk,
        brief_id=agent.briefs.get(name="deploy").pk,
        paths="deploy",
    )
    linking.link(owner, repository.pk, agent=agent.name)
    for other in agent.briefs.exclude(name="deploy"):
        bindings.unbind(owner, repository_id=repository.pk, brief_id=other.pk)
    # The last commit also renames a job that a memory cites.
    for subject, job in (
        ("Add the release script", "purge_recipients"),
        ("Release to one region at a time", "purge_recipients"),
        ("Wait for workers to drain, and rename the purge", "erase_recipients"),
    ):
        (folder / "crontab").write_text(f"0 3 * * * run {job}\n")
        (folder / "deploy/release.sh").write_text(f"# {subject}\n")
        _git(folder, "add", ".")
        author = ["-c", "user.name=demo", "-c", "user.email=demo@example.com"]
        _git(folder, *author, "commit", "-m", subject)
        repositories.queue_check(repository.pk)
        checks.run(repository.pk)


def _git(folder: Path, *arguments: str) -> None:
    # The user's own settings are left out, since they may sign commits or run hooks.
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", *arguments], cwd=folder, env=env, check=True, capture_output=True)
