"""The one editor, stale-edit dialog, history page and compare view, for anything with revisions."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db import transaction
from django.http import HttpResponse, QueryDict

from onmyradar.agents import documents
from onmyradar.agents.access import Access
from onmyradar.core import diff, kinds, text
from onmyradar.core.refusals import Behind, HoldsCredential, Refusal, Stale
from onmyradar.core.revisions import Revisioned, Version
from onmyradar.sharing import updates
from onmyradar.web.shell.forms import Form, number, posted, whole_number
from onmyradar.web.shell.pages import (
    Context,
    Frame,
    Request,
    acting,
    done,
    done_in_pane,
    page_of,
    show,
)
from onmyradar.web.shell.tags import made_by

_REVISIONS_PER_PAGE = 50


@dataclass(frozen=True)
class Document:
    current: Revisioned  # As this person sees it.
    title: str
    frame: Frame
    editable: bool
    share: Access | None = None  # Where a share may be frozen at an older revision.

    @property
    def url(self) -> str:
        return kinds.address_of(self.current)

    @cached_property
    def owner_id(self) -> int:
        return documents.kind_of(self.current).holder_of(self.current).owner_id


class Change(NamedTuple):
    label: str
    pieces: list[diff.Piece]


class Conflict(NamedTuple):
    """What the stale-edit dialog shows. `version` is what "Keep mine" sends, as `overwrite`."""

    noun: str
    what_happened: str
    version: str
    changes: list[Change]
    identity: str = ""
    needs_update: bool = False  # The person's share has to move to the newer revision first.
    can_keep_both: bool = False


def edit(
    request: Request,
    document: Document,
    form_class: type[Form],
    template: str,
    context: Context | None = None,
    after_save: Callable[[], str] = str,
) -> HttpResponse:
    """Show a document's editor, and save what it posts.

    `after_save` runs in the save's transaction, and returns what to add to the confirmation.
    """
    current = document.current
    form = form_class.from_request(request, **current.content)
    context = {"document": document, "back": document.url, **(context or {})}
    if not form.is_bound:
        context |= {"base": current.revision, "identity": current.identity}
        return show(request, template, context, frame=document.frame, form=form)
    if "take" in request.POST:
        _update_share(document, number(request.POST, "take"))
        return done(request, document.url, "Updated.")
    with form.catching(Refusal):
        return _save(request, document, form.values, after_save)
    context |= {
        "stale": _conflict(request, document, form.refusal),
        **posted(request, "base", "identity"),
    }
    return show(request, template, context, frame=document.frame, form=form)


def _save(
    request: Request, document: Document, values: dict[str, str], after_save: Callable[[], str]
) -> HttpResponse:
    note = values.pop("note")
    kind = kinds.kind_of(document.current)
    base = _base(request.POST)
    if "both" in request.POST:
        base = Version(number(request.POST, "both"), _identity(request.POST.get("overwritten", "")))
        document.current.require_unchanged(base)
        values = _with_both(request, document.current, values)
    with transaction.atomic():
        has_updated = "overwrite" in request.POST and _update_share(
            document, number(request.POST, "overwrite")
        )
        saved = kind.save(acting(request), document.current, values, base=base, note=note)
        more = after_save()
    if has_updated:  # The whole page, whose banner may have offered that update.
        return done(request, document.url, f"Updated, and saved as r{saved.revision}.{more}")
    return _confirm(request, document, saved, f"Saved as r{saved.revision}.", more)


def _with_both(request: Request, latest: Revisioned, mine: Mapping[str, str]) -> dict[str, str]:
    """Merge the person's changes with those that were saved since the editor was opened."""
    opened = shown_version(request.POST)
    if opened.identity != latest.identity or not 0 < opened.revision < latest.revision:
        raise Stale(latest, opened.revision)
    before = latest.at(opened.revision).content
    both = {}
    for field, typed in mine.items():
        merged = diff.merged(before[field], text.unix_lines(typed), latest.content[field])
        if merged is None:
            raise Stale(latest, opened.revision)
        both[field] = merged
    return both


def _base(values: QueryDict) -> Version:
    """Return the version that a save replaces: the editor's, or the one chosen to overwrite."""
    if "overwrite" in values:
        return Version(number(values, "overwrite"), _identity(values.get("overwritten", "")))
    return shown_version(values)


def _identity(given: str) -> str:
    return "" if given == "0" else given  # A layer has none until it is first written.


