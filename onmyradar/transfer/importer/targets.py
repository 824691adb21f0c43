"""Decides where each set of files goes, and which stored source it is. What is not certain is a question."""

from collections import Counter
from copy import copy
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.squads.models import Company, Squad
from onmyradar.transfer.file_set import FileSet
from onmyradar.transfer.formats import tree_layout
from onmyradar.transfer.formats.frontmatter import Header
from onmyradar.transfer.importer.choices import Answer, Choices
from onmyradar.transfer.importer.contents import Contents
from onmyradar.transfer.importer.stored import Directory
from onmyradar.transfer.models import Source
from onmyradar.transfer.report import Option, Question, Report

_OWN_EXPORTS = "its own exports"  # This is the name and the place of that source.


@dataclass(eq=False)
class Target:
    """An agent, squad or company that the import writes to."""

    holder: Any  # It is unsaved if the import creates it.
    parent: "Target | None" = None  # This is a squad's company, or the squad of a tree's agent.
    folder: str = ""  # This is set for a tree's agent that has to be recorded, and perhaps seated.
    header: Header = field(default_factory=Header)


@dataclass(eq=False)
class Intake:
    """The files of one source that go to one target."""

    report: Report
    contents: Contents
    target: Target
    source: Source  # It is unsaved if it is new.
    earlier: Source | None  # The files are compared with what this one brought.
    is_whole: bool
    question: Question | None = None


class _Likeness(NamedTuple):
    same_texts: int
    same_names: int
    source: Any


