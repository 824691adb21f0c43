"""The rows of a squad page's picture: what one agent gets at one budget."""

from collections.abc import Iterator
from typing import NamedTuple

from onmyradar.agents import access
from onmyradar.context import load
from onmyradar.context.layer_fitting import Placed
from onmyradar.core import text
from onmyradar.core.actors import Actor
from onmyradar.squads import layers
from onmyradar.squads.layer_table import KINDS, SYSTEM, Kind
from onmyradar.squads.models import Layer, Seat
from onmyradar.web import addresses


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
    is_readable = access.agents_for(actor).filter(pk=seat.agent_id).exists()
    gathered = (
        load.gather(actor, seat.agent, budget=budget) if is_readable else load.of_role(actor, seat, budget=budget)
    )
    found = layers.cascade(actor, seat.agent) if is_readable else layers.shared_cascade(actor, seat)
    by_kind = {layer.kind: layer for layer in found.layers} if found else {}
    placed = {item.layer.name: item for item in gathered.fit.layers.placed}
    fit, start = gathered.fit, len(gathered.pinned)
    for kind in (kind for kind in KINDS.values() if kind.number is not None):
        yield _layer_row(kind, seat, by_kind.get(kind.name), placed.get(kind.name), start)
        start += placed[kind.name].size if kind.name in placed else 0
        if kind == SYSTEM and fit.bodies:
            yield Row(
                "Pinned memories",
                "loads",
                text.counted(len(fit.bodies), "memory", "memories"),
                size=start,
                whole_size=start,
            )
    listed, size = len(fit.pinned) - len(fit.bodies) + len(fit.listed), len(gathered.index)
    if not gathered.index:
        yield Row("Memory index", "private")
    elif listed or fit.left_out:
        detail = f"{listed:,} of {listed + len(fit.left_out):,} lines"
        yield Row(
            "Memory index",
            "cut" if fit.left_out else "loads",
            detail,
            start=start,
            size=size,
            whole_size=budget if fit.left_out else size,
        )
    else:
        yield Row("Memory index", "empty")


def _layer_row(kind: Kind, seat: Seat, layer: Layer | None, placed: Placed | None, start: int) -> Row:
    if layer is None:
        return Row(kind.name, "private" if seat.role in kind.readers else f"not for a {seat.role}", kind=kind)
    if kind == SYSTEM and layer.body.strip():
        return Row(kind.name, "loads", "outside the budget", kind, addresses.of(layer))
    if placed is None:
        return Row(kind.name, "empty", "", kind, addresses.of(layer))
    detail = f"{placed.size:,}" if placed.fate == "loads" else f"{placed.size:,} of {placed.whole_size:,}"
    return Row(kind.name, placed.fate, detail, kind, addresses.of(layer), start, placed.size, placed.whole_size)
