"""A squad's layers as the load takes them: what stands outside the budget, and what is fitted to it."""

from datetime import datetime

from onmyradar.context.layer_fitting import LayerText
from onmyradar.core import clock
from onmyradar.squads.layer_table import KINDS, LEARNINGS, SYSTEM
from onmyradar.squads.layers import Cascade


def outside_budget(cascade: Cascade | None, now: datetime) -> str:
    if cascade is None or not cascade.is_member:
        return ""
    by_kind = {layer.kind: layer for layer in cascade.layers}
    system = by_kind[SYSTEM.name]
    learnings = by_kind[LEARNINGS.name]
    seat = cascade.seat
    writable = ", ".join(
        kind.name for kind in KINDS.values() if seat.role in kind.writers and kind != LEARNINGS
    )
    keeps = "" if cascade.is_read_only else f" With squad_write you keep: {writable}."
    appends = "" if cascade.is_read_only else ", and append with squad_write"
    lines = [
        f"## Squad {seat.squad}",
        f"Your role is {seat.role}.{keeps}",
        f"The squad's learnings ({f'r{learnings.revision}' if learnings.revision else 'empty'}) are not loaded: "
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
    layers = [layer for layer in cascade.layers if KINDS[layer.kind].number] if cascade else []
    return [
        LayerText(layer.kind, layer.revision, layer.changed_at, layer.body)
        for layer in layers
        if layer.body.strip()
    ]
