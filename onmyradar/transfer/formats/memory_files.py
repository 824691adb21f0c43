"""Reads what a file would be as a memory. It needs no database."""

import json
import posixpath
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath
from typing import NamedTuple

import yaml
from django.utils import timezone

from onmyradar.core import credentials, limits, text
from onmyradar.core.refusals import Invalid, quoted
from onmyradar.memories import expiry
from onmyradar.memories.models import MEMORY_NAME, MemoryType
from onmyradar.transfer.file_set import File
from onmyradar.transfer.formats import decoding, descriptions, frontmatter, index_file
from onmyradar.transfer.report import digest

_NOTES_NAME = "memory-notes"
_HINT_KEY = "index_hint"  # This key keeps what only the index said of a file.
_MASKS_NAMED = 10
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[A-Z]{3})(?=[A-Z][a-z]{2})")
# Transliterating Chinese, Japanese, Korean or Thai gives a name that nobody can read.
_UNREADABLE_AS_A_NAME = re.compile("[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]{2}")
_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)


class Digests(NamedTuple):
    """The hashes by which a file is known again. The fields are those of a `Fingerprint`."""

    path_digest: str
    name_digest: str
    content_digest: str
    body_digest: str


@dataclass(eq=False)
class MemoryFile:
    path: str
    name: str
    type: str
    description: str  # This and the body are whole, however long.
    body: str
    modified: datetime
    title: str = ""
    extra: str = ""
    when: str = ""
    until: str = ""
    extra_with_when: str = ""  # This is `extra` as it was before `when` was taken out.
    states_description: bool = True  # Otherwise it was made from the body.
    states_date: bool = False
    adjustments: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    # The notes in an index are one memory, or else one for each of these.
    sections: list["MemoryFile"] = field(default_factory=list)
    prefers_sections: bool = False

    @cached_property
    def digests(self) -> Digests:
        # A file without `when` and `until` must keep the digests that earlier releases stored.
        newer: list[object] = [*self.when.splitlines()]
        if self.until:
            newer.append({"until": self.until})
        content = json.dumps([self.type, self.description, self.body, *newer])
        without_description = json.dumps([self.type, self.body, *newer])
        return Digests(
            *map(digest, [self.path, posixpath.basename(self.path), content, without_description])
        )

    @cached_property
    def stem(self) -> str:
        return PurePosixPath(self.path).stem.strip()


class ReadIndex(NamedTuple):
    hints: dict[str, str]  # Each is under the folded path of its file.
    notes: MemoryFile | None
    details: list[str]
    warnings: list[str]


def with_sections(notes: Iterable[MemoryFile]) -> list[MemoryFile]:
    """List the notes, each followed by its sections."""
    return list(chain.from_iterable([note, *note.sections] for note in notes))


def read_text(file: File) -> tuple[str, list[str]]:
    """Return the file's text with credentials masked, and what the report should say of it."""
    decoded = decoding.decode(file.data)
    content = decoded.text
    notes = []
    if decoded.guessed:
        notes.append(f"encoding guessed: {decoded.encoding}")
    if found := credentials.find(content):
        named = ", ".join(credentials.described(content, found[:_MASKS_NAMED]))
        if len(found) > _MASKS_NAMED:
            named += f" and {len(found) - _MASKS_NAMED:,} more"
        notes.append(f"masked {named}")
        content = credentials.masked(content)
    return trimmed(content), notes


def as_read(content: dict[str, str]) -> dict[str, str]:
    """Return a document's content as it would come back from a file."""
    return {
        field: trimmed(value) if field in ("body", "when") else text.one_line(value)
        for field, value in content.items()
    }


def digest_of(content: dict[str, str]) -> str:
    return digest(json.dumps(as_read(content)))


def name_for(path: str) -> str:
    stem = PurePosixPath(path).stem.strip()
    if MEMORY_NAME.fullmatch(stem) and len(stem) <= limits.NAME_CHARS:
        return stem
    return text.slugify(stem)


def note_for(path: str) -> str:
    return text.shorten(text.one_line(f"From {path}"), limits.NOTE_CHARS)


def trimmed(body: str) -> str:
    """Remove the blank lines around a body. The first line keeps its indent."""
    body = body.rstrip()
    return body[body.rfind("\n", 0, len(body) - len(body.lstrip())) + 1 :]


def read_index(file: File, present: set[str]) -> ReadIndex:
    """Read a `MEMORY.md`. `present` holds the folded paths of the files beside it."""

    def located(path: str) -> str:
        return folded(posixpath.normpath(posixpath.join(posixpath.dirname(file.path), path)))

    content, details = read_text(file)
    header, content_below = frontmatter.split(content)
    index = index_file.read(content_below, exists=lambda path: located(path) in present)
    hints = {located(pointer.path): pointer.hint for pointer in reversed(index.pointers)}
    warnings = []
    for pointer in index.pointers:
        if located(pointer.path) not in present:
            hint = text.shorten(pointer.hint, limits.DESCRIPTION_CHARS)
            if hint:
                hint = f" ({hint})"
            if located(pointer.path).startswith("../"):
                where = "outside the folder"
            else:
                where = "not there"
            warnings.append(f"{file.path} points to {pointer.path}, which is {where}{hint}.")
    if not index.notes:
        return ReadIndex(
            hints, None, [text.counted(len(index.pointers), "pointer"), *details], warnings
        )
    body = trimmed(index.notes)
    stated = text.one_line(header.values.get("description", ""))
    made_up = ": ".join(
        filter(None, [f"Notes from {index_file.INDEX_NAME}", descriptions.topics(body)])
    )
    notes = MemoryFile(
        file.path, _NOTES_NAME, MemoryType.PROJECT, stated or made_up, body, _modified(file, "")
    )
    notes.states_description = bool(stated)
    notes.adjustments = [*details, "its text beyond headings and pointers became a memory"]
    notes.sections = _sections_of(notes, details)
    headed = [section for section in notes.sections if section.title]
    notes.prefers_sections = len(headed) > len(present & hints.keys())
    return ReadIndex(hints, notes, [], warnings)