class Assigner:
    def __init__(
        self, found: list[FileSet], contents: list[Contents], directory: Directory, choices: Choices
    ) -> None:
        self._found = list(map(copy, found))  # An export is renamed below, for this plan only.
        self._contents = contents
        self._directory = directory
        self._choices = choices
        self._targets: dict[object, Target] = {}
        self._projects: dict[Target, str] = {}
        self._homes = {number: self._at_its_place(number) for number in range(len(found))}
        self._used = {source.pk for source in self._homes.values() if source}
        self.reports: list[Report] = []
        self.intakes: list[Intake] = []

    def assign(self) -> None:
        """A project's sources go to one agent, except one that is already in another."""
        keys = [(each.project, each.name, tree_layout.is_tree(each)) for each in self._found]
        usual = {
            keys[number]: home.holder for number, home in reversed(self._homes.items()) if home
        }
        groups: dict[object, list[int]] = {}
        for number, home in self._homes.items():
            holder = home.holder if home else usual.get(keys[number])
            groups.setdefault((keys[number], holder), []).append(number)
        for numbers in groups.values():
            self._assign_group(numbers)

    def _typed(self, number: int) -> Agent | Company | None:
        address = self._choices.addresses.get(number, "")
        return self._directory.typed.get((tree_layout.is_tree(self._found[number]), address))

    def _namesake(self, found: FileSet) -> Any:
        holders = (
            self._directory.companies if tree_layout.is_tree(found) else self._directory.agents
        )
        named = [each for each in holders if each.name == found.name]
        return min(named, key=lambda each: each.owner_id != self._directory.user.pk, default=None)

    def _at_its_place(self, number: int) -> Source | None:
        """Return the source with the same path. Of several, only the one in the agent that is meant counts."""
        found = self._found[number]
        there = [
            source
            for source in self._sources_for(found)
            if found.place and source.place == found.place
        ]
        meant = self._typed(number)
        if meant or len(there) > 1:
            there = [
                source for source in there if source.holder == (meant or self._namesake(found))
            ]
        return next(iter(there), None)

    def _sources_for(self, found: FileSet) -> list[Any]:
        return [
            source
            for source in self._directory.sources
            if bool(source.company) == tree_layout.is_tree(found)
        ]

    def _assign_group(self, numbers: list[int]) -> None:
        first = self._found[numbers[0]]
        report = Report(numbers, first.name or first.label, tree_layout.is_tree(first))
        self.reports.append(report)
        for number in numbers:
            report.file_count += len(self._found[number].files) + len(self._found[number].skipped)
            report.lines += self._contents[number].lines
            report.warnings += self._contents[number].warnings
        holder = self._typed(numbers[0])
        decided = {}
        for number in sorted(numbers, key=lambda number: self._homes[number] is None):
            if not self._contents[number].is_empty:
                earlier, _ = decided[number] = self._earlier(number, holder)
                if earlier:
                    holder = holder or earlier.holder
        if decided:
            holder = holder or self._by_name(report, numbers)
            is_new_agent = isinstance(holder, Agent) and holder.pk is None
            if is_new_agent and holder.name in self._directory.former_names:
                report.why_no_target = f"{holder} still leads to an agent that you transferred."
                holder = Agent(owner=self._directory.user)
            target = self._target(holder)
            self._projects.setdefault(target, first.project)
            report.target = str(target.holder) if target.holder.name else ""
            report.is_new_target = target.holder.pk is None
            report.company_id = target.holder.pk if report.is_tree else None
        for number in sorted(decided):
            self._add_intakes(report, number, target, *decided[number])

    def _earlier(self, number: int, holder: Any) -> tuple[Source | None, Question | None]:
        """Return the stored source that the files are taken for, and the question if that needs an answer."""
        found = self._found[number]
        home = self._homes[number]
        if home and holder in (None, home.holder):
            return home, None
        meant = holder or self._namesake(found)
        if self._is_export_of(meant, self._contents[number]):
            found.label = found.place = _OWN_EXPORTS
            own = [
                each
                for each in self._directory.sources
                if (each.holder, each.place) == (meant, _OWN_EXPORTS)
            ]
            return next(iter(own), Source(agent=meant)), None
        candidates = self._candidates(number, holder)
        if not candidates:
            return None, None
        answers: dict[str, Any] = {str(each.source.pk): each.source for each in candidates} | {
            Answer.NEW: None
        }
        best = candidates[0]
        if len({each.source.holder for each in candidates}) == 1:
            answers[Answer.UPDATE] = best.source
        likely = best.source if _is_likely(best, found, len(self._contents[number].notes)) else None
        answer = self._choices.answers.get(number, "")
        source = answers.get(answer, likely)
        options = list(map(_option, candidates))
        return source, Question(
            number, found.label, options, source and source.pk, is_open=answer not in answers
        )

    def _is_export_of(self, holder: Any, contents: Contents) -> bool:
        """Say whether every dated file has the exact time of a revision of its memory."""
        dated = [(note.name, note.modified) for note in contents.notes if note.states_date]
        if not (isinstance(holder, Agent) and contents.manifest and dated):
            return False
        return all((holder.pk, name, at) in self._directory.exported for name, at in dated)

    def _candidates(self, number: int, holder: Any) -> list[_Likeness]:
        """List the sources that the files could be an update of, the likeliest first."""
        found = self._found[number]
        contents = self._contents[number]
        notes = [note for part in (contents, *contents.members.values()) for note in part.notes]
        digests = [each.digests for note in notes for each in (note, *note.sections)]
        names = {each.name_digest for each in digests}
        texts = {each.body_digest for each in digests}
        # A record that a file at a known place accounts for says nothing about these files.
        spoken_for = set()
        for other, home in self._homes.items():
            spoken_for |= {
                (home.pk, note.digests.path_digest) for note in self._contents[other].notes if home
            }
        free = [
            each
            for each in self._directory.alike
            if (each.source_id, each.path_digest) not in spoken_for
        ]
        same_names = Counter(each.source_id for each in free if each.name_digest in names)
        same_texts = Counter(each.source_id for each in free if each.body_digest in texts)
        candidates = []
        for source in self._sources_for(found):
            likeness = _Likeness(same_texts[source.pk], same_names[source.pk], source)
            has_a_file = likeness.same_texts or likeness.same_names
            if holder:
                is_candidate = source.holder == holder and (has_a_file or source.company)
            elif found.name:
                is_candidate = source.holder == self._namesake(found) and (
                    has_a_file or not _is_of(source, found)
                )
                # One file that two projects share, such as a note on the person, says too little.
                needed = min(len(notes) / 2, max(source.file_count / 2, 1))
                is_candidate = is_candidate or likeness.same_texts > needed
            else:
                is_candidate = has_a_file or source.company
            if is_candidate:
                candidates.append(likeness)
        return sorted(candidates, key=lambda each: (-each.same_texts, -each.same_names))

    def _by_name(self, report: Report, numbers: list[int]) -> Agent | Company:
        """Return the agent or company with the project's name. If that will not do, the report says why."""
        found = self._found[numbers[0]]
        model = Company if report.is_tree else Agent
        holder = self._namesake(found) or model(owner=self._directory.user, name=found.name)
        others = [
            source
            for source in self._directory.sources
            if source.holder == holder and not _is_of(source, found)
        ]
        is_taken = self._projects.get(self._target(holder), found.project) != found.project
        if not found.name:
            report.why_no_target = "These files do not say which project they belong to."
        elif (
            others
            or is_taken
            or (self._contents[numbers[0]].manifest and getattr(holder, "has_memories", False))
        ):
            report.why_no_target = f"{holder} already holds what came from another source."
        return model(owner=self._directory.user) if report.why_no_target else holder

    def _target(self, holder: Any, parent: Target | None = None) -> Target:
        key = (
            type(holder),
            holder.pk or (holder.name, parent if isinstance(holder, Squad) else None),
        )
        return self._targets.setdefault(key if holder.name else object(), Target(holder, parent))

    def _add_intakes(
        self,
        report: Report,
        number: int,
        target: Target,
        earlier: Source | None,
        question: Question | None,
    ) -> None:
        found = self._found[number]
        contents = self._contents[number]
        # Two sets of files cannot both go on as one source, so the second becomes a source of its own.
        is_continued = earlier is not None and (
            earlier is self._homes[number] or earlier.pk not in self._used
        )
        source = copy(earlier) if earlier and is_continued else Source()
        self._used.add(source.pk or 0)
        if earlier is None or earlier is not self._homes[number]:
            source.name = found.label
            source.place = found.place or source.place
        report.questions += filter(None, [question])
        self.intakes.append(
            Intake(report, contents, target, source, earlier, found.is_whole, question)
        )
        repeated = {
            name for name, uses in Counter(name for _, name in contents.members).items() if uses > 1
        }
        for (squad_name, name), member in contents.members.items():
            report.lines += member.lines
            report.warnings += member.warnings
            squads = [
                each for each in self._directory.squads if each.company_id == target.holder.pk
            ]
            squad = self._target(
                next((each for each in squads if each.name == squad_name), Squad(name=squad_name)),
                target,
            )
            within = (
                self._tree_agent(squad, name, member.header, is_repeated=name in repeated)
                if name
                else squad
            )
            self.intakes.append(Intake(report, member, within, source, earlier, True, question))

    def _tree_agent(self, squad: Target, name: str, header: Header, *, is_repeated: bool) -> Target:
        """Return the agent that this folder became before, else its namesake in the squad, else a new one.

        One that has been deleted, or is someone else's by now, gives a target without a holder.
        """
        own = {agent.pk: agent for agent in self._directory.agents}
        for known in self._directory.tree_agents:
            if (known.squad_id, known.folder) == (squad.holder.pk, name):
                return self._target(own[known.agent_id]) if known.agent_id in own else Target(None)
        seated = [
            each
            for each in own.values()
            if hasattr(each, "seat") and each.seat.squad_id == squad.holder.pk
        ]
        agent = next((each for each in seated if each.name == name), None)
        if agent is None:
            planned = [
                each.holder for each in self._targets.values() if isinstance(each.holder, Agent)
            ]
            taken = {each.name for each in (*own.values(), *planned)} | self._directory.former_names
            longer = text.slugify(f"{squad.holder.name}-{name}")
            options = chain([longer if is_repeated else name, longer], text.numbered(longer))
            description = text.shorten(
                text.one_line(header.values.get("description", "")), limits.DESCRIPTION_CHARS
            )
            free = next(option for option in options if option not in taken)
            agent = Agent(owner=self._directory.user, name=free, description=description)
        target = self._target(agent)
        target.parent, target.folder, target.header = squad, name, header
        self._projects.setdefault(target, tree_layout.TREE_FOLDER)
        return target


def _is_of(source: Source, found: FileSet) -> bool:
    """Say whether a source lies in the same project as these files."""
    return bool(found.place) and f"{source.place}/".startswith(f"{found.project}/")


def _is_likely(likeness: _Likeness, found: FileSet, note_count: int) -> bool:
    """This only preselects an answer. Two paths that differ count against it, unless most of the text is the same."""
    source = likeness.source
    if 2 * likeness.same_texts > source.file_count or 0 < note_count <= likeness.same_texts:
        return True
    if not found.name or (found.place and source.place):
        return False
    return bool(source.company) or (
        source.name == found.label and 2 * likeness.same_names > source.file_count
    )


def _option(likeness: _Likeness) -> Option:
    """The phrase has no path, since that may be on a collaborator's machine."""
    source = likeness.source
    files = f"{text.counted(likeness.same_names, 'file')} of the same name, {likeness.same_texts:,} with the same text"
    return Option(source.pk, str(source.holder), f"{source.name} in {source.holder} ({files})")
