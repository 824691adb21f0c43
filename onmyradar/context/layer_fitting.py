"""Fits a squad's layers into the room that the budget leaves, and words their section.

It reads no database.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

from onmyradar.agents import proposals
from onmyradar.context.quoting import quote
from onmyradar.core import clock

HEADING = "## Layers\nShared context, each quoted under its heading.\n"
_PARAGRAPH_START = re.compile(r"(?<=\n\n)(?=[^\n])")


class LayerText(NamedTuple):
    name: str
    revision: int
    changed_at: datetime
    body: str
    is_proposed: bool = False


class Placed(NamedTuple):
    """A layer, and how much of it fitted."""

    layer: LayerText
    shown: str  # This is the quoted text that fitted. It is empty if the layer is dropped.
    size: int  # This is how much of the budget it uses.
    whole_size: int

    @property
    def fate(self) -> str:
        """Return "loads" if the whole layer fitted, "cut" if some did, and else "dropped"."""
        if self.size == self.whole_size:
            return "loads"
        if self.shown:
            return "cut"
        return "dropped"


@dataclass(frozen=True)
class Layers:
    placed: list[Placed]

    @property
    def size(self) -> int:
        return sum(item.size for item in self.placed)

    def text(self, now: datetime) -> str:
        """Return the load's section of layers, with a notice of any that were cut or dropped."""
        if not self.placed:
            return ""
        shown = []
        for item in self.placed:
            if item.shown:
                age = clock.age(item.layer.changed_at, now)
                shown.append(f"{_undated(item.layer)}{age}\n{item.shown}")
        cut = [item.layer.name for item in self.placed if item.fate == "cut"]
        dropped = [item.layer.name for item in self.placed if item.fate == "dropped"]
        return f"{HEADING}{''.join(shown)}{_notice(cut, dropped)}\n"


def reserved(layers: Sequence[LayerText]) -> int:
    """Return the room for the heading, and the longest notice that these layers could need."""
    if not layers:
        return 0
    names = [layer.name for layer in layers]
    return len(HEADING) + len(_notice(names[:1], names[1:])) + 1


def place(layers: Sequence[LayerText], room: int) -> Layers:
    """Fit the layers into `room` characters, in order.

    The first that does not fit is cut at a paragraph, and all after it are dropped.
    """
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
        if kept == len(paragraphs):
            room -= size
        else:
            room = 0
    return Layers(placed)


def _undated(layer: LayerText) -> str:
    """Return a layer's heading up to where its age goes."""
    mark = proposals.MARK if layer.is_proposed else ""
    return f"### {layer.name} (r{layer.revision}){mark} · "


def _notice(cut: list[str], dropped: list[str]) -> str:
    if not cut and not dropped:
        return ""
    notice = ""
    if cut:
        notice += f"Cut short: {', '.join(cut)}. "
    if dropped:
        notice += f"Dropped: {', '.join(dropped)}. "
    return f"{notice}Read in full with squad_read.\n"
