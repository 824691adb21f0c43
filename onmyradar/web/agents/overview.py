"""The Agents page: what waits for the person in each agent."""

from typing import NamedTuple

from django.http import HttpResponse
from django.shortcuts import render

from onmyradar.accounts import connections, tokens
from onmyradar.agents import access, agents
from onmyradar.agents.access import Access
from onmyradar.agents.models import Agent
from onmyradar.memories import reading
from onmyradar.review import overview
from onmyradar.transfer.local import local_folders
from onmyradar.web.shell.agent_pages import agent_view
from onmyradar.web.shell.pages import Context, Request, show

_CHART_HEIGHT = 24
_BAR_STEP = 6


class Bar(NamedTuple):
    x: int
    y: int
    height: int
    changes: int


class Row(NamedTuple):
    agent: Agent
    memories: int


def index(request: Request) -> HttpResponse:
    actor = request.user.actor
    counts = reading.counts(actor)
    listed = access.listed(actor).prefetch_related("team_shares__company")
    rows = [Row(agent, counts.get(agent.pk, 0)) for agent in listed]
    context: Context = {
        "rows": rows,
        "own": [row for row in rows if row.agent.owner_id == actor.user_id],
        "shared": [row for row in rows if row.agent.owner_id != actor.user_id],
        "has_client": tokens.owned_by(actor).exists() or bool(connections.owned_by(actor)),
        "hidden": access.hidden(actor),
        "deleted": agents.recently_deleted(actor),
    }
    if not rows and local_folders.is_on(actor):
        context["found"] = [
            (folder, files) for folder, files in local_folders.with_files(actor) if files
        ]
    return show(request, "agents/index.html", context)


@agent_view()
def standing(request: Request, rights: Access) -> HttpResponse:
    """Show how one agent stands. That reads all of it, so the page asks row by row."""
    days = overview.activity(rights.actor, rights.agent)
    context = {
        "rights": rights,
        "agent": rights.agent,
        "standing": overview.standing(rights.actor, rights.agent),
        "bars": _bars(days),
        "changes": sum(days),
    }
    return render(request, "agents/standing.html", context)


def _bars(days: list[int]) -> list[Bar]:
    """Size a bar for each day. A quiet day keeps a sliver, so that the days can be counted."""
    busiest = max(*days, 5)
    heights = [2 + (_CHART_HEIGHT - 2) * count // busiest for count in days]
    return [
        Bar(_BAR_STEP * day, _CHART_HEIGHT - height, height, days[day])
        for day, height in enumerate(heights)
    ]
