"""One memory in the Memory tab's pane."""

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from onmyradar.agents.access import Access, Right
from onmyradar.context import load
from onmyradar.core import kinds, text
from onmyradar.core.refusals import Invalid, Refusal, quoted
from onmyradar.memories import (
    bulk,
    deliveries,
    links,
    mentions,
    moving,
    path_updates,
    reading,
    replacing,
    search,
    suspicion,
    trusting,
    writing,
)
from onmyradar.memories.models import TYPE_GUIDES, Memory, MemoryType
from onmyradar.memories.reading import NoSuchMemory
from onmyradar.web.documents import editing
from onmyradar.web.documents.editing import Document
from onmyradar.web.memories import actions
from onmyradar.web.memories.forms import MemoryForm, NewMemoryForm
from onmyradar.web.memories.listing import memory_frame
from onmyradar.web.shell.agent_pages import agent_url, agent_view, with_chips
from onmyradar.web.shell.forms import Form, posted, whole_number
from onmyradar.web.shell.pages import Context, Request, done_in_pane, show

_REPLACEMENTS_NAMED = 4
_STARTERS = {
    MemoryType.FEEDBACK: "**Rule:** \n\n**Why:** \n\n**How to apply:** \n",
    MemoryType.USER: "**Role:** \n\n**Knows well:** \n\n**Prefers:** \n",
    MemoryType.PROJECT: "**Decision:** \n\n**Why:** \n\n**What follows:** \n",
    MemoryType.REFERENCE: "**Where:** \n\n**Use it for:** \n",
}
_TYPES = [(type.value, type.label, TYPE_GUIDES[type], _STARTERS[type]) for type in MemoryType]


@agent_view(Right.READ_MEMORY)
def read(request: Request, rights: Access, name: str) -> HttpResponse:
    memory = reading.get(rights.actor, rights.agent, name)
    memory.agent = rights.agent  # This saves a query for the agent, and one for its owner.
    document = _document(request, rights, memory)
    marked = mentions.marked([memory]).order_by("mark", "pk") if memory.is_marked else []
    use = getattr(memory, "use", None)
    context = {
        "use": use,
        "receivers": deliveries.receivers(rights, memory) if use else [],
        "document": document,
        "memory": memory,
        "html": with_chips(rights, memory.body),
        "revealed": _revealed(memory),
        "linked_from": links.Resolver(rights.actor, rights.agent).linking_to(memory),
        "missing": [mention for mention in marked if mention.missing],
        "other_marks": [mention for mention in marked if not mention.missing],
        "changes": _just_changed(request, memory),
        "may_move": memory.type == MemoryType.USER and moving.may_move(rights.actor, memory),
        "may_adopt": trusting.may_adopt(memory),
        "fits_pinned": load.fits_pinned(rights.actor, rights.agent, memory),
    }
    return show(request, "memories/memory.html", context, frame=document.frame)


def _revealed(memory: Memory) -> str:
    """Return a suspect memory's text with its hidden parts shown, or a blank if it hides none."""
    if not memory.suspect:
        return ""
    plain = "\n\n".join(filter(None, [memory.description, memory.when, memory.body]))
    shown = suspicion.revealed(plain)
    return "" if shown == plain else shown


@agent_view(Right.EDIT_MEMORY)
def new(request: Request, rights: Access) -> HttpResponse:
    """Write a new memory. With `replaces`, it takes the place of the one that has that name."""
    type: str = MemoryType.FEEDBACK
    replaces = (request.POST or request.GET).get("replaces", "")
    old = next(iter(reading.with_names(rights.agent.pk, [text.one_line(replaces)])), None)
    if old:
        type = old.type
    form = NewMemoryForm.from_request(
        request, name=request.GET.get("name", ""), type=type, body=_STARTERS[MemoryType(type)]
    )
    if replaces and not old:
        form.refuse(Refusal(f"{quoted(replaces)} is gone, so saving only adds this memory."))
    elif form.is_bound:
        with form.catching(Refusal), editing.unless_changed(form, "save"):
            if old:
                return _replace(request, rights, old, form)
            return _create(request, rights, form)
    return _new_form(request, rights, form, old)


def _create(request: Request, rights: Access, form: Form) -> HttpResponse:
    memory = writing.create(rights.actor, rights.agent, **form.values)
    message = f"Created {memory.name}."
    if others := search.closest_to(rights.actor, rights.agent, memory):
        message += f" The closest memory is {others[0]}."
    return done_in_pane(request, kinds.address_of(memory), message)


