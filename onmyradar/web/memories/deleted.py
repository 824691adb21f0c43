"""Recently deleted."""

from collections import defaultdict

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from onmyradar.agents.access import Access, Right
from onmyradar.memories import reading, trash
from onmyradar.memories.models import Memory
from onmyradar.web.memories.listing import memory_frame
from onmyradar.web.shell.agent_pages import agent_url, agent_view, with_chips
from onmyradar.web.shell.forms import NameForm
from onmyradar.web.shell.pages import Request, done_in_pane, page_of, show

_PER_PAGE = 50


@agent_view(Right.READ_MEMORY)
def index(request: Request, rights: Access) -> HttpResponse:
    deleted = (
        trash.recently_deleted(rights.actor, rights.agent)
        .select_related("deleted_by")
        .defer("body")
    )
    together = defaultdict(list)
    for memory_id, deleted_at in deleted.values_list("pk", "deleted_at"):
        together[deleted_at].append(memory_id)
    page = page_of(request, deleted, _PER_PAGE)
    context = {
        "page": page,
        "deleted_rows": [(memory, together[memory.deleted_at]) for memory in page],
    }
    return show(
        request, "memories/deleted.html", context, frame=memory_frame(request, rights, "_deleted")
    )


@agent_view(Right.READ_MEMORY)
def restore(request: Request, rights: Access, memory_id: int) -> HttpResponse:
    """Show a deleted memory. A POST restores it."""
    memory = trash.get(rights.actor, rights.agent, memory_id)
    form = NameForm.from_request(request)
    if form.is_bound:
        choice = form.values
        if "displace" in request.POST:
            choice = {"displace": True}
        with form.catching():
            restored = trash.restore(rights.actor, rights.agent, memory_id=memory_id, **choice)
            return done_in_pane(
                request, agent_url("memory", rights.agent, restored.name), f"Restored {restored}."
            )
    html = with_chips(rights, memory.body)
    context = {"memory": memory, "html": html, "is_name_taken": _is_name_taken(rights, memory)}
    return show(
        request,
        "memories/restore.html",
        context,
        frame=memory_frame(request, rights, "_deleted"),
        form=form,
    )


@require_POST
@agent_view(Right.CURATE)
def erase(request: Request, rights: Access, memory_id: int) -> HttpResponse:
    name = trash.erase_now(rights.actor, rights.agent, memory_id=memory_id)
    return done_in_pane(request, agent_url("memory-deleted", rights.agent), f"Erased {name}.")


def _is_name_taken(rights: Access, memory: Memory) -> bool:
    return reading.memories_in(rights.agent).filter(name=memory.name).exists()
