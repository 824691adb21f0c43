"""Splits a squad's layers into what a load has outside its budget, and what is fitted to it."""

from datetime import datetime

from onmyradar.context.layer_fitting import LayerText
from onmyradar.core import clock
from onmyradar.squads.layer_table import KINDS, LEARNINGS, SYSTEM
from onmyradar.squads.layers import Cascade


def outside_budget(cascade: Cascade | None, now: datetime) -> str:
    """Return the load's squad section: the role, how to reach learnings, the system layer.

    Return "" unless the actor is a member.
    """
    if cascade is None or not cascade.is_member:
        return ""
    by_kind = {layer.kind: layer for layer in cascade.layers}
    system = by_kind[SYSTEM.name]
    learnings = by_kind[LEARNINGS.name]
    seat = cascade.seat
    keeps = ""
    appends = ""
    if not cascade.is_read_only:
        writable = ", ".join(
            kind.name for kind in KINDS.values() if seat.role in kind.writers and kind != LEARNINGS
        )
        keeps = f" With squad_write you keep: {writable}."
        appends = ", and append with squad_write"
    state = f"r{learnings.revision}" if learnings.revision else "empty"
    lines = [
        f"## Squad {seat.squad}",
        f"Your role is {seat.role}.{keeps}",
        f"The squad's learnings ({state}) are not loaded: "
        f"read or search them with squad_read{appends}.",
    ]
    if system.body.strip():
        lines += [
            "",
            f"### system (r{system.revision}) · {clock.age(system.changed_at, now)}",
            system.body.strip("\n"),
        ]
    return "\n".join(lines)


def inside_budget(cascade: Cascade | None) -> list[LayerText]:
    """Return the numbered layers that have text, which are fitted to the budget."""
    if cascade is None:
        return []
    texts = []
    for layer in cascade.layers:
        if KINDS[layer.kind].number and layer.body.strip():
            texts.append(
                LayerText(
                    layer.kind, layer.revision, layer.changed_at, layer.body, layer.is_proposed
                )
            )
    return texts
