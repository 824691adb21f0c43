"""Carries out a plan in one transaction. Texts are prepared, so the lock is held only to store."""

import logging
from typing import Any

from django.db import DatabaseError, transaction
from django.utils import timezone

from onmyradar.agents import access, agents, personal, redactions
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NameTaken, Refusal, Stale
from onmyradar.core.revisions import Revisioned
from onmyradar.memories import links, reading, trash, writing
from onmyradar.search import index
from onmyradar.squads import companies
from onmyradar.squads.models import Company
from onmyradar.transfer.formats import memory_files, tree_layout
from onmyradar.transfer.importer import stored
from onmyradar.transfer.importer.document_plan import DocumentChange, key_digest
from onmyradar.transfer.importer.memory_plan import MemoryChanges
from onmyradar.transfer.importer.planning import Plan, Step
from onmyradar.transfer.importer.targets import Target
from onmyradar.transfer.models import DocumentPrint, Fingerprint, Origin, Source, TreeAgent

logger = logging.getLogger(__name__)


class Outdated(Refusal):
    def __init__(self) -> None:
        super().__init__(
            "Something that this import depends on has just changed, so nothing was imported."
        )


def apply(plan: Plan) -> None:
    if plan.needs_an_answer:
        raise Invalid("Nothing has been imported yet. Say where these files go.")
    try:
        with transaction.atomic(), index.postponed():
            _lock_and_compare(plan)
            for step in plan.steps:
                _apply_step(plan.actor, step)
    except (Stale, NameTaken) as refusal:
        raise Outdated from refusal
    try:
        index.catch_up()
    except DatabaseError as error:  # The import has succeeded all the same.
        logger.error("The import will be indexed within an hour. It could not be now: %s", error)


def _lock_and_compare(plan: Plan) -> None:
    """Lock what the plan writes to, and refuse if any of it has changed since."""
    existing = [step for step in plan.steps if step.intake.target.holder.pk]
    # Agents are locked before their company, as their own writes do, or the two could deadlock.
    existing.sort(key=lambda step: (not step.held.rights, step.intake.target.holder.pk))
    for step in existing:
        holder = step.intake.target.holder
        if isinstance(holder, Agent):
            access.lock(plan.actor, holder, Right.READ_PROMPT)
        else:
            holder = companies.lock(plan.actor, getattr(holder, "company_id", holder.pk))
        if redactions.banned_in(holder) != step.held.redacted or not _is_as_planned(
            plan.actor, step
        ):
            raise Outdated


def _is_as_planned(actor: Actor, step: Step) -> bool:
    """Compare what the plan saw, except names and memories' revisions, which each write checks."""
    holder = step.intake.target.holder
    source = step.intake.earlier
    if source and Source.objects.filter(pk=source.pk).exclude(imported_at=source.imported_at):
        return False
    for memory, _ in step.memories.deletions:
        same = reading.memories_in(holder).filter(revision=memory.revision, pinned=memory.pinned)
        if not same.filter(pk=memory.pk, guarded_commands="").exists():
            return False
    return all(
        _version(stored.document(actor, holder, *key)) == _version(seen)
        for key, seen in step.held.documents.items()
    )


def _version(document: Revisioned | None) -> object:
    return document and (document.pk, document.revision)


def _apply_step(actor: Actor, step: Step) -> None:
    intake = step.intake
    manifest = intake.contents.manifest
    header = intake.target.header
    header.extra = step.held.redacted.masked(header.extra)
    holder = _get_or_create(actor, intake.target, manifest.description if manifest else "")
    source = intake.source
    if isinstance(holder, Company):
        intake.report.company_id = holder.pk
        source.company = holder
    elif not source.company_id:
        source.agent = holder
    earlier = intake.earlier
    has_moved = not earlier or (source.pk, source.place) != (earlier.pk or 0, earlier.place)
    if has_moved or step.documents or step.memories != MemoryChanges():
        source.name = step.held.redacted.masked_name(source.name)
        source.place = step.held.redacted.masked_name(source.place)
        source.imported_at = timezone.now()
        source.save()
    for change in step.documents:
        _write_document(actor, holder, change)
        seen = {"source": source, "content_digest": memory_files.digest_of(change.file.content)}
        DocumentPrint.objects.update_or_create(
            key_digest=key_digest(change.file, holder.pk), defaults=seen
        )
    if step.memories != MemoryChanges():
        _write_memories(actor, holder, step.memories)


def _get_or_create(actor: Actor, target: Target, description: str = "") -> Any:
    """Return the target's agent, squad or company, after creating it if it is new."""
    new = target.holder
    parent: Any = _get_or_create(actor, target.parent) if target.parent else None
    if new.pk is None and isinstance(new, Company):
        target.holder = companies.create(actor, name=new.name)
    elif new.pk is None and not isinstance(new, Agent):
        target.holder = companies.create_squad(actor, parent.pk, name=new.name)
    elif new.pk is None and new.is_personal:
        target.holder = personal.holder(actor)
    elif new.pk is None:
        stated = text.shorten(text.one_line(description), limits.DESCRIPTION_CHARS)
        target.holder = agents.create(actor, name=new.name, description=new.description or stated)
        if parent:
            role = tree_layout.role_of(target.folder, target.header.extra)
            companies.seat(actor, target.holder, parent, role=role)
    if target.folder:
        extra = tree_layout.ROLE_LINE.sub("", target.header.extra).strip("\n")
        TreeAgent.objects.create(
            squad=parent, folder=target.folder, agent=target.holder, extra=extra
        )
    return target.holder


def _write_document(actor: Actor, holder: Any, change: DocumentChange) -> None:
    file, content = change
    if content is None:
        return
    note = memory_files.note_for(", ".join(file.paths))
    if current := stored.document(actor, holder, *file.key):
        file.kind.save(actor, current, content, base=None, note=note)
    else:
        file.kind.create(actor, holder, file.name, content, note=note)


def _write_memories(actor: Actor, agent: Agent, changes: MemoryChanges) -> None:
    for reason in {reason for _, reason in changes.deletions}:
        names = [memory.name for memory, why in changes.deletions if why == reason]
        trash.delete(actor, agent, names=names, reason=reason)
    writing.store(actor, agent, changes.prepared)
    Fingerprint.objects.filter(pk__in=[each.pk for each in changes.old_prints]).delete()
    for each in changes.new_prints:
        each.agent = agent
    Fingerprint.objects.bulk_create(changes.new_prints)
    Origin.objects.bulk_create(
        [origin for origin, _ in changes.origins],
        update_conflicts=True,
        unique_fields=["memory"],
        update_fields=["path", "title", "extra"],
    )
    links.add_aliases({origin.memory: names for origin, names in changes.origins})
