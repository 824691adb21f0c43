"""Imports a file into a document that is not a memory, such as a prompt or a brief."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Protocol, cast

from django.db import transaction

from onmyradar.agents import documents, redactions
from onmyradar.agents.documents import DocumentKind
from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Refusal
from onmyradar.core.revisions import Revisioned
from onmyradar.transfer.formats import memory_files
from onmyradar.transfer.importer.again import Choices, Verdict
from onmyradar.transfer.importer.earlier import Folder
from onmyradar.transfer.models import DocumentPrint
from onmyradar.transfer.report import DELETED_HERE, Outcome, Report, Versions
from onmyradar.transfer.source import AGENT_FOLDER, SourceFile

PROMPT_FILE = f"{AGENT_FOLDER}prompt.md"
BRIEFS_FOLDER = f"{AGENT_FOLDER}briefs/"


@dataclass(frozen=True)
class Terms:
    """On which a source's documents are settled."""

    choices: Choices = field(default_factory=Choices)
    folder: Folder = field(default_factory=Folder)

    def wrote(self, mark: DocumentPrint) -> bool:
        """Another source's file of the same name must not replace this one's."""
        is_from_0_1 = not mark.folder and bool(self.folder.former_key)
        return is_from_0_1 or mark.folder in (self.folder.key, self.folder.former_key or self.folder.key)


class Current(Protocol):
    @property
    def content(self) -> dict[str, str]: ...
    @property
    def revision(self) -> int: ...


def is_document(path: str) -> bool:
    return _kind_at(path) is not None


def take(
    actor: Actor, agent: Agent, file: SourceFile, report: Report, exported: str, *, terms: Terms | None = None
) -> None:
    """A document that may not be written, or is past a limit, is skipped with the refusal as the reason."""
    try:
        with transaction.atomic():
            _take(actor, agent, file, report, exported, terms)
    except Refusal as refusal:
        report.skip(file.path, refusal)


def settle(
    key: str,
    content: Mapping[str, str],
    current: Current | None,
    write: Callable[[], Current],
    exported: str = "",
    *,
    terms: Terms | None = None,
    content_in_0_1: Mapping[str, str] | None = None,
) -> tuple[Outcome, list[str]]:
    """Applies the rule for importing again. `key` names the document's place, in the whole installation.

    `exported` is the digest that the document had when this file was exported, if it was.
    """
    terms = terms or Terms()
    key_digest = memory_files.digest(key)
    mark = DocumentPrint.objects.filter(key_digest=key_digest).first()
    last_read = mark.content_digest if mark else ""
    if current is None and mark:
        return Outcome.SKIPPED, [DELETED_HERE]
    if current is None or not (mark or current.content["body"]):
        verdict = Verdict.TAKE
        outcome = Outcome.CREATED
    else:
        unedited = (exported, last_read if mark and terms.wrote(mark) else "")
        verdict = terms.choices.decide(
            Versions(current.content, dict(content)),
            file_changed=last_read not in (digest_of(content), digest_of(content_in_0_1 or content)),
            changed_here=digest_of(current.content) not in unedited,
        )
        outcome = verdict.outcome
    if verdict not in (Verdict.LEAVE, Verdict.ASK):
        revision = write().revision if verdict is Verdict.TAKE or current is None else current.revision
        defaults = {"content_digest": digest_of(content), "revision": revision, "folder": terms.folder.key}
        DocumentPrint.objects.update_or_create(key_digest=key_digest, defaults=defaults)
    elif mark and terms.wrote(mark) and mark.folder not in ("", terms.folder.key):
        DocumentPrint.objects.filter(pk=mark.pk).update(folder=terms.folder.key)  # The folder has moved.
    return outcome, verdict.details


def digest_of(content: Mapping[str, str]) -> str:
    return memory_files.digest(json.dumps(memory_files.as_read(dict(content))))


def _kind_at(path: str) -> DocumentKind | None:
    places = {kind: AGENT_FOLDER + kind.export_path.partition("{")[0] for kind in documents.exported_kinds()}
    return next((kind for kind, place in places.items() if path.startswith(place)), None)


def _take(actor: Actor, agent: Agent, file: SourceFile, report: Report, exported: str, terms: Terms | None) -> None:
    kind = cast(DocumentKind, _kind_at(file.path))
    name = text.slugify(PurePosixPath(file.path).stem) if kind.has_name else ""
    content, notes = _read(kind, file)
    if redactions.of(agent).is_in(*content.values()):
        notes.append(memory_files.MASKED)
    current = kind.find(actor, agent, name)

    def write() -> Revisioned:
        note = memory_files.note_for(file.path)
        if current is None:
            return kind.create(actor, agent, name, content, note=note)
        return kind.save(actor, current, content, base=current.revision, note=note)

    key = f"{kind.noun}/{agent.pk}/{name}".removesuffix("/")
    outcome, why = settle(key, content, current, write, exported, terms=terms)
    label = f"the {kind.noun} {current or name}" if kind.has_name else f"the {kind.noun}"
    versions = Versions(current.content, content) if current else None
    report.add(file.path, outcome, names=[label], details=why or notes, versions=versions)


def _read(kind: DocumentKind, file: SourceFile) -> tuple[dict[str, str], list[str]]:
    """The document's content, and what the report should say of reading it."""
    if "description" not in kind.model.content_fields:
        body, notes = memory_files.read_text(file)
        return {"body": body}, notes
    entry = memory_files.read_one(file, has_type=False, is_exported=True)
    description = text.shorten(entry.description, limits.DESCRIPTION_CHARS)
    if description != entry.description:
        entry.adjustments.append("description shortened")
    return {"description": description, "body": entry.body}, entry.adjustments
