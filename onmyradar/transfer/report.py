"""Says what an import does with every file. The preview, a dry run and the result show this."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from onmyradar.core import text

DELETED_HERE = "It was deleted here."
RULES_LEFT = "A rule, which your client loads already."


class Outcome(StrEnum):
    CREATED = "created"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    CONFLICT = "conflict"
    SKIPPED = "skipped"
    INDEX = "index"
    LEFT = "left"  # It was found, and not asked for.
    GONE = "gone"  # Its file was deleted, and it is still here.
    PRUNED = "pruned"


class Versions(NamedTuple):
    """A document's content here and in its file."""

    here: dict[str, str]
    file: dict[str, str]

    @property
    def key(self) -> str:
        """Identify both texts, because a choice holds only for the two that the person compared."""
        return digest(json.dumps(self, sort_keys=True))[:24]


@dataclass
class Line:
    path: str  # One note of a file that holds several is written `MEMORY.md/hosting.md`.
    outcome: Outcome
    # These say how it was adjusted, or why it was left.
    details: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    versions: Versions | None = None  # These are set for a conflict, also once a side is chosen.

    @property
    def adjusted(self) -> bool:
        return self.outcome in (Outcome.CREATED, Outcome.UPDATED) and bool(self.details)


class Option(NamedTuple):
    """A stored source that some files may be an update of."""

    source_id: int
    address: str
    phrase: str


@dataclass
class Question:
    """Asks whether some files are a new source, or an update of a stored one."""

    number: int  # This is their place among the import's file sets.
    label: str
    options: list[Option]
    chosen: int | None  # The plan takes them for this source, and None stands for a new one.
    is_open: bool  # The person has not said, so `chosen` is only the likely answer.


@dataclass
class Report:
    """The part of an import that goes into one agent or company."""

    numbers: list[int]  # These are the places of its file sets in the import.
    title: str = ""
    is_tree: bool = False
    target: str = ""  # This is the agent's address, or the company's name.
    company_id: int | None = None
    is_new_target: bool = False
    why_no_target: str = ""  # If this is set, the person has to give a name.
    questions: list[Question] = field(default_factory=list)
    file_count: int = 0
    lines: list[Line] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def count(self, outcome: Outcome) -> int:
        return sum(line.outcome == outcome for line in self.lines)

    @property
    def needs_an_answer(self) -> bool:
        return bool(self.why_no_target) or any(question.is_open for question in self.questions)

    @property
    def target_phrase(self) -> str:
        noun = "company" if self.is_tree else "agent"
        if self.is_new_target:
            return f"the new {noun} {self.target}"
        return self.target

    @property
    def summary(self) -> str:
        counts = Counter(line.outcome for line in self.lines)
        parts = [f"{counts[outcome]:,} {outcome}" for outcome in Outcome if counts[outcome]]
        adjusted = sum(line.adjusted for line in self.lines)
        summary = f"{text.counted(self.file_count, 'file')}: {', '.join(parts)}"
        if adjusted:
            return f"{summary} ({adjusted:,} adjusted)"
        return summary


def digest(value: str) -> str:
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()
