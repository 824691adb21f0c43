"""The import of all that was found, in one transaction: a part for each agent or company."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from django.db import DatabaseError, transaction

from onmyradar.core import memo
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.search import index
from onmyradar.transfer import rehearsal
from onmyradar.transfer.formats import tree_layout
from onmyradar.transfer.importer import projects, targets
from onmyradar.transfer.importer.again import Choices
from onmyradar.transfer.importer.earlier import Unsure
from onmyradar.transfer.importer.importing import Import
from onmyradar.transfer.report import RULES_LEFT, Outcome, Progress, Report
from onmyradar.transfer.source import Source

logger = logging.getLogger(__name__)


@dataclass
class Part:
    sources: list[Source]
    address: str = ""
    answer: str = ""
    left_because: str = ""
    report: Report = field(default_factory=Report)

    @property
    def is_tree(self) -> bool:
        return tree_layout.is_tree(self.sources[0])

    @property
    def is_side(self) -> bool:
        return self.sources[0].is_side


def parts_of(actor: Actor, sources: list[Source]) -> list[Part]:
    """A project's sources go to one agent, except one that is already in another."""
    parts: dict[object, Part] = {}
    for source in sources:
        elsewhere = [agent.pk for agent in targets.holding(actor, source) if agent.name != source.name]
        key = (source.project, source.name, tree_layout.is_tree(source), *elsewhere)
        parts.setdefault(key, Part([])).sources.append(source)
    return list(parts.values())


def parts_in_upload(actor: Actor, uploaded: Sequence[Source]) -> list[Part]:
    """A source that has a place was sorted out of its project before it was sent."""
    sorted_out = ([source] if source.place else projects.in_upload(source) for source in uploaded)
    return parts_of(actor, [source for sources in sorted_out for source in sources])


def aim(parts: list[Part], *, agent: str, company: str, answer: str) -> None:
    """Applies the command's options. With a name, only what can go under that name is imported."""
    trees = [part for part in parts if part.is_tree]
    if company and not trees:
        raise Invalid("--company is for an .agents tree, and none was found there. Use --agent.")
    if agent and not company and trees and trees == parts:
        raise Invalid("This is an .agents tree, which becomes a company. Use --company instead of --agent.")
    for part in parts:
        part.answer = answer
        part.address = company if part.is_tree else agent
        if (agent or company) and (part.is_side or not part.address):
            noun = "company" if part.is_tree else "agent"
            part.left_because = f"It belongs in another {noun}. Import without --{'agent' if agent else 'company'}."


@dataclass
class Batch:
    """Nothing is kept of a dry run, or while any part has a question."""

    actor: Actor
    parts: list[Part]
    choices: Choices = field(default_factory=Choices)
    dry_run: bool = False

    @property
    def reports(self) -> list[Report]:
        return [part.report for part in self.parts]

    @property
    def has_questions(self) -> bool:
        return any(report.question for report in self.reports)

    @property
    def brings_nothing(self) -> bool:
        return not self.has_questions and all(report.brings_nothing for report in self.reports)

    @property
    def has_rules_to_offer(self) -> bool:
        return any(_is_found_rules(source) for part in self.parts for source in part.sources)

    @property
    def gone_count(self) -> int:
        return sum(report.count(Outcome.GONE) + report.count(Outcome.PRUNED) for report in self.reports)

    def steps(self) -> Iterator[Progress]:
        """Rehearses the import, which is all that a dry run does. That leaves little to do under the lock."""
        with memo.remembering():
            with rehearsal.on_copies(self.actor):
                yield from self._take_all()
            if self.dry_run or self.has_questions:
                return
            with transaction.atomic(), index.postponed():
                list(self._take_all())  # Not yielded, or the lock would wait for whoever watches.
                transaction.set_rollback(self.has_questions)
        try:
            index.catch_up()
        except DatabaseError as error:  # The import has succeeded all the same.
            logger.error("The import will be indexed within an hour. It could not be now: %s", error)

    def _take_all(self) -> Iterator[Progress]:
        for part in self.parts:
            part.report = Report()
            try:
                with transaction.atomic():
                    yield from self._take(part)
            except Unsure as unsure:
                part.report = Report(question=unsure.question)

    def _take(self, part: Part) -> Iterator[Progress]:
        choices = replace(self.choices, answer=part.answer)
        siblings: list[str] = []
        for source in part.sources:
            report = Report()
            if source.is_left_out:
                for path, reason in source.skipped:
                    report.skip(path, reason)
            elif why := part.left_because or _why_rules_are_left(source, choices):
                for file in source.files:
                    report.add(file.path, Outcome.LEFT, details=[why])
            else:
                address = part.report.target or part.address
                yield from Import(
                    self.actor, source, address, report=report, choices=choices, siblings=siblings
                ).steps()
            is_one_of_several = len(self.parts) > 1 or len(part.sources) > 1 or source.holds_rules
            _absorb(part.report, report, _prefix(source) if is_one_of_several else "")


def _is_found_rules(source: Source) -> bool:
    return source.holds_rules and bool(source.place)


def _why_rules_are_left(source: Source, choices: Choices) -> str:
    if _is_found_rules(source) and not choices.takes_rules:
        return RULES_LEFT
    return ""


def _prefix(source: Source) -> str:
    is_in_the_paths = any(file.path.split("/")[0] == source.place.split("/")[-1] for file in source.files)
    folder = source.place.rpartition("/")[0] if is_in_the_paths else source.place
    return "" if folder in ("", projects.TOP) else f"{folder}/"


def _absorb(whole: Report, report: Report, prefix: str) -> None:
    if not (whole.target or report.brings_nothing):
        whole.target = report.target
        whole.company_id = report.company_id
        whole.is_new_target = report.is_new_target
    whole.lines += [replace(line, path=prefix + line.path) for line in report.lines]
    whole.warnings += report.warnings
