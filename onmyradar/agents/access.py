"""Who may do what with an agent. Every service asks here, on every call."""

from dataclasses import dataclass
from enum import Enum, auto

from django.db.models import Q, QuerySet

from onmyradar.agents.models import Agent, Grant, Level
from onmyradar.core import rows
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Behind, Forbidden, NotFound


class Right(Enum):
    READ_PROMPT = auto()
    EDIT_PROMPT = auto()
    READ_MEMORY = auto()
    EDIT_MEMORY = auto()
    OWN = auto()


_GRANT_LEVELS = {
    Right.READ_PROMPT: ("prompt_access", (Level.VIEW, Level.EDIT)),
    Right.EDIT_PROMPT: ("prompt_access", (Level.EDIT,)),
    Right.READ_MEMORY: ("memory_access", (Level.VIEW, Level.EDIT)),
    Right.EDIT_MEMORY: ("memory_access", (Level.EDIT,)),
}


@dataclass(frozen=True)
class Access:
    actor: Actor
    agent: Agent
    grant: Grant | None  # None for the owner.

    def allows(self, right: Right) -> bool:
        if right is Right.OWN:
            return self.grant is None and not self.actor.is_agent
        field, levels = _GRANT_LEVELS[right]
        return self.grant is None or getattr(self.grant, field) in levels

    @property
    def is_owner(self) -> bool:
        return self.allows(Right.OWN)

    @property
    def reads_memory(self) -> bool:
        return self.allows(Right.READ_MEMORY)

    @property
    def edits_memory(self) -> bool:
        return self.allows(Right.EDIT_MEMORY)

    @property
    def edits_prompt(self) -> bool:
        return self.allows(Right.EDIT_PROMPT)

    def require(self, right: Right) -> None:
        if self.allows(right):
            return
        if right is Right.OWN:
            raise Forbidden(f"Only the owner of {self.agent} can do that.")
        owner = self.agent.owner
        if right is Right.EDIT_PROMPT:
            raise Forbidden(f"You may view the prompt and briefs of {self.agent}, not change them. Ask {owner}.")
        if self.reads_memory:
            raise Forbidden(f"You may view the memory of {self.agent}, not change it. Ask {owner}.")
        raise NotFound(f"No memory shared with you for {self.agent}. Ask {owner} if you need it.")


def agents_for(actor: Actor, right: Right = Right.READ_PROMPT) -> QuerySet[Agent]:
    """The live agents over which the actor has a right. Being an administrator gives none."""
    field, levels = _GRANT_LEVELS[right]
    granted = _grants(actor).filter(**{f"{field}__in": levels}).values("agent_id")
    agents = Agent.objects.filter(Q(owner_id=actor.user_id) | Q(pk__in=granted), deleted_at=None)
    if actor.session_agent_id is not None:
        agents = agents.filter(pk=actor.session_agent_id)
    return agents.select_related("owner").order_by("owner__username", "name")


def require(actor: Actor, agent: Agent, right: Right = Right.READ_PROMPT) -> Access:
    if actor.session_agent_id not in (None, agent.pk):
        raise Forbidden("This session belongs to another agent. Load this one to get a session for it.")
    is_owner = agent.owner_id == actor.user_id
    grant = None if is_owner else _grants(actor).filter(agent=agent).first()
    if agent.deleted_at or not (is_owner or grant):
        raise _gone()
    access = Access(actor, agent, grant)
    access.require(right)
    return access


def lock(actor: Actor, agent: Agent, right: Right) -> Access:
    """`require` for a write, inside its transaction.

    All writes to an agent queue on its row. That one lock keeps revisions, counts and grants exact.
    """
    current = rows.locked(Agent, agent.pk)
    if current is None:
        raise _gone()
    if actor.is_agent and not actor.session_id:
        raise Forbidden("An agent writes only inside a load session. Load the agent first.")
    return require(actor, current, right)


def behind(what: str, running: int, latest: int) -> Forbidden:
    """The refusal for an editor whose share is frozen at an older revision."""
    advice = "Press Update before editing: it is at the top of the agent's page in the app, once that is reloaded."
    return Behind(f"You run r{running} of {what}, and r{latest} is newer. {advice}")


def _grants(actor: Actor) -> QuerySet[Grant]:
    return Grant.objects.filter(user_id=actor.user_id, accepted_at__isnull=False)


def _gone() -> NotFound:
    return NotFound("That agent has been deleted, or is not shared with you.")
