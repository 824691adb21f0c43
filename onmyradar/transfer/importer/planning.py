"""Makes the plan of an import: a line for every file, and the changes that they stand for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain

from onmyradar.agents.access import Access, Right
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.memories import capacity
from onmyradar.transfer.file_set import FileSet
from onmyradar.transfer.formats import tree_layout
from onmyradar.transfer.importer import contents, stored
from onmyradar.transfer.importer.choices import Choices
from onmyradar.transfer.importer.contents import Contents
from onmyradar.transfer.importer.document_plan import DocumentChange, DocumentPlanner
from onmyradar.transfer.importer.memory_plan import MemoryChanges, MemoryPlanner
from onmyradar.transfer.importer.stored import Held
from onmyradar.transfer.importer.targets import Assigner, Intake, Target
from onmyradar.transfer.report import RULES_LEFT, Line, Outcome, Question, Report, digest

_WITHOUT_EFFECT = (Outcome.UNCHANGED, Outcome.SKIPPED)


@dataclass
class Step:
    """What the files of one source change in one target."""

    intake: Intake
    held: Held
    documents: list[DocumentChange] = field(default_factory=list)
    memories: MemoryChanges = field(default_factory=MemoryChanges)


@dataclass
class Plan:
    actor: Actor
    reports: list[Report]
    steps: list[Step]

    @property
    def lines(self) -> list[Line]:
        return list(chain.from_iterable(report.lines for report in self.reports))

    @property
    def needs_an_answer(self) -> bool:
        return any(report.needs_an_answer for report in self.reports)

    @property
    def brings_nothing(self) -> bool:
        return not any(report.target or report.why_no_target for report in self.reports)

    @property
    def leaves_rules(self) -> bool:
        return any(RULES_LEFT in line.details for line in self.lines)

    def count(self, *outcomes: Outcome) -> int:
        return sum(line.outcome in outcomes for line in self.lines)

    @property
    def key(self) -> str:
        """Identify what a person sees of the plan.

        Settling a conflict or pruning is chosen beside its line, so it keeps the key.
        """
        seen: list[object] = [(report.target, report.is_new_target) for report in self.reports]
        for line in self.lines:
            if line.versions:
                seen.append((line.path, line.versions.key))
            elif line.outcome == Outcome.PRUNED:
                seen.append((line.path, Outcome.GONE, line.names))
            else:
                seen.append((line.path, line.outcome, line.names))
        return digest(repr(seen))


def make(
    actor: Actor, found: list[FileSet], choices: Choices, on_file: Callable[[], None] = lambda: None
) -> Plan:
    """Read the files and what is stored, and plan. It takes no lock and writes nothing."""
    actor.require_person("import files")
    actor = replace(actor, kind=ActorKind.IMPORT)
    read = []
    for number, each in enumerate(found):
        why = choices.left_because.get(number, "")
        read.append(contents.read(each, takes_rules=choices.takes_rules, left_because=why))
    typed = {
        (tree_layout.is_tree(found[number]), address)
        for number, address in choices.addresses.items()
    }
    directory = stored.directory(actor, read, typed)
    assigner = Assigner(found, read, directory, choices)
    assigner.assign()
    held = {}
    for target in dict.fromkeys(intake.target for intake in assigner.intakes):
        if target.holder:
            wanted = [intake.contents for intake in assigner.intakes if intake.target is target]
            held[target] = stored.held_by(actor, target.holder, wanted)
    return Plan(actor, assigner.reports, plan(actor, assigner, held, on_file))


def plan(
    actor: Actor, assigned: Assigner, held: dict[Target, Held], on_file: Callable[[], None]
) -> list[Step]:
    """Give each intake's report its lines, and return the changes. It queries nothing."""
    intakes, choices = assigned.intakes, assigned.choices
    documents = {target: DocumentPlanner(each, choices) for target, each in held.items()}
    memories = {
        target: MemoryPlanner(actor, target.holder, each, assigned.directory.exported, choices)
        for target, each in held.items()
    }
    steps = []
    asked_about = []
    # Files that are certainly a source's come first, so that no others take their records.
    for intake in sorted(intakes, key=lambda intake: intake.question is not None):
        note_paths = [intake.contents.prefix + note.path for note in intake.contents.notes]
        if intake.target not in held:
            paths = chain(note_paths, *(file.paths for file in intake.contents.documents))
            intake.report.lines += _skipped(paths, "Its agent was deleted here, or is not yours.")
            continue
        step = Step(intake, held[intake.target])
        lines = documents[intake.target].plan(intake, step.documents)
        if _may_write_memory(step.held.rights, intake.contents):
            lines += memories[intake.target].plan(intake, step.memories, on_file)
        else:
            lines += _skipped(note_paths, "You may not change this agent's memory.")
        _add_lines(step, lines)
        _mask_report(step)
        steps.append(step)
        if any(line.outcome not in _WITHOUT_EFFECT for line in lines):
            asked_about.append(intake.question)
    steps = [step for step in steps if _matters(step.intake, asked_about, choices)]
    for step in steps:
        if step.intake.is_whole and _may_write_memory(step.held.rights, step.intake.contents):
            _add_lines(step, memories[step.intake.target].plan_gone(step.intake, step.memories))
    for target, each in held.items():
        _require_room(each, [step.memories for step in steps if step.intake.target is target])
    for report in assigned.reports:
        report.lines.sort(key=lambda line: line.path.lower())
    return steps


def _may_write_memory(rights: Access | None, contents: Contents) -> bool:
    """Refuse someone who may not edit memory, unless they may import the prompt of an export."""
    if rights and not (contents.documents and rights.edits_prompt):
        rights.require(Right.EDIT_MEMORY)
    return rights is None or rights.edits_memory


def _skipped(paths: Iterable[str], reason: str) -> list[Line]:
    return [Line(path, Outcome.SKIPPED, [reason]) for path in paths]


def _add_lines(step: Step, lines: list[Line]) -> None:
    for line in lines:
        if step.intake.report.is_tree:
            line.names = [f"{name} of {step.intake.target.holder.name}" for name in line.names]
    step.intake.report.lines += lines


def _mask_report(step: Step) -> None:
    """Take redacted text out of the report, since an upload's report is stored."""
    masked = step.held.redacted.masked_name
    report = step.intake.report
    if not step.held.redacted.strings:
        return
    report.warnings = list(map(masked, report.warnings))
    for line in report.lines:
        line.path = masked(line.path)
        line.details = list(map(masked, line.details))


def _matters(intake: Intake, asked_about: list[Question | None], choices: Choices) -> bool:
    """Say whether to take a step, and drop its question if not.

    Files that are all here already need no answer, and leave the stored sources as they are.
    """
    question = intake.question
    is_guess = question and question.is_open and intake.earlier
    if not is_guess or question in asked_about or choices.prunes:
        return True
    intake.report.questions = [each for each in intake.report.questions if each is not question]
    return False


def _require_room(held: Held, changes: list[MemoryChanges]) -> None:
    prepared = chain.from_iterable(change.prepared for change in changes)
    more = sum(each.is_new for each in prepared)
    fewer = sum(len(change.deletions) for change in changes)
    capacity.require_room_among(len(held.memories) - fewer, more)
