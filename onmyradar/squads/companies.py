"""Manage companies, their members and squads, and the seats of agents in squads.

To anyone who is not a member, a company does not exist.
"""

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from onmyradar.accounts import membership
from onmyradar.accounts.models import User
from onmyradar.agents import access, choices
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, TeamShare
from onmyradar.core import audit, text
from onmyradar.core.actors import Actor
from onmyradar.core.queries import compiled
from onmyradar.core.refusals import Invalid, NameTaken, NotFound, near_names, quoted
from onmyradar.squads.layer_table import Role
from onmyradar.squads.models import Company, Seat, Squad


def companies(actor: Actor) -> QuerySet[Company]:
    """Return the companies of which the actor is a member.

    A token that is limited to some agents gets only the companies in which those agents sit.
    """
    joined = Company.objects.filter(members=actor.user_id).select_related("owner")
    if actor.only_agent_ids is not None:
        joined = joined.filter(pk__in=squads(actor).values("company"))
    return joined.order_by("name", "pk")


def squads(actor: Actor) -> QuerySet[Squad]:
    """Return the squads of the actor's companies.

    A token that is limited to some agents gets only the squads in which those agents sit.
    """
    joined = Squad.objects.filter(company__members=actor.user_id).select_related("company")
    if actor.only_agent_ids is not None:
        joined = joined.filter(pk__in=seats_within_reach(actor).values("squad"))
    return joined


def seats_within_reach(actor: Actor) -> QuerySet[Seat]:
    """Return the seats, in the actor's companies, of the agents that the actor may load."""
    return Seat.objects.filter(
        agent__in=access.agents_for(actor), squad__company__members=actor.user_id
    )


def get(actor: Actor, company_id: int) -> Company:
    company = companies(actor).filter(pk=company_id).first()
    if company is None:
        raise NotFound("There is no such company, or you are not a member of it.")
    return company


def named(actor: Actor, address: str) -> Company:
    """Return the actor's company at `name` or `owner/name`. The owner may be a former one.

    If several have the same bare name, it means the one that the actor owns.
    """
    joined = list(companies(actor))
    found = [each for each in joined if address in (each.name, f"{each.owner}/{each.name}")]
    found = [company for company in found if company.owner_id == actor.user_id] or found
    if not found:
        owner, _, name = text.one_line(address).partition("/")
        found = list(companies(actor).filter(name=name, former_owners__username=owner))
    if len(found) > 1:
        raise Invalid(
            f"Several companies are named {address}. "
            f"Put the owner first, as in {found[0].owner}/{address}."
        )
    if not found:
        raise NotFound(
            f"You are in no company {quoted(address)}.{near_names(address, map(str, joined))}"
        )
    return found[0]


def lock(actor: Actor, company_id: int) -> Company:
    """Lock the company's row and return it, if the actor is a member. Call it in a transaction.

    If an agent must be locked too, lock the agent first.
    """
    Company.objects.select_for_update(no_key=True).filter(pk=company_id).first()
    return get(actor, company_id)


def get_squad(actor: Actor, company_id: int, name: str) -> Squad:
    squad = get(actor, company_id).squads.filter(name=name).first()
    if squad is None:
        raise NotFound(f"This company has no squad {quoted(name)}.")
    return squad


@transaction.atomic
def create(actor: Actor, *, name: str) -> Company:
    actor.require_person("create a company")
    try:
        company = Company.objects.create(owner_id=actor.user_id, name=text.clean_name(name))
    except IntegrityError:
        raise NameTaken(f"You already have a company named {name}. Choose another name.") from None
    company.members.add(actor.user_id)
    return company


@transaction.atomic
def create_squad(actor: Actor, company_id: int, *, name: str) -> Squad:
    actor.require_person("create a squad")
    squad, is_new = Squad.objects.get_or_create(
        company=lock(actor, company_id), name=text.clean_name(name)
    )
    if not is_new:
        raise NameTaken(f"There is already a squad named {squad.name}. Choose another name.")
    return squad


@transaction.atomic
def add_member(actor: Actor, company_id: int, *, username: str) -> User:
    return membership.add(actor, lock(actor, company_id), username)


@transaction.atomic
def remove_member(actor: Actor, company_id: int, *, username: str) -> None:
    """Remove a member.

    Their agents leave the company's squads, and are no longer shared with it.
    """
    company = lock(actor, company_id)
    member = membership.remove(actor, company, username)
    Seat.objects.filter(squad__company=company, agent__owner=member).delete()
    shared_ids = _shared_agent_ids(company)
    _end_shares(actor, TeamShare.objects.filter(company=company, agent__owner=member))
    choices.forget_lapsed(shared_ids)


@transaction.atomic
def delete(actor: Actor, doomed: Company | Squad, *, typed_name: str) -> None:
    """Erase a company or a squad, and its layers with their history.

    Its agents stay, and keep their states.
    """
    company_id = doomed.company_id if isinstance(doomed, Squad) else doomed.pk
    company = lock(actor, company_id)
    membership.require_owner(actor, company)
    if typed_name.strip() != doomed.name:
        raise Invalid(f"Type {doomed.name} to confirm.", field="typed_name")
    shared_ids = _shared_agent_ids(company)
    if isinstance(doomed, Company):
        _end_shares(actor, TeamShare.objects.filter(company=company))
    doomed.delete()
    choices.forget_lapsed(shared_ids)


def shares(actor: Actor, company_id: int) -> QuerySet[TeamShare]:
    """Return the shares of live agents with a company. Any of its members may ask."""
    live = TeamShare.objects.filter(company=get(actor, company_id), agent__deleted_at=None)
    return live.select_related("agent__owner").order_by("agent__name")


def seats(actor: Actor, squad: Squad) -> QuerySet[Seat]:
    """Return the seats of the squad's live agents. Any member of its company may ask."""
    get(actor, squad.company_id)
    return (
        squad.seats.filter(agent__deleted_at=None)
        .select_related("agent__owner")
        .order_by("agent__name")
    )


def seat_of(agent: Agent) -> Seat | None:
    for found in _seats(agent.pk):
        found.agent = agent  # This saves a query.
        return found
    return None


@compiled
def _seats(agent_id: int) -> QuerySet[Seat]:
    return Seat.objects.filter(agent=agent_id).select_related("squad__company")


@transaction.atomic
def seat(actor: Actor, agent: Agent, squad: Squad, *, role: str) -> None:
    """Put an agent in a squad, or change its role there. It leaves any other squad."""
    access.lock(actor, agent, Right.OWN)
    lock(actor, squad.company_id)
    if role not in Role.values:
        raise Invalid(
            f"{quoted(role)} is not a role. Use one of: {', '.join(Role.values)}.", field="role"
        )
    Seat.objects.update_or_create(agent=agent, defaults={"squad": squad, "role": role})


@transaction.atomic
def unseat(actor: Actor, agent: Agent, squad: Squad) -> None:
    """Take the agent out of the squad."""
    access.lock(actor, agent, Right.OWN)
    Seat.objects.filter(agent=agent, squad=squad).delete()


def _end_shares(actor: Actor, ended: QuerySet[TeamShare]) -> None:
    """Delete these shares with a company, and log each of them."""
    for share in ended.select_related("agent__owner", "company"):
        audit.record("share.revoked", actor, agent=share.agent, company=share.company)
    ended.delete()


def _shared_agent_ids(company: Company) -> list[int]:
    return list(TeamShare.objects.filter(company=company).values_list("agent_id", flat=True))
