"""Imports a file into a document that is not a memory, such as a prompt or a brief."""

import json
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import cast

from django.db import transaction

from onmyradar.agents import documents
from onmyradar.agents.documents import DocumentKind
from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Refusal
from onmyradar.core.revisions import Revisioned
from onmyradar.transfer.formats import memory_files
from onmyradar.transfer.importer import recognition
from onmyradar.transfer.models import DocumentPrint
from onmyradar.transfer.report import CHANGED_IN_BOTH, Outcome, Report
from onmyradar.transfer.source import AGENT_FOLDER, SourceFile

PROMPT_FILE = f"{AGENT_FOLDER}prompt.md"
BRIEFS_FOLDER = f"{AGENT_FOLDER}briefs/"


def is_document(path: str) -> bool:
    return _kind_at(path) is not None


def take(actor: Actor, agent: Agent, file: SourceFile, report: Report, exported: str) -> None:
    """A document that may not be written, or is past a limit, is skipped with the refusal as the reason."""
    try:
        with transaction.atomic():
            _take(actor, agent, file, report, exported)
    except Refusal as refusal:
        report.skip(file.path, refusal)


def settle(
    key: str,
    content: Mapping[str, str],
    current: Revisioned | None,
    write: Callable[[], Revisioned],
    exported: str = "",
) -> tuple[Outcome, list[str]]:
    """Applies the rules for importing again. `key` names the document's place, in the whole installation.

    `exported` is the digest that the document had when this file was exported, if it was.
    """
    key_digest = recognition.digest(key)
    content_digest = digest_of(content)
    known = DocumentPrint.objects.filter(key_digest=key_digest).first()
    if current is None:
        if known:
            return Outcome.SKIPPED, ["It was deleted here."]
        outcome = Outcome.CREATED
        current = write()
    elif known and known.content_digest == content_digest:
        return Outcome.UNCHANGED, []
    elif memory_files.as_read(current.content) == content:
        outcome = Outcome.UNCHANGED
    elif not known and not current.body:
        outcome = Outcome.CREATED
        current = write()
    elif known.revision == current.revision if known else exported == digest_of(current.content):
        outcome = Outcome.UPDATED
        current = write()
    else:
        return Outcome.CONFLICT, [CHANGED_IN_BOTH]
    defaults = {"content_digest": content_digest, "revision": current.revision}
    DocumentPrint.objects.update_or_create(key_digest=key_digest, defaults=defaults)
    return outcome, []


def digest_of(content: Mapping[str, str]) -> str:
    return recognition.digest(json.dumps(memory_files.as_read(dict(content))))


def _kind_at(path: str) -> DocumentKind | None:
    places = {kind: AGENT_FOLDER + kind.export_path.partition("{")[0] for kind in documents.exported_kinds()}
    return next((kind for kind, place in places.items() if path.startswith(place)), None)


def _take(actor: Actor, agent: Agent, file: SourceFile, report: Report, exported: str) -> None:
    kind = cast(DocumentKind, _kind_at(file.path))
    name = text.slugify(PurePosixPath(file.path).stem) if kind.has_name else ""
    content, notes = _read(kind, file)
    current = kind.find(actor, agent, name)

    def write() -> Revisioned:
        note = memory_files.note_for(file.path)
        if current is None:
            return kind.create(actor, agent, name, content, note=note)
        return kind.save(actor, current, content, base=current.revision, note=note)

    key = f"{kind.noun}/{agent.pk}/{name}".removesuffix("/")
    outcome, why = settle(key, content, current, write, exported)
    label = f"the {kind.noun} {current or name}" if kind.has_name else f"the {kind.noun}"
    report.add(file.path, outcome, names=[label], details=why or notes)


def _read(kind: DocumentKind, file: SourceFile) -> tuple[dict[str, str], list[str]]:
    """The document's content, and what the report should say of reading it."""
    if "description" not in kind.model.content_fields:
        body, notes = memory_files.read_text(file)
        return {"body": body}, notes
    entry = memory_files.read_one(file, has_type=False)
    description = text.shorten(entry.description, limits.DESCRIPTION_CHARS)
    if description != entry.description:
        entry.adjustments.append("description shortened")
    return {"description": description, "body": entry.body}, entry.adjustments
