"""Decides which changes wait for approval, and who sees their text meanwhile.

Only the proposer's own models see a proposal in place of the live document. Every reader that
shows one asks `are_seen_by`, and all other code reads live documents and cannot come upon one.
"""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from datetime import timedelta
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, Proposal
from onmyradar.core import audit, clock, disk, limits
from onmyradar.core.actors import Actor
from onmyradar.core.queries import compiled
from onmyradar.core.revisions import Revisioned, stamp
from onmyradar.search import index

Document = TypeVar("Document", bound=Revisioned)

MARK = " · proposed"
_ERASED_AT_ONCE = 100
_OF_THE_WRITER = ("author_id", "author_kind", "writer", "tool", "session_id", "changed_at", "size")
_OF_THE_WORDS = ("words_kind", "words_author_id", "words_tool")


@transaction.atomic
def set_review_first(actor: Actor, agent: Agent, *, is_on: bool) -> None:
    """Switch Review first. What waits already goes on waiting."""
    access.lock(actor, agent, Right.OWN)
    Agent.objects.filter(pk=agent.pk).update(review_first=is_on)


def must_wait(actor: Actor, document: Revisioned) -> bool:
    """Say whether the actor's change to this document is a proposal. Call it under the lock."""
    if not (actor.is_agent and actor.session_agent_id):
        return False
    agent = agent_of_session(actor)
    if agent.is_personal:
        return False
    return agent.review_first or document.is_proposed or getattr(document, "pinned", False)


def agent_of_session(actor: Actor) -> Agent:
    known = actor.known_access
    if known and known.agent.pk == actor.session_agent_id:
        return known.agent
    return Agent.objects.get(pk=actor.session_agent_id or 0)


def are_seen_by(actor: Actor, agent: Agent) -> bool:
    """Say whether the actor's own proposals, if there are any, stand in for the agent's text."""
    known = actor.known_access
    if known and known.agent == agent:
        agent = known.agent  # This copy knows of a proposal that the same call has made.
    return actor.is_agent and agent.has_had_proposals


def waiting() -> QuerySet[Proposal]:
    """Return every proposal that waits, without checking access."""
    return Proposal.objects.filter(state=Proposal.State.WAITING)


def made_by(user_id: int, agent_id: int, noun: str) -> QuerySet[Proposal]:
    """Return a person's waiting proposals for an agent's documents of one kind."""
    return waiting().filter(agent=agent_id, proposer=user_id, subject=noun)


def own(
    actor: Actor, agent: Agent, noun: str, names: list[str] | None = None
) -> dict[str, Proposal]:
    """Return the proposals that the actor sees, by name. The caller has checked access.

    Beside those of these names, it returns those that replace a memory of one of them.
    """
    if not are_seen_by(actor, agent):
        return {}
    return {found.name: found for found in _named(actor.user_id, agent.pk, noun, names)}


@compiled
def _named(user_id: int, agent_id: int, noun: str, names: list[str] | None) -> QuerySet[Proposal]:
    found = made_by(user_id, agent_id, noun)
    if names is None:
        return found
    return found.filter(Q(name__in=names) | Q(replaces__in=names))


def laid_over(
    documents: Iterable[Document],
    proposed: Mapping[str, Proposal],
    blank: Callable[[Proposal], Document],
) -> list[Document]:
    """Return the documents as their proposer sees them: changed, without some, and with new ones.

    `blank` makes the empty document for a proposal that has no live one.
    """
    seen = {str(document): document for document in documents}
    for name, proposal in proposed.items():
        if proposal.forgets:
            seen.pop(name, None)
        else:
            seen[name] = as_proposed(seen.get(name) or blank(proposal), proposal)
    return list(seen.values())


def as_proposed(document: Document, proposal: Proposal) -> Document:
    """Return a copy of the document with the proposal's text, and a later revision.

    If the document is new, its id is the proposal's with a minus sign, which no stored row has.
    """
    shown = copy(document)
    for field in (*document.content_fields, *_OF_THE_WRITER, *_OF_THE_WORDS):
        setattr(shown, field, getattr(proposal, field))
    shown.pk = document.pk or -proposal.pk
    shown.revision = proposal.base_revision + proposal.revision
    shown.proposal = proposal
    return shown


def next_revision(
    actor: Actor, changed: Revisioned, place: Mapping[str, Any], wishes: Mapping[str, Any]
) -> Proposal:
    """Return the actor's proposal with the document's new text, not yet stored.

    `changed` has been stamped as its next revision. `place` says whose layer it is, and `wishes`
    are the changes that are not text.
    """
    agent = agent_of_session(actor)
    if not agent.has_had_proposals:
        Agent.objects.filter(pk=agent.pk).update(has_had_proposals=True)
        agent.has_had_proposals = True
    if changed.proposal:
        proposal = changed.proposal
    else:
        proposal = Proposal(
            agent=agent,
            proposer_id=actor.user_id,
            subject=changed.noun,
            subject_id=changed.pk,
            name=str(changed),
            base_revision=changed.revision - 1,
            **place,
        )
    nothing_else = {"forgets": False, "reason": "", "merged_into": ""}
    fields = {**changed.content, "suspect": getattr(changed, "suspect", ""), **nothing_else}
    note = vars(changed).get("_change_reason", "")
    stamp(proposal, actor, {**fields, **wishes}, owner_id=agent.owner_id, note=note)
    return proposal


def search_scope(agent_id: int, user_id: int) -> str:
    return f"proposals{agent_id}-{user_id}"


def decide(actor: Actor, proposal: Proposal, state: Proposal.State, rejection: str = "") -> None:
    """End a proposal's wait. Call it under the agent's lock."""
    proposal.state = state
    Proposal.objects.filter(pk=proposal.pk).update(
        state=state,
        decided_at=timezone.now(),
        decided_by=actor.user_id,
        rejection=rejection,
        is_untold=state == Proposal.State.REJECTED,
    )
    index.remove([proposal])
    audit.record(f"proposal.{state}", actor, **facts_of(proposal))


def facts_of(proposal: Proposal) -> dict[str, object]:
    """Return the proposal as the audit log has it."""
    return {
        "agent": proposal.agent,
        "proposal": proposal.pk,
        "kind": proposal.subject,
        "proposer": proposal.proposer,
    }


def erase_text(decided: QuerySet[Proposal]) -> None:
    """Leave of these proposals only what became of them, and when."""
    Proposal.history.filter(id__in=decided.values("pk")).delete()
    blank = dict.fromkeys([*Proposal.content_fields, "reason", "paths"], "")
    decided.update(size=0, **blank)


def end_with_document(actor: Actor, noun: str, ids: Iterable[int]) -> None:
    """Erase the copies that proposals hold of documents that are erased or have left the agent.

    Those that wait are rejected, so that their proposers hear of it.
    """
    about_them = Proposal.objects.filter(subject=noun, subject_id__in=list(ids))
    for proposal in about_them.filter(state=Proposal.State.WAITING):
        decide(actor, proposal, Proposal.State.REJECTED, f"The {noun} is no longer here.")
    erase_text(about_them)


def purge() -> None:
    """Erase decided proposals: their text with Recently deleted, and later their record too."""
    erase_text(Proposal.objects.filter(decided_at__lte=clock.restore_cutoff()))
    cutoff = timezone.now() - timedelta(days=limits.DECIDED_PROPOSAL_DAYS)
    old = Proposal.objects.filter(decided_at__lte=cutoff, is_untold=False)
    disk.erase(old, at_once=_ERASED_AT_ONCE)
