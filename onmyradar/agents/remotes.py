"""Tracks the repositories that an agent belongs to, by their remote's host and path."""

from django.db import transaction
from django.db.models import QuerySet

from onmyradar.agents import access
from onmyradar.agents.access import Access
from onmyradar.agents.models import Agent, Remote
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.addresses import remote_name
from onmyradar.core.refusals import Forbidden


def of_agent(agent: Agent) -> list[str]:
    """Return the host and path of each repository that the agent belongs to."""
    return list(agent.remotes.order_by("pk").values_list("name", flat=True))


def agents_of(actor: Actor, remote: str) -> QuerySet[Agent]:
    """Return the actor's listed agents that belong to this repository."""
    return access.listed(actor).filter(remotes__name=remote)


def belongs_elsewhere(agent: Agent, remote: str) -> bool:
    """Say whether the agent belongs to some repositories, but not to this one."""
    known = of_agent(agent)
    return bool(known) and remote not in known


def why_not_followed(rights: Access, remote: str) -> str:
    """Return why a workspace file that `init` has not recorded may not choose this agent.

    Return "" if it may.
    """
    if rights.agent.owner_id != rights.actor.user_id:
        whose = "is someone else's"
    elif belongs_elsewhere(rights.agent, remote):
        whose = "belongs to another repository"
    else:
        return ""
    return (
        f"This project names {rights.agent}, which {whose}. "
        "If the person wants it, `onmyradar init` switches it on."
    )


@transaction.atomic
def add(actor: Actor, agent: Agent, *, remote: str) -> None:
    _require_owner(actor, agent)
    # The command has dropped any credentials already, but nothing else may store one either.
    name = text.clean_line(remote_name(remote), "remote", limits.PATH_CHARS)
    Remote.objects.get_or_create(agent=agent, name=name)


def remove(actor: Actor, agent: Agent, *, remote: str) -> None:
    _require_owner(actor, agent)
    agent.remotes.filter(name=remote).delete()


def _require_owner(actor: Actor, agent: Agent) -> None:
    """Refuse anyone but the agent's owner. Their token counts too, since `init` uses one."""
    access.require(actor, agent)
    actor.require_writer()
    if agent.owner_id != actor.user_id:
        raise Forbidden(f"Only the owner of {agent} can say which repository it belongs to.")
