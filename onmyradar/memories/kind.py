"""Registers memories as a kind of document."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.urls import reverse

from onmyradar.agents import access
from onmyradar.agents.documents import Change, DocumentKind, Prepared
from onmyradar.agents.models import Proposal
from onmyradar.core import clock, kinds
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.core.revisions import Base, restoration_note
from onmyradar.memories import links, mentions, reading, replacing, trash, writing
from onmyradar.memories.models import Alias, Link, Memory, Mention
from onmyradar.search import index

kinds.register_beside(
    kinds.Beside(Memory, Alias, "memory", other_name="key"),
    kinds.Beside(Memory, Memory, "pk", texts=("deleted_reason", "guarded_commands", "from_branch")),
    kinds.Beside(Memory, Mention, "memory", texts=("branch",)),
)


class _Derived(NamedTuple):
    link_keys: set[str]
    paths: list[str]


@kinds.register
class MemoryKind(DocumentKind):
    model = Memory
    is_link_target = True
    is_purged = True
    read_by_obstacle = ("aliases__merged_from",)
    may_be_personal = True

    def address(self, document: Memory) -> str:
        agent = [document.agent.owner.username, document.agent.name]
        if document.deleted_at:
            return reverse("memory-restore", args=[*agent, document.pk])
        return reverse("memory", args=[*agent, document.name])

    def live(self) -> QuerySet[Memory]:
        return Memory.objects.filter(deleted_at=None)

    def is_deleted(self, document: Memory) -> bool:
        return document.deleted_at is not None

    def within_reach(self, actor: Actor) -> QuerySet[Memory]:
        return super().within_reach(actor).exclude(deleted_at__lte=clock.RESTORE_CUTOFF_IN_SQL)

    def save(
        self,
        actor: Actor,
        document: Memory,
        changes: Mapping[str, Any],
        *,
        base: Base,
        note: str = "",
    ) -> Memory:
        return writing.update(
            actor, document.agent, name=document.name, base=base, note=note, **changes
        )

    def restore(
        self,
        actor: Actor,
        document: Memory,
        *,
        number: int,
        base: Base,
        note: str = "",
        content: Mapping[str, str] | None = None,
    ) -> Memory:
        note = note or restoration_note(number)
        return writing.bring_back(
            actor,
            document.agent,
            name=document.name,
            number=number,
            base=base,
            note=note,
            content=content,
        )

    def current_for(self, actor: Actor, proposal: Proposal) -> Memory | None:
        return next(iter(reading.with_names(proposal.agent_id, [proposal.name])), None)

    def carry_out(
        self, actor: Actor, proposal: Proposal, current: Any, content: Mapping[str, Any], note: str
    ) -> Memory | None:
        agent, name = proposal.agent, proposal.name
        if not proposal.forgets:
            if current is None:
                memory = writing.create(actor, agent, name=name, note=note, **content)
            else:
                changes = {field: content[field] for field in current.changed_fields(content)}
                memory = super().carry_out(actor, proposal, current, changes, note)
            if proposal.replaces:
                replacing.retire(actor, agent, name=proposal.replaces, by=memory)
            return memory
        if current is None:
            return None
        if not proposal.merged_into:
            return trash.delete(actor, agent, names=[name], reason=proposal.reason)[0]
        if not reading.with_names(agent.pk, [proposal.merged_into]):
            raise Invalid(
                f"It is merged into {proposal.merged_into}, which is not here. Approve that first."
            )
        into = proposal.merged_into
        return trash.merge_away(actor, agent, name=name, into=into, reason=proposal.reason)

    def derive(self, document: Memory) -> _Derived:
        return _Derived(links.keys_in(document.body), mentions.named_in(document.content))

    def store_derived(self, prepared: Sequence[Prepared]) -> None:
        rewritten = [each.document for each in prepared if not each.is_new]
        if rewritten:
            Link.objects.filter(memory__in=rewritten).delete()
        links.record({each.document: each.derived.link_keys for each in prepared})
        paths = {each.document: each.derived.paths for each in prepared}
        mentions.record(paths, are_new=not rewritten)

    def search_scope(self, document: Memory) -> str:
        return index.memories_scope(document.agent_id)

    def whole_scopes(self, actor: Actor) -> list[str]:
        agents = access.agents_for(actor, self.read_right, with_personal=True)
        agent_ids = agents.values_list("pk", flat=True)
        return [index.memories_scope(agent_id) for agent_id in agent_ids]

    def search_description(self, document: Memory) -> str:
        return document.full_description or document.description

    def search_phrases(self, document: Memory) -> str:
        return document.when

    def stands_out(self, document: Memory) -> bool:
        return document.pinned or bool(document.guarded_commands)

    def suspect_mark(self, document: Memory) -> str:
        return document.suspect

    def replaced_by(self, document: Memory) -> list[Memory]:
        return trash.replaced_by(document)

    def obstacle(self, document: Memory, change: Change) -> str:
        if document.deleted_at and not (change.forgot and document.deleted_in == change.session_id):
            return "It has been deleted since."
        if (
            change.forgot
            and not document.deleted_at
            and (change.created or _left_text_as_it_was(document, change))
        ):
            return "A person has restored it since."
        if change.created and document.pinned:
            return "A person has pinned it since."
        if change.created and document.guarded_commands:
            return "A person has ticked Stop first on it since."
        if change.created and not all(
            alias.is_replaced or _merged_in(alias, change.session_id)
            for alias in document.aliases.all()
        ):
            return "Another memory has been merged into it since."
        return ""

    def reverse(self, actor: Actor, document: Memory, change: Change, note: str) -> None:
        if change.created:
            trash.take_back_creation(actor, document.agent, document, reason=note)
            return
        if document.deleted_at:
            trash.restore(actor, document.agent, memory_id=document.pk)
        super().reverse(actor, document, change, note)


def _merged_in(alias: Alias, session_id: str) -> bool:
    """Say whether the alias comes from a merge that this session made."""
    return alias.merged_from is not None and alias.merged_from.deleted_in == session_id


def _left_text_as_it_was(memory: Memory, change: Change) -> bool:
    """Say whether the memory's content was the same after the change as before it."""
    return memory.at(change.revision_before).content == memory.at(change.revision_after).content
