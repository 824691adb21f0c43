"""What an import did with every file."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from onmyradar.core import text

CHANGED_IN_BOTH = "It changed both in the file and here, so both were left as they are."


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


@dataclass(frozen=True)
class Line:
    path: str
    outcome: Outcome
    names: list[str]
    details: list[str]  # How it was adjusted, or why it was left.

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

    def add(self, path: str, outcome: Outcome, *, names: Iterable[str] = (), details: Iterable[str] = ()) -> None:
        self.lines.append(Line(text.one_line(path), outcome, list(names), list(details)))

    def skip(self, path: str, reason: object) -> None:
        self.add(path, Outcome.SKIPPED, details=[str(reason)])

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
