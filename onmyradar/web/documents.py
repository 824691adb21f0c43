"""The one editor, stale-edit dialog, history page and compare view, for anything with revisions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from onmyradar.agents.access import Access
from onmyradar.core import diff, text
from onmyradar.core.markdown.render import render
from onmyradar.core.refusals import HoldsCredential, Refusal, Stale
from onmyradar.core.revisions import Revisioned
from onmyradar.web.agent_pages import agent_view, with_chips
from onmyradar.web.pages import Context, Frame, Request, done_in_pane, number, show
from onmyradar.web.templatetags.radar import written_by

_REVISIONS_PER_PAGE = 50


@dataclass(frozen=True)
class Document:
    current: Revisioned  # As this person sees it.
    title: str
    url: str
    frame: Frame
    editable: bool


class Change(NamedTuple):
    label: str
    pieces: list[diff.Piece]


class Conflict(NamedTuple):
    """What the stale-edit dialog shows. `version` is what "Keep mine" sends, as `overwrite`."""

    noun: str
    what_happened: str
    version: str
    changes: list[Change]


def edit(
    request: Request,
    document: Document,
    save: Callable[..., Revisioned],
    template: str,
    context: Context | None = None,
) -> HttpResponse:
    """`save` writes the posted form, given the `base` revision."""
    current = document.current
    context = {"document": document, "back": document.url, **(context or {})}
    if request.method != "POST":
        context |= {"values": current.content, "base": current.revision, "identity": current.pk or 0}
        return show(request, template, context, frame=document.frame)
    base, identity = number(request.POST, "base"), number(request.POST, "identity", 0)
    try:
        if (
            identity not in (0, current.pk) and "overwrite" not in request.POST
        ):  # Deleted, and made anew under its name.
            raise Stale(current, base)
        saved = save(base=number(request.POST, "overwrite", base))
    except Refusal as refusal:
        context |= {"values": request.POST, "base": base, "identity": identity}
        if isinstance(refusal, Stale):
            mine = {field: text.unix_lines(request.POST[field]) for field in current.content if field in request.POST}
            newer = refusal.current
            saved_by = f"r{newer.revision} was saved by {written_by(newer)}, and stays in History."
            context["stale"] = Conflict(newer.noun, saved_by, str(newer.revision), changes(newer.content, mine))
        return show(request, template, context, frame=document.frame, refusal=refusal)
    return _confirm(request, document, saved, f"Saved as r{saved.revision}.")


def history(request: Request, document: Document, restore: Callable[..., Revisioned]) -> HttpResponse:
    """Lists and compares revisions; a POST restores one. `restore` takes `number` and `base`."""
    current, refusal = document.current, None
    if request.method == "POST":
        wanted = number(request.POST, "revision")
        try:
            saved = restore(number=wanted, base=number(request.POST, "base"))
            return _confirm(request, document, saved, f"Restored r{wanted} as r{saved.revision}.")
        except Stale as stale:
            refusal = Refusal(f"r{stale.current.revision} was saved meanwhile. Look at it, then restore again.")
        except HoldsCredential as held:
            refusal = held
    new = current.at(number(request.GET, "to", current.revision))
    old_number = number(request.GET, "from", new.revision - 1)
    old = current.at(old_number).content if old_number else {}
    revisions = current.revisions.select_related("author").defer("body")
    context = {
        "document": document,
        "page": Paginator(revisions, _REVISIONS_PER_PAGE).get_page(request.GET.get("page")),
        "numbers": range(current.revision, 0, -1),
        "old_number": old_number,
        "new_number": new.revision,
        "changes": changes(old, new.content),
    }
    return show(request, "documents/history.html", context, frame=document.frame, refusal=refusal)


def _confirm(request: Request, document: Document, saved: Revisioned, message: str) -> HttpResponse:
    unchanged = f"Nothing changed, so it stays at r{saved.revision}."
    return done_in_pane(request, document.url, unchanged if saved.revision == document.current.revision else message)


def deleted_meanwhile(name: str) -> Refusal:
    return Refusal(f"{name} was deleted while you were editing. Saving now creates it anew with your text.")


def changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[Change]:
    return [
        Change(field.replace("_", " "), diff.compare(old.get(field, ""), value))
        for field, value in new.items()
        if value != old.get(field, "")
    ]


@require_POST
@agent_view()
def preview(request: Request, rights: Access) -> HttpResponse:
    return HttpResponse(with_chips(rights, text.clean_body(request.POST.get("body", ""))))


@require_POST
def plain_preview(request: Request) -> HttpResponse:
    """For text that belongs to no agent, and so has no chips."""
    return HttpResponse(render(text.clean_body(request.POST.get("body", ""))))
