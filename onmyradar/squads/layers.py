"""Reading and writing layers. Members have a company's and its squads'; state follows the agent's memory."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from onmyradar.agents import access, documents
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import editing
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, NotFound, near_names, quoted
from onmyradar.core.revisions import Base
from onmyradar.squads import companies
from onmyradar.squads.layer_table import KINDS, LEARNINGS
from onmyradar.squads.models import Company, Layer, Seat, Squad

Holder = Company | Squad | Agent


@dataclass(frozen=True)
class Cascade:
    """The layers that one actor gets through one agent, in order, written or not."""

    seat: Seat
    is_member: bool
    layers: list[Layer]
    is_read_only: bool = False


def get(actor: Actor, holder: Holder, kind: str) -> Layer:
    """One that has not been written is empty, at revision 0."""
    if kind not in KINDS or KINDS[kind].scope != _scope(holder):
        raise NotFound(f"There is no layer {quoted(kind)} here.")
    if isinstance(holder, Agent):
        access.require(actor, holder, Right.READ_MEMORY)
    else:
        companies.get(actor, _company(holder).pk)
    if not _is_within_limits(actor, holder, kind):
        raise NotFound(f"This connection is limited to agents that do not read {kind} here.")
    place = _place(holder, kind)
    return Layer.objects.filter(**place).first() or Layer(**place)


def held_by(actor: Actor, holder: Holder) -> list[Layer]:
    kinds = [kind.name for kind in KINDS.values() if kind.scope == _scope(holder)]
    return [get(actor, holder, kind) for kind in kinds if _is_within_limits(actor, holder, kind)]


def readable(actor: Actor) -> QuerySet[Layer]:
    if actor.session_id:  # There an agent's role says what it reads.
        actor.require_person("read across squads")
    mine = Q(company__in=companies.companies(actor)) | Q(squad__in=companies.squads(actor))
    if actor.only_agent_ids is not None:
        mine = Q(pk__in=[])
        for holder, kind in _given_by_seats(actor):
            mine |= Q(**_place(holder, kind))
    return Layer.objects.filter(mine | Q(agent__in=access.agents_for(actor, Right.READ_MEMORY)))


def everywhere(actor: Actor) -> QuerySet[Layer]:
    """Every written layer that a person may read."""
    return (
        readable(actor)
        .exclude(body="")
        .select_related("company", "squad__company", "agent__owner")
        .order_by("pk")
    )


def cascade(actor: Actor, agent: Agent) -> Cascade | None:
    """None for an agent outside a squad."""
    reads_memory = access.require(actor, agent).reads_memory
    seat = companies.seat_of(agent)
    return _cascade(actor, seat, with_state=reads_memory) if seat else None


def shared_cascade(actor: Actor, seat: Seat) -> Cascade:
    """What a member can tell of a colleague's agent: the layers of its role, without its state."""
    return _cascade(actor, seat, with_state=False)


def through(actor: Actor, agent: Agent, kind: str | None = None) -> list[Layer]:
    """What an agent's session may read: all its layers, or the named one."""
    found = cascade(actor, agent)
    if found is None or not found.layers:
        raise NotFound(
            "This agent is in no squad whose layers you may read. Keep notes with agent_remember."
        )
    names = [layer.kind for layer in found.layers]
    if kind is not None and kind not in names:
        raise NotFound(
            f"You have no layer {quoted(kind)}.{near_names(kind, names)} Yours are: {', '.join(names)}."
        )
    return [layer for layer in found.layers if kind in (None, layer.kind)]


@transaction.atomic
def save(
    actor: Actor, holder: Holder, kind: str, *, body: str, base: Base, note: str = ""
) -> Layer:
    layer = _locked(actor, holder, kind, "update")
    documents.write(actor, layer, {"body": body}, base=base, note=note)
    return layer


