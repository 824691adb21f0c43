"""The Review tab: what agents changed, by session."""

from dataclasses import dataclass

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from onmyradar.agents import sessions
from onmyradar.agents.access import Access
from onmyradar.agents.models import LoadSession
from onmyradar.core import text
from onmyradar.memories import suspicion, trash
from onmyradar.review import changes, edits, undo
from onmyradar.review.edits import Edit
from onmyradar.web.documents import editing
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame
from onmyradar.web.shell.forms import number, whole_number
from onmyradar.web.shell.pages import Context, Request, done, done_in_pane, page_of, show

_SESSIONS_PER_PAGE = 8
_EDITS_PER_SESSION = 10
_EDITS_PER_PAGE = 30


@dataclass(frozen=True)
class Card:
    edit: Edit
    changes: list[editing.Change]
    is_new: bool
    may_revert: bool
    obstacle: str


@agent_view()
def tab(request: Request, rights: Access) -> HttpResponse:
    """What is not reviewed yet; with `all`, every session that changed something."""
    actor = rights.actor
    agent = rights.agent
    listed = changes.visible(actor, agent) if "all" in request.GET else changes.unreviewed(actor, agent)
    summaries = list(changes.by_session(listed))
    page = page_of(request, summaries, _SESSIONS_PER_PAGE)
    by_id = LoadSession.objects.select_related("user").in_bulk([session_id for session_id, _, _ in page])
    groups = []
    for session_id, count, last in page:
        runs = edits.runs_of(listed.filter(session=session_id, pk__lte=last))
        cards = [] if "all" in request.GET else _cards(rights, edits.of(runs[:_EDITS_PER_SESSION]))
        group = {"session": by_id[session_id], "count": count, "last": last, "at": runs[0][-1].at}
        groups.append(group | {"cards": cards, "more": len(runs) - len(cards)})
    last = max((last for _, _, last in summaries), default=0)
    return _show(request, rights, "review/changes.html", {"page": page, "groups": groups, "last": last})


@agent_view()
def session(request: Request, rights: Access, session_id: str) -> HttpResponse:
    found = changes.session(rights.actor, rights.agent, session_id)
    made = list(changes.visible(rights.actor, rights.agent).filter(session=found).order_by("pk"))
    page = page_of(request, edits.runs_of(made), _EDITS_PER_PAGE)
    group = {"session": found, "count": len(made), "last": made[-1].pk, "at": made[-1].at}
    context = {"page": page, "group": group | {"cards": _cards(rights, edits.of(page))}, "one_session": True}
    return _show(request, rights, "review/session.html", context)


@require_POST
@agent_view()
def keep(request: Request, rights: Access) -> HttpResponse:
    if ids := _posted_ids(request):
        kept = changes.mark_reviewed(rights.actor, rights.agent, ids)
    else:
        session_id = request.POST.get("session", "")
        kept = changes.keep(rights.actor, rights.agent, up_to=number(request.POST, "up_to"), session_id=session_id)
    return _back(request, rights, f"Kept {text.counted(kept, 'change')}.")


@require_POST
@agent_view()
def revert(request: Request, rights: Access) -> HttpResponse:
    try:
        edit, outcome = undo.revert(rights.actor, rights.agent, change_ids=_posted_ids(request))
    except trash.NameInUse as taken:
        url = agent_url("memory-restore", rights.agent, taken.memory.pk)
        return done(request, url, f"Not reverted yet: a newer memory is named {taken.memory.name}. Choose what stays.")
    return _back(request, rights, f"Reverted {edit.subject}. {outcome}")


@agent_view()
def undo_session(request: Request, rights: Access, session_id: str) -> HttpResponse:
    """The preview, and once the session has been undone, the result."""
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
        "left": [(edit, why) for edit, why in outcome.left if not settled.issuperset(edit.ids)],
    }
    return _show(request, rights, "review/undo.html", context)


def _cards(rights: Access, shown: list[Edit]) -> list[Card]:
    edits.read_histories(shown)
    waiting = changes.unreviewed(rights.actor, rights.agent).filter(pk__in=[edit.ids[-1] for edit in shown])
    new = set(waiting.values_list("pk", flat=True))
    return [
        Card(edit, _difference(edit), edit.ids[-1] in new, edit.is_editable(rights), undo.obstacle(rights.actor, edit))
        for edit in shown
    ]


def _difference(edit: Edit) -> list[editing.Change]:
    if edit.forgot and not edit.created:
        return editing.changes(edit.before, dict.fromkeys(edit.before, ""))
    before, after = ({f: suspicion.revealed(value) for f, value in side.items()} for side in (edit.before, edit.after))
    return editing.changes(before, after)


def _posted_ids(request: Request) -> list[int]:
    return [whole_number(given, "change") for given in request.POST.get("changes", "").split()]


def _show(request: Request, rights: Access, template: str, context: Context) -> HttpResponse:
    return show(request, template, context | {"may_undo": undo.may_undo(rights)}, frame=tab_frame(rights, "review"))


def _back(request: Request, rights: Access, message: str) -> HttpResponse:
    shown = text.slugify(request.POST.get("shown", ""))
    url = agent_url("review-session", rights.agent, shown) if shown else agent_url("review", rights.agent)
    page = number(request.POST, "page", 1)
    return done_in_pane(request, f"{url}?page={page}" if page > 1 else url, message)
