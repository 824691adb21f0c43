"""Builds a small installation that shows the whole product, through the ordinary services."""

import secrets
import tomllib
from datetime import timedelta
from importlib.resources import files
from typing import Any

from django.db import transaction
from django.utils import timezone

from onmyradar.accounts import users
from onmyradar.accounts.models import User
from onmyradar.agents import agents, also_reads, personal, proposals, sessions
from onmyradar.agents.models import Agent
from onmyradar.briefs import brief_writing
from onmyradar.core import clock
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.core.refusals import Invalid
from onmyradar.demo import past_deliveries, review_findings
from onmyradar.memories import pinning, replacing, stop_first, trash, writing
from onmyradar.radars import blips, radars
from onmyradar.review import approval
from onmyradar.sharing import grants, teams
from onmyradar.squads import companies, layers
from onmyradar.squads.layer_table import STATE, Role

_TOOLS = ("Claude Code", "Codex", "Cursor")
Writers = dict[str, Actor]


@transaction.atomic
def create() -> dict[str, str]:
    """Create the demo, and return each new user's password."""
    if User.objects.exists():
        raise Invalid(
            "This installation already has users. "
            "Point ONMYRADAR_HOME at a new folder for the demo."
        )
    passwords = {username: secrets.token_urlsafe(12) for username in ("demo", "teammate")}
    owner = users.create(username="demo", password=passwords["demo"], is_admin=True)
    teammate = users.create(username="teammate", password=passwords["teammate"])
    documents = _read_toml("briefs.toml")
    agent = agents.create(
        owner.actor,
        name="backend",
        description="The Harbour parcel-tracking API",
        prompt=documents.pop("prompt"),
    )
    writers = {
        tool: sessions.start(Actor(owner.pk, ActorKind.AGENT, tool), agent) for tool in _TOOLS
    }
    writers |= {
        "owner": owner.actor,
        "import": Actor(owner.pk, ActorKind.IMPORT),
        "collaborator": teammate.actor,
    }

    _write_briefs(agent, writers, documents, "revisions")
    # The teammate writes and is given a few memories, and is then left with no access to any.
    grant = grants.invite(
        owner.actor, agent, username="teammate", prompt_access="view", memory_access="edit"
    )
    grants.accept(teammate.actor, grant.pk, follow=False)
    _write_memories(agent, writers)
    _decide_proposals(owner, teammate, agent)
    clients = {owner: "Claude Code", teammate: "Codex"}
    past_deliveries.add(agent, clients, _read_toml("memories.toml")["given"])
    grants.change(
        owner.actor, agent, username="teammate", prompt_access="view", memory_access="none"
    )
    _write_briefs(agent, writers, documents, "later")
    _write_personal_memories(writers["Claude Code"])
    _start_radar(owner, teammate, agent)
    _form_squad(owner, agent)
    _share_with_everyone(owner, agent)
    review_findings.add(owner.actor, agent, _read_toml("trouble.toml"))
    _propose(owner, teammate)
    return passwords


def _write_briefs(agent: Agent, writers: Writers, documents: dict[str, Any], stage: str) -> None:
    for name, document in documents.items():
        for writer, note, addition in document.get(stage, []):
            if brief := agent.briefs.filter(name=name).first():
                body = f"{brief.body}\n\n{addition}"
                brief_writing.revise(
                    writers[writer], agent, name=name, base=brief.revision, body=body, note=note
                )
            else:
                description = document["description"]
                brief_writing.create(
                    writers[writer], agent, name=name, description=description, body=addition
                )


def _write_memories(agent: Agent, writers: Writers) -> None:
    data = _read_toml("memories.toml")
    for writer, type, name, days_old, description, body in data["memories"]:
        at = timezone.now() - timedelta(days=days_old)
        when = "\n".join(data["when"].get(name, []))
        writing.create(
            writers[writer],
            agent,
            name=name,
            type=type,
            description=description,
            when=when,
            body=body,
            at=at,
        )
    for writer, name, addition in data["appended"]:
        writing.append(writers[writer], agent, name=name, body=addition)
    for writer, name, reason in data["deleted"]:
        trash.delete(writers[writer], agent, names=[name], reason=reason)
    pinning.set_pinned(writers["owner"], agent, names=data["pinned"], pinned=True)
    for name, commands in data["stop_first"]:
        stop_first.set_commands(writers["owner"], agent, name=name, commands=commands)


