"""Plans what becomes of documents with a fixed place: prompts, briefs, layers and rules."""

from dataclasses import replace
from typing import NamedTuple

from onmyradar.core import limits, text
from onmyradar.core.refusals import Forbidden, LimitReached, Refusal
from onmyradar.transfer.formats.memory_files import digest_of
from onmyradar.transfer.importer.choices import Choices
from onmyradar.transfer.importer.contents import RULE, DocumentFile
from onmyradar.transfer.importer.memory_plan import MASKED
from onmyradar.transfer.importer.stored import Held
from onmyradar.transfer.importer.targets import Intake
from onmyradar.transfer.report import DELETED_HERE, Line, Outcome, Versions, digest

_NO_ROOM = (
    f"With it, the prompt would be over {limits.BODY_CHARS:,} characters. "
    "Import this file by itself to make it a memory."
)


class DocumentChange(NamedTuple):
    file: DocumentFile
    # This is None if the file is only to be recorded as seen. A rule gives the whole prompt.
    content: dict[str, str] | None


def key_digest(file: DocumentFile, holder_id: int | None) -> str:
    """Identify the document's place, in the whole installation."""
    if file.noun == "layer":
        return digest(f"layer/{file.name}/{holder_id}")
    return digest(f"{file.noun}/{holder_id}/{file.name}".removesuffix("/"))


class DocumentPlanner:
    def __init__(self, held: Held, choices: Choices) -> None:
        self._held = held
        self._choices = choices
        # These two follow the plan, because a later file builds on what an earlier one will write.
        self._contents = {key: each.content for key, each in held.documents.items() if each}
        self._brief_count = held.brief_count

    def plan(self, intake: Intake, changes: list[DocumentChange]) -> list[Line]:
        lines = []
        for file in intake.contents.documents:
            line = Line("", Outcome.CREATED, list(file.adjustments), [_phrase_for(file)])
            try:
                changes += self._plan_file(intake, file, line)
            except Refusal as refusal:
                line = Line("", Outcome.SKIPPED, [str(refusal)])
            lines += [replace(line, path=path) for path in file.paths]
        return lines

    def _plan_file(self, intake: Intake, file: DocumentFile, line: Line) -> list[DocumentChange]:
        current = self._contents.get(file.key)
        content = file.content
        if file.noun == RULE:
            current, content = _in_prompt(file, current["body"] if current else "")
        mark = self._held.marks.get(key_digest(file, intake.target.holder.pk))
        if mark and current is None:
            raise Refusal(DELETED_HERE)
        is_blank = file.noun == "layer" and not content["body"]
        if is_blank or (mark and mark.content_digest == digest_of(file.content)):
            line.outcome = Outcome.UNCHANGED
            line.details = []
            return []
        if self._held.redacted.is_in(*file.content.values()):
            line.details.append(MASKED)
        if current and (mark or current["body"]):
            unedited = [file.exported]
            # Another source's file of the same name must not replace this one's.
            if mark and intake.earlier and mark.source_id == intake.earlier.pk:
                unedited.append(mark.content_digest)
            changed_here = digest_of(current) not in unedited
            self._choices.settle(line, Versions(current, file.content), changed_here=changed_here)
        if line.outcome == Outcome.CONFLICT:
            return []
        self._require_allowed(file, content, is_new=current is None)
        if line.outcome == Outcome.UNCHANGED:
            return [DocumentChange(file, None)]
        self._contents[file.key] = content
        return [DocumentChange(file, content)]

    def _require_allowed(
        self, file: DocumentFile, content: dict[str, str], *, is_new: bool
    ) -> None:
        """Refuse now what the write would refuse, so that the rest of the import goes ahead."""
        kind = file.kind
        rights = self._held.rights
        if rights and rights.agent.is_personal:
            raise Forbidden("Personal memory has no prompt and no briefs.")
        # Only its owner imports a layer into an agent.
        if rights and file.noun != "layer" and not kind.may_edit(rights, None):
            raise Forbidden(f"You may not change the {kind.noun} of this agent.")
        if file.noun == RULE and len(content["body"]) > limits.BODY_CHARS:
            raise LimitReached(_NO_ROOM)
        kind.model.cleaned(content)
        if kind.has_name and is_new:
            self._held.redacted.require_clean_name(text.clean_name(file.name))
            if self._brief_count >= limits.BRIEFS_PER_AGENT:
                raise LimitReached(f"An agent has at most {limits.BRIEFS_PER_AGENT} briefs.")
            self._brief_count += 1


def _phrase_for(file: DocumentFile) -> str:
    if file.noun == "layer":
        return f"the {file.name} layer"
    noun, name = file.key
    return f"the {noun} {name}".strip()


def _in_prompt(rule: DocumentFile, prompt: str) -> tuple[dict[str, str] | None, dict[str, str]]:
    """Return the rule's present section of the prompt, and the prompt with the rule's new text."""
    opening = f"**Rules from `{rule.name}`**\n\n"
    closing = f"\n\n**End of `{rule.name}`**"
    before, _, rest = prompt.partition(opening)
    body, is_there, after = rest.partition(closing)
    section = opening + rule.content["body"] + closing
    if is_there:
        return {"body": body}, {"body": before + section + after}
    return None, {"body": f"{prompt.rstrip()}\n\n".lstrip("\n") + section}
