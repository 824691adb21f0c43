"""What loads: the Memory tab's first row."""

from collections.abc import Iterator
from typing import NamedTuple

from django.http import HttpResponse

from onmyradar.agents.access import Access
from onmyradar.context import load
from onmyradar.context.fitting import clean_budget
from onmyradar.context.load import Load
from onmyradar.core import limits, text
from onmyradar.web.memories import trying
from onmyradar.web.memories.listing import memory_frame
from onmyradar.web.shell.agent_pages import agent_view, tab_frame
from onmyradar.web.shell.forms import Form, number
from onmyradar.web.shell.pages import Request, show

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
    form = Form()
    gathered = load.gather(rights.actor, rights.agent, budget=chosen_budget(request, form))
    if rights.agent.is_personal:
        loaded = gathered.other_memory
    else:
        loaded = gathered.text("<id>")
    left_out = gathered.fit.left_out
    context = trying.tried(request, rights, form) | {
        "load": gathered,
        "text": loaded,
        "size": text.byte_size(loaded),
        "segments": list(_segments(gathered)),
        "left_out": left_out if "all" in request.GET else left_out[:_LEFT_OUT_SHOWN],
    }
    return show(
        request,
        "memories/what_loads.html",
        context,
        frame=memory_frame(request, rights, "_loads"),
        form=form,
    )


def chosen_budget(request: Request, form: Form) -> int:
    """Read the budget. If it is wrong, the form says why and the page shows the default."""
    with form.catching():
        return clean_budget(number(request.GET, "budget", limits.BUDGET_DEFAULT))
    return limits.BUDGET_DEFAULT


def _segments(gathered: Load) -> Iterator[Segment]:
    """Yield each part of the load with its place and length, for the budget bar."""
    start = 0
    for kind, label, part in (
        ("pinned", "Pinned", gathered.pinned),
        ("layers", "Layers", gathered.layers),
        ("other", "Personal and also read", gathered.other_memory),
        ("index", "Index", gathered.index),
    ):
        if part:
            yield Segment(kind, label, start, len(part))
        start += len(part)
    yield Segment("unused", "Unused", start, gathered.budget - start)
