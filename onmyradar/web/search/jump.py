"""Ctrl+K offers agents, pages and actions, and memories and briefs by name."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.agents.models import PERSONAL_NAME, Agent
from onmyradar.context import lookup
from onmyradar.core import kinds, limits, text
from onmyradar.web.shell.agent_pages import agent_url
from onmyradar.web.shell.pages import Request

_OF_EACH = 8
_PAGES = {
    "Review": "queue",
    "Agents": "agents",
    "New agent": "agent-new",
    "Import": "import",
    "Share agents with a team": "share-several",
    "Radars": "radars",
    "Squads": "squads",
    "Inbox": "inbox",
    "Connect a client, or create a token": "connect",
    "Account": "account",
}
_ADMINISTRATION = {"People: invite or deactivate": "people", "Repositories": "repositories"}
_IN_AN_AGENT = {
    "New memory": ("memory-new", Right.EDIT_MEMORY),
    "New brief": ("brief-new", Right.EDIT_PROMPT),
    "Briefs": ("briefs", Right.READ_PROMPT),
    "Prompt": ("prompt", Right.READ_PROMPT),
    "Review": ("review", Right.READ_PROMPT),
    "Health": ("review-health", Right.READ_PROMPT),
    "Recently deleted": ("memory-deleted", Right.READ_MEMORY),
    "Sharing": ("sharing", Right.READ_PROMPT),
    "Export": ("export", Right.READ_PROMPT),
    "Transfer": ("agent-transfer", Right.OWN),
    "Settings": ("agent-settings", Right.OWN),
}


class Place(NamedTuple):
    label: str
    where: str
    url: str


def places(request: Request) -> HttpResponse:
    """List the places that match. The actions of the agent whose page is `from` come first."""
    query = text.one_line(request.GET.get("q", ""))[: limits.DESCRIPTION_CHARS]
    words = query.lower().split()[: limits.QUERY_WORDS]
    offered = (place for place in _pages(request, every_agents=bool(words)) if _holds(place, words))
    found = sorted(offered, key=lambda place: place.label.lower() != query.lower())
    if words:
        found = found[:_OF_EACH]
        found += map(_place_of, lookup.by_name(request.user.actor, words, limit=_OF_EACH))
        found.append(
            Place(f"Search for “{query}”", "", f"{reverse('search')}?{urlencode({'q': query})}")
        )
    return render(request, "search/places.html", {"places": found})


def _pages(request: Request, *, every_agents: bool) -> Iterator[Place]:
    """Yield the pages that Jump to offers."""
    actor = request.user.actor
    listed = list(access.listed(actor))
    here = [
        agent
        for agent in listed
        if request.GET.get("from", "").startswith(agent_url("agent", agent))
    ]
    yield from (
        Place(agent.name, f"agent of {agent.owner}", agent_url("agent", agent)) for agent in listed
    )
    yield Place(
        "Personal memory", "", reverse("memories", args=[request.user.username, PERSONAL_NAME])
    )
    yield from _actions(request, here)
    pages = _PAGES | (_ADMINISTRATION if request.user.is_admin else {})
    yield from (Place(label, "", reverse(route)) for label, route in pages.items())
    if every_agents:
        yield from _actions(request, [agent for agent in listed if agent not in here])


def _actions(request: Request, agents: list[Agent]) -> Iterator[Place]:
    """Yield the actions that Jump to offers, each only where the person may take it."""
    actor = request.user.actor
    allowed = {Right.OWN: {agent.pk for agent in agents if agent.owner_id == actor.user_id}}
    for agent in agents:
        for label, (route, right) in _IN_AN_AGENT.items():
            if right not in allowed:
                allowed[right] = set(access.agents_for(actor, right).values_list("pk", flat=True))
            if agent.pk in allowed[right]:
                yield Place(label, f"in {agent}", agent_url(route, agent))


def _holds(place: Place, words: list[str]) -> bool:
    """Some word must start a word of the label, or an agent's name would list all its actions."""
    label = place.label.lower()
    spaced = f" {label} {label.replace('-', ' ')}"
    in_all = all(word in f"{label} {place.where}" for word in words)
    return in_all and (not words or any(f" {word}" in spaced for word in words))


def _place_of(document: Any) -> Place:
    if document.agent.is_personal:
        holder = "personal memory"
    else:
        holder = document.agent
    return Place(document.name, f"{document.noun} in {holder}", kinds.address_of(document))
