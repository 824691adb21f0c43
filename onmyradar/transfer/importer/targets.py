"""Decides where each set of files goes and which stored source it is, or asks if unsure."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.squads.models import Company, Squad
from onmyradar.transfer.file_set import FileSet
from onmyradar.transfer.formats import memory_files, tree_layout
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


_Origin = tuple[Source | None, Question | None]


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
        self.directory = directory
        self.choices = choices
        self._targets: dict[object, Target] = {}
        self._projects: dict[Target, str] = {}
        self._homes = {number: self._at_its_place(number) for number in range(len(found))}
        self._used = {source.pk for source in self._homes.values() if source}
        self.reports: list[Report] = []
        self.intakes: list[Intake] = []

    def assign(self) -> None:
        """Send a project's sources to one agent, except one that is already in another."""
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
        address = self.choices.addresses.get(number, "")
        return self.directory.typed.get((tree_layout.is_tree(self._found[number]), address))

    def _namesake(self, found: FileSet) -> Any:
        holders: Sequence[Agent | Company] = self.directory.agents
        if tree_layout.is_tree(found):
            holders = self.directory.companies
        named = [each for each in holders if each.name == found.name]
        return min(named, key=lambda each: each.owner_id != self.directory.user.pk, default=None)

    def _at_its_place(self, number: int) -> Source | None:
        """Return the source with the same path. Of several, take the one in the agent meant."""
        found = self._found[number]
        if not found.place:
            return None
        there = [source for source in self._sources_for(found) if source.place == found.place]
        meant = self._typed(number)
        if meant or len(there) > 1:
            there = [
                source for source in there if source.holder == (meant or self._namesake(found))
            ]
        return next(iter(there), None)

    def _sources_for(self, found: FileSet) -> list[Any]:
        return [
            source
            for source in self.directory.sources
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
            if is_new_agent and holder.name in self.directory.former_names:
                report.why_no_target = f"{holder} still leads to an agent that you transferred."
                holder = Agent(owner=self.directory.user)
            target = self._target(holder)
            self._projects.setdefault(target, first.project)
            report.target = str(target.holder) if target.holder.name else ""
            report.is_new_target = target.holder.pk is None
            report.company_id = target.holder.pk if report.is_tree else None
        for number in sorted(decided):
            self._add_intakes(report, number, target, decided[number])

    def _earlier(self, number: int, holder: Any) -> _Origin:
        """Return the stored source that the files are taken for, and any question about that."""
        found = self._found[number]
        home = self._homes[number]
        if home and holder in (None, home.holder):
            return home, None
        meant = holder or self._namesake(found)
        if self._is_export_of(meant, self._contents[number]):
            found.label = found.place = _OWN_EXPORTS
            own = [
                each
                for each in self.directory.sources
                if (each.holder, each.place) == (meant, _OWN_EXPORTS)
            ]
            return next(iter(own), Source(agent=meant)), None
        candidates = self._candidates(number, holder)
        if not candidates:
            return None, None
        answers: dict[str, Any] = {str(each.source.pk): each.source for each in candidates}
        answers[Answer.NEW] = None
        best = candidates[0]
        if len({each.source.holder for each in candidates}) == 1:
            answers[Answer.UPDATE] = best.source
        if _is_likely(best, found, len(self._contents[number].notes)):
            likely = best.source
        else:
            likely = None
        answer = self.choices.answers.get(number, "")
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
        return all((holder.pk, name, at) in self.directory.exported for name, at in dated)

    def _candidates(self, number: int, holder: Any) -> list[_Likeness]:
        """List the sources that the files could be an update of, the likeliest first."""
        found = self._found[number]
        contents = self._contents[number]
        notes = contents.all_notes
        digests = [note.digests for note in memory_files.with_sections(notes)]
        names = {each.name_digest for each in digests}
        texts = {each.body_digest for each in digests}
        # A record that a file at a known place accounts for says nothing about these files.
        spoken_for = set()
        for other, home in self._homes.items():
            if home:
                notes_there = self._contents[other].notes
                spoken_for |= {(home.pk, note.digests.path_digest) for note in notes_there}
        free = [
            each
            for each in self.directory.alike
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
                in_namesake = source.holder == self._namesake(found)
                is_candidate = in_namesake and (has_a_file or not _is_of(source, found))
                # One file that two projects share, such as a note on the person, says too little.
                needed = min(len(notes) / 2, max(source.file_count / 2, 1))
                is_candidate = is_candidate or likeness.same_texts > needed
            else:
                is_candidate = has_a_file or source.company
            if is_candidate:
                candidates.append(likeness)
        return sorted(candidates, key=lambda each: (-each.same_texts, -each.same_names))

    def _by_name(self, report: Report, numbers: list[int]) -> Agent | Company:
        """Return the agent or company with the project's name, or say in the report why not."""
        found = self._found[numbers[0]]
        model = Company if report.is_tree else Agent
        holder = self._namesake(found) or model(owner=self.directory.user, name=found.name)
        others = [
            source
            for source in self.directory.sources
            if source.holder == holder and not _is_of(source, found)
        ]
        is_taken = self._projects.get(self._target(holder), found.project) != found.project
        has_memories = getattr(holder, "has_memories", False)
        is_second_export = has_memories and self._contents[numbers[0]].manifest
        if not found.name:
            report.why_no_target = "These files do not say which project they belong to."
        elif others or is_taken or is_second_export:
            report.why_no_target = f"{holder} already holds what came from another source."
        if report.why_no_target:
            return model(owner=self.directory.user)
        return holder

    def _target(self, holder: Any, parent: Target | None = None) -> Target:
        target = Target(holder, parent)
        if not holder.name:  # It stands in for one that the person has yet to name.
            return target
        company = parent if isinstance(holder, Squad) else None
        return self._targets.setdefault((type(holder), holder.pk or (holder.name, company)), target)

    def _add_intakes(self, report: Report, number: int, target: Target, origin: _Origin) -> None:
        earlier, question = origin
        found = self._found[number]
        contents = self._contents[number]
        # Two sets of files cannot both go on as one source, so the second becomes a new one.
        source = Source()
        if earlier and (earlier is self._homes[number] or earlier.pk not in self._used):
            source = copy(earlier)
        self._used.add(source.pk or 0)
        if earlier is None or earlier is not self._homes[number]:
            source.name = found.label
            source.place = found.place or source.place
        report.questions += filter(None, [question])
        self.intakes.append(
            Intake(report, contents, target, source, earlier, found.is_whole, question)
        )
        uses = Counter(name for _, name in contents.members)
        squads = {(each.company_id, each.name): each for each in self.directory.squads}
        for (squad_name, name), member in contents.members.items():
            report.lines += member.lines
            report.warnings += member.warnings
            squad = squads.get((target.holder.pk, squad_name)) or Squad(name=squad_name)
            within = self._target(squad, target)
            if name:
                within = self._tree_agent(within, name, member.header, is_repeated=uses[name] > 1)
            self.intakes.append(Intake(report, member, within, source, earlier, True, question))

    def _tree_agent(self, squad: Target, name: str, header: Header, *, is_repeated: bool) -> Target:
        """Return the agent that this folder became, or its namesake in the squad, or a new one.

        One that has been deleted, or is someone else's by now, gives a target without a holder.
        """
        own = {agent.pk: agent for agent in self.directory.agents}
        for known in self.directory.tree_agents:
            if (known.squad_id, known.folder) == (squad.holder.pk, name):
                if known.agent_id in own:
                    return self._target(own[known.agent_id])
                return Target(None)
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
            taken = {each.name for each in (*own.values(), *planned)} | self.directory.former_names
            longer = text.slugify(f"{squad.holder.name}-{name}")
            options = chain([longer if is_repeated else name, longer], text.numbered(longer))
            description = text.shorten(
                text.one_line(header.values.get("description", "")), limits.DESCRIPTION_CHARS
            )
            free = next(option for option in options if option not in taken)
            agent = Agent(owner=self.directory.user, name=free, description=description)
        target = self._target(agent)
        target.parent, target.folder, target.header = squad, name, header
        self._projects.setdefault(target, tree_layout.TREE_FOLDER)
        return target


def _is_of(source: Source, found: FileSet) -> bool:
    """Say whether a source lies in the same project as these files."""
    return bool(found.place) and f"{source.place}/".startswith(f"{found.project}/")


def _is_likely(likeness: _Likeness, found: FileSet, note_count: int) -> bool:
    """Say whether to preselect an update. Another path needs mostly the same text for that."""
    source = likeness.source
    if 2 * likeness.same_texts > source.file_count or 0 < note_count <= likeness.same_texts:
        return True
    if not found.name or (found.place and source.place):
        return False
    return bool(source.company) or (
        source.name == found.label and 2 * likeness.same_names > source.file_count
    )


def _option(likeness: _Likeness) -> Option:
    """Describe a source without its path, since that may be on a collaborator's machine."""
    source = likeness.source
    names = text.counted(likeness.same_names, "file")
    files = f"{names} of the same name, {likeness.same_texts:,} with the same text"
    return Option(source.pk, str(source.holder), f"{source.name} in {source.holder} ({files})")
