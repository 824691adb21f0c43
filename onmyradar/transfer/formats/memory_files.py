"""Turns a folder's files into entries: what each would be as a memory. No database."""

import hashlib
import json
import posixpath
import re
import unicodedata
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import PurePosixPath

import yaml
from django.utils import timezone

from onmyradar.core import credentials, limits, text
from onmyradar.core.memo import remembered
from onmyradar.core.redacted import Redacted
from onmyradar.core.refusals import Invalid, quoted
from onmyradar.memories.models import MEMORY_NAME, MemoryType
from onmyradar.transfer.formats import decoding, descriptions, frontmatter, index_file
from onmyradar.transfer.report import Outcome, Report
from onmyradar.transfer.source import SourceFile

MASKED = "masked text that was redacted"
NOTES_NAME = "memory-notes"
_HINT_KEY = "index_hint"  # Keeps what only the index said of a file.
_MASKS_NAMED = 10
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[A-Z]{3})(?=[A-Z][a-z]{2})")
_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass
class MemoryFile:
    path: str
    name: str
    type: str
    description: str  # Whole, however long.
    body: str  # Likewise.
    modified: datetime
    title: str = ""
    extra: str = ""
    is_exported: bool = False
    adjustments: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    digest_in_0_1: str = ""  # That release read some files less well, and recorded what it made of them.
    digest_unmasked: str = ""

    @property
    def digests(self) -> list[str]:
        """By which the file is known again. The first is the one to record."""
        return [self.digest_unmasked or _digest_of(self.type, self.description, self.body), self.digest_in_0_1]

    def mask(self, redacted: Redacted) -> None:
        """Take out what has been redacted. The digests stay, so that a redaction does not look like a changed file."""
        masked = replace(
            self,
            name=redacted.masked_name(self.name).lower(),
            description=redacted.masked_name(self.description),  # It may have been made from a name or a link.
            body=redacted.masked(self.body),
            title=redacted.masked_name(self.title),
            extra=redacted.masked(self.extra),
            aliases=[redacted.masked_name(alias) for alias in self.aliases],
        )
        if masked != self:
            vars(self).update(vars(masked), digest_unmasked=self.digests[0])
            self.adjustments.append(MASKED)

    @property
    def stem(self) -> str:
        return PurePosixPath(self.path).stem.strip()


def read_all(files: list[SourceFile], report: Report, *, is_export: bool = False) -> list[MemoryFile]:
    """Files that give no entry get their line in the report."""
    entries, noted = deepcopy(_read_all(tuple(files), is_export))
    report.lines += noted.lines
    report.warnings += noted.warnings
    return entries


@remembered
def _read_all(files: tuple[SourceFile, ...], is_export: bool) -> tuple[list[MemoryFile], Report]:
    report = Report()
    entries: list[MemoryFile] = []
    present = {folded(file.path) for file in files}
    hints: dict[str, str] = {}
    for file in sorted(files, key=lambda file: (not index_file.is_index(file.path), file.path)):
        try:
            if index_file.is_index(file.path):
                entries += filter(None, [_read_index(file, present, hints, report)])
            else:
                entries.append(read_one(file, hints.get(folded(file.path), ""), is_exported=is_export))
        except Invalid as refusal:
            report.skip(file.path, refusal)
    return entries, report


def read_text(file: SourceFile) -> tuple[str, list[str]]:
    """The file's text, and what the report should say of reading it."""
    decoded = decoding.decode(file.data)
    notes = [f"encoding guessed: {decoded.encoding}"] if decoded.guessed else []
    if found := credentials.find(decoded.text):
        more = f" and {len(found) - _MASKS_NAMED:,} more" if len(found) > _MASKS_NAMED else ""
        notes.append(f"masked {', '.join(credentials.described(decoded.text, found[:_MASKS_NAMED]))}{more}")
    return trimmed(credentials.masked(decoded.text) if found else decoded.text), notes


def as_read(content: dict[str, str]) -> dict[str, str]:
    """A document's content as it comes back from a file."""
    return {field: trimmed(value) if field == "body" else text.one_line(value) for field, value in content.items()}


def name_for(path: str) -> str:
    stem = PurePosixPath(path).stem.strip()
    return stem if MEMORY_NAME.fullmatch(stem) and len(stem) <= limits.NAME_CHARS else text.slugify(stem)


def digest(value: str) -> str:
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()


def note_for(path: str) -> str:
    return text.shorten(text.one_line(f"From {path}"), limits.NOTE_CHARS)


def trimmed(body: str) -> str:
    """Without blank lines around it. The first line keeps its indent."""
    body = body.rstrip()
    return body[body.rfind("\n", 0, len(body) - len(body.lstrip())) + 1 :]


