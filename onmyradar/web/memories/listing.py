"""The Memory tab's frame: header, filters and list."""

from django.http import HttpResponse, JsonResponse
from django.shortcuts import render

from onmyradar.agents import access
from onmyradar.agents.access import Access, Right
from onmyradar.context import load
from onmyradar.core import text
from onmyradar.core.actors import WRITER_GROUP_LABELS
from onmyradar.memories import reading, search, trash
from onmyradar.memories.models import MemoryType
from onmyradar.search import embedding_model
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame
from onmyradar.web.shell.forms import ids_in, number
from onmyradar.web.shell.pages import Context, Frame, Request, kept_filters

_ROWS_PER_PAGE = 30
_ROWS_TO_REACH_SELECTED = 250  # Further down than this, a linked memory opens without its row.
_COMPLETIONS = 8
_SORTS = {"name": "Name", "type": "Type", "size": "Largest", "use": "Most used"}
_MARKS = {
    "pinned": "Pinned",
    "suspect": "Suspect",
    "missing-file": "Missing file",
    "unused": "Never used",
    "cut": "Misses the cut",
}
_CHOICES: Context = {
    "types": MemoryType.choices,
    "writers": WRITER_GROUP_LABELS.items(),
    "sorts": _SORTS.items(),
    "marks": _MARKS.items(),
}


def memory_frame(request: Request, rights: Access, selected: str = "") -> Frame:
    def whole_page() -> Context:
        targets = access.agents_for(rights.actor, Right.EDIT_MEMORY).exclude(pk=rights.agent.pk)
        context = {"selected": selected, "copy_targets": targets}
        return context | _CHOICES | _totals(rights) | _rows(request, rights, selected)

    return tab_frame(rights, "memory", "memories/tab.html", whole_page)


@agent_view(Right.READ_MEMORY)
def rows(request: Request, rights: Access) -> HttpResponse:
    """The list again, after a filter or a change; or only the rows with these `ids`, or from this `offset`."""
    context = {"rights": rights, "agent": rights.agent, "keep": kept_filters(request)}
    if "ids" in request.GET:
        return render(
            request, "memories/tab.html#rows", context | _page(rights, ids_in(request.GET))
        )
    context |= _rows(request, rights)
    if "offset" in request.GET:
        return render(request, "memories/tab.html#rows", context)
    return render(request, "memories/tab.html#refresh", context | _totals(rights))


@agent_view(Right.READ_MEMORY)
def completions(request: Request, rights: Access) -> HttpResponse:
    matching = reading.live(rights.actor, rights.agent).filter(
        name__contains=text.slugify(request.GET.get("q", ""))
    )
    return JsonResponse(
        {"memories": list(matching.order_by("name").values("name", "description")[:_COMPLETIONS])}
    )


def _totals(rights: Access) -> Context:
    return {
        "stats": reading.stats(rights.actor, rights.agent),
        "deleted_count": trash.recently_deleted(rights.actor, rights.agent).count(),
    }


def _rows(request: Request, rights: Access, selected: str = "") -> Context:
    """The first rows, and the ids of each later page. So no write can make a page repeat or skip a row."""
    ids = _matching(request, rights)
    query = request.GET.get("q", "").strip()
    start = number(request.GET, "offset", 0)
    end = start + max(number(request.GET, "count", 0), _ROWS_PER_PAGE)
    states = reading.of(rights.agent).values_list(
        "pk", "name", "revision", "pinned", "suspect", "missing_file"
    )
    versions = {}
    for pk, name, revision, *marks in states:
        versions[pk] = f"{pk}:{revision}." + "".join(str(int(bool(mark))) for mark in marks)
        if name == selected and pk in ids[end : end + _ROWS_TO_REACH_SELECTED]:
            end = ids.index(pk) + _ROWS_PER_PAGE // 2
    return _page(rights, ids[start:end]) | {
        "versions": " ".join(versions[pk] for pk in ids if pk in versions),
        "later_pages": [
            ids[first : first + _ROWS_PER_PAGE] for first in range(end, len(ids), _ROWS_PER_PAGE)
        ],
        "words_only": embedding_model.why_unavailable() if query else "",
        "matches": len(ids),
        "is_filtered": any(
            request.GET.get(name, "").strip() for name in ("q", "type", "by", "mark")
        ),
        "is_ranked": bool(query and not request.GET.get("sort")),
        "more_count": end + _ROWS_PER_PAGE,
    }


def _matching(request: Request, rights: Access) -> list[int]:
    query, type, writer, sort = (
        request.GET.get(name, "").strip() for name in ("q", "type", "by", "sort")
    )
    mark = request.GET.get("mark", "")
    type = text.one_line(type)
    ids = search.find(
        rights.actor, rights.agent, query=query, type=type, writer=writer, mark=mark, sort=sort
    )
    if mark != "cut":
        return ids
    names = [line.name for line in load.gather(rights.actor, rights.agent).fit.left_out]
    left_out = set(reading.of(rights.agent).filter(name__in=names).values_list("pk", flat=True))
    return [pk for pk in ids if pk in left_out]


def _page(rights: Access, ids: list[int]) -> Context:
    listed = (
        reading.of(rights.agent).select_related("words_author").defer("body", "full_description")
    )
    memories = search.fetch(listed.annotate(uses=search.USES), ids)
    return {"memories": memories, "list_url": agent_url("memories", rights.agent)}
