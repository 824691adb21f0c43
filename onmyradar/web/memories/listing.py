"""The Memory tab's frame: header, filters and list."""

from operator import attrgetter

from django.db.models import QuerySet
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render

from onmyradar.agents import access
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent
from onmyradar.context import index_lines, load
from onmyradar.context.fitting import IndexLine
from onmyradar.core import text
from onmyradar.core.actors import WRITER_GROUP_LABELS, Actor
from onmyradar.core.queries import compiled
from onmyradar.memories import reading, search, trash
from onmyradar.memories.models import MemoryType
from onmyradar.search import embedding_model
from onmyradar.web.memories.rows import drawn
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame
from onmyradar.web.shell.forms import ids_in, number
from onmyradar.web.shell.pages import Context, Frame, Request, kept_filters

_ROWS_PER_PAGE = 30
_ROWS_TO_REACH_SELECTED = 250  # Further down than this, a linked memory opens without its row.
_COMPLETIONS = 8
_FILTERS = ("q", "type", "by", "mark")
_SORTS = {"name": "Name", "type": "Type", "size": "Largest", "use": "Most used"}
_MARKS = {
    "pinned": "Pinned",
    "suspect": "Suspect",
    "missing-file": "Missing file",
    "code-changed": "Code changed",
    "from-branch": "From a branch",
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
        targets = _copy_targets(rights.actor, rights.agent.pk)
        context = {"selected": selected, "copy_targets": targets}
        return context | _CHOICES | _totals(rights) | _rows(request, rights, selected)

    return tab_frame(rights, "memory", "memories/tab.html", whole_page)


@compiled
def _copy_targets(actor: Actor, agent_id: int) -> QuerySet[Agent]:
    return access.agents_for(actor, Right.EDIT_MEMORY).exclude(pk=agent_id)


@agent_view(Right.READ_MEMORY)
def rows(request: Request, rights: Access) -> HttpResponse:
    """Draw the list anew after a filter or a change, or only the rows of `ids` or from `offset`."""
    context = {"rights": rights, "agent": rights.agent, "keep": kept_filters(request)}
    if "ids" in request.GET:
        return HttpResponse(drawn(request, rights, ids_in(request.GET)))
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
    """Return the memories' count, size and dates, and how many are in Recently deleted."""
    return {
        "stats": reading.stats(rights.actor, rights.agent),
        "deleted_count": trash.count(rights.actor, rights.agent),
    }


def _rows(request: Request, rights: Access, selected: str = "") -> Context:
    """Return the first rows, and the address of each later page.

    Those addresses name their rows by id, so no write can make a page repeat or skip one.
    """
    lines = {line.pk: line for line in index_lines.in_load_order(rights.agent)}
    ids = [pk for pk in _matching(request, rights, lines) if pk in lines]
    query = request.GET.get("q", "").strip()
    start = number(request.GET, "offset", 0)
    end = start + max(number(request.GET, "count", 0), _ROWS_PER_PAGE)
    for place, pk in enumerate(ids[end : end + _ROWS_TO_REACH_SELECTED], start=end):
        if lines[pk].name == selected:
            end = place + _ROWS_PER_PAGE // 2
    list_url = agent_url("memories", rights.agent)
    rows_url = f"{list_url}_rows/{kept_filters(request) or '?'}"
    later_pages = []
    for first in range(end, len(ids), _ROWS_PER_PAGE):
        page_ids = "+".join(map(str, ids[first : first + _ROWS_PER_PAGE]))
        later_pages.append(f"{rows_url}&ids={page_ids}")
    return {
        "rows": drawn(request, rights, ids[start:end], selected),
        "list_url": list_url,
        "versions": " ".join([_version(lines[pk]) for pk in ids]),
        "later_pages": later_pages,
        "words_only": embedding_model.why_unavailable() if query else "",
        "matches": len(ids),
        "is_filtered": any(request.GET.get(name, "").strip() for name in _FILTERS),
        "is_ranked": bool(query and not request.GET.get("sort")),
        "more_count": end + _ROWS_PER_PAGE,
    }


def _version(line: IndexLine) -> str:
    """Return what the browser compares, to count the rows that have changed."""
    marks = line.pinned + 2 * bool(line.suspect) + 4 * line.missing_file
    marks += 8 * line.code_changed + 16 * bool(line.from_branch)
    return f"{line.pk}:{line.revision}.{marks}"


def _matching(request: Request, rights: Access, lines: dict[int, IndexLine]) -> list[int]:
    """Return the ids of the memories that pass the request's filters, in the chosen order."""
    chosen = {name: request.GET.get(name, "").strip() for name in (*_FILTERS, "sort")}
    if not any(chosen.values()):
        by_name = sorted(lines.values(), key=attrgetter("name"))
        return [line.pk for line in sorted(by_name, key=attrgetter("changed_at"), reverse=True)]
    ids = search.find(
        rights.actor,
        rights.agent,
        query=chosen["q"],
        type=text.one_line(chosen["type"]),
        writer=chosen["by"],
        mark=chosen["mark"],
        sort=chosen["sort"],
    )
    if chosen["mark"] != "cut":
        return ids
    left_out = {line.pk for line in load.gather(rights.actor, rights.agent).fit.left_out}
    return [pk for pk in ids if pk in left_out]