def _sections_of(notes: MemoryFile, details: list[str]) -> list[MemoryFile]:
    sections: dict[str, MemoryFile] = {}
    for body in index_file.sections(notes.body):
        title = text.shorten(descriptions.title(body), limits.DESCRIPTION_CHARS)
        if index_file.INDEX_NAME in title:  # It is the title of the file, and names no topic.
            title = ""
        name = text.slugify(title) or _NOTES_NAME
        options = text.numbered(name)
        while name in sections:
            name = next(options)
        section = replace(
            notes,
            path=f"{notes.path}/{name}.md",
            name=name,
            title=title,
            body=body,
            adjustments=details,
        )
        section.description = _made_up_description(section, written_name=title)
        section.states_description = False
        sections[name] = section
    return list(sections.values())


def read_one(
    file: File, hint: str = "", *, has_type: bool = True, is_exported: bool = False
) -> MemoryFile:
    """Read a file as a memory. Without `has_type`, it is a document such as a brief."""
    content, notes = read_text(file)
    if not content:
        raise Invalid("It is empty.")
    header, body = frontmatter.split(content, is_exported=is_exported)
    values = {key: text.one_line(value) for key, value in header.values.items()}
    title = values.get("name", "")
    name = name_for(file.path) or text.slugify(title) or "untitled"
    modified = _modified(file, values.get("modified", ""))
    entry = MemoryFile(
        file.path,
        name,
        "",
        values.get("description", ""),
        trimmed(body),
        modified,
        title,
        header.extra,
    )
    entry.states_date = "modified" in values
    entry.aliases = [
        text.one_line(header.others[key]) for key in ("title", "permalink") if key in header.others
    ]
    entry.adjustments += filter(None, [*notes, header.problem])
    if has_type:
        _settle_type(entry, values.get("type", ""))
    if header.extra and not header.describes_a_memory:
        _take_second_header(entry)
    if entry.stem.isalnum() and not is_exported:
        entry.name = text.slugify(_CAMEL_HUMP.sub("-", entry.stem)) or name
    hint = text.one_line(hint)
    if not entry.description:
        entry.states_description = bool(hint)
        stated = hint[: limits.FRONTMATTER_CHARS].strip()
        entry.description = stated or _made_up_description(entry, entry.stem)
        entry.adjustments.append(f"description taken from {'the index' if hint else 'its text'}")
    elif hint.rstrip("…") not in entry.description + entry.body and _HINT_KEY not in entry.extra:
        kept = {_HINT_KEY: text.shorten(hint, limits.FRONTMATTER_CHARS // 2)}
        entry.extra = (
            f"{entry.extra}\n{yaml.safe_dump(kept, allow_unicode=True, width=10**9)}".strip("\n")
        )
    if has_type:
        entry.until, entry.extra = frontmatter.take_until(entry.extra)
        if expiry.has_passed(entry.until):
            entry.adjustments.append(f"expired: it held until {entry.until}")
        entry.extra_with_when = entry.extra
        entry.when, entry.extra = frontmatter.take_when(entry.extra)
    return entry


def _made_up_description(entry: MemoryFile, written_name: str) -> str:
    """Describe a note by its text. Start with the title if the memory's name is unreadable."""
    title = ""
    if _UNREADABLE_AS_A_NAME.search(unicodedata.normalize("NFC", written_name)):
        title = descriptions.title(entry.body) or text.one_line(entry.title or written_name)
    sentence = descriptions.first_sentence(
        entry.body, known=[entry.name, entry.title, title, *entry.aliases]
    )
    described = (
        ": ".join(filter(None, [title, sentence]))
        or _first_line(entry.body)
        or entry.title
        or entry.name
    )
    return described[: limits.FRONTMATTER_CHARS].strip()


def _take_second_header(entry: MemoryFile) -> None:
    """Move the note's own header out of the body, where a sync tool's header has left it."""
    second, body = frontmatter.split(entry.body)
    if entry.body.startswith("---") and second.others and not second.problem:
        entry.body = trimmed(body)
        entry.extra = frontmatter.joined(entry.extra, second.extra)


def _settle_type(entry: MemoryFile, stated: str) -> None:
    word = stated.partition(" #")[0].strip("'\"[] ").lower()
    if word in MemoryType.values:
        entry.type = word
        return
    prefix = entry.name.partition("-")[0]
    if prefix in MemoryType.values:
        entry.type = prefix
    else:
        entry.type = MemoryType.PROJECT.value
    problem = f"unknown type {quoted(stated)}" if stated else "no type"
    entry.adjustments.append(f"{problem}: set to {entry.type}")


def _first_line(body: str) -> str:
    line = next((line for line in body.split("\n") if re.search(r"\w", line)), "")
    return text.one_line(re.sub(r"^\s*(#+|[-*+>])\s+", "", line))


def _modified(file: File, stated: str) -> datetime:
    """Date a file by its header, else its name, else its time.

    A daily log such as `2026-03-04.md` is dated by its name, since a clone gives every file a new
    time.
    """
    now = timezone.now()
    moment = file.modified or now
    for written in (f"{posixpath.basename(file.path)[:10]}T12:00", stated.upper()):
        with suppress(ValueError):
            moment = datetime.fromisoformat(written)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return min(max(moment, _EARLIEST), now)


def folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).lower()
