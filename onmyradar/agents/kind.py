"""Registers prompts and proposals as kinds of document."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Model, OuterRef, QuerySet
from django.urls import reverse

from onmyradar.agents import prompts, proposals, sessions
from onmyradar.agents.access import Access, Right
from onmyradar.agents.documents import DocumentKind
from onmyradar.agents.models import Agent, Grant, LoadSession, Prompt, Proposal
from onmyradar.core import kinds
from onmyradar.core.actors import Actor
from onmyradar.core.revisions import Base

kinds.register_beside(kinds.Beside(Prompt, LoadSession, "agent__prompt", texts=("task", "branch")))
kinds.register_beside(
    kinds.Beside(
        Proposal, Proposal, "pk", texts=("reason", "merged_into", "replaces", "paths", "rejection")
    )
)


@kinds.register
class ProposalKind(DocumentKind):
    """As a kind of its own, a proposal is searched, redacted and backed up as documents are.

    `proposals.py` says who sees one, so no list of documents has any.
    """

    model = Proposal
    is_written_by_agents = False  # Review lists proposals themselves, and not changes to them.

    def address(self, document: Proposal) -> str:
        agent = [document.agent.owner.username, document.agent.name]
        return reverse("review-proposal", args=[*agent, document.pk])

    def holder_of(self, document: Proposal) -> Model:
        return document.company or document.agent

    def held_by(self, holder: Model) -> QuerySet[Proposal]:
        if isinstance(holder, Agent):
            return Proposal.objects.filter(agent=holder)
        return Proposal.objects.filter(company=holder.pk)

    def live(self) -> QuerySet[Proposal]:
        return proposals.waiting()

    def is_deleted(self, document: Proposal) -> bool:
        return not document.is_waiting

    def within_reach(self, actor: Actor) -> QuerySet[Proposal]:
        return Proposal.objects.none()

    def log(self, actor: Actor, document: Proposal, action: str) -> None:
        sessions.record_proposal(actor, document, action)

    def search_scope(self, document: Proposal) -> str:
        return proposals.search_scope(document.agent_id, document.proposer_id)

    def search_phrases(self, document: Proposal) -> str:
        return document.when


@kinds.register
class PromptKind(DocumentKind):
    model = Prompt
    read_right = Right.READ_PROMPT
    is_freezable = True
    is_searched = False
    is_written_by_agents = False
    has_name = False
    export_path = "prompt.md"

    def address(self, document: Prompt) -> str:
        return reverse("prompt", args=[document.agent.owner.username, document.agent.name])

    def log(self, actor: Actor, document: Prompt, action: str) -> None:
        """Do nothing, because no session writes a prompt. A token only creates an empty one."""

    def find(self, actor: Actor, agent: Agent, name: str) -> Prompt:
        return prompts.get(actor, agent)

    def may_edit(self, rights: Access, document: Prompt) -> bool:
        return prompts.may_edit(rights)

    def save(
        self,
        actor: Actor,
        document: Prompt,
        changes: Mapping[str, str],
        *,
        base: Base,
        note: str = "",
    ) -> Prompt:
        return prompts.save(actor, document.agent, base=base, note=note, **changes)

    def frozen_revisions(self, grants: QuerySet[Grant]) -> QuerySet[Any, Any]:
        return grants.filter(agent__prompt=OuterRef("pk")).values("frozen_prompt_revision")

    def freeze(self, grant: Grant, document: Prompt) -> None:
        Grant.objects.filter(pk=grant.pk).update(frozen_prompt_revision=document.revision)

    def thaw(self, grant: Grant) -> None:
        Grant.objects.filter(pk=grant.pk).update(frozen_prompt_revision=None)

    def share_key(self, document: Prompt) -> str:
        return self.noun
