"""List the proposals that wait for a person, and approve or reject them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from onmyradar.agents import access, documents, proposals, redactions, sessions
from onmyradar.agents.access import Access, Right
from onmyradar.agents.documents import DocumentKind
from onmyradar.agents.models import Agent, Proposal, SessionChange
from onmyradar.briefs.models import Brief
from onmyradar.core import audit, credential_guard, diff, limits, text
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.core.queries import compiled
from onmyradar.core.refusals import Forbidden, NotFound, Refusal
from onmyradar.memories import expiry, reading
from onmyradar.memories.models import Memory
from onmyradar.search import index
from onmyradar.squads import companies

State = Proposal.State


class Shown(NamedTuple):
    """This says which text a person decided on: the proposal's, and the live document's."""

    proposal_id: int
    revision: int
    current_id: int
    current_revision: int
    replaced_revision: int = 0  # This is of the memory that the proposal replaces.
    # This is 1 if the memory that would go is pinned or has Stop first. Neither makes a revision.
    is_protected: int = 0


class Changed(Refusal):
    """The proposal is not as the page showed it."""


class Revised(Changed):
    """The proposer has changed the proposal since the page showed it."""


class Conflict(Refusal):
    """The proposal and the live document have changed the same lines."""


@dataclass
class Case:
    """A case is a proposal beside the document as it is now."""

    proposal: Proposal
    current: Any  # This is None if no live document has the name.

    @property
    def kind(self) -> DocumentKind:
        return documents.kind_named(self.proposal.subject)

    @property
    def shown(self) -> Shown:
        current_id = self.current.pk if self.current else 0
        revision = self.current.revision if self.current else 0
        replaced = self.replaced.revision if self.replaced else 0
        going = self.current if self.proposal.forgets else self.replaced
        is_protected = int(going is not None and self.kind.stands_out(going))
        proposal = self.proposal
        return Shown(
            proposal.pk, proposal.revision, current_id or 0, revision, replaced, is_protected
        )

    @cached_property
    def replaced(self) -> Memory | None:
        """Return the live memory that approval would replace."""
        if not self.proposal.replaces:
            return None
        found = reading.with_names(self.proposal.agent_id, [self.proposal.replaces])
        return next(iter(found), None)

    @property
    def proposed(self) -> dict[str, str]:
        return {field: getattr(self.proposal, field) for field in self.kind.model.content_fields}

    @property
    def live(self) -> dict[str, str]:
        return self.current.content if self.current else dict.fromkeys(self.proposed, "")

    @property
    def is_same_document(self) -> bool:
        """Say whether the name still means the document that was changed, or is still free."""
        if self.proposal.base_revision == 0 and not self.kind.has_name:
            return True  # A layer is there, empty, before it is first written.
        return self.proposal.subject_id == (self.current.pk if self.current else None)

    @property
    def has_changed_since(self) -> bool:
        return (
            not self.is_same_document or self.shown.current_revision != self.proposal.base_revision
        )

    @cached_property
    def _merged_fields(self) -> dict[str, str]:
        """Return the live text with the proposal's changes, without the fields that conflict."""
        if self.proposed == self.live or not self.has_changed_since:
            return self.proposed
        if not self.is_same_document or self.shown.current_revision < self.proposal.base_revision:
            return {}
        base = dict.fromkeys(self.proposed, "")
        if self.proposal.base_revision:
            base = self.current.at(self.proposal.base_revision).content
        merged = {}
        for field, mine in self.proposed.items():
            both = _with_both(field, base[field], mine, self.live[field])
            if both is not None:
                merged[field] = both
        return merged

    @property
    def merged(self) -> dict[str, str]:
        """Return the text that approval would leave. A field that conflicts is the proposal's."""
        return self.proposed | self._merged_fields

    @property
    def is_conflict(self) -> bool:
        return not self.proposal.forgets and self._merged_fields.keys() != self.proposed.keys()


def _with_both(field: str, base: str, mine: str, theirs: str) -> str | None:
    """Merge one field. Paragraphs that were added at the end go after whatever is there now."""
    kept = base.rstrip("\n")
    if (
        field == "body"
        and base != theirs != mine
        and mine.startswith(f"{kept}\n\n" if kept else "")
    ):
        return "\n\n".join(filter(None, [theirs.rstrip("\n"), mine[len(kept) :].lstrip("\n")]))
    return diff.merged(base, mine, theirs)


