"""Finds and creates a person's own memory.

One row of `Agent` holds it, so that history, search, review and export treat it like any other
memory. Lists and lookups leave that row out unless they ask for it. Nobody has `Right.OWN` over it,
so it cannot be shared.
"""

from django.db import transaction

from onmyradar.agents import access, documents, sessions
from onmyradar.agents.models import PERSONAL_NAME, Agent, Prompt
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, NotFound

SCOPE = "personal"


def require_reach(actor: Actor) -> None:
    """Refuse a connection that is limited to some agents, and so has no personal memory."""
    if not access.reaches_personal(actor):
        raise Forbidden("This connection is limited to some agents, so it has no personal memory.")


def find(actor: Actor) -> Agent | None:
    """Return the `Agent` row that holds the actor's personal memory, or None before its use."""
    require_reach(actor)
    return (
        Agent.objects.select_related("owner")
        .filter(owner=actor.user_id, name=PERSONAL_NAME)
        .first()
    )


def holder(actor: Actor) -> Agent:
    """Return the `Agent` row that holds the actor's personal memory, creating it if needed."""
    return find(actor) or _create(actor)


def for_writing(actor: Actor) -> tuple[Actor, Agent]:
    """Return the actor and the `Agent` row with which a session writes personal memory.

    That actor is inside the session's personal part.
    """
    actor.require_writer()
    held_by = holder(actor)
    return sessions.start_personal_part(actor, held_by), held_by


@transaction.atomic
def _create(actor: Actor) -> Agent:
    if actor.is_read_only:
        raise NotFound("You have no personal memory yet.")
    agent, is_new = Agent.objects.get_or_create(owner_id=actor.user_id, name=PERSONAL_NAME)
    # The prompt stays empty. Redact finds the titles of sessions through it.
    if is_new:
        documents.write(Actor(actor.user_id), Prompt(agent=agent), {"body": ""})
    return agent