@transaction.atomic
def edit(actor: Actor, holder: Holder, kind: str, *, old: str, new: str, note: str = "") -> Layer:
    layer = _locked(actor, holder, kind, "edit")
    documents.write(
        actor, layer, {"body": editing.replaced(layer.body, old, new)}, action="edit", note=note
    )
    return layer


@transaction.atomic
def append(actor: Actor, holder: Holder, kind: str, *, body: str, note: str = "") -> Layer:
    layer = _locked(actor, holder, kind, "append")
    body = documents.with_addition(actor, layer.body, body, subject=kind)
    documents.write(actor, layer, {"body": body}, action="append", note=note)
    return layer


def restore_revision(actor: Actor, holder: Holder, kind: str, *, number: int, base: Base) -> Layer:
    return documents.kind_of(Layer).restore(
        actor, get(actor, holder, kind), number=number, base=base
    )


def _is_within_limits(actor: Actor, holder: Holder, kind: str) -> bool:
    return (
        actor.only_agent_ids is None
        or isinstance(holder, Agent)
        or (holder, kind) in _given_by_seats(actor)
    )


def _given_by_seats(actor: Actor) -> set[tuple[Holder, str]]:
    """A token that is limited to some agents gets only the company and squad layers that their roles read."""
    return {
        (seat.squad if kind.scope == "squad" else seat.squad.company, kind.name)
        for seat in companies.seats_within_reach(actor).select_related("squad__company")
        for kind in KINDS.values()
        if kind.scope != "agent" and seat.role in kind.readers
    }


def _cascade(actor: Actor, seat: Seat, *, with_state: bool) -> Cascade:
    is_member = companies.companies(actor).filter(pk=seat.squad.company_id).exists()
    holders: dict[str, Holder] = (
        {"company": seat.squad.company, "squad": seat.squad} if is_member else {}
    )
    holders |= {"agent": seat.agent} if with_state else {}
    kinds = [kind for kind in KINDS.values() if kind.scope in holders and seat.role in kind.readers]
    places = Q(company=seat.squad.company_id) | Q(squad=seat.squad_id) | Q(agent=seat.agent_id)
    written = {
        layer.kind: layer
        for layer in Layer.objects.filter(places, kind__in=[kind.name for kind in kinds])
    }
    layers = [
        written.get(kind.name) or Layer(**_place(holders[kind.scope], kind.name)) for kind in kinds
    ]
    return Cascade(seat, is_member, layers, actor.is_read_only)


def _locked(actor: Actor, holder: Holder, kind: str, action: str) -> Layer:
    if actor.is_agent:
        _require_role(actor, holder, kind, action)
    if isinstance(holder, Agent):
        access.lock(actor, holder, Right.EDIT_MEMORY)
    else:
        companies.lock(actor, _company(holder).pk)
    return get(actor, holder, kind)


def _require_role(actor: Actor, holder: Holder, kind: str, action: str) -> None:
    seat = (
        Seat.objects.filter(agent=actor.session_agent_id or 0)
        .select_related("agent", "squad__company")
        .first()
    )
    if seat is None or holder not in (seat.agent, seat.squad, seat.squad.company):
        raise Forbidden("An agent writes only the layers of its own squad, inside a load session.")
    access.lock(actor, seat.agent, Right.READ_PROMPT)
    if kind == LEARNINGS.name and action != "append":
        raise Forbidden('Agents only add to learnings. Use action "append".')
    writable = [other.name for other in KINDS.values() if seat.role in other.writers]
    if kind not in writable:
        raise Forbidden(
            f"The role {seat.role} does not write {kind}. It writes: {', '.join(writable)}."
        )


def _place(holder: Holder, kind: str) -> dict[str, Any]:
    return {_scope(holder): holder, "kind": kind}


def _scope(holder: Holder) -> str:
    return type(holder).__name__.lower()


def _company(holder: Company | Squad) -> Company:
    return holder.company if isinstance(holder, Squad) else holder
