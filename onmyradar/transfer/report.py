"""What an import did with every file."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from onmyradar.core import text
from onmyradar.transfer.source import is_manifest

CHANGED_IN_BOTH = "It changed both in the file and here, so both were left as they are."
DELETED_HERE = "It was deleted here."
RULES_LEFT = "A rule, which your client loads already."
KEPT_MINE = "The text here was kept."


class Progress(NamedTuple):
    done: int
    total: int


class Outcome(StrEnum):
    CREATED = "created"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    CONFLICT = "conflict"
    SKIPPED = "skipped"
    INDEX = "index"
    LEFT = "left"  # Found, and not asked for.
    GONE = "gone"  # Deleted at the source, and still here.
    PRUNED = "pruned"


@dataclass(frozen=True)
class Versions:
    """A document's content here and in its file."""

    here: dict[str, str]
    file: dict[str, str]

    @property
    def key(self) -> str:
        """A choice holds only for the two texts that the person compared."""
        return hashlib.sha256(json.dumps([self.here, self.file], sort_keys=True).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Namesake:
    """An earlier import that the source may repeat."""

    address: str
    phrase: str


@dataclass(frozen=True)
class Question:
    why: str
    namesakes: list[Namesake]
    needs_name: bool


@dataclass(frozen=True)
class Line:
    path: str
    outcome: Outcome
    names: list[str]
    details: list[str]  # How it was adjusted, or why it was left.
    versions: Versions | None = None  # Of a conflict.

    @property
    def adjusted(self) -> bool:
        return self.outcome in (Outcome.CREATED, Outcome.UPDATED) and bool(self.details)


@dataclass
class Report:
    target: str = ""  # The agent's address, or the company's name.
    company_id: int | None = None
    is_new_target: bool = False
    lines: list[Line] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    question: Question | None = None

    def add(
        self,
        path: str,
        outcome: Outcome,
        *,
        names: Iterable[str] = (),
        details: Iterable[str] = (),
        versions: Versions | None = None,
    ) -> None:
        versions = versions if outcome == Outcome.CONFLICT else None
        self.lines.append(Line(text.one_line(path), outcome, list(names), list(details), versions))

    def skip(self, path: str, reason: object) -> None:
        self.add(path, Outcome.SKIPPED, details=[str(reason)])

    def count(self, outcome: Outcome) -> int:
        return sum(line.outcome == outcome for line in self.lines)

    @property
    def brings_nothing(self) -> bool:
        """Nothing was read that is, or once was, a document here."""
        passed_over = (Outcome.SKIPPED, Outcome.LEFT, Outcome.INDEX)
        is_export = any(is_manifest(line.path) and line.outcome == Outcome.INDEX for line in self.lines)
        return not is_export and all(
            line.outcome in passed_over and DELETED_HERE not in line.details for line in self.lines
        )

    @property
    def target_phrase(self) -> str:
        noun = "company" if self.company_id else "agent"
        return f"the new {noun} {self.target}" if self.is_new_target else self.target

    @property
    def summary(self) -> str:
        counts = Counter(line.outcome for line in self.lines)
        parts = [f"{counts[outcome]:,} {outcome}" for outcome in Outcome if counts[outcome]]
        adjusted = sum(line.adjusted for line in self.lines)
        summary = f"{text.counted(len(self.lines), 'file')}: {', '.join(parts)}"
        return f"{summary} ({adjusted:,} adjusted)" if adjusted else summary