def _read_index(file: SourceFile, present: set[str], hints: dict[str, str], report: Report) -> MemoryFile | None:
    def located(path: str) -> str:
        return folded(posixpath.normpath(posixpath.join(posixpath.dirname(file.path), path)))

    content, notes = read_text(file)
    header, content_below = frontmatter.split(content)
    index = index_file.read(content_below, exists=lambda path: located(path) in present)
    for pointer in index.pointers:
        target = located(pointer.path)
        hints.setdefault(target, pointer.hint)
        if target not in present:
            hint = f" ({text.shorten(pointer.hint, limits.DESCRIPTION_CHARS)})" if pointer.hint else ""
            where = "outside the folder" if target.startswith("../") else "not there"
            report.warnings.append(f"{file.path} points to {pointer.path}, which is {where}{hint}.")
    if not index.notes:
        report.add(file.path, Outcome.INDEX, details=[text.counted(len(index.pointers), "pointer"), *notes])
        return None
    stated = text.one_line(header.values.get("description", ""))
    label = f"Notes from {index_file.INDEX_NAME}"
    notes.append("its text beyond headings and pointers became a memory")
    body = trimmed(index.notes)
    topics = descriptions.topics(body)
    description = stated or (f"{label}: {topics}" if topics else label)
    entry = MemoryFile(file.path, NOTES_NAME, MemoryType.PROJECT, description, body, _modified(file, ""))
    entry.adjustments = notes
    entry.digest_in_0_1 = _digest_of(entry.type, stated or label, body)
    return entry


def read_one(file: SourceFile, hint: str = "", *, has_type: bool = True, is_exported: bool = False) -> MemoryFile:
    """Without `has_type`, the file is of a document that has none, such as a brief."""
    content, notes = read_text(file)
    if not content:
        raise Invalid("It is empty.")
    header, body = frontmatter.split(content, is_exported=is_exported)
    values = {key: text.one_line(value) for key, value in header.values.items()}
    title = values.get("name", "")
    name = name_for(file.path) or text.slugify(title) or "untitled"
    modified = _modified(file, values.get("modified", ""))
    entry = MemoryFile(file.path, name, "", values.get("description", ""), trimmed(body), modified, title, header.extra)
    entry.is_exported = is_exported
    entry.aliases = [text.one_line(header.others[key]) for key in ("title", "permalink") if key in header.others]
    entry.adjustments += filter(None, [*notes, header.problem])
    if has_type:
        _settle_type(entry, values.get("type", ""))
    hint = text.one_line(hint)
    opening = (hint or _first_line(entry.body) or title or name)[: limits.FRONTMATTER_CHARS].strip()
    entry.digest_in_0_1 = _digest_of(entry.type, entry.description or opening, entry.body)
    if header.extra and not header.describes_a_memory:
        _take_second_header(entry)
    if entry.stem.isalnum() and not is_exported:
        entry.name = text.slugify(_CAMEL_HUMP.sub("-", entry.stem)) or name
    if not entry.description:
        sentence = "" if hint else descriptions.first_sentence(entry.body, known=[entry.name, title, *entry.aliases])
        entry.description = sentence or opening
        entry.adjustments.append(f"description taken from {'the index' if hint else 'its text'}")
    elif hint.rstrip("…") not in entry.description + entry.body and _HINT_KEY not in entry.extra:
        kept = {_HINT_KEY: text.shorten(hint, limits.FRONTMATTER_CHARS // 2)}
        entry.extra = f"{entry.extra}\n{yaml.safe_dump(kept, allow_unicode=True, width=10**9)}".strip("\n")
    return entry


def _take_second_header(entry: MemoryFile) -> None:
    """A sync tool has put its header above the one that the note had."""
    second, body = frontmatter.split(entry.body)
    if entry.body.startswith("---") and second.others and not second.problem:
        entry.body = trimmed(body)
        entry.extra = frontmatter.joined(entry.extra, second.extra)


@remembered
def _digest_of(type: str, description: str, body: str) -> str:
    return digest(json.dumps([type, description, body]))


def _settle_type(entry: MemoryFile, stated: str) -> None:
    word = stated.partition(" #")[0].strip("'\"[] ").lower()
    if word in MemoryType.values:
        entry.type = word
        return
    prefix = entry.name.partition("-")[0]
    entry.type = prefix if prefix in MemoryType.values else MemoryType.PROJECT.value
    problem = f"unknown type {quoted(stated)}" if stated else "no type"
    entry.adjustments.append(f"{problem}: set to {entry.type}")


def _first_line(body: str) -> str:
    line = next((line for line in body.split("\n") if re.search(r"\w", line)), "")
    return text.one_line(re.sub(r"^\s*(#+|[-*+>])\s+", "", line))


def _modified(file: SourceFile, stated: str) -> datetime:
    now = timezone.now()
    moment = file.modified or now
    with suppress(ValueError):
        moment = datetime.fromisoformat(stated.upper())
    return min(max(moment if moment.tzinfo else moment.replace(tzinfo=UTC), _EARLIEST), now)


def folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).lower()