def _newer(document: Document) -> updates.Newer | None:
    share = document.share
    if share:
        return updates.newer_than(share.actor, share.agent, document.current)
    return None


def _update_share(document: Document, revision: int) -> bool:
    """Move a frozen share to the revision that the dialog showed. Say whether it moved."""
    newer = _newer(document)
    if newer is None or document.share is None:
        return False
    updates.update(document.share.actor, document.share.agent, shown={newer.key: revision})
    return True


def _conflict(request: Request, document: Document, refusal: Refusal | None) -> Conflict | None:
    """Describe the conflict dialog, if the save was refused because a newer revision exists."""
    if isinstance(refusal, Stale):
        latest = refusal.current
    elif isinstance(refusal, Behind) and (newer := _newer(document)):
        latest = newer.latest
    else:
        return None
    what_happened = f"r{latest.revision} was saved by {made_by(latest)}, and stays in History."
    mine = {
        field: text.unix_lines(request.POST[field])
        for field in latest.content
        if field in request.POST
    }
    difference = changes(latest.content, mine)
    needs_update = latest.pk == document.current.pk and _newer(document) is not None
    conflict = Conflict(
        latest.noun, what_happened, str(latest.revision), difference, latest.identity, needs_update
    )
    if not needs_update:
        with suppress(Stale):
            return conflict._replace(can_keep_both=_with_both(request, latest, mine) != mine)
    return conflict


def history(request: Request, document: Document) -> HttpResponse:
    """List and compare revisions. A POST restores one."""
    current = document.current
    form = Form.from_request(request)
    if form.is_bound:
        wanted = number(request.POST, "revision")
        base = shown_version(request.POST)
        with form.catching(HoldsCredential), unless_changed(form, "restore"):
            saved = kinds.kind_of(current).restore(
                acting(request), current, number=wanted, base=base
            )
            return _confirm(request, document, saved, f"Restored r{wanted} as r{saved.revision}.")
    new = current.at(number(request.GET, "to", current.revision))
    old_number = number(request.GET, "from", new.revision - 1)
    old = current.at(old_number).content if old_number else {}
    revisions = current.revisions.select_related("author", "words_author").defer("body")
    page = page_of(request, revisions, _REVISIONS_PER_PAGE)
    choices = {revision.revision for revision in page} | {
        current.revision,
        new.revision,
        old_number,
        1,
    }
    context = {
        "document": document,
        "page": page,
        "numbers": sorted(choices - {0}, reverse=True),
        "old_number": old_number,
        "new_number": new.revision,
        "changes": changes(old, new.content),
    }
    return show(request, "documents/history.html", context, frame=document.frame, form=form)


def _confirm(
    request: Request, document: Document, saved: Revisioned, message: str, more: str = ""
) -> HttpResponse:
    unchanged = f"Nothing changed, so it stays at r{saved.revision}."
    if saved.revision == document.current.revision:
        message = unchanged
    return done_in_pane(request, document.url, message + more)


def shown_version(values: QueryDict) -> Version:
    return Version(number(values, "base"), _identity(values.get("identity", "")))


def version_if_shown(values: QueryDict) -> Version | None:
    if "base" in values:
        return shown_version(values)
    return None


def shown_id(values: QueryDict) -> int:
    """Return the id of the document that a form was opened on, or 0 if the form does not say."""
    given = values.get("identity", "")
    if given:
        return whole_number(given, "identity")
    return 0


@contextmanager
def unless_changed(form: Form, deed: str) -> Iterator[None]:
    """Catch the refusal of an action on a document that changed after its page was made."""
    try:
        yield
    except Stale as stale:
        if stale.current.revision > stale.base:
            what_happened = f"r{stale.current.revision} was saved meanwhile."
        else:
            what_happened = f"This is no longer the {stale.current.noun} that the page showed."
        form.refuse(Refusal(f"{what_happened} Look at it, then {deed} again."))


def to_create_anew(request: Request, form_class: type[Form], name: str) -> Form:
    """Show the form for a new document, with the text of an editor whose document was deleted."""
    form = form_class(request.POST.dict() | {"name": name})
    form.refuse(
        Refusal(
            f"{name} was deleted while you were editing. Saving now creates it anew with your text."
        )
    )
    return form


def changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[Change]:
    return [
        Change(field.replace("_", " "), diff.compare(old.get(field, ""), value))
        for field, value in new.items()
        if value != old.get(field, "")
    ]
