"""The repositories that an agent belongs to, each known by its remote's host and path."""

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
    return list(agent.remotes.order_by("pk").values_list("name", flat=True))


def agents_of(actor: Actor, remote: str) -> QuerySet[Agent]:
    return access.listed(actor).filter(remotes__name=remote)


def belongs_elsewhere(agent: Agent, remote: str) -> bool:
    known = of_agent(agent)
    return bool(known) and remote not in known


def why_not_followed(rights: Access, remote: str) -> str:
    """Say why a workspace file that `init` has not recorded may not choose this agent, or return ""."""
    if rights.agent.owner_id != rights.actor.user_id:
        whose = "is someone else's"
    elif belongs_elsewhere(rights.agent, remote):
        whose = "belongs to another repository"
    else:
        return ""
    return f"This project names {rights.agent}, which {whose}. If the person wants it, `onmyradar init` switches it on."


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
    """The owner's token counts too, since `init` signs in with one."""
    access.require(actor, agent)
    actor.require_writer()
    if agent.owner_id != actor.user_id:
        raise Forbidden(f"Only the owner of {agent} can say which repository it belongs to.")
