"""Read and write layers.

A company's members may use its layers and those of its squads. An agent's state layer has the same
access as its memory.
"""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from onmyradar.agents import access, documents, proposals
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
    """These are the layers that one actor gets through one agent, in order, written or not."""

    seat: Seat
    is_member: bool
    layers: list[Layer]
    is_read_only: bool = False


def get(actor: Actor, holder: Holder, kind: str) -> Layer:
    """Return a company's, squad's or agent's layer of this kind.

    One that was never written is empty, at revision 0.
    """
    if kind not in KINDS or KINDS[kind].scope != _scope(holder):
        raise NotFound(f"There is no layer {quoted(kind)} here.")
    if isinstance(holder, Agent):
        access.require(actor, holder, Right.READ_MEMORY)
    else:
        companies.get(actor, _company(holder).pk)
    if not _is_within_limits(actor, holder, kind):
        raise NotFound(f"This connection is limited to agents that do not read {kind} here.")
    place = _place(holder, kind)
    layer = Layer.objects.filter(**place).first() or Layer(**place)
    if isinstance(holder, Agent):
        return _as_seen(actor, holder, [layer])[0]
    if actor.session_agent_id:
        return _as_seen(actor, proposals.agent_of_session(actor), [layer])[0]
    return layer


def place_of(layer: Layer) -> dict[str, int | None]:
    """Return the fields by which a proposal names the layer's holder."""
    if layer.squad:
        return {"company_id": layer.squad.company_id, "squad_id": layer.squad_id}
    return {"company_id": layer.company_id, "squad_id": None}


def _as_seen(actor: Actor, agent: Agent, layers: list[Layer]) -> list[Layer]:
    """Return the layers with the text that the actor has proposed through this agent."""
    if not proposals.are_seen_by(actor, agent):
        return layers
    own = list(proposals.made_by(actor.user_id, agent.pk, Layer.noun))
    seen = []
    for layer in layers:
        for proposal in own:
            place = {"company_id": proposal.company_id, "squad_id": proposal.squad_id}
            if proposal.name == layer.kind and place == place_of(layer):
                layer = proposals.as_proposed(layer, proposal)
        seen.append(layer)
    return seen


def held_by(actor: Actor, holder: Holder) -> list[Layer]:
    """Return the holder's layers that the actor may read, whether written or not."""
    kinds = [kind.name for kind in KINDS.values() if kind.scope == _scope(holder)]
    return [get(actor, holder, kind) for kind in kinds if _is_within_limits(actor, holder, kind)]


def readable(actor: Actor) -> QuerySet[Layer]:
    """Return the stored layers that the actor may read, across all companies and agents."""
    # Inside a load session, the agent's role decides what it reads.
    if actor.session_id:
        actor.require_person("read across squads")
    mine = Q(company__in=companies.companies(actor)) | Q(squad__in=companies.squads(actor))
    if actor.only_agent_ids is not None:
        mine = Q(pk__in=[])
        for holder, kind in _given_by_seats(actor):
            mine |= Q(**_place(holder, kind))
    return Layer.objects.filter(mine | Q(agent__in=access.agents_for(actor, Right.READ_MEMORY)))


def everywhere(actor: Actor) -> QuerySet[Layer]:
    """Return every layer that the actor may read and that is not empty."""
    return (
        readable(actor)
        .exclude(body="")
        .select_related("company", "squad__company", "agent__owner")
        .order_by("pk")
    )


def cascade(actor: Actor, agent: Agent) -> Cascade | None:
    """Return the layers that the agent's role gives this actor, or None outside a squad."""
    reads_memory = access.require(actor, agent).reads_memory
    seat = companies.seat_of(agent)
    if seat is None:
        return None
    return _cascade(actor, seat, with_state=reads_memory)


def shared_cascade(actor: Actor, seat: Seat) -> Cascade:
    """Return the layers that a colleague's agent loads, without its private state."""
    return _cascade(actor, seat, with_state=False)


def through_agent(actor: Actor, agent: Agent, kind: str | None = None) -> list[Layer]:
    """Return the layers that the actor may read through this agent, or only the named one."""
    found = cascade(actor, agent)
    if found is None or not found.layers:
        raise NotFound(
            "This agent is in no squad whose layers you may read. Keep notes with agent_remember."
        )
    names = [layer.kind for layer in found.layers]
    if kind is not None and kind not in names:
        raise NotFound(
            f"You have no layer {quoted(kind)}.{near_names(kind, names)} Yours are: "
            f"{', '.join(names)}."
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
    """Say whether the token's limit to some agents, if it has one, lets it reach this layer."""
    return (
        actor.only_agent_ids is None
        or isinstance(holder, Agent)
        or (holder, kind) in _given_by_seats(actor)
    )


def _given_by_seats(actor: Actor) -> set[tuple[Holder, str]]:
    """Return the holder and kind of each company or squad layer that the actor's agents read.

    A token that is limited to some agents gets only these.
    """
    given: set[tuple[Holder, str]] = set()
    for seat in companies.seats_within_reach(actor).select_related("squad__company"):
        holders: dict[str, Holder] = {"company": seat.squad.company, "squad": seat.squad}
        for kind in KINDS.values():
            if kind.scope in holders and seat.role in kind.readers:
                given.add((holders[kind.scope], kind.name))
    return given


def _cascade(actor: Actor, seat: Seat, *, with_state: bool) -> Cascade:
    """Fetch the layers that the seat's role reads. Only members get the company's and squad's."""
    is_member = companies.companies(actor).filter(pk=seat.squad.company_id).exists()
    holders: dict[str, Holder] = {}
    if is_member:
        holders["company"] = seat.squad.company
        holders["squad"] = seat.squad
    if with_state:
        holders["agent"] = seat.agent
    kinds = [kind for kind in KINDS.values() if kind.scope in holders and seat.role in kind.readers]
    places = Q(company=seat.squad.company_id) | Q(squad=seat.squad_id) | Q(agent=seat.agent_id)
    stored = Layer.objects.filter(places, kind__in=[kind.name for kind in kinds])
    written = {layer.kind: layer for layer in stored}
    layers = []
    for kind in kinds:
        layers.append(written.get(kind.name) or Layer(**_place(holders[kind.scope], kind.name)))
    return Cascade(seat, is_member, _as_seen(actor, seat.agent, layers), actor.is_read_only)


def _locked(actor: Actor, holder: Holder, kind: str, action: str) -> Layer:
    """Check that the actor may write the layer, lock its agent or company, and return the layer."""
    if actor.is_agent:
        _require_role(actor, holder, kind, action)
    if isinstance(holder, Agent):
        access.lock(actor, holder, Right.EDIT_MEMORY)
    else:
        companies.lock(actor, _company(holder).pk)
    return get(actor, holder, kind)


def _require_role(actor: Actor, holder: Holder, kind: str, action: str) -> None:
    """Refuse unless the role of the session's agent lets it write this layer in this way."""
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
    """Return the field values that identify the holder's layer of this kind."""
    return {_scope(holder): holder, "kind": kind}


def _scope(holder: Holder) -> str:
    """Return "company", "squad" or "agent", whichever the holder is."""
    return type(holder).__name__.lower()


def _company(holder: Company | Squad) -> Company:
    if isinstance(holder, Squad):
        return holder.company
    return holder
