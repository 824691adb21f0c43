"""Invite a person to an agent, and accept, change or end that share."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from onmyradar.accounts import users
from onmyradar.agents import access, choices
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, Grant, Level, Prompt
from onmyradar.briefs.models import Brief
from onmyradar.core import audit
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NotFound
from onmyradar.sharing import levels, updates

PROMPT_LEVELS = levels.PROMPT_LEVELS
MEMORY_LEVELS = levels.MEMORY_LEVELS


@dataclass(frozen=True)
class Offer:
    """An offer is what an invited person may read before they accept."""

    grant: Grant
    prompt: Prompt
    briefs: list[Brief]

    @property
    def version(self) -> str:
        """Return a string that changes whenever the levels, the prompt or a brief does."""
        documents = [
            f"{document.pk}r{document.revision}" for document in (self.prompt, *self.briefs)
        ]
        return " ".join([self.grant.prompt_access, self.grant.memory_access, *documents])


class OfferChanged(Invalid):
    pass


def of_agent(actor: Actor, agent: Agent) -> QuerySet[Grant]:
    """Return the agent's shares with single people, accepted or not. Only its owner may ask."""
    access.require(actor, agent, Right.OWN)
    return _invited().filter(agent=agent).select_related("user").order_by("user__username")


@transaction.atomic
def invite(
    actor: Actor, agent: Agent, *, username: str, prompt_access: str, memory_access: str
) -> Grant:
    access.lock(actor, agent, Right.OWN)
    user = users.to_add(username)
    if user.pk == agent.owner_id:
        raise Invalid("You own this agent. Invite someone else.", field="username")
    if _invited().filter(agent=agent, user=user).exists():
        raise Invalid(
            f"{user} is invited already. Change their access in the list.", field="username"
        )
    offered = {"invited_at": timezone.now(), **levels.cleaned(prompt_access, memory_access)}
    grant, _ = Grant.objects.update_or_create(agent=agent, user=user, defaults=offered)
    audit.record(
        "share.offered",
        actor,
        agent=agent,
        user=user,
        prompt_access=grant.prompt_access,
        memory_access=grant.memory_access,
    )
    return grant


@transaction.atomic
def invite_several(actor: Actor, agent: Agent, *, usernames: str, **offered: str) -> list[Grant]:
    """Invite each of the usernames, which commas or spaces separate. If one fails, all do."""
    typed = usernames.lower().replace(",", " ").split()
    # With no name at all, the blank one makes `invite` refuse.
    named = dict.fromkeys(name.removeprefix("@") for name in typed) or [""]
    return [invite(actor, agent, username=username, **offered) for username in named]


@transaction.atomic
def change(
    actor: Actor,
    agent: Agent,
    *,
    username: str,
    prompt_access: str,
    memory_access: str,
    shown: str = "",
) -> None:
    """Set a person's levels. `shown` is the `levels.version` of the share that the page showed."""
    grant = _locked_grant(actor, agent, username)
    levels.require_unchanged(grant.get(), shown, audience=username)
    chosen = levels.cleaned(prompt_access, memory_access)
    grant.update(**chosen)
    audit.record("share.changed", actor, agent=agent, user=username, **chosen)


@transaction.atomic
def revoke(actor: Actor, agent: Agent, *, username: str) -> None:
    _end(_locked_grant(actor, agent, username).get())
    audit.record("share.revoked", actor, agent=agent, user=username)


def invitations(actor: Actor) -> QuerySet[Grant]:
    """Return the invitations that the actor may accept. A deactivated owner's are left out."""
    pending = _invited().filter(user_id=actor.user_id, accepted_at=None)
    pending = pending.filter(agent__deleted_at=None, agent__owner__is_active=True)
    return pending.select_related("agent__owner").order_by("-invited_at")


def offer(actor: Actor, grant_id: int) -> Offer:
    """Return the prompt and briefs that an invitation shows. Memory stays closed until accepted."""
    grant = _invitation(actor, grant_id)
    return Offer(
        grant, Prompt.objects.get(agent=grant.agent), list(grant.agent.briefs.order_by("name"))
    )


@transaction.atomic
def accept(actor: Actor, grant_id: int, *, follow: bool, shown: str = "") -> Agent:
    """Accept an invitation, either following the owner's updates or frozen at today's revisions.

    `shown` is the version of the offer that the person read. If that has changed, this refuses.
    """
    agent = _invitation(actor, grant_id).agent
    # The agent's lock comes before the grant's, as in every other write.
    Agent.objects.select_for_update(no_key=True).get(pk=agent.pk)
    current = offer(actor, grant_id)
    if shown and shown != current.version:
        raise OfferChanged(
            f"{agent.owner} has changed the offer since you opened it. Read it again, then accept."
        )
    Grant.objects.filter(pk=current.grant.pk).update(accepted_at=timezone.now(), is_hidden=False)
    # Following first clears any revisions that they froze while they had it through a team.
    updates.set_following(actor, agent, follow=True)
    updates.set_following(actor, agent, follow=follow)
    audit.record("share.accepted", actor, agent=agent)
    return agent


@transaction.atomic
def decline(actor: Actor, grant_id: int) -> None:
    grant = _invitation(actor, grant_id)
    _end(grant)
    audit.record("share.declined", actor, agent=grant.agent)


@transaction.atomic
def leave(actor: Actor, agent: Agent) -> None:
    """End the actor's own share of an agent. A share through a team cannot be left."""
    grant = updates.own_grant(actor, agent)
    if not grant.accepted_at:
        raise Invalid(f"You have {agent} through a team, so you cannot leave it. You can hide it.")
    _end(grant)
    audit.record("share.left", actor, agent=agent)


@transaction.atomic
def set_hidden(actor: Actor, agent: Agent, *, hidden: bool) -> None:
    grant = updates.own_grant(actor, agent)
    grant.is_hidden = hidden
    grant.save()


def withdraw_invitations(agent: Agent) -> None:
    """End every invitation that is still unanswered. The caller holds the agent's lock."""
    for grant in _invited().filter(agent=agent, accepted_at=None):
        _end(grant)


def _invited() -> QuerySet[Grant]:
    """Return the grants that come from an invitation, whether or not it was accepted.

    Other grants only hold the choices of someone who has the agent through a team.
    """
    return Grant.objects.exclude(prompt_access=Level.NONE)


def _end(grant: Grant) -> None:
    """End a person's share or invitation.

    If they still have the agent through a team, they keep their choices about it.
    """
    Grant.objects.filter(pk=grant.pk).update(
        prompt_access=Level.NONE, memory_access=Level.NONE, accepted_at=None
    )
    choices.forget_lapsed([grant.agent_id])


def _invitation(actor: Actor, grant_id: int) -> Grant:
    """Return the actor's unanswered invitation with this id, or refuse."""
    actor.require_person("answer an invitation")
    grant = invitations(actor).filter(pk=grant_id).first()
    if grant is None:
        raise NotFound("That invitation has been answered or withdrawn.")
    return grant


def _locked_grant(actor: Actor, agent: Agent, username: str) -> QuerySet[Grant]:
    """Lock the agent for its owner, and return a queryset of its one share with this person."""
    access.lock(actor, agent, Right.OWN)
    grant = _invited().filter(agent=agent, user__username=username)
    if not grant.exists():
        raise NotFound(f"This agent is not shared with {username}.")
    return grant
