"""The Briefs tab."""

from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import trigger_client_event

from onmyradar.agents.access import Access, Right
from onmyradar.briefs import brief_reading, brief_writing
from onmyradar.briefs.brief_reading import NoSuchBrief, RenamedBrief, Seen
from onmyradar.briefs.models import State
from onmyradar.context import brief_index
from onmyradar.core import kinds
from onmyradar.core.actors import WRITER_GROUP_LABELS
from onmyradar.core.refusals import Invalid, Refusal
from onmyradar.web.briefs.forms import BriefForm, DeleteForm, NewBriefForm, PathsForm
from onmyradar.web.documents import editing
from onmyradar.web.documents.editing import Document
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame, with_chips
from onmyradar.web.shell.forms import Form, NameForm, posted
from onmyradar.web.shell.pages import Context, Frame, Request, done_in_pane, kept_filters, show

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
    context = {
        "rights": rights,
        "agent": rights.agent,
        "keep": kept_filters(request),
        **_rows(request, rights),
    }
    return render(request, "briefs/tab.html#refresh", context)


@agent_view()
def read(request: Request, rights: Access, name: str) -> HttpResponse:
    return _show_brief(request, rights, name)


@agent_view(Right.EDIT_PROMPT)
def new(request: Request, rights: Access) -> HttpResponse:
    form = NewBriefForm.from_request(request)
    if form.is_bound:
        with form.catching(Refusal):
            brief = brief_writing.create(rights.actor, rights.agent, **form.values)
            return done_in_pane(request, kinds.address_of(brief), f"Added {brief.name}.")
    return _new_form(request, rights, form)


@agent_view(Right.EDIT_PROMPT)
def edit(request: Request, rights: Access, name: str) -> HttpResponse:
    name = _name_now(request, rights, name)
    try:
        seen = brief_reading.get(rights.actor, rights.agent, name)
    except RenamedBrief as renamed:
        seen = brief_reading.get(rights.actor, rights.agent, renamed.name)
    except NoSuchBrief:
        if request.method != "POST":
            raise
        return _new_form(request, rights, editing.to_create_anew(request, NewBriefForm, name))

    def verify() -> str:
        if not (commit := request.POST.get("verified")):
            return ""
        brief_writing.mark_current(rights.actor, rights.agent, name=seen.brief.name, commit=commit)
        return " Marked as current."

    context = {"freshness": seen.freshness}
    return editing.edit(
        request, _document(request, rights, seen), BriefForm, "briefs/editor.html", context, verify
    )


@agent_view()
def history(request: Request, rights: Access, name: str) -> HttpResponse:
    seen = brief_reading.get(rights.actor, rights.agent, _name_now(request, rights, name))
    return editing.history(request, _document(request, rights, seen))


@agent_view(Right.EDIT_PROMPT)
def rename(request: Request, rights: Access, name: str) -> HttpResponse:
    form = NameForm.from_request(request, name=name)
    if form.is_bound:
        with form.catching(), editing.unless_changed(form, "rename"):
            base = editing.version_if_shown(request.POST)
            renamed = brief_writing.rename(
                rights.actor, rights.agent, name=name, new_name=form.values["name"], base=base
            )
            return done_in_pane(
                request, agent_url("brief", rights.agent, renamed), f"Renamed to {renamed}."
            )
    return _show_brief(request, rights, name, form, dialog="rename")


@agent_view(Right.EDIT_PROMPT)
def paths(request: Request, rights: Access, name: str) -> HttpResponse:
    name = _name_now(request, rights, name)
    binding = brief_reading.get(rights.actor, rights.agent, name).freshness.binding
    form = PathsForm.from_request(request, paths="\n".join(binding.paths if binding else []))
    if form.is_bound:
        with form.catching(), editing.unless_changed(form, "choose its paths"):
            base = editing.version_if_shown(request.POST)
            lines = form.values["paths"].splitlines()
            brief_writing.choose_paths(
                rights.actor, rights.agent, name=name, paths=lines, base=base
            )
            return done_in_pane(
                request,
                agent_url("brief", rights.agent, name),
                "Saved its paths. A check is queued.",
            )
    return _show_brief(request, rights, name, form, dialog="paths")


