"""The Briefs tab."""

from functools import partial

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import trigger_client_event

from onmyradar.agents.access import Access, Right
from onmyradar.briefs import brief_reading, brief_writing
from onmyradar.briefs.brief_reading import NoSuchBrief, RenamedBrief, Seen
from onmyradar.briefs.models import State
from onmyradar.context import brief_index
from onmyradar.core.actors import WRITER_GROUP_LABELS
from onmyradar.core.refusals import Invalid, Refusal, Stale
from onmyradar.web.documents import editing
from onmyradar.web.documents.editing import Document
from onmyradar.web.shell.agent_pages import agent_view, tab_frame, with_chips
from onmyradar.web.shell.pages import Context, Frame, Request, done_in_pane, kept_filters, posted, show
from onmyradar.web.shell.tags import agent_url

_FIELDS = ("description", "body", "note")
_CHOICES = {
    "writers": WRITER_GROUP_LABELS.items(),
    "states": [(state.value, state.label.capitalize()) for state in State],
    "sorts": [("recent", "Recently changed"), ("size", "Size")],
}


@agent_view()
def index(request: Request, rights: Access) -> HttpResponse:
    briefs = brief_reading.visible(rights.actor, rights.agent)
    context = {"index": brief_index.section(briefs) if briefs else ""}
    return show(request, "briefs/index.html", context, frame=_frame(request, rights))


@agent_view()
def rows(request: Request, rights: Access) -> HttpResponse:
    context = {"rights": rights, "keep": kept_filters(request), **_rows(request, rights)}
    return render(request, "briefs/tab.html#refresh", context)


@agent_view()
def read(request: Request, rights: Access, name: str) -> HttpResponse:
    try:
        return _show_brief(request, rights, name)
    except RenamedBrief as renamed:
        return redirect(agent_url("brief", rights.agent, renamed.name))


@agent_view(Right.EDIT_PROMPT)
def new(request: Request, rights: Access) -> HttpResponse:
    values = posted(request, "name", *_FIELDS)
    if request.method != "POST":
        return _new_form(request, rights, values)
    try:
        brief = brief_writing.create(rights.actor, rights.agent, **values)
    except Refusal as refusal:
        return _new_form(request, rights, values, refusal)
    return done_in_pane(request, agent_url("brief", rights.agent, brief.name), f"Added {brief.name}.")


@agent_view(Right.EDIT_PROMPT)
def edit(request: Request, rights: Access, name: str) -> HttpResponse:
    values = posted(request, *_FIELDS)
    name = _name_now(request, rights, name)
    try:
        seen = brief_reading.get(rights.actor, rights.agent, name)
    except RenamedBrief as renamed:
        seen = brief_reading.get(rights.actor, rights.agent, renamed.name)
    except NoSuchBrief:
        if request.method != "POST":
            raise
        return _new_form(request, rights, values | {"name": name}, editing.deleted_meanwhile(name))
    save = partial(brief_writing.revise, rights.actor, rights.agent, name=seen.brief.name, **values)
    return editing.edit(request, _document(request, rights, seen), save, "briefs/editor.html")


@agent_view()
def history(request: Request, rights: Access, name: str) -> HttpResponse:
    name = _name_now(request, rights, name)
    document = _document(request, rights, brief_reading.get(rights.actor, rights.agent, name))
    return editing.history(
        request, document, partial(brief_writing.restore_revision, rights.actor, rights.agent, name=name)
    )


@agent_view(Right.EDIT_PROMPT)
def rename(request: Request, rights: Access, name: str) -> HttpResponse:
    if request.method != "POST":
        return _show_brief(request, rights, name, {"dialog": "rename", "values": {"name": name}})
    try:
        wish = request.POST.get("name", "")
        base = editing.version_if_shown(request.POST)
        new_name = brief_writing.rename(rights.actor, rights.agent, name=name, new_name=wish, base=base)
    except Stale as stale:
        return _show_brief(request, rights, name, refusal=editing.changed_meanwhile(stale, "rename"))
    except Invalid as refusal:
        return _show_brief(request, rights, name, {"dialog": "rename", "values": request.POST}, refusal)
    return done_in_pane(request, agent_url("brief", rights.agent, new_name), f"Renamed to {new_name}.")