def _replace(request: Request, rights: Access, old: Memory, form: Form) -> HttpResponse:
    base = editing.version_if_shown(request.POST)
    memory, _ = replacing.create(
        rights.actor, rights.agent, replaces=old.name, base=base, **form.values
    )
    undo = actions.undo_of(rights, bulk.receipt_of_replacement(old, memory))
    message = f"Created {memory.name}, which replaces {old}."
    return done_in_pane(request, kinds.address_of(memory), message, undo=undo)


@agent_view(Right.EDIT_MEMORY)
def edit(request: Request, rights: Access, name: str) -> HttpResponse:
    # Redact may have renamed the memory that the form was opened on.
    opened = reading.memories_in(rights.agent).filter(pk=editing.shown_id(request.POST))
    name = opened.values_list("name", flat=True).first() or name
    try:
        memory = reading.get(rights.actor, rights.agent, name)
    except NoSuchMemory:
        if request.method != "POST":
            raise
        return _new_form(request, rights, editing.to_create_anew(request, NewMemoryForm, name))
    document = _document(request, rights, memory)
    return editing.edit(request, document, MemoryForm, "memories/editor.html", {"kinds": _TYPES})


@agent_view(Right.READ_MEMORY)
def history(request: Request, rights: Access, name: str) -> HttpResponse:
    document = _document(request, rights, reading.get(rights.actor, rights.agent, name))
    return editing.history(request, document)


@require_POST
@agent_view(Right.EDIT_MEMORY)
def settle_paths(request: Request, rights: Access) -> HttpResponse:
    """Update moved paths or confirm them, from a memory's page (with `name`) or from Health."""
    ids = [whole_number(given, "mention") for given in request.POST.get("mentions", "").split()]
    if "name" in request.POST:
        name = reading.get(rights.actor, rights.agent, request.POST["name"]).name
    else:
        name = ""
    if name:
        url = agent_url("memory", rights.agent, name)
    else:
        url = agent_url("review-health", rights.agent)
    if "deliberate" in request.POST:
        path_updates.confirm(rights.actor, rights.agent, mention_ids=ids)
        return done_in_pane(request, url, "Noted as deliberate.")
    updated = path_updates.update_paths(rights.actor, rights.agent, mention_ids=ids)
    if not updated:
        raise Invalid("None of those paths has a new place. Edit the memory by hand.")
    memories = [each.memory for each in updated]
    if name:
        url += f"?changed={memories[0].revision}"
    undo = actions.undo_of(rights, bulk.receipt_of_rewrite(memories))
    return done_in_pane(request, url, _report_of_paths(updated), undo=undo)


def _report_of_paths(updated: list[path_updates.Updated]) -> str:
    replaced: dict[tuple[str, str], None] = {}
    for each in updated:
        replaced |= dict.fromkeys(each.replaced)
    named = [f"{old} → {new}" for old, new in replaced][:_REPLACEMENTS_NAMED]
    if more := len(replaced) - len(named):
        named.append(f"and {more:,} more")
    how_many = text.counted(len(updated), "memory", "memories")
    return f"Updated the paths in {how_many}: {', '.join(named)}."


def _just_changed(request: Request, memory: Memory) -> list[editing.Change]:
    """Return what the current revision changed, if the address asks, as after Update path."""
    if memory.revision == 1 or request.GET.get("changed") != str(memory.revision):
        return []
    return editing.changes(memory.at(memory.revision - 1).content, memory.content)


def _new_form(
    request: Request, rights: Access, form: Form, replaced: Memory | None = None
) -> HttpResponse:
    context: Context = {
        "replaced": replaced,
        "kinds": _TYPES,
        "back": agent_url("memories", rights.agent),
        "action": agent_url("memory-new", rights.agent),
    }
    if replaced:
        context |= {"base": replaced.revision, "identity": replaced.identity}
        context["back"] = kinds.address_of(replaced)
        if isinstance(form.refusal, Invalid):  # The person has still not read a newer revision.
            context |= posted(request, "base", "identity")
    return show(
        request, "memories/editor.html", context, frame=memory_frame(request, rights), form=form
    )


def _document(request: Request, rights: Access, memory: Memory) -> Document:
    return Document(
        memory, memory.name, memory_frame(request, rights, memory.name), rights.edits_memory
    )