@agent_view(Right.OWN)
def delete(request: Request, rights: Access, name: str) -> HttpResponse:
    form = DeleteForm.from_request(request)
    if form.is_bound:
        with form.catching(), editing.unless_changed(form, "delete"):
            base = editing.version_if_shown(request.POST)
            brief_writing.delete(rights.actor, rights.agent, name=name, base=base, **form.values)
            return done_in_pane(
                request, agent_url("briefs", rights.agent), f"Deleted {name} and all its revisions."
            )
    return _show_brief(request, rights, name, form, dialog="delete")


@agent_view()
def freshness(request: Request, rights: Access, name: str) -> HttpResponse:
    """Show the panel that a brief's page polls during a check. A POST is "Mark as current"."""
    name = _name_now(request, rights, name)
    form = Form.from_request(request)
    if form.is_bound:
        with editing.unless_changed(form, "mark it"):
            base = editing.version_if_shown(request.POST)
            brief_writing.mark_current(
                rights.actor, rights.agent, name=name, base=base, **posted(request, "commit")
            )
            url = agent_url("brief", rights.agent, name)
            return done_in_pane(request, url, "Marked as current. A check is queued.")
        return _show_brief(request, rights, name, form)
    seen = brief_reading.get(rights.actor, rights.agent, name)
    context = {"freshness": seen.freshness, "document": _document(request, rights, seen)}
    response = render(request, "briefs/freshness.html", context)
    if seen.freshness.is_pending:
        return response
    return trigger_client_event(response, "changed")


def _name_now(request: Request, rights: Access, name: str) -> str:
    """Return the present name of the brief that a form was opened on.

    It may have been renamed, and another may have taken its name.
    """
    opened = editing.shown_id(request.POST)
    if opened:
        briefs = brief_reading.visible(rights.actor, rights.agent)
    else:
        briefs = []
    return next((seen.brief.name for seen in briefs if seen.brief.pk == opened), name)


def _show_brief(
    request: Request, rights: Access, name: str, form: Form | None = None, dialog: str = ""
) -> HttpResponse:
    if form and form.refusal and not isinstance(form.refusal, Invalid):
        dialog = (
            ""  # The brief has changed, and the person should read it before they are asked again.
        )
    seen = brief_reading.get(rights.actor, rights.agent, name)
    document = _document(request, rights, seen)
    context = {
        "dialog": dialog,
        "document": document,
        "seen": seen,
        "freshness": seen.freshness,
        "html": with_chips(rights, seen.brief.body),
    }
    return show(request, "briefs/brief.html", context, frame=document.frame, form=form)


def _new_form(request: Request, rights: Access, form: Form) -> HttpResponse:
    """Show the editor for a new brief, with what the form holds."""
    context = {
        "back": agent_url("briefs", rights.agent),
        "action": agent_url("brief-new", rights.agent),
    }
    return show(request, "briefs/editor.html", context, frame=_frame(request, rights), form=form)


def _document(request: Request, rights: Access, seen: Seen) -> Document:
    name = seen.brief.name
    editable = rights.edits_prompt and not seen.is_behind
    return Document(seen.brief, name, _frame(request, rights, name), editable, share=rights)


def _frame(request: Request, rights: Access, selected: str = "") -> Frame:
    return tab_frame(
        rights,
        "briefs",
        "briefs/tab.html",
        lambda: {"selected": selected, **_CHOICES, **_rows(request, rights)},
    )


def _rows(request: Request, rights: Access) -> Context:
    query, writer, state, sort = (
        request.GET.get(name, "") for name in ("q", "by", "fresh", "sort")
    )
    briefs = brief_reading.visible(rights.actor, rights.agent)
    return {
        "total": len(briefs),
        "briefs": brief_reading.find(briefs, query=query, writer=writer, state=state, sort=sort),
        "list_url": agent_url("briefs", rights.agent),
    }
