"""Draw the rows of the Memory tab's list."""

from typing import NamedTuple

from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from onmyradar.agents.access import Access
from onmyradar.core import text_caches
from onmyradar.core.queries import compiled
from onmyradar.memories import reading, search
from onmyradar.memories.models import MARK_FIELDS, Memory
from onmyradar.web.shell import tags
from onmyradar.web.shell.agent_pages import agent_url
from onmyradar.web.shell.pages import Request, kept_filters


class _Row(NamedTuple):
    """This is all that a row's template may read, so equal values draw the same HTML."""

    pk: int
    name: str
    type: str
    description: str
    size: int
    uses: int
    pinned: bool
    suspect: bool
    missing_file: bool
    code_changed: bool
    from_branch: str
    is_expired: bool
    writer: str
    age: str
    address: str
    sort: str
    is_selectable: bool
    is_selected: bool


def drawn(request: Request, rights: Access, ids: list[int], selected: str = "") -> SafeString:
    """Return the HTML of the memories that have these ids, in the same order."""
    sort = request.GET.get("sort", "")
    found = {memory.pk: memory for memory in _listed(rights.agent.pk, ids, sort == "use")}
    list_url = agent_url("memories", rights.agent)
    filters = kept_filters(request)
    html = []
    for memory in filter(None, map(found.get, ids)):
        row = _Row(
            pk=memory.pk,
            name=memory.name,
            type=memory.type,
            description=memory.description,
            size=memory.size,
            uses=getattr(memory, "uses", 0),
            pinned=memory.pinned,
            suspect=bool(memory.suspect),
            missing_file=memory.missing_file,
            code_changed=memory.code_changed,
            from_branch=memory.from_branch,
            is_expired=memory.is_expired,
            writer=tags.written_by(memory, rights.agent.owner_id),
            age=tags.age(memory.changed_at),
            address=f"{list_url}{memory.name}/{filters}",
            sort=sort,
            is_selectable=rights.edits_memory,
            is_selected=memory.name == selected,
        )
        html.append(_html_of(row))
    return SafeString("".join(html))


@compiled
def _listed(agent_id: int, ids: list[int], with_uses: bool) -> QuerySet[Memory]:
    listed = reading.memories_in(agent_id).filter(pk__in=ids).select_related("words_author")
    if with_uses:
        listed = listed.annotate(uses=search.USES)
    shown = ("name", "type", "description", "size", "pinned", "suspect", "until", *MARK_FIELDS)
    of_writer = ("writer", "author", "words_tool", "words_author__username")
    return listed.only("changed_at", *shown, *of_writer)


# Every page of the tab repeats the rows, which took a third of its time.
@text_caches.cached(1_000)
def _html_of(row: _Row) -> str:
    return render_to_string("memories/row.html", {"row": row})
