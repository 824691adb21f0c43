"""The rows of a squad page's picture: what one agent gets at one budget."""

from collections.abc import Iterator
from typing import NamedTuple

from onmyradar.agents import access
from onmyradar.context import load
from onmyradar.context.layer_fitting import Placed
from onmyradar.core import kinds, text
from onmyradar.core.actors import Actor
from onmyradar.squads import layers
from onmyradar.squads.layer_table import KINDS, SYSTEM, Kind
from onmyradar.squads.models import Layer, Seat


class Row(NamedTuple):
    name: str
    fate: str  # loads, cut or dropped; or why it takes no part.
    detail: str = ""
    kind: Kind | None = None
    url: str = ""
    start: int = 0  # Positions along the budget.
    size: int = 0
    whole_size: int = 0


def rows(actor: Actor, seat: Seat, budget: int) -> Iterator[Row]:
    if access.agents_for(actor).filter(pk=seat.agent_id).exists():
        gathered = load.gather(actor, seat.agent, budget=budget)
        found = layers.cascade(actor, seat.agent)
    else:
        gathered = load.of_role(actor, seat, budget=budget)
        found = layers.shared_cascade(actor, seat)
    if found:
        by_kind = {layer.kind: layer for layer in found.layers}
    else:
        by_kind = {}
    placed = {item.layer.name: item for item in gathered.fit.layers.placed}
    fit = gathered.fit
    start = len(gathered.pinned)
    for kind in (kind for kind in KINDS.values() if kind.number is not None):
        yield _layer_row(kind, seat, by_kind.get(kind.name), placed.get(kind.name), start)
        start += placed[kind.name].size if kind.name in placed else 0
        if kind == SYSTEM and fit.bodies:
            count = text.counted(len(fit.bodies), "memory", "memories")
            yield Row("Pinned memories", "loads", count, size=start, whole_size=start)
    yield _index_row(gathered, start)


def _index_row(gathered: load.Load, start: int) -> Row:
    fit = gathered.fit
    size = len(gathered.index)
    listed = len(fit.pinned) - len(fit.bodies) + len(fit.listed)
    detail = f"{listed:,} of {listed + len(fit.left_out):,} lines"
    if not size:
        return Row("Memory index", "private")
    if fit.left_out:
        return Row(
            "Memory index", "cut", detail, start=start, size=size, whole_size=gathered.budget
        )
    if listed:
        return Row("Memory index", "loads", detail, start=start, size=size, whole_size=size)
    return Row("Memory index", "empty")


def _layer_row(
    kind: Kind, seat: Seat, layer: Layer | None, placed: Placed | None, start: int
) -> Row:
    if layer is None:
        return Row(
            kind.name,
            "private" if seat.role in kind.readers else f"not for a {seat.role}",
            kind=kind,
        )
    if kind == SYSTEM and layer.body.strip():
        return Row(kind.name, "loads", "outside the budget", kind, kinds.address_of(layer))
    if placed is None:
        return Row(kind.name, "empty", "", kind, kinds.address_of(layer))
    if placed.fate == "loads":
        detail = f"{placed.size:,}"
    else:
        detail = f"{placed.size:,} of {placed.whole_size:,}"
    return Row(
        kind.name,
        placed.fate,
        detail,
        kind,
        kinds.address_of(layer),
        start,
        placed.size,
        placed.whole_size,
    )
