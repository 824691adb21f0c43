"""Decides who may do what with an agent. Every service asks here, on every call."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from onmyradar.agents.models import PERSONAL_NAME, Agent, Grant, Level, TeamShare
from onmyradar.core import rows
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Behind, Forbidden, NotFound


class Right(Enum):
    READ_PROMPT = auto()
    EDIT_PROMPT = auto()
    READ_MEMORY = auto()
    EDIT_MEMORY = auto()
    # This is the right to redact, and to clear a suspect mark. Only the owner has it.
    CURATE = auto()
    # This is the right to decide what becomes of the agent. Nobody has it over personal memory.
    OWN = auto()


_GRANT_LEVELS = {
    Right.READ_PROMPT: ("prompt_access", (Level.VIEW, Level.EDIT)),
    Right.EDIT_PROMPT: ("prompt_access", (Level.EDIT,)),
    Right.READ_MEMORY: ("memory_access", (Level.VIEW, Level.EDIT)),
    Right.EDIT_MEMORY: ("memory_access", (Level.EDIT,)),
}


_WRITING = (Right.EDIT_PROMPT, Right.EDIT_MEMORY)
_OWNERS = (Right.CURATE, Right.OWN)
_ONLY_OVER_AGENTS = (Right.EDIT_PROMPT, Right.OWN)


@dataclass(frozen=True)
class Access:
    """What one actor may do with one agent."""

    actor: Actor
    agent: Agent
    # The owner has no grant. A member of a team who has made no choice yet has an unsaved one.
    grant: Grant | None
    # This is a query, which runs only if the grant is not enough.
    team_shares: Iterable[TeamShare] = ()
    is_locked: bool = False

    def passed_along(self) -> "Access":
        """Return a copy whose actor remembers this access, so that services need not query it.

        Use that actor for one request only.
        """
        return replace(self, actor=replace(self.actor, known_access=self))

    @property
    def shares(self) -> Iterator[Grant | TeamShare]:
        """Yield the accepted grant and the team shares that give the actor access.

        The widest of them applies.
        """
        if self.grant and self.grant.accepted_at:
            yield self.grant
        yield from self.team_shares

    def allows(self, right: Right) -> bool:
        if self.agent.is_personal and right in _ONLY_OVER_AGENTS:
            return False
        if right in _OWNERS:
            return self.grant is None and not self.actor.is_agent
        if self.actor.is_read_only and right in _WRITING:
            return False
        field, levels = _GRANT_LEVELS[right]
        return self.grant is None or any(getattr(share, field) in levels for share in self.shares)

    @property
    def prompt_access(self) -> Level:
        if self.edits_prompt:
            return Level.EDIT
        return Level.VIEW

    @property
    def memory_access(self) -> Level:
        if self.edits_memory:
            return Level.EDIT
        if self.reads_memory:
            return Level.VIEW
        return Level.NONE

    @property
    def is_owner(self) -> bool:
        return self.allows(Right.CURATE)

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
        """Refuse, with the reason, unless the actor has this right."""
        if self.allows(right):
            return
        if self.agent.is_personal and right in _ONLY_OVER_AGENTS:
            raise Forbidden(
                "Personal memory is not an agent: it holds only memories, and stays yours alone."
            )
        if right in _OWNERS:
            raise Forbidden(f"Only the owner of {self.agent} can do that.")
        if right in _WRITING:
            self.actor.require_writer()
        owner = self.agent.owner
        if right is Right.EDIT_PROMPT:
            raise Forbidden(
                f"You may view the prompt and briefs of {self.agent}, not change them. Ask {owner}."
            )
        if self.reads_memory:
            raise Forbidden(f"You may view the memory of {self.agent}, not change it. Ask {owner}.")
        raise NotFound(f"No memory shared with you for {self.agent}. Ask {owner} if you need it.")


def reaches_personal(actor: Actor) -> bool:
    """Say whether the actor may use personal memory. A token for only some agents may not."""
    return actor.only_agent_ids is None


def agents_for(
    actor: Actor, right: Right = Right.READ_PROMPT, *, with_personal: bool = False
) -> QuerySet[Agent]:
    """Return the live agents over which the actor has a right.

    Being an administrator gives none.
    """
    shared = Agent.objects.shared_with(actor.user_id, *_GRANT_LEVELS[right])
    agents = Agent.objects.filter(Q(owner_id=actor.user_id) | shared, deleted_at=None)
    if not with_personal:
        agents = agents.exclude(name=PERSONAL_NAME)
    if actor.is_read_only and right in _WRITING:
        agents = agents.none()
    if actor.only_agent_ids is not None:
        agents = agents.filter(pk__in=actor.only_agent_ids)
    if actor.session_agent_id is not None:
        agents = agents.filter(pk=actor.session_agent_id)
    return agents.select_related("owner").order_by("owner__username", "name")


def may_come_to_write(actor: Actor, right: Right) -> bool:
    """Say whether the actor has that right over some agent, or could create their own agent."""
    if actor.is_read_only:
        return False
    return actor.only_agent_ids is None or agents_for(actor, right).exists()


def listed(actor: Actor, *, with_personal: bool = False) -> QuerySet[Agent]:
    """Return the agents that the actor's lists show.

    One that the person has hidden is left out, but still opens and loads by its name.
    """
    if actor.only_agent_ids is not None:  # The person chose these for the token, so none is hidden.
        return agents_for(actor)
    return agents_for(actor, with_personal=with_personal).exclude(pk__in=_hidden_ids(actor))


def hidden(actor: Actor) -> QuerySet[Agent]:
    """Return the shared agents that the person has taken off their lists."""
    return agents_for(actor).filter(pk__in=_hidden_ids(actor))


def require(actor: Actor, agent: Agent, right: Right = Right.READ_PROMPT) -> Access:
    """Return the actor's access to the agent, or refuse if it lacks the right."""
    if actor.session_agent_id not in (None, agent.pk):
        raise Forbidden(
            "This session belongs to another agent. Load this one to get a session for it."
        )
    is_beyond_the_token = actor.only_agent_ids is not None and agent.pk not in actor.only_agent_ids
    if agent.deleted_at or is_beyond_the_token:
        raise _gone()
    if actor.known_access and actor.known_access.agent == agent:
        access = replace(actor.known_access, actor=actor)
    else:
        access = _work_out(actor, agent)
    access.require(right)
    return access