@agent_view(Right.OWN)
def delete(request: Request, rights: Access, name: str) -> HttpResponse:
    if request.method != "POST":
        return _show_brief(request, rights, name, {"dialog": "delete"})
    try:
        base = editing.version_if_shown(request.POST)
        brief_writing.delete(rights.actor, rights.agent, name=name, base=base, **posted(request, "typed_name"))
    except Stale as stale:
        return _show_brief(request, rights, name, refusal=editing.changed_meanwhile(stale, "delete"))
    except Invalid as refusal:
        return _show_brief(request, rights, name, {"dialog": "delete"}, refusal)
    return done_in_pane(request, agent_url("briefs", rights.agent), f"Deleted {name} and all its revisions.")


@agent_view()
def freshness(request: Request, rights: Access, name: str) -> HttpResponse:
    """The panel that a brief's page polls while a check is queued. A POST is "Mark as current"."""
    if request.method == "POST":
        try:
            brief_writing.mark_current(
                rights.actor, rights.agent, name=name, base=editing.version_if_shown(request.POST)
            )
        except Stale as stale:
            return _show_brief(request, rights, name, refusal=editing.changed_meanwhile(stale, "mark it"))
        return done_in_pane(request, agent_url("brief", rights.agent, name), "Marked as current. A check is queued.")
    seen = brief_reading.get(rights.actor, rights.agent, name)
    context = {"freshness": seen.freshness, "document": _document(request, rights, seen)}
    response = render(request, "briefs/freshness.html", context)
    return response if seen.freshness.is_pending else trigger_client_event(response, "changed")


def _name_now(request: Request, rights: Access, name: str) -> str:
    """A form means the brief that it was opened on, also if that has been renamed and another has taken its name."""
    opened = editing.shown_id(request.POST)
    briefs = brief_reading.visible(rights.actor, rights.agent) if opened else []
    return next((seen.brief.name for seen in briefs if seen.brief.pk == opened), name)


def _show_brief(
    request: Request, rights: Access, name: str, context: Context | None = None, refusal: Refusal | None = None
) -> HttpResponse:
    seen = brief_reading.get(rights.actor, rights.agent, name)
    document = _document(request, rights, seen)
    shown = {
        "document": document,
        "seen": seen,
        "freshness": seen.freshness,
        "html": with_chips(rights, seen.brief.body),
    }
    return show(request, "briefs/brief.html", shown | (context or {}), frame=document.frame, refusal=refusal)


def _new_form(request: Request, rights: Access, values: Context, refusal: Refusal | None = None) -> HttpResponse:
    context = {
        "values": values,
        "back": agent_url("briefs", rights.agent),
        "action": agent_url("brief-new", rights.agent),
    }
    return show(request, "briefs/editor.html", context, frame=_frame(request, rights), refusal=refusal)


def _document(request: Request, rights: Access, seen: Seen) -> Document:
    name, editable = seen.brief.name, rights.edits_prompt and not seen.is_behind
    url = agent_url("brief", rights.agent, name)
    return Document(seen.brief, name, url, _frame(request, rights, name), editable, share=rights)


def _frame(request: Request, rights: Access, selected: str = "") -> Frame:
    return tab_frame(
        rights, "briefs", "briefs/tab.html", lambda: {"selected": selected, **_CHOICES, **_rows(request, rights)}
    )


def _rows(request: Request, rights: Access) -> Context:
    query, writer, state, sort = (request.GET.get(name, "") for name in ("q", "by", "fresh", "sort"))
    briefs = brief_reading.visible(rights.actor, rights.agent)
    return {
        "total": len(briefs),
        "briefs": brief_reading.find(briefs, query=query, writer=writer, state=state, sort=sort),
        "list_url": agent_url("briefs", rights.agent),
    }
