"""Let administrators link an agent to a repository.

A link binds the agent's briefs to the repository, and has what its memories cite checked.
"""

from django.db import transaction
from django.db.models import QuerySet

from onmyradar.accounts import users
from onmyradar.agents.models import Agent, FormerAddress
from onmyradar.briefs import bindings
from onmyradar.briefs.models import Binding
from onmyradar.core import rows, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, Invalid, near_names, quoted
from onmyradar.memories import mentions
from onmyradar.repositories import repositories
from onmyradar.repositories.models import AgentLink, Repository


def linkable(actor: Actor) -> QuerySet[Agent]:
    """Return every live agent, for an administrator. Pages must show only their addresses."""
    users.require_admin(actor)
    return Agent.objects.live().select_related("owner").order_by("owner__username", "name")


def linked(actor: Actor, repository: Repository) -> QuerySet[Agent]:
    """Return the live agents that are linked to the repository, for an administrator."""
    return linkable(actor).filter(repository_link__repository=repository)


def overview(actor: Actor) -> dict[Repository, list[Agent]]:
    """Return every repository with its linked agents.

    This list is all that an administrator's token can get beyond anyone else's.
    """
    actor.require_every_agent("list the repositories")
    if not users.admins().filter(pk=actor.user_id).exists():
        raise Forbidden("Only an administrator can list the repositories.")
    live = Agent.objects.live().select_related("owner").order_by("owner__username", "name")
    return {
        each: list(live.filter(repository_link__repository=each))
        for each in Repository.objects.order_by("pk")
    }


@transaction.atomic
def add(actor: Actor, *, location: str, branch: str = "", agent: str = "") -> Repository:
    """Register a repository, and link the agent to it if one is named.

    If an agent is named, the repository may be registered already.
    """
    known = []
    if agent.strip():
        known = repositories.at_location(actor, location, branch)
    if len(known) > 1:
        raise Invalid(
            f"Say which branch: {', '.join(each.branch for each in known)}.", field="branch"
        )
    if known:
        repository = known[0]
    else:
        repository = repositories.register(actor, location=location, branch=branch)
    if agent.strip():
        link(actor, repository.pk, agent=agent)
    return repository


@transaction.atomic
def link(actor: Actor, repository_id: int, *, agent: str) -> Agent:
    """Link the agent to the repository, bind its unbound briefs, and queue a check.

    An agent has one repository, so its link to any other ends.
    """
    repository = repositories.get(actor, repository_id)
    found = _lock_agent(actor, agent)
    if not linked(actor, repository).filter(pk=found.pk).exists():
        _remove_link(found)
        AgentLink.objects.create(agent=found, repository=repository)
        Agent.objects.filter(pk=found.pk).update(is_linked=True)
    for brief in found.briefs.only("agent"):
        bindings.bind_by_link(brief)
    repositories.queue_check(repository.pk)
    return found


@transaction.atomic
def unlink(actor: Actor, repository_id: int, *, agent: str) -> Agent:
    repository = repositories.get(actor, repository_id)
    found = _lock_agent(actor, agent)
    if not linked(actor, repository).filter(pk=found.pk).exists():
        raise Invalid(f"{found} is not linked to {repository}.", field="agent")
    _remove_link(found)
    return found


@transaction.atomic
def remove(actor: Actor, repository_id: int) -> None:
    """Remove a repository, with its links and bindings."""
    repository = repositories.get(actor, repository_id)
    for link in repository.links.select_related("agent").order_by("agent"):
        rows.locked(Agent, link.agent_id)
        _remove_link(link.agent)
    bindings.end(repository.bindings.all())
    repository.delete()


def _remove_link(agent: Agent) -> None:
    """End the agent's link and the bindings that came with it, and check its memories again."""
    AgentLink.objects.filter(agent=agent).delete()
    Agent.objects.filter(pk=agent.pk).update(is_linked=False)
    bindings.end(Binding.objects.filter(brief__agent=agent, is_by_link=True))
    mentions.check(agent.pk)


def _lock_agent(actor: Actor, address: str) -> Agent:
    """Find the agent at this address and lock its row.

    A bare name means the administrator's own agent, or else the only one of that name.
    """
    owner, _, name = text.one_line(address).rpartition("/")
    namesakes = linkable(actor).filter(name=name)
    named = [each for each in namesakes if owner in ("", each.owner.username)]
    named = [each for each in named if each.owner_id == actor.user_id] or named
    transferred = FormerAddress.objects.filter(owner__username=owner, name=name)
    named = named or list(linkable(actor).filter(pk__in=transferred.values("agent")))
    if len(named) > 1:
        raise Invalid(
            f"Several agents are named {name}. Use one of: {', '.join(map(str, named))}.",
            field="agent",
        )
    if not named:
        near = near_names(address, map(str, linkable(actor)))
        raise Invalid(f"There is no agent {quoted(address)}.{near}", field="agent")
    rows.locked(Agent, named[0].pk)
    return named[0]
