"""Give an agent, a company or a radar a new owner.

The owner chooses who that is, or an administrator does for someone who has left.
"""

from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

from django.apps import apps
from django.db import transaction
from django.db.models import Count, Q
from django.urls import reverse
from django.utils import timezone

from onmyradar.accounts import membership, notices, users
from onmyradar.accounts.models import Invitation, User
from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, FormerAddress, Grant, Level
from onmyradar.core import audit, rows, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NameTaken
from onmyradar.radars import radars
from onmyradar.radars.models import Radar
from onmyradar.sharing import grants, teams, withholding
from onmyradar.squads import companies
from onmyradar.squads.models import Company

Owned = Agent | Company | Radar


class Holding(NamedTuple):
    """A holding is an agent, a company or a radar that one person owns and others use."""

    owned: Owned
    user_count: int
    heirs: list[User]  # These people can already read all that they would get.
    withholds_memory: bool = False  # Nobody else reads the agent's memory, so it would stay behind.

    @property
    def noun(self) -> str:
        return _noun(self.owned)

    @property
    def key(self) -> str:
        """Return the name of this holding in a form, such as "agent-7"."""
        return f"{self.noun}-{self.owned.pk}"


@transaction.atomic
def transfer_agent(actor: Actor, agent: Agent, *, username: str) -> Agent:
    agent = access.lock(actor, agent, Right.OWN).agent
    remark = _give_agent(actor, agent, _new_owner(agent, username))
    _tell_new_owner(actor, agent, remark)
    return agent


@transaction.atomic
def transfer_company(actor: Actor, company_id: int, *, username: str) -> Company:
    company = companies.lock(actor, company_id)
    membership.require_owner(actor, company)
    _give_group(actor, company, _new_owner(company, username))
    _tell_new_owner(actor, company)
    return company


@transaction.atomic
def transfer_radar(actor: Actor, radar_id: int, *, username: str) -> Radar:
    radar = radars.lock(actor, radar_id)
    membership.require_owner(actor, radar)
    _give_group(actor, radar, _new_owner(radar, username))
    _tell_new_owner(actor, radar)
    return radar


def owner_ids_of_shared(actor: Actor) -> set[int]:
    """Return the ids of the people who may own something that others use, in a few queries."""
    users.require_admin(actor)
    is_shared = Q(grants__accepted_at__isnull=False) | Q(team_shares__isnull=False)
    found = set(Agent.objects.filter(is_shared, deleted_at=None).values_list("owner_id", flat=True))
    for model in (Company, Radar):
        with_others = model.objects.annotate(size=Count("members")).filter(size__gt=1)
        found.update(with_others.values_list("owner", flat=True))
    return found


def holdings(actor: Actor, person: User) -> list[Holding]:
    """Return what the person owns and others use, with who could take each over."""
    users.require_admin(actor)
    return [holding for holding in map(_holding, _owned_by(person)) if holding.user_count]


@transaction.atomic
def deactivate_and_hand_over(
    actor: Actor, *, username: str, heirs: Mapping[str, str]
) -> list[Owned]:
    """Deactivate a person, give their holdings to the chosen heirs, and return what was given.

    `heirs` maps the key of each holding to a username. The person may be deactivated already.
    """
    leaver = users.set_active(actor, username=username, active=False)
    for owned in _owned_by(leaver):
        rows.locked(type(owned), owned.pk)
    held = {holding.key: holding for holding in holdings(actor, leaver)}
    handed = []
    for key, heir_name in heirs.items():
        holding = held.get(key)
        if holding is None:
            raise Invalid(
                f"What {leaver} owns has changed since the page was opened. Look at it again."
            )
        heir = next((person for person in holding.heirs if person.username == heir_name), None)
        if heir is None:
            raise Invalid(
                f"{holding.owned} can go only to someone who can already read all of it.", field=key
            )
        remarks = []
        if isinstance(holding.owned, Agent):
            # Once the agent has an active owner, its old invitations could be accepted again.
            grants.withdraw_invitations(holding.owned)
            if holding.withholds_memory:
                withholding.leave_memory_behind(holding.owned)
                remarks.append(f"Its memory was not shared with you, so it stays with {leaver}.")
            remarks.insert(0, _give_agent(actor, holding.owned, heir))
        else:
            _give_group(actor, holding.owned, heir)
        _tell_new_owner(actor, holding.owned, *remarks)
        handed.append(holding.owned)
    return handed


def _owned_by(person: User) -> list[Owned]:
    """Return the person's live agents, companies and radars, in the order in which to lock them."""
    owned: list[Owned] = list(Agent.objects.filter(owner=person, deleted_at=None).order_by("pk"))
    for model in (Company, Radar):
        owned.extend(model.objects.filter(owner=person).order_by("pk"))
    return owned


