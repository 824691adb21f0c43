"""The one queue across agents, and what is done to a card there or on an agent's Review tab."""

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import push_url

from onmyradar.agents.access import Access, Right
from onmyradar.core import text
from onmyradar.core.refusals import Forbidden, Invalid, Refusal, Stale
from onmyradar.memories import trash, trusting
from onmyradar.review import approval, changes, queue, undo
from onmyradar.web.documents import editing
from onmyradar.web.review import cards, proposals
from onmyradar.web.review.cards import Card
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame
from onmyradar.web.shell.forms import Form, ids_in, number
from onmyradar.web.shell.pages import Context, Request, done, done_in_pane, show

_CARDS_PER_PAGE = 50


def page(request: Request) -> HttpResponse:
    """Show the review queue. A POST keeps the changes that the page showed."""
    actor = request.user.actor
    if request.method == "POST":
        kept = queue.keep(actor, _ids(request.POST))
        return done(request, reverse("queue"), f"Kept {text.counted(kept, 'change')}.")
    waiting = queue.ranked(actor)
    shown = waiting.edits[:_CARDS_PER_PAGE]
    more = sum(len(edit.ids) for edit in waiting.edits[_CARDS_PER_PAGE:])
    context = {
        "cards": cards.build_cards(actor, shown),
        "more": more,
        "has_older": waiting.has_older,
        "in_queue": True,
    }
    proposed = approval.waiting_for(actor).select_related("agent__owner", "proposer")
    return show(request, "review/queue.html", context | proposals.listed(actor, proposed))


@agent_view()
def card(request: Request, rights: Access) -> HttpResponse:
    """Show one card: with `whole` in full, and with `edit` as an editor, which a POST saves."""
    ids = _ids(request.POST or request.GET)
    shown = _card(rights, ids, is_whole="whole" in request.GET)
    if request.method != "POST" and "edit" not in request.GET:
        return _show_card(request, shown, {})
    if not shown.edit.is_editable(rights):
        raise Forbidden(f"You may not change {shown.edit.subject}. Ask {rights.agent.owner}.")
    current = shown.edit.subject
    fields = [field for field in cards.EDITED_FIELDS if field in current.content_fields]
    form = Form.from_request(request)
    context: Context = {
        "typed": {field: current.content[field] for field in fields},
        "version": current,
    }
    if form.is_bound:
        typed = {field: request.POST.get(field, current.content[field]) for field in fields}
        base = editing.shown_version(request.POST)
        with form.catching(Refusal):
            saved = queue.rewrite(
                rights.actor, rights.agent, change_ids=ids, content=typed, base=base
            )
            return _settled(request, rights, "Edited", f"Saved {saved} as r{saved.revision}.")
        context |= {"typed": typed, "version": base}
        if isinstance(form.refusal, Stale):
            latest = form.refusal.current
            mine = {field: text.unix_lines(value) for field, value in typed.items()}
            context |= {"version": latest, "overwrites": editing.changes(latest.content, mine)}
            form.refuse(
                Refusal(
                    f"{latest} changed while you typed. Saving again makes the changes shown below."
                )
            )
    return _show_card(request, shown, context, form)


@require_POST
@agent_view()
def keep(request: Request, rights: Access) -> HttpResponse:
    if "undo" in request.POST:
        changes.unkeep(rights.actor, rights.agent, _ids(request.POST))
        return _settled(request, rights, "", "It is back in the queue.")
    if ids := _ids(request.POST):
        kept = changes.mark_reviewed(rights.actor, rights.agent, ids)
    else:
        session_id = request.POST.get("session", "")
        kept = changes.keep(
            rights.actor, rights.agent, up_to=number(request.POST, "up_to"), session_id=session_id
        )
    return _settled(
        request,
        rights,
        "Kept",
        f"Kept {text.counted(kept, 'change')}." if kept else "Kept already.",
    )


@require_POST
@agent_view()
def revert(request: Request, rights: Access) -> HttpResponse:
    try:
        edit, outcome = undo.revert(rights.actor, rights.agent, change_ids=_ids(request.POST))
    except trash.NameInUse as taken:
        url = agent_url("memory-restore", rights.agent, taken.memory.pk)
        return done(
            request,
            url,
            f"Not reverted yet: a newer memory is named {taken.memory.name}. Choose what stays.",
        )
    except Invalid as obstacle:
        if not cards.is_swapped(request):
            raise
        return _settled(request, rights, "", f"Not reverted. {obstacle}")
    return _settled(request, rights, "Reverted", f"Reverted {edit.subject}. {outcome}")


@require_POST
@agent_view(Right.CURATE)
def adopt(request: Request, rights: Access) -> HttpResponse:
    edit = queue.adopt(rights.actor, rights.agent, change_ids=_ids(request.POST))
    return _settled(
        request, rights, "Adopted", f"Adopted {edit.subject}. It now loads among your own memories."
    )


@require_POST
@agent_view(Right.CURATE)
def adopt_memory(request: Request, rights: Access, name: str) -> HttpResponse:
    url = agent_url("memory", rights.agent, name)
    try:
        trusting.adopt(
            rights.actor, rights.agent, name=name, base=editing.shown_version(request.POST)
        )
    except Stale:
        return done_in_pane(request, url, f"Not adopted: {name} has changed. Read it again first.")
    return done_in_pane(request, url, f"Adopted {name}. It now loads among your own memories.")


@require_POST
@agent_view(Right.OWN)
def let_editors_settle(request: Request, rights: Access) -> HttpResponse:
    allowed = request.POST.get("allowed") == "1"
    changes.let_editors_settle(rights.actor, rights.agent, allowed=allowed)
    if allowed:
        message = "An editor's Keep now counts for everyone."
    else:
        message = "Only your Keep counts for everyone."
    return done(request, agent_url("sharing", rights.agent), message)


def _ids(values: QueryDict) -> list[int]:
    return ids_in(values, "changes")


def _card(rights: Access, ids: list[int], *, is_whole: bool = False) -> Card:
    return cards.build_cards(
        rights.actor, [changes.one_edit(rights.actor, rights.agent, ids)], is_whole=is_whole
    )[0]


def _show_card(
    request: Request, shown: Card, context: Context, form: Form | None = None
) -> HttpResponse:
    context = {"card": shown, "in_queue": "queue" in (request.POST or request.GET), **context}
    if not cards.is_swapped(request):
        return show(
            request,
            "review/one_card.html",
            context,
            frame=tab_frame(shown.rights, "review"),
            form=form,
        )
    status = 422 if form and form.refusal else 200
    return push_url(
        render(request, "review/swapped_card.html", context | {"form": form}, status=status), False
    )


def _settled(request: Request, rights: Access, verdict: str, message: str) -> HttpResponse:
    """Answer an action: redraw the card where it stands, or go back to the list.

    `verdict` is the word that the card then shows, such as "Kept". `message` is the confirmation.
    """
    if cards.is_swapped(request):
        shown_card = _card(rights, _ids(request.POST))
        if verdict == "Kept" and shown_card.edit.kind.suspect_mark(shown_card.edit.subject):
            message += f" {shown_card.edit.subject} stays marked suspect, and Health lists it."
        messages.success(request, message)
        return _show_card(request, shown_card, {"verdict": verdict})
    if "queue" in request.POST:
        return done(request, reverse("queue"), message)
    shown = text.slugify(request.POST.get("shown", ""))
    if shown:
        url = agent_url("review-session", rights.agent, shown)
    else:
        url = agent_url("review", rights.agent)
    page_number = number(request.POST, "page", 1)
    return done_in_pane(request, f"{url}?page={page_number}" if page_number > 1 else url, message)
