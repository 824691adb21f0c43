"""Holds the person's choices for an import, and the rule for a file that is imported again."""

from dataclasses import dataclass, field
from enum import StrEnum

from onmyradar.core.refusals import Invalid
from onmyradar.transfer.file_set import FileSet
from onmyradar.transfer.formats import memory_files, tree_layout
from onmyradar.transfer.report import Line, Outcome, Versions


class Answer(StrEnum):
    """These answer whether files are a source that was imported before. A source's id does too."""

    UPDATE = "update"
    NEW = "new"


class Side(StrEnum):
    FILE = "file"
    MINE = "mine"


@dataclass
class Choices:
    # The keys of these three are the places of file sets in the import.
    addresses: dict[int, str] = field(default_factory=dict)
    answers: dict[int, str] = field(default_factory=dict)
    left_because: dict[int, str] = field(default_factory=dict)
    sides: dict[str, str] = field(default_factory=dict)  # The `Side` that wins, by `Versions.key`.
    side: str = ""  # This side wins every other conflict.
    prunes: bool = False
    takes_rules: bool = False

    def aim(self, found: list[FileSet], *, agent: str, company: str, answer: str) -> None:
        """Apply the command's options. With a name, only what can go under it is imported."""
        filled = [each for each in found if each.files]
        trees = list(filter(tree_layout.is_tree, filled))
        if company and not trees:
            raise Invalid(
                "--company is for an .agents tree, and none was found there. Use --agent."
            )
        if agent and not company and trees and trees == filled:
            raise Invalid(
                "This is an .agents tree, which becomes a company. "
                "Use --company instead of --agent."
            )
        for number, each in enumerate(found):
            noun, address = "agent", agent
            if tree_layout.is_tree(each):
                noun, address = "company", company
            self.answers[number] = answer
            if address and not (each.is_side and len(filled) > 1):
                self.addresses[number] = address
            elif agent or company:
                option = "--agent" if agent else "--company"
                self.left_because[number] = (
                    f"It belongs in another {noun}. Import without {option}."
                )

    def settle(self, line: Line, versions: Versions, *, changed_here: bool) -> None:
        """Give its outcome to the line of a changed file, whatever kind of document that became."""
        if memory_files.as_read(versions.here) == memory_files.as_read(versions.file):
            line.outcome = Outcome.UNCHANGED
            line.details = []
            return
        line.outcome = Outcome.UPDATED
        if not changed_here:
            return
        line.versions = versions
        side = self.sides.get(versions.key, self.side)
        if side == Side.MINE:
            line.outcome = Outcome.UNCHANGED
            line.details = ["The text here was kept."]
        elif side != Side.FILE:
            line.outcome = Outcome.CONFLICT
            line.details = ["It changed both in the file and here, so both were left as they are."]
