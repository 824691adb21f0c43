"""The one rule for importing a file again, whatever kind of document it became, and what the person has chosen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

from onmyradar.transfer.formats import memory_files
from onmyradar.transfer.report import CHANGED_IN_BOTH, KEPT_MINE, Outcome, Versions


class Answer(StrEnum):
    """To the question whether a source is one that was imported before."""

    UPDATE = "update"
    NEW = "new"


class Side(StrEnum):
    FILE = "file"
    MINE = "mine"


class Verdict(Enum):
    LEAVE = auto()  # The file has not changed.
    AGREE = auto()  # Both say the same.
    TAKE = auto()
    KEEP = auto()
    ASK = auto()

    @property
    def outcome(self) -> Outcome:
        return {Verdict.TAKE: Outcome.UPDATED, Verdict.ASK: Outcome.CONFLICT}.get(self, Outcome.UNCHANGED)

    @property
    def details(self) -> list[str]:
        return {Verdict.KEEP: [KEPT_MINE], Verdict.ASK: [CHANGED_IN_BOTH]}.get(self, [])


@dataclass(frozen=True)
class Choices:
    answer: str = ""  # An `Answer`.
    sides: Mapping[str, str] = field(default_factory=dict)  # The `Side` that wins, by `Versions.key`.
    side: str = ""  # The one that wins every other conflict.
    prunes: bool = False
    takes_rules: bool = False

    def decide(self, versions: Versions, *, file_changed: bool, changed_here: bool) -> Verdict:
        if not file_changed:
            return Verdict.LEAVE
        if memory_files.as_read(versions.here) == memory_files.as_read(versions.file):
            return Verdict.AGREE
        side = self.sides.get(versions.key, self.side) if changed_here else Side.FILE
        if side == Side.FILE:
            return Verdict.TAKE
        return Verdict.KEEP if side == Side.MINE else Verdict.ASK
