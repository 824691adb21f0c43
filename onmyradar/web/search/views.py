"""The sidebar's search."""

from django.http import HttpResponse

from onmyradar.context import lookup
from onmyradar.search import embedding_model
from onmyradar.search.excerpts import Excerpts
from onmyradar.web.shell.pages import Request, show

_HITS = 50


def everywhere(request: Request) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    found = lookup.everywhere(request.user.actor, query, limit=_HITS + 1) if query else []
    excerpts = Excerpts(query)
    context = {
        "query": query,
        "hits": [(hit, excerpts.of(hit.body)) for hit in found[:_HITS]],
        "has_more": len(found) > _HITS,
        "words_only": embedding_model.why_unavailable(),
    }
    return show(request, "search.html", context)
