from collections.abc import Mapping
from typing import Any

from django.db.models import OuterRef, QuerySet
from django.urls import reverse

from onmyradar.agents import access, sessions
from onmyradar.agents.access import Access, Right
from onmyradar.agents.documents import Change, DocumentKind
from onmyradar.agents.models import Agent, Grant, Proposal
from onmyradar.briefs import bindings, brief_reading, brief_writing
from onmyradar.briefs.models import Brief, FormerBriefName, FrozenBrief
from onmyradar.core import kinds
from onmyradar.core.actors import Actor
from onmyradar.core.revisions import Base

kinds.register_beside(kinds.Beside(Brief, FormerBriefName, "brief", other_name="name"))


@kinds.register
class BriefKind(DocumentKind):
    """This tells search, review, undo, redact and sharing how to handle briefs."""

    model = Brief
    is_freezable = True
    read_by_obstacle = ("binding",)
    read_right = Right.READ_PROMPT
    edit_right = Right.EDIT_PROMPT
    export_path = "briefs/{name}.md"

    def address(self, document: Brief) -> str:
        return reverse(
            "brief", args=[document.agent.owner.username, document.agent.name, document.name]
        )

    def find(self, actor: Actor, agent: Agent, name: str) -> Brief | None:
        try:
            return brief_reading.get(actor, agent, name).brief
        except brief_reading.RenamedBrief as renamed:
            return self.find(actor, agent, renamed.name)
        except brief_reading.NoSuchBrief:
            return None

    def create(
        self, actor: Actor, agent: Agent, name: str, content: Mapping[str, str], *, note: str = ""
    ) -> Brief:
        return brief_writing.create(actor, agent, name=name, note=note, **content)

    def save(
        self,
        actor: Actor,
        document: Brief,
        changes: Mapping[str, str],
        *,
        base: Base,
        note: str = "",
    ) -> Brief:
        return brief_writing.revise(
            actor, document.agent, name=document.name, base=base, note=note, **changes
        )

    def carry_out(
        self, actor: Actor, proposal: Proposal, current: Any, content: Mapping[str, str], note: str
    ) -> Brief:
        brief = super().carry_out(actor, proposal, current, content, note)
        agent = proposal.agent
        if (brief.description, brief.body) == (proposal.description, proposal.body):
            # A frozen share moves to its holder's own text, as it does when a save is live at once.
            for grant in agent.grants.filter(user=proposal.proposer_id):
                if not grant.follows_updates:
                    self.freeze(grant, brief)
        if brief_reading.get(actor, agent, brief.name).freshness.is_bound:
            if proposal.paths:
                paths = proposal.paths.splitlines()
                brief_writing.choose_paths(actor, agent, name=brief.name, paths=paths)
            if proposal.verified_at:
                commit = proposal.verified_at
                brief_writing.mark_current(actor, agent, name=brief.name, commit=commit)
        return brief

    def log(self, actor: Actor, document: Brief, action: str) -> None:
        sessions.record_brief_revision(actor, document)

    def frozen_revisions(self, grants: QuerySet[Grant]) -> QuerySet[Any, Any]:
        return FrozenBrief.objects.filter(grant__in=grants, brief=OuterRef("pk")).values("revision")

    def freeze(self, grant: Grant, document: Brief) -> None:
        FrozenBrief.objects.update_or_create(
            grant=grant, brief_id=document.pk, defaults={"revision": document.revision}
        )

    def thaw(self, grant: Grant) -> None:
        FrozenBrief.objects.filter(grant=grant).delete()

    def share_key(self, document: Brief) -> str:
        return str(document.pk)

    def obstacle(self, document: Brief, change: Change) -> str:
        if change.only_vouched and not bindings.is_vouched_in(document, change.session_id):
            return (
                "It has been verified or given other paths since, or there is no earlier "
                "state to go back to."
            )
        return super().obstacle(document, change)

    def reverse(self, actor: Actor, document: Brief, change: Change, note: str) -> None:
        if change.only_vouched:
            access.lock(actor, document.agent, self.edit_right)
        else:
            super().reverse(actor, document, change, note)
        bindings.take_back(document, change.session_id)

    def take_back_vouching(self, rights: Access, session_id: str) -> list[Brief]:
        """Undo the session's verifications and choices of paths, and return the briefs affected."""
        if not rights.edits_prompt:
            return []
        briefs = self.of_agent(rights.actor, rights.agent)
        return [brief for brief in briefs if bindings.take_back(brief, session_id)]

    def stands_out(self, document: Brief) -> bool:
        return True
