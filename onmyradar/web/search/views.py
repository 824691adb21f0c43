"""Show the results of the sidebar's search."""

from dataclasses import replace
from typing import Any

from django.http import HttpResponse
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from onmyradar.agents import access, agents
from onmyradar.context import lookup
from onmyradar.core import text
from onmyradar.core.markdown.plain import plain
from onmyradar.memories.models import MemoryType
from onmyradar.search import embedding_model
from onmyradar.search.language.excerpts import Excerpts
from onmyradar.web.shell.pages import Request, show

_HITS = 50


def everywhere(request: Request) -> HttpResponse:
    actor = request.user.actor
    query = request.GET.get("q", "").strip()
    type = text.one_line(request.GET.get("type", ""))
    within = None
    searcher = actor
    if request.GET.get("agent"):
        within = agents.get_or_personal(actor, request.GET["agent"])
        searcher = replace(actor, only_agent_ids=frozenset([within.pk]))
    if query:
        found = lookup.everywhere(searcher, query, limit=_HITS + 1, type=type)
    else:
        found = []
    excerpts = Excerpts(query)
    context = {
        "query": query,
        "type": type,
        "types": [*MemoryType.values, "brief", "layer"],
        "within": within,
        "agents": access.agents_for(actor, with_personal=True),
        "hits": [(hit, _shown(hit, excerpts)) for hit in found[:_HITS]],
        "has_more": len(found) > _HITS,
        "words_only": embedding_model.why_unavailable(),
    }
    return show(request, "search/results.html", context)


def _shown(hit: Any, excerpts: Excerpts) -> dict[str, SafeString]:
    """Return a hit's name, description and excerpt as HTML, with the matches marked."""
    description = plain(hit.content.get("description", ""))
    lines = {
        "name": str(hit),
        "description": description,
        "excerpt": excerpts.cut_from(plain(hit.body)),
    }
    return {part: _highlighted(excerpts.parts(line)) for part, line in lines.items()}


def _highlighted(parts: list[str]) -> SafeString:
    marked = (
        format_html("<mark>{}</mark>", part) if at % 2 else escape(part)
        for at, part in enumerate(parts)
    )
    return mark_safe("".join(marked))
