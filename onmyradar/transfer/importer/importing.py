"""An import, in one transaction."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from django.db import transaction

from onmyradar.accounts.models import User
from onmyradar.agents import access, agents
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.core.refusals import Invalid, NotFound
from onmyradar.memories import links, reading, writing
from onmyradar.transfer.formats import memory_files, tree_layout
from onmyradar.transfer.formats.manifest import Manifest
from onmyradar.transfer.formats.memory_files import MemoryFile
from onmyradar.transfer.importer import document_importer
from onmyradar.transfer.importer.memory_importer import MemoryImporter
from onmyradar.transfer.importer.tree_importer import TreeImporter
from onmyradar.transfer.report import Outcome, Progress, Report
from onmyradar.transfer.source import MANIFEST, Source

_BATCH = 50


@dataclass
class Import:
    """Creates the agent or company if need be. A dry run does all the same work, then rolls it back."""

    actor: Actor
    source: Source
    address: str = ""
    dry_run: bool = False
    report: Report = field(default_factory=Report)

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
        with transaction.atomic():
            if tree_layout.is_tree(self.source):
                yield from TreeImporter(self.actor, self.source, self.address, self.report, self._part_of_tree).steps()
            else:
                yield from self._into_agent()
            transaction.set_rollback(self.dry_run)
        self.report.lines.sort(key=lambda line: line.path.lower())

    def _part_of_tree(self, source: Source, address: str) -> Report:
        part = Import(self.actor, source, address)
        for _ in part._into_agent():
            pass
        return part.report

    def _into_agent(self) -> Iterator[Progress]:
        manifest = self._manifest()
        agent = self._target(manifest.description if manifest else "")
        rights = access.lock(self.actor, agent, Right.READ_PROMPT)
        document_files = [file for file in self.source.files if document_importer.is_document(file.path)]
        if not (document_files and rights.edits_prompt):
            rights.require(Right.EDIT_MEMORY)
        for file in document_files:
            exported = manifest.digests.get(file.path, "") if manifest else ""
            document_importer.take(self.actor, agent, file, self.report, exported)
        found = self._entries(manifest)
        if rights.edits_memory:
            yield from self._take_memories(agent, found, manifest)
        else:
            for entry in found:
                self.report.skip(entry.path, "You may not change this agent's memory.")

    def _take_memories(self, agent: Agent, found: list[MemoryFile], manifest: Manifest | None) -> Iterator[Progress]:
        root = self.source.root or (f"export of {self.source.name}" if manifest else "")
        importer = MemoryImporter(self.actor, agent, root, found, self.report)
        for done in range(0, len(found), _BATCH):
            yield Progress(done, len(found))
            importer.take_all(found[done : done + _BATCH])
        if manifest:
            self._apply(manifest, agent, importer.created)

    def _apply(self, manifest: Manifest, agent: Agent, created: dict[str, str]) -> None:
        """Only to new memories: importing again leaves what a person has pinned or unpinned since."""
        if pinned := [created[path] for path in manifest.pinned if path in created]:
            writing.set_pinned(self.actor, agent, names=pinned, pinned=True)
        if others := [created[path] for path in manifest.not_from_owner if path in created]:
            writing.leave_owners_group(self.actor, agent, names=others)
        aliases = {created[path]: keys for path, keys in manifest.aliases.items() if path in created}
        known = reading.of(agent).filter(name__in=aliases)
        links.add_aliases({memory: map(text.one_line, aliases[memory.name]) for memory in known})

    def _entries(self, manifest: Manifest | None) -> list[MemoryFile]:
        files = [file for file in self.source.files if not document_importer.is_document(file.path)]
        found = memory_files.read_all([file for file in files if file.path != MANIFEST], self.report)
        if manifest:
            for entry in found:
                entry.is_exported = True
                if name := manifest.names.get(entry.path):
                    entry.name = memory_files.name_for(f"{name}.md") or entry.name
        # A file that already has a valid name keeps it; one that only maps to that name takes the suffix.
        return sorted(found, key=lambda entry: (entry.stem != entry.name, entry.path.count("/"), entry.path))

    def _manifest(self) -> Manifest | None:
        file = next((file for file in self.source.files if file.path == MANIFEST), None)
        if file is None:
            return None
        try:
            manifest = Manifest.loads(memory_files.read_text(file)[0])
        except Invalid as refusal:
            self.report.skip(MANIFEST, refusal)
            return None
        self.report.add(MANIFEST, Outcome.INDEX, details=[text.counted(len(manifest.pinned), "pin")])
        return manifest

    def _target(self, description: str) -> Agent:
        username = User.objects.get(pk=self.actor.user_id).username
        address = self.address or f"{username}/{self.source.name or 'imported'}"
        try:
            agent = agents.get(self.actor, address)
        except agents.Renamed:
            raise
        except NotFound:
            owner, _, name = address.rpartition("/")
            if owner not in ("", username):
                raise
            description = text.shorten(text.one_line(description), limits.DESCRIPTION_CHARS)
            agent = agents.create(self.actor, name=name, description=description)
            self.report.is_new_target = True
        self.report.target = str(agent)
        return agent