def examine(actor: Actor, proposal: Proposal) -> Case:
    try:
        current = documents.kind_named(proposal.subject).current_for(actor, proposal)
    except NotFound:  # The person has left the layer's company.
        current = None
    if proposal.forgets and current and current.pk != proposal.subject_id:
        current = None  # What was to be forgotten is gone, and this is another of its name.
    return Case(proposal, current)


def decidable(actor: Actor) -> QuerySet[Proposal]:
    """Return the proposals that the actor may decide, whether or not they still wait.

    An agent's owner may, and so may the editors whose Keep counts for everyone.
    """
    actor.require_person("review changes")
    is_brief = Q(subject=Brief.noun)
    may_edit = is_brief & Q(agent__in=access.agents_for(actor, Right.EDIT_PROMPT))
    may_edit |= ~is_brief & Q(agent__in=access.agents_for(actor, Right.EDIT_MEMORY))
    may_edit &= Q(company=None) | Q(company__in=companies.companies(actor))
    is_owner = Q(agent__owner=actor.user_id, agent__deleted_at=None)
    return Proposal.objects.filter(is_owner | (Q(agent__editors_settle=True) & may_edit))


def visible(actor: Actor, agent: Agent) -> QuerySet[Proposal]:
    """Return the agent's proposals that the actor may decide, and those of their own models."""
    rights = access.require(actor, agent)
    own = Q(proposer=actor.user_id)
    if not rights.reads_memory:
        own &= Q(subject=Brief.noun)
    found = Proposal.objects.filter(own | Q(pk__in=decidable(actor).values("pk")), agent=agent)
    return found.select_related("agent__owner", "proposer", "company", "squad__company")


def waiting_for(actor: Actor) -> QuerySet[Proposal]:
    """Return the proposals that wait for the actor, in every agent that is not hidden."""
    return decidable(actor).filter(state=State.WAITING, agent__in=access.listed(actor))


@compiled
def counts(actor: Actor) -> QuerySet[Proposal, tuple[int, int]]:
    """Return each agent's id, with the number of proposals that wait for the actor."""
    return waiting_for(actor).values_list("agent").annotate(count=Count("pk"))


def get(actor: Actor, agent: Agent, proposal_id: int) -> Proposal:
    found = visible(actor, agent).filter(pk=proposal_id).first()
    if found is None:
        raise NotFound("That proposal is no longer there. Reload the page.")
    return found


@transaction.atomic
def approve(
    actor: Actor, agent: Agent, shown: Shown, *, edited: Mapping[str, str] | None = None
) -> Any:
    """Make the proposal live, with its proposer as the writer, and return the document.

    `edited` has the fields that the person has typed over it, having seen the live text.
    """
    proposal = _locked(actor, agent, shown)
    _require_deciding(actor, proposal)
    case = examine(actor, proposal)
    # A change that merges is safe whatever the live text is. Any other replaces what was not read.
    if (edited is not None or proposal.forgets) and case.shown != shown:
        raise Changed(f"{proposal} has changed since you read it. Read it again.")
    now = case.shown
    if now.replaced_revision != shown.replaced_revision or now.is_protected > shown.is_protected:
        raise Changed(f"{proposal.replaces} has changed since you read it. Read it again.")
    if edited is None and case.is_conflict:
        raise Conflict(f"{proposal} has changed since this was proposed, in the same lines.")
    content = {**case.merged, **(edited or {})}
    if content.get("until") != case.merged.get("until"):  # A day that is typed cannot be past.
        expiry.require_not_passed(expiry.clean_until(content["until"]))
    notes = proposal.history.exclude(history_change_reason="")
    note = notes.values_list("history_change_reason", flat=True).first() or ""
    # This comes first, so that the proposal no longer counts toward the limits.
    proposals.decide(actor, proposal, State.APPROVED)
    proposer = Actor(proposal.proposer_id, ActorKind.AGENT, proposal.tool, proposal.session_id)
    document = case.kind.carry_out(actor.carrying(proposer), proposal, case.current, content, note)
    if document is not None and (
        proposal.forgets or document.revision != case.shown.current_revision
    ):
        sessions.follow_approval(proposal, document, _action_of(case))
    proposals.erase_text(Proposal.objects.filter(pk=proposal.pk))
    return document


