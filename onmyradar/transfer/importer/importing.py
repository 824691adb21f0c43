"""The import of one source, in one transaction."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from django.db import transaction

from onmyradar.accounts.models import User
from onmyradar.agents import access, agents
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.core.refusals import NotFound
from onmyradar.memories import links, reading, writing
from onmyradar.transfer import rehearsal
from onmyradar.transfer.formats import memory_files, tree_layout
from onmyradar.transfer.formats.manifest import Manifest
from onmyradar.transfer.importer import contents, document_importer, earlier, rule_importer, targets
from onmyradar.transfer.importer.again import Answer, Choices
from onmyradar.transfer.importer.contents import Contents
from onmyradar.transfer.importer.document_importer import Terms
from onmyradar.transfer.importer.earlier import Folder
from onmyradar.transfer.importer.memory_importer import MemoryImporter
from onmyradar.transfer.importer.tree_importer import TreeImporter
from onmyradar.transfer.report import Progress, Report
from onmyradar.transfer.source import Source

_BATCH = 50


@dataclass
class Import:
    """Creates the agent or company if need be. A dry run does all the same work, on copies."""

    actor: Actor
    source: Source
    address: str = ""
    dry_run: bool = False
    report: Report = field(default_factory=Report)
    choices: Choices = field(default_factory=Choices)
    siblings: list[str] = field(default_factory=list)  # The folders that the same upload has just brought in.

    def run(self) -> Report:
        for _ in self.steps():
            pass
        return self.report

    def steps(self) -> Iterator[Progress]:
        """Does the import as it is iterated. Nothing is kept unless it is iterated to the end."""
        self.actor.require_person("import files")
        self.actor = replace(self.actor, kind=ActorKind.IMPORT)
        for path, reason in self.source.skipped:
            self.report.skip(path, reason)
        with rehearsal.on_copies(self.actor) if self.dry_run else transaction.atomic():
            if tree_layout.is_tree(self.source):
                tree = TreeImporter(
                    self.actor, self.source, self.address, self.report, self._part_of_tree, self.choices
                )
                yield from tree.steps()
            else:
                yield from self._into_agent()
            transaction.set_rollback(self.report.brings_nothing)
        self.report.lines.sort(key=lambda line: line.path.lower())

    def _part_of_tree(self, source: Source, address: str) -> Report:
        part = Import(self.actor, source, address, choices=replace(self.choices, answer=Answer.NEW))
        for _ in part._into_agent():
            pass
        return part.report

    def _into_agent(self) -> Iterator[Progress]:
        found = contents.read(self.source, self.report, takes_rules=self.choices.takes_rules)
        if not (self.address or found.manifest or found.documents or found.prompt_rules or found.entries):
            return
        agent = self._target(found)
        rights = access.lock(self.actor, agent, Right.READ_PROMPT)
        if agent.is_personal:
            self._leave_all_but_memories(found)
        if not ((found.documents or found.prompt_rules) and rights.edits_prompt):
            rights.require(Right.EDIT_MEMORY)
        rehearsal.bring_memories(agent)
        terms = Terms(self.choices, self._folder(agent, found))
        for file in found.documents:
            exported = found.manifest.digests.get(file.path, "") if found.manifest else ""
            document_importer.take(self.actor, agent, file, self.report, exported, terms=terms)
        rule_importer.take_all(self.actor, agent, found.prompt_rules, self.report, place=self.source.place, terms=terms)
        if rights.edits_memory:
            yield from self._take_memories(agent, found, terms.folder.key)
        else:
            for entry in found.entries:
                self.report.skip(entry.path, "You may not change this agent's memory.")

    def _leave_all_but_memories(self, found: Contents) -> None:
        paths = [file.path for file in found.documents] + [rule.entry.path for rule in found.prompt_rules]
        for path in paths:
            self.report.skip(path, "Personal memory has no prompt and no briefs.")
        found.documents.clear()
        found.prompt_rules.clear()

    def _folder(self, agent: Agent, found: Contents) -> Folder:
        # Two uploads without memories differ only in their documents.
        salt = memory_files.digest(repr([self.source.place, *(file.data for file in found.documents)]))
        answer = self.choices.answer
        folder = earlier.folder_in(agent, self.source.root, found.entries, answer=answer, salt=salt, but=self.siblings)
        self.siblings.append(folder.key)
        return folder

    def _take_memories(self, agent: Agent, found: Contents, folder: str) -> Iterator[Progress]:
        entries = found.entries
        importer = MemoryImporter(self.actor, agent, folder, entries, self.report, folder=folder, choices=self.choices)
        for done in range(0, len(entries), _BATCH):
            yield Progress(done, len(entries))
            importer.take_all(entries[done : done + _BATCH])
        if self.source.is_whole:
            importer.list_gone([line.path for line in self.report.lines])
        if found.manifest:
            self._apply(found.manifest, agent, importer.created)

    def _apply(self, manifest: Manifest, agent: Agent, created: dict[str, str]) -> None:
        """Only to new memories: importing again leaves what a person has pinned or unpinned since."""
        if pinned := [created[path] for path in manifest.pinned if path in created]:
            writing.set_pinned(self.actor, agent, names=pinned, pinned=True)
        if others := [created[path] for path in manifest.not_from_owner if path in created]:
            writing.leave_owners_group(self.actor, agent, names=others)
        aliases = {created[path]: keys for path, keys in manifest.aliases.items() if path in created}
        known = reading.of(agent).filter(name__in=aliases)
        links.add_aliases({memory: map(text.one_line, aliases[memory.name]) for memory in known})

    def _target(self, found: Contents) -> Agent:
        if self.address:
            agent = self._named()
        else:
            agent = targets.agent_for(self.actor, self.source, found.entries, self.choices.answer)
        if agent is None:
            description = text.one_line(found.manifest.description if found.manifest else "")
            name = self.address.rpartition("/")[2] if self.address else self.source.name
            agent = agents.create(
                self.actor, name=name, description=text.shorten(description, limits.DESCRIPTION_CHARS)
            )
            self.report.is_new_target = True
        self.report.target = str(agent)
        return agent

    def _named(self) -> Agent | None:
        """None if the address is free for the person's own new agent."""
        try:
            return agents.get_or_personal(self.actor, self.address)
        except agents.Renamed:
            raise
        except NotFound:
            if self.address.rpartition("/")[0] not in ("", User.objects.get(pk=self.actor.user_id).username):
                raise
            return None
