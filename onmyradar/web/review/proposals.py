"""Proposals as cards in the queue and on the Review tab, and what is done to one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import push_url

from onmyradar.agents import proposals
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import LoadSession, Proposal
from onmyradar.core import editing as text_editing
from onmyradar.core import text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Behind, Forbidden, Invalid, NotFound, Refusal
from onmyradar.core.revisions import Revisioned
from onmyradar.memories import expiry, suspicion
from onmyradar.review import approval
from onmyradar.review.approval import Case, Shown
from onmyradar.web.documents import editing
from onmyradar.web.review import cards
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame
from onmyradar.web.shell.forms import Form, whole_number
from onmyradar.web.shell.pages import Context, Request, done, done_in_pane, show

_CARDS_PER_PAGE = 50


@dataclass
class Card:
    case: Case
    may_decide: bool
    rivals: list[str] = field(default_factory=list)  # These people propose the same name.

    @property
    def proposal(self) -> Proposal:
        return self.case.proposal

    @property
    def key(self) -> str:
        return "-".join(map(str, self.case.shown))

    @property
    def verb(self) -> str:
        if self.proposal.forgets:
            return "forget"
        return "change" if self.proposal.base_revision else "create"

    @cached_property
    def after(self) -> dict[str, str]:
        """Return the text that approval would leave."""
        if self.proposal.forgets:
            return dict.fromkeys(self.case.live, "")
        return self.case.merged

    @cached_property
    def changes(self) -> list[editing.Change]:
        """Return the whole difference as it was typed, since this is what a team will be given."""
        return editing.changes(cards.revealed(self.case.live), cards.revealed(self.after))

    @cached_property
    def suspect(self) -> str:
        return suspicion.reason_in(self.after, self.case.live)

    @property
    def has_expired(self) -> bool:
        return expiry.has_passed(self.after.get("until", ""))

    @property
    def loss(self) -> str:
        if self.proposal.forgets:
            return ""
        return text_editing.loss(self.case.live["body"], self.after["body"])

    @property
    def notes(self) -> list[str]:
        written = self.proposal.history.values_list("history_change_reason", flat=True)
        return list(dict.fromkeys(filter(None, reversed(written))))


@dataclass
class Group:
    """A group has the proposals that one session changed last, and those that rival them."""

    first: Proposal
    session: LoadSession | None
    cards: list[Card]

    @property
    def own_cards(self) -> list[Card]:
        session_id = self.first.session_id
        return [card for card in self.cards if card.proposal.session_id == session_id]

    @property
    def approvable(self) -> list[Card]:
        return [card for card in self.own_cards if card.may_decide and not card.case.is_conflict]


def listed(actor: Actor, waiting: Iterable[Proposal]) -> Context:
    """Return the context that lists the oldest of these proposals, session by session."""
    every = sorted(waiting, key=lambda proposal: proposal.pk)
    by_name: dict[object, list[Proposal]] = {}
    for proposal in every:
        by_name.setdefault(_document_key(proposal), []).append(proposal)
    shown = list(by_name.values())[:_CARDS_PER_PAGE]
    may_decide = approval.decidable(actor).filter(pk__in=[each.pk for each in chain(*shown)])
    decidable = set(may_decide.values_list("pk", flat=True))
    sessions = LoadSession.objects.in_bulk({together[0].session_id for together in shown})
    groups: dict[str, Group] = {}
    for together in shown:
        first = together[0]
        group = groups.setdefault(
            first.session_id, Group(first, sessions.get(first.session_id), [])
        )
        for proposal in together:
            rivals = [other.proposer.username for other in together if other is not proposal]
            card = Card(approval.examine(actor, proposal), proposal.pk in decidable, rivals)
            group.cards.append(card)
    return {"proposed": list(groups.values()), "more_proposed": len(every) - sum(map(len, shown))}


def _document_key(proposal: Proposal) -> object:
    return proposal.agent_id, proposal.subject, proposal.name


@agent_view()
def card(request: Request, rights: Access, proposal_id: int) -> HttpResponse:
    """Show one proposal: with `edit` as an editor, and with `reject` asking for a reason.

    A POST does what its `action` says.
    """
    form = Form.from_request(request)
    if not form.is_bound:
        mode = next((mode for mode in ("edit", "reject") if mode in request.GET), "")
        return _show_card(request, rights, proposal_id, form, mode)
    action = request.POST.get("action", "edit")
    with form.catching(Refusal):
        return _answer(request, rights, proposal_id, _act(request, rights, proposal_id, action))
    if isinstance(form.refusal, Forbidden | NotFound) and not isinstance(form.refusal, Behind):
        raise form.refusal
    if isinstance(form.refusal, approval.Conflict):
        action = "conflict"
    return _show_card(request, rights, proposal_id, form, action)


def _act(request: Request, rights: Access, proposal_id: int, action: str) -> str:
    """Do what the card asks for, and return the confirmation."""
    actor, agent = rights.actor, rights.agent
    if action == "reopen":
        return f"The proposal for {approval.reopen(actor, agent, proposal_id)} waits again."
    shown = _shown(request.POST.get("shown", ""))._replace(proposal_id=proposal_id)
    if action == "reject":
        rejected = approval.reject(actor, agent, shown, reason=request.POST.get("reason", ""))
        return (
            f"Rejected the proposal for {rejected}. The next load of {rejected.proposer} says so."
        )
    edited = None
    if action == "edit":
        kind = approval.examine(actor, approval.get(actor, agent, proposal_id)).kind
        edited = {name: request.POST[name] for name in _edited(kind.model) if name in request.POST}
    document = approval.approve(actor, agent, shown, edited=edited)
    message = f"Approved the proposal for {approval.get(actor, agent, proposal_id)}."
    if getattr(document, "suspect", ""):
        message += " It stays marked suspect, and Health lists it."
    return message


@require_POST
@agent_view()
def approve_session(request: Request, rights: Access) -> HttpResponse:
    shown = [_shown(key) for key in request.POST.get("shown", "").split()[: 2 * _CARDS_PER_PAGE]]
    count, refusals = approval.approve_all(rights.actor, rights.agent, shown)
    message = " ".join([f"Approved {text.counted(count, 'proposal')}.", *refusals[:3]])
    return _back_to_the_list(request, rights, message)


@require_POST
@agent_view(Right.OWN)
def set_review_first(request: Request, rights: Access) -> HttpResponse:
    is_on = request.POST.get("on") == "1"
    proposals.set_review_first(rights.actor, rights.agent, is_on=is_on)
    message = f"Review first is {'on' if is_on else 'off'}."
    if not is_on and proposals.waiting().filter(agent=rights.agent).exists():
        message += " What was proposed still waits in Review."
    return done(request, agent_url("sharing", rights.agent), message)


def _shown(key: str) -> Shown:
    numbers = [whole_number(part, "version") for part in key.split("-")]
    if len(numbers) != len(Shown._fields):
        raise Invalid("That is no version of a proposal. Reload the page.")
    return Shown(*numbers)


def _edited(model: type[Revisioned]) -> list[str]:
    return [name for name in cards.EDITED_FIELDS if name in model.content_fields]


def _answer(request: Request, rights: Access, proposal_id: int, message: str) -> HttpResponse:
    """Confirm an action: redraw the card where it stands, or go back to the list."""
    if not cards.is_swapped(request):
        return _back_to_the_list(request, rights, message)
    messages.success(request, message)
    return _show_card(request, rights, proposal_id, Form(), "")


def _back_to_the_list(request: Request, rights: Access, message: str) -> HttpResponse:
    if "queue" in request.POST:
        return done(request, reverse("queue"), message)
    return done_in_pane(request, agent_url("review", rights.agent), message)


def _show_card(
    request: Request, rights: Access, proposal_id: int, form: Form, mode: str
) -> HttpResponse:
    proposal = approval.get(rights.actor, rights.agent, proposal_id)
    may_decide = approval.decidable(rights.actor).filter(pk=proposal_id).exists()
    shown = Card(approval.examine(rights.actor, proposal), may_decide)
    context: Context = {"card": shown, "in_queue": "queue" in (request.POST or request.GET)}
    if proposal.is_waiting and mode == "reject":
        context["is_rejecting"] = True
    elif proposal.is_waiting and mode in ("edit", "conflict") and may_decide:
        context |= _editor(request, shown, form, mode)
    elif mode == "edit" and form.is_bound:
        context["unsaved"] = text.unix_lines(request.POST.get("body", ""))
    if not cards.is_swapped(request):
        frame = tab_frame(rights, "review")
        return show(request, "review/one_proposal.html", context, frame=frame, form=form)
    context |= {"form": form, "agent": rights.agent}
    status = 422 if form.refusal else 200
    return push_url(render(request, "review/swapped_proposal.html", context, status=status), False)


def _editor(request: Request, shown: Card, form: Form, mode: str) -> Context:
    """Return the editor's text, and the conflict dialog if saving would replace newer text."""
    if shown.proposal.forgets:
        return {}
    typed = {}
    for name in _edited(shown.case.kind.model):
        typed[name] = text.unix_lines(request.POST.get(name, shown.after[name]))
    context: Context = {"typed": typed}
    has_moved_on = isinstance(form.refusal, approval.Changed)
    if mode == "conflict" or has_moved_on or (shown.case.is_conflict and not form.is_bound):
        context["overwrites"] = editing.changes(shown.case.live, shown.after | typed)
        context["is_conflict"] = True
    if isinstance(form.refusal, approval.Revised):
        # The difference from the live text does not show what the proposer has added meanwhile.
        context["discards"] = editing.changes(shown.after, shown.after | typed)
        context["is_revised"] = True
    return context
