"""How the layers that are inside the budget are fitted and worded. Pure, and called only by `fitting.fit_within`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

from onmyradar.context.quoting import quote
from onmyradar.core import clock

HEADING = "## Layers\nShared context, each quoted under its heading.\n"
_PARAGRAPH_START = re.compile(r"(?<=\n\n)(?=[^\n])")


class LayerText(NamedTuple):
    name: str
    revision: int
    changed_at: datetime
    body: str


class Placed(NamedTuple):
    layer: LayerText
    shown: str  # Quoted. Empty for a layer that is dropped.
    size: int  # What it is charged.
    whole_size: int

    @property
    def fate(self) -> str:
        return "loads" if self.size == self.whole_size else "cut" if self.shown else "dropped"


@dataclass(frozen=True)
class Layers:
    placed: list[Placed]

    @property
    def size(self) -> int:
        return sum(item.size for item in self.placed)

    def text(self, now: datetime) -> str:
        if not self.placed:
            return ""
        shown = [
            f"{_undated(item.layer)}{clock.age(item.layer.changed_at, now)}\n{item.shown}"
            for item in self.placed
            if item.shown
        ]
        cut = [item.layer.name for item in self.placed if item.fate == "cut"]
        dropped = [item.layer.name for item in self.placed if item.fate == "dropped"]
        return f"{HEADING}{''.join(shown)}{_notice(cut, dropped)}\n"


def reserved(layers: Sequence[LayerText]) -> int:
    """The heading, and the longest notice that these layers could need."""
    names = [layer.name for layer in layers]
    return len(HEADING) + len(_notice(names[:1], names[1:])) + 1 if layers else 0


def place(layers: Sequence[LayerText], room: int) -> Layers:
    """The first that does not fit is cut at a paragraph, and all after it are dropped."""
    placed = []
    for layer in layers:
        heading = len(_undated(layer)) + clock.AGE_MAX_CHARS + 1
        paragraphs = [
            quote(paragraph) for paragraph in _PARAGRAPH_START.split(layer.body.strip("\n"))
        ]
        totals = list(accumulate(map(len, paragraphs), initial=heading))[1:]
        kept = sum(total <= room for total in totals)
        size = totals[kept - 1] if kept else 0
        placed.append(Placed(layer, "".join(paragraphs[:kept]), size, totals[-1]))
        room = room - size if kept == len(paragraphs) else 0
    return Layers(placed)


def _undated(layer: LayerText) -> str:
    return f"### {layer.name} (r{layer.revision}) · "


def _notice(cut: list[str], dropped: list[str]) -> str:
    if not cut and not dropped:
        return ""
    parts = [
        f"{label}: {', '.join(names)}. "
        for label, names in (("Cut short", cut), ("Dropped", dropped))
        if names
    ]
    return f"{''.join(parts)}Read in full with squad_read.\n"
