"""Finds, creates, renames and deletes agents."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from onmyradar.accounts.models import User
from onmyradar.agents import access, documents, personal
from onmyradar.agents.access import Right
from onmyradar.agents.models import PERSONAL_NAME, Agent, FormerAddress, FormerName, Grant, Prompt
from onmyradar.core import clock, rows, text
from onmyradar.core.actors import Actor
from onmyradar.core.queries import compiled
from onmyradar.core.refusals import Invalid, NameTaken, NotFound, near_names, quoted
from onmyradar.search import index


class Renamed(NotFound):
    def __init__(self, address: str, agent: Agent) -> None:
        super().__init__(
            f"The agent {address} is now {agent}. Use the new name, and update files that name it."
        )
        self.agent = agent


def get(actor: Actor, address: str) -> Agent:
    """Return the agent whose address is `owner/name`, or was before a transfer.

    A bare name means the actor's own agent, or else the shared one that is most closely tied to
    them.
    """
    owner, _, name = text.one_line(address).rpartition("/")
    named = _readable_named(actor, name)
    if owner:
        named = [agent for agent in named if agent.owner.username == owner]
    if named and owner:
        return named[0]
    if own := [agent for agent in named if agent.owner_id == actor.user_id]:
        return own[0]
    readable = access.agents_for(actor)
    candidates = readable
    formerly = FormerAddress.objects.filter(agent=OuterRef("pk"))
    if owner:
        candidates = readable.filter(owner__username=owner)
        formerly = formerly.filter(owner__username=owner)
    transferred = readable.filter(Exists(formerly.filter(name=name)))
    if named := _nearest(actor, [*named, *transferred], name):
        if not owner:  # A rename must not send one's clients to someone else's agent.
            _refuse_former_name(readable.filter(owner=actor.user_id), name, address)
        if len(named) > 1:
            raise Invalid(
                f"Several agents are named {name}. Use one of: {', '.join(map(str, named))}."
            )
        return named[0]
    _refuse_former_name(candidates | readable.filter(Exists(formerly)), name, address)
    limited = ""
    if actor.only_agent_ids is not None:
        limited = " This connection is limited to some agents."
    raise NotFound(
        f"You have no agent {quoted(address)}.{limited}{near_names(address, map(str, readable))}"
    )


@compiled
def _readable_named(actor: Actor, name: str) -> QuerySet[Agent]:
    return access.agents_for(actor).filter(name=name)


def get_or_personal(actor: Actor, address: str) -> Agent:
    """Return the agent at this address, which may also name the actor's personal memory."""
    owner, _, name = text.one_line(address).rpartition("/")
    if name == PERSONAL_NAME and (
        not owner or User.objects.filter(pk=actor.user_id, username=owner).exists()
    ):
        return personal.holder(actor)
    return get(actor, address)


@transaction.atomic
def create(actor: Actor, *, name: str, description: str = "", prompt: str = "") -> Agent:
    actor.require_writer()
    actor.require_every_agent("create one")
    if description or prompt:  # A token may create an empty agent, which tells no model anything.
        actor.require_person("give an agent a description or a prompt")
    agent = Agent(
        owner_id=actor.user_id,
        name=text.clean_name(name),
        description=text.clean_description(description, required=False),
    )
    with _unique_name(agent):
        agent.save()
    documents.write(actor, Prompt(agent=agent), {"body": prompt})
    return agent


@transaction.atomic
def rename_and_describe(actor: Actor, agent: Agent, *, name: str, description: str) -> Agent:
    agent = access.lock(actor, agent, Right.OWN).agent
    name = text.clean_name(name)
    if name != agent.name:
        FormerName.objects.create(agent=agent, name=agent.name)
    agent.name = name
    agent.description = text.clean_description(description, required=False)
    with _unique_name(agent):
        agent.save(update_fields=["name", "description"])
    return agent


@transaction.atomic
def delete(actor: Actor, agent: Agent) -> None:
    access.lock(actor, agent, Right.OWN)
    Agent.objects.filter(pk=agent.pk).update(deleted_at=timezone.now())


def recently_deleted(actor: Actor) -> QuerySet[Agent]:
    deleted = Agent.objects.filter(owner_id=actor.user_id, deleted_at__gt=clock.restore_cutoff())
    return deleted.order_by("-deleted_at")


@transaction.atomic
def restore(actor: Actor, *, agent_id: int, name: str = "") -> Agent:
    actor.require_person("restore an agent")
    agent = recently_deleted(actor).select_for_update().filter(pk=agent_id).first()
    if agent is None:
        raise NotFound("That agent is not in Recently deleted.")
    agent.name = text.clean_name(name or agent.name)
    agent.deleted_at = None
    with _unique_name(agent):
        agent.save(update_fields=["name", "deleted_at"])
    return agent


def purge() -> int:
    """Erase the agents that can no longer be restored, and return how many there were."""
    expired = Agent.objects.filter(deleted_at__lte=clock.restore_cutoff())
    count = 0
    for agent_id in list(expired.values_list("pk", flat=True)):
        with transaction.atomic():
            # A restore that holds the lock finishes first, and keeps its agent.
            rows.locked(Agent, agent_id)
            _, erased = expired.filter(pk=agent_id).delete()
        count += erased.get(Agent._meta.label, 0)
    if count:
        index.drop_removed_terms()
    return count


def _refuse_former_name(among: QuerySet[Agent], name: str, address: str) -> None:
    """Raise `Renamed` if one of these agents used to have the name."""
    if former := FormerName.objects.filter(agent__in=among, name=name).order_by("pk").last():
        raise Renamed(address, former.agent)


def _nearest(actor: Actor, namesakes: list[Agent], name: str) -> list[Agent]:
    """Narrow agents of one name to those that the actor once owned, or else accepted.

    If there are none of either, return them all. This keeps a share with everyone from taking over
    someone's bare name.
    """
    namesakes = list(dict.fromkeys(namesakes))
    if len(namesakes) < 2:
        return namesakes
    was_own = FormerAddress.objects.filter(owner=actor.user_id, name=name)
    accepted = Grant.objects.filter(user=actor.user_id, accepted_at__isnull=False)
    for ties in (was_own, accepted):
        tied_ids = set(ties.values_list("agent_id", flat=True))
        if tied := [agent for agent in namesakes if agent.pk in tied_ids]:
            return tied
    return namesakes


@contextmanager
def _unique_name(agent: Agent) -> Iterator[None]:
    """Raise `NameTaken` if the agent that the block saves has a name that is in use."""
    addresses = FormerAddress.objects.filter(
        owner=agent.owner_id, name=agent.name, agent__deleted_at=None
    )
    if former := addresses.exclude(agent=agent.pk).first():
        raise NameTaken(
            f"{former} still leads to the agent that you transferred. Choose another name."
        )
    try:
        yield
    except IntegrityError:
        raise NameTaken(
            f"You already have an agent named {agent.name}. Choose another name."
        ) from None
