"""Companies, their members and squads, and agents' seats. A company does not exist for anyone else."""

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from onmyradar.accounts import membership
from onmyradar.accounts.models import User
from onmyradar.agents import access, choices
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, TeamShare
from onmyradar.core import text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NameTaken, NotFound, near_names, quoted
from onmyradar.squads.layer_table import Role
from onmyradar.squads.models import Company, Seat, Squad


def companies(actor: Actor) -> QuerySet[Company]:
    joined = (
        Company.objects.filter(members=actor.user_id).select_related("owner").order_by("name", "pk")
    )
    return (
        joined
        if actor.only_agent_ids is None
        else joined.filter(pk__in=squads(actor).values("company"))
    )


def squads(actor: Actor) -> QuerySet[Squad]:
    """For a token that is limited to some agents, only those in which they sit."""
    joined = Squad.objects.filter(company__members=actor.user_id).select_related("company")
    return (
        joined
        if actor.only_agent_ids is None
        else joined.filter(pk__in=seats_within_reach(actor).values("squad"))
    )


def seats_within_reach(actor: Actor) -> QuerySet[Seat]:
    return Seat.objects.filter(
        agent__in=access.agents_for(actor), squad__company__members=actor.user_id
    )


def get(actor: Actor, company_id: int) -> Company:
    company = companies(actor).filter(pk=company_id).first()
    if company is None:
        raise NotFound("There is no such company, or you are not a member of it.")
    return company


def named(actor: Actor, address: str) -> Company:
    """By `name` or `owner/name`, where the owner may be a former one. A bare name prefers the actor's own."""
    joined = list(companies(actor))
    found = [
        company
        for company in joined
        if address in (company.name, f"{company.owner}/{company.name}")
    ]
    found = [company for company in found if company.owner_id == actor.user_id] or found
    if not found:
        owner, _, name = text.one_line(address).partition("/")
        found = list(companies(actor).filter(name=name, former_owners__username=owner))
    if len(found) > 1:
        raise Invalid(
            f"Several companies are named {address}. Put the owner first, as in {found[0].owner}/{address}."
        )
    if not found:
        raise NotFound(
            f"You are in no company {quoted(address)}.{near_names(address, map(str, joined))}"
        )
    return found[0]


def lock(actor: Actor, company_id: int) -> Company:
    """`get` for a write, inside its transaction. Where an agent is locked too, that comes first."""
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
    """Their agents leave its squads, and are no longer shared with it."""
    company = lock(actor, company_id)
    member = membership.remove(actor, company, username)
    Seat.objects.filter(squad__company=company, agent__owner=member).delete()
    shared_ids = _shared_agent_ids(company)
    TeamShare.objects.filter(company=company, agent__owner=member).delete()
    choices.forget_lapsed(shared_ids)


@transaction.atomic
def delete(actor: Actor, doomed: Company | Squad, *, typed_name: str) -> None:
    """Erases its layers with their history. Its agents stay, with their states."""
    company = lock(actor, doomed.company_id if isinstance(doomed, Squad) else doomed.pk)
    membership.require_owner(actor, company)
    if typed_name.strip() != doomed.name:
        raise Invalid(f"Type {doomed.name} to confirm.", field="typed_name")
    shared_ids = _shared_agent_ids(company)
    doomed.delete()
    choices.forget_lapsed(shared_ids)


def shares(actor: Actor, company_id: int) -> QuerySet[TeamShare]:
    """Return the shares of live agents with a company, which each of its members has."""
    live = TeamShare.objects.filter(company=get(actor, company_id), agent__deleted_at=None)
    return live.select_related("agent__owner").order_by("agent__name")


def seats(actor: Actor, squad: Squad) -> QuerySet[Seat]:
    get(actor, squad.company_id)
    return (
        squad.seats.filter(agent__deleted_at=None)
        .select_related("agent__owner")
        .order_by("agent__name")
    )


def seat_of(agent: Agent) -> Seat | None:
    return Seat.objects.filter(agent=agent).select_related("squad__company").first()


@transaction.atomic
def seat(actor: Actor, agent: Agent, squad: Squad, *, role: str) -> None:
    """Puts an agent in a squad, or changes its role there. It leaves any other squad."""
    access.lock(actor, agent, Right.OWN)
    lock(actor, squad.company_id)
    if role not in Role.values:
        raise Invalid(
            f"{quoted(role)} is not a role. Use one of: {', '.join(Role.values)}.", field="role"
        )
    Seat.objects.update_or_create(agent=agent, defaults={"squad": squad, "role": role})


@transaction.atomic
def unseat(actor: Actor, agent: Agent, squad: Squad) -> None:
    access.lock(actor, agent, Right.OWN)
    Seat.objects.filter(agent=agent, squad=squad).delete()


def _shared_agent_ids(company: Company) -> list[int]:
    return list(TeamShare.objects.filter(company=company).values_list("agent_id", flat=True))
