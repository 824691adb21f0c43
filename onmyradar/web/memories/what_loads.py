"""What loads: the Memory tab's first row."""

from collections.abc import Iterator
from typing import NamedTuple

from django.http import HttpResponse

from onmyradar.agents.access import Access
from onmyradar.context import load
from onmyradar.context.load import Load
from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid
from onmyradar.web.memories.listing import memory_frame
from onmyradar.web.shell.agent_pages import agent_view, tab_frame
from onmyradar.web.shell.pages import Request, number, show

_LEFT_OUT_SHOWN = 40


class Segment(NamedTuple):
    kind: str
    label: str
    start: int
    size: int


@agent_view()
def show_load(request: Request, rights: Access) -> HttpResponse:
    if not rights.reads_memory:
        return show(request, "memories/not_shared.html", {}, frame=tab_frame(rights, "memory"))
    refusal = None
    try:
        gathered = load.gather(rights.actor, rights.agent, budget=number(request.GET, "budget", limits.BUDGET_DEFAULT))
    except Invalid as invalid:
        gathered, refusal = load.gather(rights.actor, rights.agent), invalid
    loaded, left_out = gathered.text("<id>"), gathered.fit.left_out
    context = {
        "load": gathered,
        "text": loaded,
        "size": text.byte_size(loaded),
        "segments": list(_segments(gathered)),
        "left_out": left_out if "all" in request.GET else left_out[:_LEFT_OUT_SHOWN],
    }
    frame = memory_frame(request, rights, "_loads")
    return show(request, "memories/what_loads.html", context, frame=frame, refusal=refusal)


def _segments(gathered: Load) -> Iterator[Segment]:
    start = 0
    for kind, part in (("pinned", gathered.pinned), ("layers", gathered.layers), ("index", gathered.index)):
        if part:
            yield Segment(kind, kind.capitalize(), start, len(part))
        start += len(part)
    yield Segment("unused", "Unused", start, gathered.budget - start)
