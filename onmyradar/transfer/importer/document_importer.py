"""Imports a file into a document that is not a memory: a prompt or a brief."""

import json
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath

from django.db import transaction

from onmyradar.agents import prompts
from onmyradar.agents.models import Agent
from onmyradar.briefs import brief_reading, brief_writing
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
    return path == PROMPT_FILE or path.startswith(BRIEFS_FOLDER)


def take(actor: Actor, agent: Agent, file: SourceFile, report: Report, exported: str) -> None:
    """A document that may not be written, or is past a limit, is skipped with the refusal as the reason."""
    try:
        with transaction.atomic():
            (_take_prompt if file.path == PROMPT_FILE else _take_brief)(actor, agent, file, report, exported)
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
    key_digest, content_digest = recognition.digest(key), digest_of(content)
    known = DocumentPrint.objects.filter(key_digest=key_digest).first()
    if current is None:
        if known:
            return Outcome.SKIPPED, ["It was deleted here."]
        outcome, current = Outcome.CREATED, write()
    elif known and known.content_digest == content_digest:
        return Outcome.UNCHANGED, []
    elif memory_files.as_read(current.content) == content:
        outcome = Outcome.UNCHANGED
    elif not known and not current.body:
        outcome, current = Outcome.CREATED, write()
    elif known.revision == current.revision if known else exported == digest_of(current.content):
        outcome, current = Outcome.UPDATED, write()
    else:
        return Outcome.CONFLICT, [CHANGED_IN_BOTH]
    defaults = {"content_digest": content_digest, "revision": current.revision}
    DocumentPrint.objects.update_or_create(key_digest=key_digest, defaults=defaults)
    return outcome, []


def digest_of(content: Mapping[str, str]) -> str:
    return recognition.digest(json.dumps(memory_files.as_read(dict(content))))


def _take_prompt(actor: Actor, agent: Agent, file: SourceFile, report: Report, exported: str) -> None:
    body, notes = memory_files.read_text(file)
    current = prompts.get(actor, agent)

    def write() -> Revisioned:
        return prompts.save(actor, agent, body=body, base=current.revision, note=memory_files.note_for(file.path))

    outcome, why = settle(f"prompt/{agent.pk}", {"body": body}, current, write, exported)
    report.add(file.path, outcome, names=["the prompt"], details=why or notes)


def _take_brief(actor: Actor, agent: Agent, file: SourceFile, report: Report, exported: str) -> None:
    entry = memory_files.read_one(file, has_type=False)
    name = text.slugify(PurePosixPath(file.path).stem)
    content = {"description": text.shorten(entry.description, limits.DESCRIPTION_CHARS), "body": entry.body}
    try:
        current = brief_reading.get(actor, agent, name).brief
    except brief_reading.RenamedBrief as renamed:
        current = brief_reading.get(actor, agent, renamed.name).brief
    except brief_reading.NoSuchBrief:
        current = None

    def write() -> Revisioned:
        note = memory_files.note_for(file.path)
        if current is None:
            return brief_writing.create(actor, agent, name=name, note=note, **content)
        return brief_writing.revise(actor, agent, name=current.name, base=current.revision, note=note, **content)

    outcome, why = settle(f"brief/{agent.pk}/{name}", content, current, write, exported)
    notes = entry.adjustments
    if content["description"] != entry.description:
        notes.append("description shortened")
    report.add(file.path, outcome, names=[f"the brief {current.name if current else name}"], details=why or notes)