def lock(actor: Actor, agent: Agent, right: Right) -> Access:
    """Lock the agent for a write, and check access anew. Call it inside the write's transaction.

    All writes to an agent queue on its row. That one lock keeps revisions, counts and grants exact.
    """
    actor.require_writer()
    known = actor.known_access
    if known and known.is_locked and known.agent == agent:
        _refresh(agent, known.agent)
        return require(actor, agent, right)
    current = rows.locked(Agent, agent.pk)
    if current is None:
        raise _gone()
    _refresh(agent, current)
    if actor.is_agent and not actor.session_id:
        raise Forbidden("An agent writes only inside a load session. Load the agent first.")
    return require(replace(actor, known_access=None), current, right)


def _refresh(agent: Agent, current: Agent) -> None:
    """Bring the caller's copy of the row up to date, since the write goes on with that."""
    agent.is_linked = current.is_linked
    agent.has_had_proposals = current.has_had_proposals


@contextmanager
def holding_lock(actor: Actor, agent: Agent) -> Iterator[Actor]:
    """Lock the agent in a new transaction, and yield an actor for several writes under it."""
    with transaction.atomic():
        rights = lock(actor, agent, Right.READ_PROMPT)
        yield replace(rights, is_locked=True).passed_along().actor


def behind_refusal(what: str, running: int, latest: int) -> Forbidden:
    """Return the refusal for an editor whose share is frozen at an older revision."""
    advice = (
        "Press Update before editing: it is at the top of the agent's page in the app, "
        "once that is reloaded."
    )
    return Behind(f"You run r{running} of {what}, and r{latest} is newer. {advice}")


def _team_shares(actor: Actor) -> QuerySet[TeamShare]:
    return TeamShare.objects.filter(Q(company=None) | Q(company__members=actor.user_id))


def _hidden_ids(actor: Actor) -> QuerySet[Grant, Any]:
    return Grant.objects.filter(user_id=actor.user_id, is_hidden=True).values("agent_id")


def _work_out(actor: Actor, agent: Agent) -> Access:
    """Query the actor's access to the agent, and refuse if there is none."""
    if agent.owner_id == actor.user_id:
        return Access(actor, agent, None)
    no_choices = Grant(agent=agent, user_id=actor.user_id, prompt_access=Level.NONE)
    grant = Grant.objects.filter(agent=agent, user_id=actor.user_id).first() or no_choices
    team_shares = _team_shares(actor).filter(agent=agent).select_related("company").order_by("pk")
    access = Access(actor, agent, grant, team_shares)
    if not any(access.shares):
        raise _gone()
    return access


def _gone() -> NotFound:
    return NotFound("That agent has been deleted, or is not shared with you.")
