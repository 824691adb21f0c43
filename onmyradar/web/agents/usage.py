"""An agent's Usage tab."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from django.http import HttpResponse
from django.utils import dateformat, timezone

from onmyradar.agents.access import Access, Right
from onmyradar.core import clock
from onmyradar.review import usage
from onmyradar.web.shell.agent_pages import agent_view, tab_frame
from onmyradar.web.shell.pages import Request, show

# These are in the units of the chart's view box, as templates/agents/chart.html draws it.
_WIDTH = 360
_BASELINE = 96
_TALLEST = 80
_GAP = 6
_MOST_LABELS = 6


class Bar(NamedTuple):
    label: str
    number: int
    x: int
    y: int
    width: int
    height: int
    middle: int
    is_labelled: bool


@agent_view(Right.READ_MEMORY)
def tab(request: Request, rights: Access) -> HttpResponse:
    found = usage.of_agent(rights.actor, rights.agent)
    labels = [dateformat.format(week.start, "j M") for week in found.weeks]
    context = {
        "usage": found,
        "deliveries": sum(found.by_moment.values()),
        "people": _bars(zip(labels, [week.people for week in found.weeks], strict=True)),
        "conversations": _bars(
            zip(labels, [week.conversations for week in found.weeks], strict=True)
        ),
        "moments": _bars(found.by_moment.items()),
    }
    if found.lessons.usual_wait is not None:
        context["usual_wait"] = _duration(found.lessons.usual_wait)
    if found.lessons.oldest_waiting:
        context["longest_wait"] = _duration(timezone.now() - found.lessons.oldest_waiting)
    return show(request, "agents/usage.html", context, frame=tab_frame(rights, "usage"))


def _duration(wait: timedelta) -> str:
    """Return a wait as "3h" or the like, and as at least a minute."""
    now = timezone.now()
    return clock.age(now - max(wait, timedelta(minutes=1)), now)


def _bars(labelled: Iterable[tuple[str, int]]) -> list[Bar]:
    counts = dict(labelled)
    most = max(*counts.values(), 1)
    step = _WIDTH // len(counts)
    every = -(-len(counts) // _MOST_LABELS)
    bars = []
    for place, (label, count) in enumerate(counts.items()):
        height = max(_TALLEST * count // most, 1)
        left = place * step
        is_labelled = (len(counts) - 1 - place) % every == 0
        bars.append(
            Bar(
                label,
                count,
                left + _GAP // 2,
                _BASELINE - height,
                step - _GAP,
                height,
                left + step // 2,
                is_labelled,
            )
        )
    return bars
