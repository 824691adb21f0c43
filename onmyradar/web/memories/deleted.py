"""Recently deleted."""

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from onmyradar.agents.access import Access, Right
from onmyradar.core import text
from onmyradar.core.refusals import Invalid, NameTaken
from onmyradar.memories import reading, trash
from onmyradar.memories.models import Memory
from onmyradar.web.memories.listing import memory_frame
from onmyradar.web.shell.agent_pages import agent_url, agent_view, with_chips
from onmyradar.web.shell.forms import NameForm, whole_number
from onmyradar.web.shell.pages import Request, done_in_pane, page_of, show

_PER_PAGE = 50


@agent_view(Right.READ_MEMORY)
def index(request: Request, rights: Access) -> HttpResponse:
    deleted = trash.recently_deleted(rights.actor, rights.agent).select_related("deleted_by").defer("body")
    context = {"page": page_of(request, deleted, _PER_PAGE)}
    return show(request, "memories/deleted.html", context, frame=memory_frame(request, rights, "_deleted"))


@agent_view(Right.READ_MEMORY)
def restore(request: Request, rights: Access, memory_id: int) -> HttpResponse:
    """Shows a deleted memory; a POST restores it."""
    memory = trash.get(rights.actor, rights.agent, memory_id)
    form = NameForm.of(request)
    if form.is_bound:
        choice = {"displace": True} if "displace" in request.POST else form.values
        with form.catching():
            restored = trash.restore(rights.actor, rights.agent, memory_id=memory_id, **choice)
            return _restored(request, rights, [restored])
    html = with_chips(rights, memory.body)
    context = {"memory": memory, "html": html, "is_name_taken": _is_name_taken(rights, memory)}
    return show(request, "memories/restore.html", context, frame=memory_frame(request, rights, "_deleted"), form=form)


@require_POST
@agent_view(Right.EDIT_MEMORY)
def undo(request: Request, rights: Access) -> HttpResponse:
    ids = [whole_number(given, "id") for given in request.POST.get("ids", "").split()]
    try:
        return _restored(request, rights, trash.restore_all(rights.actor, rights.agent, memory_ids=ids))
    except NameTaken:
        deleted = [trash.get(rights.actor, rights.agent, memory_id) for memory_id in ids]
    blocked = [memory for memory in deleted if _is_name_taken(rights, memory)]
    if not blocked:
        raise Invalid("Two of these memories have one name. Restore them from Recently deleted.")
    if free := [memory.pk for memory in deleted if memory not in blocked]:
        trash.restore_all(rights.actor, rights.agent, memory_ids=free)
    names = text.shorten(", ".join(memory.name for memory in blocked), 200)
    message = f"Restored {len(free):,} of {len(deleted):,}. Still in Recently deleted, as the name is taken: {names}."
    return done_in_pane(request, agent_url("memory-restore", rights.agent, blocked[0].pk), message)


def _is_name_taken(rights: Access, memory: Memory) -> bool:
    return reading.of(rights.agent).filter(name=memory.name).exists()


def _restored(request: Request, rights: Access, memories: list[Memory]) -> HttpResponse:
    first = memories[0].name
    subject = first if len(memories) == 1 else f"{len(memories):,} memories"
    return done_in_pane(request, agent_url("memory", rights.agent, first), f"Restored {subject}.")
