"""The Memory tab's frame: header, filters and list."""

from django.http import HttpResponse, JsonResponse
from django.shortcuts import render

from onmyradar.agents import access
from onmyradar.agents.access import Access, Right
from onmyradar.core import text
from onmyradar.core.actors import WRITER_GROUP_LABELS
from onmyradar.memories import reading, search, trash
from onmyradar.memories.models import MemoryType
from onmyradar.search import embedding_model
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame
from onmyradar.web.shell.forms import number
from onmyradar.web.shell.pages import Context, Frame, Request, kept_filters

_ROWS_PER_PAGE = 30
_ROWS_TO_REACH_SELECTED = 250  # Further down than this, a linked memory opens without its row.
_COMPLETIONS = 8
_SORTS = [("name", "Name"), ("type", "Type")]
_CHOICES: Context = {
    "types": MemoryType.choices,
    "writers": WRITER_GROUP_LABELS.items(),
    "sorts": _SORTS,
    "marks": [("missing-file", "Missing file")],
}


def memory_frame(request: Request, rights: Access, selected: str = "") -> Frame:
    def whole_page() -> Context:
        targets = access.agents_for(rights.actor, Right.EDIT_MEMORY).exclude(pk=rights.agent.pk)
        context = {"selected": selected, "copy_targets": targets}
        return context | _CHOICES | _totals(rights) | _rows(request, rights, selected)

    return tab_frame(rights, "memory", "memories/tab.html", whole_page)


@agent_view(Right.READ_MEMORY)
def rows(request: Request, rights: Access) -> HttpResponse:
    """The list again, after a filter or a change; or, with `offset`, its next rows."""
    context = {"rights": rights, "agent": rights.agent, "keep": kept_filters(request), **_rows(request, rights)}
    if "offset" in request.GET:
        return render(request, "memories/tab.html#rows", context)
    return render(request, "memories/tab.html#refresh", context | _totals(rights))


@agent_view(Right.READ_MEMORY)
def completions(request: Request, rights: Access) -> HttpResponse:
    matching = reading.live(rights.actor, rights.agent).filter(name__contains=text.slugify(request.GET.get("q", "")))
    return JsonResponse({"memories": list(matching.order_by("name").values("name", "description")[:_COMPLETIONS])})


def _totals(rights: Access) -> Context:
    return {
        "stats": reading.stats(rights.actor, rights.agent),
        "deleted_count": trash.recently_deleted(rights.actor, rights.agent).count(),
    }


def _rows(request: Request, rights: Access, selected: str = "") -> Context:
    query, type, writer, sort = (request.GET.get(name, "").strip() for name in ("q", "type", "by", "sort"))
    missing = request.GET.get("mark") == "missing-file"
    ids = search.find(
        rights.actor,
        rights.agent,
        query=query,
        type=text.one_line(type),
        writer=writer,
        sort=sort,
        missing_file=missing,
    )
    memories = reading.of(rights.agent)
    start = number(request.GET, "offset", 0)
    end = start + max(number(request.GET, "count", 0), _ROWS_PER_PAGE)
    selected_id = memories.filter(name=selected).values_list("pk", flat=True).first() if selected else None
    if selected_id and selected_id in ids[end : end + _ROWS_TO_REACH_SELECTED]:
        end = ids.index(selected_id) + _ROWS_PER_PAGE // 2
    listed = memories.select_related("words_author").defer("body", "full_description")
    return {
        "memories": search.fetch(listed, ids[start:end]),
        "words_only": embedding_model.why_unavailable() if query else "",
        "matches": len(ids),
        "is_filtered": bool(query or type or writer or missing),
        "is_ranked": bool(query and not sort),
        "next_offset": end if end < len(ids) else None,
        "more_count": end + _ROWS_PER_PAGE,
        "list_url": agent_url("memories", rights.agent),
    }
