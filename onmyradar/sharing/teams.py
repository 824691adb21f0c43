"""Share an agent with a team, which is either everyone or a company.

Such a share covers whoever belongs to the team at the time of a request.
"""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from onmyradar.accounts.models import User
from onmyradar.agents import access, choices, proposals
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent, Grant, Level, TeamShare
from onmyradar.core import audit
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NotFound, quoted
from onmyradar.sharing import levels
from onmyradar.squads import companies
from onmyradar.squads.models import Company

EVERYONE = "everyone"
_COMPANY = "company:"


def is_team(audience: str) -> bool:
    """Say whether the audience names a team (`everyone` or `company:NAME`) and not a person."""
    return audience == EVERYONE or audience.startswith(_COMPANY)


def audience_of(company: Company | None) -> str:
    """Return the audience that names the company, or `everyone` for None."""
    if company:
        return f"{_COMPANY}{company.owner}/{company}"
    return EVERYONE


def of_agent(actor: Actor, agent: Agent) -> QuerySet[TeamShare]:
    """Return the agent's shares with teams. Only its owner may ask."""
    access.require(actor, agent, Right.OWN)
    return TeamShare.objects.filter(agent=agent).select_related("company__owner").order_by("pk")


def find(actor: Actor, agent: Agent, audience: str) -> TeamShare | None:
    """Return the agent's share with this audience, or None.

    If several companies have the same bare name, it means the one that the agent is shared with.
    """
    shares = list(of_agent(actor, agent))
    with_companies = [share for share in shares if share.company]
    named = [share for share in with_companies if audience == f"{_COMPANY}{share.company}"]
    if len(named) == 1:
        return named[0]
    company = _company(actor, audience)
    return next((share for share in shares if share.company == company), None)


@transaction.atomic
def share(
    actor: Actor,
    agent: Agent,
    *,
    audience: str,
    prompt_access: str,
    memory_access: str,
    shown: str = "",
    review_first: bool = True,
) -> TeamShare:
    """Share the agent with a team, or change the levels if it is shared already.

    `audience` is `everyone` or `company:NAME`. `shown` is the `levels.version` of the share that
    the page showed. The first share that gives a team the memory switches Review first on, unless
    `review_first` is False.
    """
    agent = access.lock(actor, agent, Right.OWN).agent
    existing = find(actor, agent, audience)
    company = existing.company if existing else _company(actor, audience)
    if company:  # The lock keeps the owner from leaving it meanwhile.
        companies.lock(actor, company.pk)
    levels.require_unchanged(existing, shown, audience=str(company or EVERYONE))
    chosen = levels.cleaned(prompt_access, memory_access)
    if review_first and chosen["memory_access"] != Level.NONE and not has_team_memory(agent):
        proposals.set_review_first(actor, agent, is_on=True)
    team_share, _ = TeamShare.objects.update_or_create(
        agent=agent, company=company, defaults=chosen
    )
    event = "share.changed" if existing else "share.offered"
    audit.record(event, actor, agent=agent, team=audience_of(company), **chosen)
    return team_share


def review_first_notice(before: Agent) -> str:
    """Return a sentence if Review first has come on since this copy of the agent was read."""
    if before.review_first or not Agent.objects.get(pk=before.pk).review_first:
        return ""
    return " Review first is on: what an agent saves waits for your approval."


def has_team_memory(agent: Agent) -> bool:
    """Say whether any team gets the agent's memory."""
    return TeamShare.objects.filter(agent=agent).exclude(memory_access=Level.NONE).exists()


@transaction.atomic
def share_several(actor: Actor, agents: Iterable[Agent], **chosen: Any) -> list[TeamShare]:
    in_lock_order = sorted(set(agents), key=lambda agent: agent.pk)
    if not in_lock_order:
        raise Invalid("Tick the agents to share.", field="agents")
    for agent in in_lock_order:  # Every agent is locked before the company is.
        access.lock(actor, agent, Right.OWN)
    return [share(actor, agent, **chosen) for agent in in_lock_order]


@transaction.atomic
def unshare(actor: Actor, agent: Agent, *, audience: str) -> TeamShare:
    agent = access.lock(actor, agent, Right.OWN).agent
    ended = find(actor, agent, audience)
    if ended is None:
        raise NotFound(f"{agent} is not shared with {audience}.")
    TeamShare.objects.filter(pk=ended.pk).delete()
    choices.forget_lapsed([agent.pk])
    audit.record("share.revoked", actor, agent=agent, team=audience_of(ended.company))
    return ended


def holders(agent: Agent) -> dict[User, Access]:
    """Return the access of every active person who has the agent, apart from its owner.

    The caller must have checked who is asking.
    """
    grants = {grant.user_id: grant for grant in Grant.objects.filter(agent=agent)}
    team_shares = list(
        agent.team_shares.select_related("company")
        .prefetch_related("company__members")
        .order_by("pk")
    )
    found = {}
    people = User.objects.filter(is_active=True).exclude(pk=agent.owner_id)
    for person in people.order_by("username"):
        theirs = []
        for team_share in team_shares:
            if team_share.company is None or person in team_share.company.members.all():
                theirs.append(team_share)
        grant = grants.get(person.pk) or Grant(prompt_access=Level.NONE)
        rights = Access(person.actor, agent, grant, theirs)
        if any(rights.shares):
            found[person] = rights
    return found


def has_access(agent: Agent, username: str) -> bool:
    """Say whether this person, who is not the owner, has the agent through any share."""
    return any(person.username == username for person in holders(agent))


def _company(actor: Actor, audience: str) -> Company | None:
    """Return the actor's company that the audience names, or None for `everyone`."""
    if not is_team(audience):
        raise Invalid(
            f"{quoted(audience)} is no team. Use everyone, or company:NAME.", field="audience"
        )
    if audience == EVERYONE:
        return None
    return companies.named(actor, audience.removeprefix(_COMPANY))
