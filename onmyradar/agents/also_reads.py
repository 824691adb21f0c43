"""Finds the memory that a session reads beside its agent's: personal, and other agents'."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery

from onmyradar.agents import access, personal
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import PERSONAL_NAME, Agent, AlsoRead
from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.core.queries import compiled
from onmyradar.core.refusals import Invalid, NotFound


def beside(actor: Actor, agent: Agent) -> list[Access]:
    """Return read-only access to the other memory that a session of this agent reads.

    Personal memory comes first. What the actor may not read is left out.
    """
    if agent.is_personal:
        return []
    reader = replace(actor, session_agent_id=None, is_read_only=True)
    found = []
    for source in _read_beside(agent.pk, actor.user_id):
        with suppress(NotFound):
            found.append(access.require(reader, source, Right.READ_MEMORY))
    return found


@compiled
def _read_beside(agent_id: int, user_id: int) -> QuerySet[Agent]:
    """Return the person's own memory, then what the agent also reads. Access is not checked."""
    own = Agent.objects.filter(owner=user_id, name=PERSONAL_NAME, deleted_at=None)
    chosen = AlsoRead.objects.filter(agent=agent_id)
    found = Agent.objects.filter(Q(pk__in=own.values("pk")) | Q(pk__in=chosen.values("source")))
    place = Subquery(chosen.filter(source=OuterRef("pk")).values("pk"))
    return found.order_by(place.asc(nulls_first=True))


def with_own(rights: Access) -> list[Access]:
    """Return access to all the memory that a session may read, its own agent's first."""
    others = beside(rights.actor, rights.agent)
    if rights.reads_memory:
        return [rights, *others]
    return others


def scope_of(source: Agent) -> str:
    """Return the `scope` by which the tools name this memory: "personal", or `owner/name`."""
    if source.is_personal:
        return personal.SCOPE
    return str(source)


def label(source: Agent, *, loaded: Agent) -> str:
    """Return the ending that names a memory's scope in a list, or "" for the loaded agent."""
    if source == loaded:
        return ""
    return f" · scope {scope_of(source)}"


def candidates(actor: Actor, agent: Agent) -> QuerySet[Agent]:
    """Return the other agents whose memory the actor could choose for this one to read."""
    return access.agents_for(actor, Right.READ_MEMORY).exclude(pk=agent.pk)


def chosen_ids(actor: Actor, agent: Agent) -> list[int]:
    """Return the ids of the agents whose memory this agent also reads."""
    access.require(actor, agent, Right.OWN)
    return list(agent.also_reads.order_by("pk").values_list("source", flat=True))


@transaction.atomic
def choose(actor: Actor, agent: Agent, *, source_ids: Iterable[int]) -> None:
    """Set the agents whose memory this agent also reads.

    One that was chosen before may stay even if the owner cannot read it, because others who run the
    agent may.
    """
    access.lock(actor, agent, Right.OWN)
    wanted = list(dict.fromkeys(source_ids))
    if len(wanted) > limits.ALSO_READ_AGENTS:
        raise Invalid(
            f"An agent can also read at most {limits.ALSO_READ_AGENTS} others, "
            f"and you chose {len(wanted)}."
        )
    allowed = {*chosen_ids(actor, agent), *candidates(actor, agent).values_list("pk", flat=True)}
    if not allowed.issuperset(wanted):
        raise Invalid(
            "Choose among the other agents whose memory you may read. Reload the page to see them."
        )
    agent.also_reads.all().delete()
    AlsoRead.objects.bulk_create(AlsoRead(agent=agent, source_id=source_id) for source_id in wanted)
