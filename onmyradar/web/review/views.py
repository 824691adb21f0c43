"""The Review tab: what agents changed, by session."""

from collections import defaultdict

from django.http import HttpResponse
from django.shortcuts import redirect

from onmyradar.agents import sessions
from onmyradar.agents.access import Access
from onmyradar.agents.models import LoadSession, Proposal
from onmyradar.review import approval, changes, edits, undo
from onmyradar.web.review import cards, proposals
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame
from onmyradar.web.shell.pages import Context, Request, page_of, show

_SESSIONS_PER_PAGE = 8
_EDITS_PER_SESSION = 10
_EDITS_PER_PAGE = 30


@agent_view()
def tab(request: Request, rights: Access) -> HttpResponse:
    """List the sessions that are not reviewed yet, or with `all`, each that changed something."""
    actor = rights.actor
    agent = rights.agent
    if "all" in request.GET:
        listed = changes.visible(actor, agent)
    else:
        listed = changes.unreviewed(actor, agent)
    summaries = list(changes.by_session(listed))
    page = page_of(request, summaries, _SESSIONS_PER_PAGE)
    by_id = LoadSession.objects.select_related("user").in_bulk(
        [session_id for session_id, _, _ in page]
    )
    of_page = listed.filter(
        session__in=by_id, pk__lte=max((last for _, _, last in page), default=0)
    )
    runs = defaultdict(list)
    for run in edits.runs_of(of_page):
        runs[run[0].session_id].append(run)
    first_runs = [run for of_session in runs.values() for run in of_session[:_EDITS_PER_SESSION]]
    if "all" in request.GET:
        all_cards = []
    else:
        all_cards = cards.build_cards(actor, edits.from_runs(first_runs))
    groups = []
    for session_id, count, last in page:
        shown = [card for card in all_cards if card.session.pk == session_id]
        if runs[session_id]:  # Else someone has just kept it.
            group = {
                "session": by_id[session_id],
                "count": count,
                "last": last,
                "at": runs[session_id][0][-1].at,
            }
            groups.append(group | {"cards": shown, "more": len(runs[session_id]) - len(shown)})
    last = max((last for _, _, last in summaries), default=0)
    context = {"page": page, "groups": groups, "last": last}
    if agent.has_had_proposals and "all" not in request.GET:
        waiting = approval.visible(actor, agent).filter(state=Proposal.State.WAITING)
        context |= proposals.listed(actor, waiting)
    return _show(request, rights, "review/changes.html", context)


@agent_view()
def session(request: Request, rights: Access, session_id: str) -> HttpResponse:
    found = changes.session(rights.actor, rights.agent, session_id)
    made = list(changes.visible(rights.actor, rights.agent).filter(session=found).order_by("pk"))
    if not made:  # It has only proposed.
        return redirect(agent_url("review", rights.agent))
    page = page_of(request, edits.runs_of(made), _EDITS_PER_PAGE)
    group = {"session": found, "count": len(made), "last": made[-1].pk, "at": made[-1].at}
    group["is_waiting"] = (
        changes.unreviewed(rights.actor, rights.agent).filter(session=found).exists()
    )
    context = {
        "page": page,
        "group": group | {"cards": cards.build_cards(rights.actor, edits.from_runs(page))},
        "one_session": True,
    }
    return _show(request, rights, "review/session.html", context)


@agent_view()
def undo_session(request: Request, rights: Access, session_id: str) -> HttpResponse:
    """Preview the undoing of a session, and show the result once it is undone."""
    actor = rights.actor
    agent = rights.agent
    is_preview = request.method != "POST"
    outcome = undo.undo_session(actor, agent, session_id=session_id, dry_run=is_preview)
    found = changes.session(actor, agent, session_id)
    taken_back = undo.taken_back(actor, agent, session_id=found.pk)
    settled = {change for edit, _ in taken_back for change in edit.ids}
    context = {
        "session": found,
        "other_part": sessions.other_part(actor, found),
        "is_done": found.ended_at is not None,
        "taken_back": taken_back,
        "to_take_back": outcome.reversed if is_preview else [],
        "to_reject": outcome.rejected,
        "is_rejected": not is_preview,
        "still_proposed": outcome.still_proposed,
        "to_unvouch": outcome.unvouched if is_preview else [],
        "left": [(edit, why) for edit, why in outcome.left if not settled.issuperset(edit.ids)],
    }
    return _show(request, rights, "review/undo.html", context)


def _show(request: Request, rights: Access, template: str, context: Context) -> HttpResponse:
    return show(
        request,
        template,
        context | {"may_undo": undo.may_undo(rights)},
        frame=tab_frame(rights, "review"),
    )