def approve_all(actor: Actor, agent: Agent, shown: Iterable[Shown]) -> tuple[int, list[str]]:
    """Approve each that can be, oldest first. Return how many were, and why the others were not."""
    waiting = dict(visible(actor, agent).filter(state=State.WAITING).values_list("pk", "forgets"))
    if not decidable(actor).filter(agent=agent).exists():
        raise Forbidden(f"You may not approve proposals. Ask {agent.owner}.")
    undecided = [each for each in shown if each.proposal_id in waiting]
    # Forgetting comes last, because a memory that another is merged into must be there first.
    undecided.sort(key=lambda each: (waiting[each.proposal_id], each.proposal_id))
    approved = 0
    refusals = []
    for each in undecided:
        try:
            approve(actor, agent, each)
            approved += 1
        except Refusal as refusal:
            refusals.append(str(refusal))
    return approved, refusals


@transaction.atomic
def reject(actor: Actor, agent: Agent, shown: Shown, *, reason: str = "") -> Proposal:
    """Turn the proposal down. Its proposer's next load says so, with the reason.

    A person may also turn down what their own models proposed.
    """
    proposal = _locked(actor, agent, shown)
    reason = text.clean_line(reason, "reason", limits.NOTE_CHARS, required=False)
    reason = redactions.banned_in(agent).checked(actor, "reason", reason)
    reason = credential_guard.without_credentials(actor, "reason", reason)
    proposals.decide(actor, proposal, State.REJECTED, reason)
    return proposal


@transaction.atomic
def reopen(actor: Actor, agent: Agent, proposal_id: int) -> Proposal:
    """Put a rejected proposal back in the queue."""
    access.lock(actor, agent, Right.READ_PROMPT)
    proposal = get(actor, agent, proposal_id)
    if proposal.decided_by_id != actor.user_id:
        _require_deciding(actor, proposal)
    if proposal.is_waiting:
        return proposal
    if proposal.state != State.REJECTED or not proposal.history.exists():
        raise Changed(f"The proposal for {proposal} can no longer be brought back.")
    since = proposals.made_by(proposal.proposer_id, agent.pk, proposal.subject)
    if since.filter(name=proposal.name).exists():
        raise Changed(f"{proposal.proposer} has made a newer proposal for {proposal}.")
    Proposal.objects.filter(pk=proposal.pk).update(
        state=State.WAITING, decided_at=None, decided_by=None, rejection="", is_untold=False
    )
    proposal.refresh_from_db()
    index.add([proposal])
    audit.record("proposal.reopened", actor, **proposals.facts_of(proposal))
    return proposal


def changed_in(actor: Actor, agent: Agent, session_id: str) -> QuerySet[Proposal]:
    """Return the proposals that the actor sees and that the session has changed."""
    changes = SessionChange.objects.filter(session=session_id, subject=Proposal.noun)
    return visible(actor, agent).filter(pk__in=changes.values("subject_id")).order_by("pk")


def reject_session(rights: Access, session_id: str) -> tuple[list[Proposal], list[Proposal]]:
    """Reject what a session that is being undone has proposed. Call it under the agent's lock.

    Return those proposals, and then the ones that stay because other sessions have a part in them.
    """
    rejected = []
    shared = []
    for proposal in changed_in(rights.actor, rights.agent, session_id).filter(state=State.WAITING):
        if proposal.history.exclude(session_id=session_id).exists():
            shared.append(proposal)
        else:
            proposals.decide(rights.actor, proposal, State.REJECTED, "Its session was undone.")
            rejected.append(proposal)
    return rejected, shared


def _locked(actor: Actor, agent: Agent, shown: Shown) -> Proposal:
    """Lock the agent, and return the proposal if it still waits as it was shown."""
    access.lock(actor, agent, Right.READ_PROMPT)
    proposal = get(actor, agent, shown.proposal_id)
    if not proposal.is_waiting:
        raise Changed(f"The proposal for {proposal} has been {proposal.state} already.")
    if proposal.revision != shown.revision:
        raise Revised(f"The proposal for {proposal} has changed since you read it. Read it again.")
    return proposal


def _require_deciding(actor: Actor, proposal: Proposal) -> None:
    if not decidable(actor).filter(pk=proposal.pk).exists():
        raise Forbidden(f"You may not approve proposals. Ask {proposal.agent.owner}.")


def _action_of(case: Case) -> str:
    if case.proposal.forgets:
        return "forget"
    if case.current is None:
        return "create"
    return "update"