def _write_personal_memories(session: Actor) -> None:
    writer, held_by = personal.for_writing(session)
    for type, name, description, body in _read_toml("memories.toml")["personal"]:
        writing.create(writer, held_by, name=name, type=type, description=description, body=body)


def _start_radar(owner: User, teammate: User, agent: Agent) -> None:
    radar = radars.create(owner.actor, name="Harbour team")
    radars.add_member(owner.actor, radar.pk, username=teammate.username)
    warning = (
        "Swiftline answers **200** when it throttles us, so check the body. @teammate, "
        "FYI. #carriers"
    )
    blips.copy_memory(
        owner.actor, agent, name="swiftline-rate-limit", body=warning, radar_id=radar.pk
    )
    blips.post(
        teammate.actor,
        radar.pk,
        body="@demo Northpost's sandbox is down until Thursday. #carriers #testing",
    )


def _form_squad(owner: User, backend: Agent) -> None:
    data = _read_toml("squad.toml")
    actor = owner.actor
    company = companies.create(actor, name="harbour")
    squad = companies.create_squad(actor, company.pk, name="platform")
    companies.seat(actor, backend, squad, role=Role.WORKER)
    for name, role, description, prompt in data["agents"]:
        companies.seat(
            actor,
            agents.create(actor, name=name, description=description, prompt=prompt),
            squad,
            role=role,
        )
    for holder, written in ((company, data["company"]), (squad, data["squad"])):
        for kind, body in written.items():
            layers.save(actor, holder, kind, body=body, base=0)
    for name, body in data["states"].items():
        layers.save(actor, agents.get(actor, name), STATE.name, body=body, base=0)


def _share_with_everyone(owner: User, backend: Agent) -> None:
    data = _read_toml("conventions.toml")
    agent = agents.create(owner.actor, **data["agent"])
    writing.create_all(owner.actor, agent, data["memories"])
    teams.share(
        owner.actor, agent, audience=teams.EVERYONE, prompt_access="view", memory_access="edit"
    )
    also_reads.choose(owner.actor, backend, source_ids=[agent.pk])


def _propose(owner: User, teammate: User) -> None:
    """Have the teammate's model propose changes to the agent that everyone shares."""
    data = _read_toml("conventions.toml")
    agent = agents.get(owner.actor, data["agent"]["name"])
    model = Actor(teammate.pk, ActorKind.AGENT, _TOOLS[0])
    session = sessions.start(model, agent, task="Speed up the build")
    proposed = data["proposed"]
    replacing.create(session, agent, **proposed["replacement"])
    until = clock.today() + timedelta(days=10)
    writing.create(session, agent, until=str(until), **proposed["for_a_while"])
    writing.append(session, agent, **proposed["addition"])


def _decide_proposals(owner: User, teammate: User, agent: Agent) -> None:
    """Have the owner approve one lesson of the teammate's model, and reject another."""
    data = _read_toml("memories.toml")
    proposals.set_review_first(owner.actor, agent, is_on=True)
    model = Actor(teammate.pk, ActorKind.AGENT, _TOOLS[1])
    session = sessions.start(model, agent, task="Steady the flaky tests")
    approval.approve(owner.actor, agent, _proposed(owner, session, agent, data["approved"]))
    reason = data["rejected"].pop("reason")
    shown = _proposed(owner, session, agent, data["rejected"])
    approval.reject(owner.actor, agent, shown, reason=reason)
    proposals.set_review_first(owner.actor, agent, is_on=False)


def _proposed(owner: User, session: Actor, agent: Agent, draft: writing.Draft) -> approval.Shown:
    """Propose a memory as if some hours ago, and return what the owner's card shows of it."""
    writing.create(session, agent, **draft)
    found = proposals.waiting().filter(agent=agent, name=draft["name"])
    found.update(created_at=timezone.now() - timedelta(hours=3))
    return approval.examine(owner.actor, found.get()).shown


def _read_toml(name: str) -> dict[str, Any]:
    return tomllib.loads(files("onmyradar.demo").joinpath(name).read_text(encoding="utf-8"))