def _holding(owned: Owned) -> Holding:
    """Work out how many people use an agent or a group, and which of them could take it over."""
    if not isinstance(owned, Agent):
        others = owned.members.filter(is_active=True).exclude(pk=owned.owner_id)
        members = list(others.order_by("username"))
        return Holding(owned, len(members), members)
    holders = teams.holders(owned)
    eligible = [person for person in holders if not _obstacle(person, owned)]
    if any(rights.reads_memory for rights in holders.values()):
        readers = [person for person in eligible if holders[person].reads_memory]
        return Holding(owned, len(holders), readers)
    return Holding(owned, len(holders), eligible, withholds_memory=True)


def _new_owner(owned: Owned, username: str) -> User:
    """Return the active user with this name, and refuse if they are the owner already."""
    person = users.to_add(username)
    if person.pk == owned.owner_id:
        raise Invalid(f"You own {owned} already. Name someone else.", field="username")
    return person


def _obstacle(person: User, agent: Agent) -> str:
    """Return why the person cannot own the agent, or "" if they can.

    The owner must be a member of each company that the agent sits in or is shared with.
    """
    closed = Company.objects.exclude(members=person)
    if closed.filter(squads__seats__agent=agent).exists():
        advice = "Add them to the company first, or take the agent out of the squad."
        return f"{agent} is in a squad of a company that {person} is not in. {advice}"
    if share := agent.team_shares.filter(company__in=closed).first():
        advice = "Add them to the company first, or revoke that share."
        return f"{agent} is shared with {share}, which {person} is not in. {advice}"
    return ""


def _tell_new_owner(actor: Actor, owned: Owned, *remarks: str) -> None:
    if owned.owner_id == actor.user_id:
        return
    if isinstance(owned, Agent):
        address = reverse("agent", args=[owned.owner.username, owned.name])
    else:
        address = reverse(_noun(owned), args=[owned.pk])
    giver = User.objects.get(pk=actor.user_id)
    news = f"{giver} made you the owner of the {_noun(owned)} {owned}."
    notices.send(owned.owner, " ".join(filter(None, [news, *remarks])), address=address)


def _noun(owned: Owned) -> str:
    return type(owned).__name__.lower()


def _end_digest(actor: Actor, agent: Agent) -> str:
    """End the agent's digest, which may go to its former owner's own mailbox.

    Return a sentence for the new owner, or "" if there was no digest.
    """
    # The model is given by name, because `digests` imports this package.
    ended, _ = apps.get_model("digests", "Digest").objects.filter(agent=agent).delete()
    if not ended:
        return ""
    audit.record("digest.ended", actor, agent=agent)
    return "Its digest has ended. You can choose one in its Settings."


def _give_agent(actor: Actor, agent: Agent, heir: User) -> str:
    """Make the heir the agent's owner, and rename the agent if the heir already uses its name.

    The former owner stays on as an editor, so that their clients keep working. Return what else the
    heir should be told, or "".
    """
    if obstacle := _obstacle(heir, agent):
        raise Invalid(obstacle, field="username")
    remark = _end_digest(actor, agent)
    name = _name_for(heir, agent)
    FormerAddress.objects.get_or_create(agent=agent, owner=agent.owner, name=agent.name)
    Grant.objects.filter(agent=agent, user=heir).delete()
    Grant.objects.create(
        agent=agent,
        user=agent.owner,
        prompt_access=Level.EDIT,
        memory_access=Level.EDIT,
        accepted_at=timezone.now(),
    )
    audit.record("transfer", actor, agent=agent, former_owner=agent.owner, owner=heir, name=name)
    agent.owner = heir
    agent.name = name
    agent.save(update_fields=["owner", "name"])
    return remark


def _name_for(heir: User, agent: Agent) -> str:
    """Return the agent's name, or a new one if the heir already loads another agent by it.

    A bare name means one's own agent first, so this agent would otherwise hide the other.
    """
    others = access.agents_for(heir.actor).exclude(pk=agent.pk)
    theirs_before = FormerAddress.objects.filter(owner=heir, agent__deleted_at=None).exclude(
        agent=agent
    )
    taken = {*others.values_list("name", flat=True), *theirs_before.values_list("name", flat=True)}
    if agent.name not in taken:
        return agent.name
    with_owner = text.with_suffix(agent.name, f"-{text.slugify(agent.owner.username)}")
    candidates = chain([with_owner], text.numbered(with_owner))
    return next(name for name in candidates if name not in taken)


def _give_group(actor: Actor, group: Company | Radar, heir: User) -> None:
    """Make the heir the owner of a company or a radar. The former owner stays a member."""
    if isinstance(group, Company):
        if Company.objects.filter(owner=heir, name=group.name).exists():
            raise NameTaken(
                f"{heir} already owns a company named {group}. Choose someone else.",
                field="username",
            )
        group.former_owners.add(group.owner)
        # Only the owner adds members, so the former owner's links no longer do.
        Invitation.objects.filter(company=group).update(company=None)
    group.members.add(heir)
    audit.record("transfer", actor, former_owner=group.owner, owner=heir, **{_noun(group): group})
    group.owner = heir
    group.save(update_fields=["owner"])
