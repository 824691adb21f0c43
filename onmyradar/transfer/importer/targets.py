"""Which agent a source goes into when the person has named none. Where that is not certain, they are asked."""

from pathlib import Path

from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import text
from onmyradar.core.actors import Actor
from onmyradar.transfer import rehearsal
from onmyradar.transfer.formats.memory_files import MemoryFile
from onmyradar.transfer.importer import earlier
from onmyradar.transfer.importer.again import Answer
from onmyradar.transfer.importer.earlier import Earlier, Unsure
from onmyradar.transfer.local import claude_folders
from onmyradar.transfer.models import Fingerprint
from onmyradar.transfer.report import Namesake
from onmyradar.transfer.source import Source


def holding(actor: Actor, source: Source) -> list[Agent]:
    """The agents into which this very folder has been imported."""
    marks = Fingerprint.objects.filter(folder=earlier.as_key(source.root))
    return list(access.agents_for(actor, Right.EDIT_MEMORY).filter(pk__in=marks.values("agent")))


def agent_for(actor: Actor, source: Source, entries: list[MemoryFile], answer: str) -> Agent | None:
    """None means a new agent, called `source.name`."""
    agents = list(access.agents_for(actor, Right.EDIT_MEMORY))
    imports = earlier.imports_into(agents, entries)
    namesake = next((agent for agent in agents if (agent.owner_id, agent.name) == (actor.user_id, source.name)), None)
    if namesake:
        rehearsal.bring_memories(namesake)
    if answer != Answer.NEW and (known := _certain(source, entries, imports, namesake)):
        return known
    taken_by = [each for each in imports if each.agent == namesake]
    similar = [each for each in imports if each.shared and (each in taken_by or not each.is_apart_from(source.root))]
    if source.name:
        similar = [each for each in similar if each in taken_by or each.is_mostly_identical]
    if answer == Answer.UPDATE and len({each.agent for each in similar}) == 1:
        return similar[0].agent
    options = _options([] if answer == Answer.NEW else similar)
    if not source.name:
        raise Unsure("These files do not say which project they belong to.", options, needs_name=True)
    if namesake and entries and entries[0].is_exported and earlier.are_exported_from(namesake, entries):
        return namesake
    if namesake and (taken_by or (source.is_export and namesake.memories.exists())):
        raise Unsure(f"{namesake} already holds memories from another source.", options, needs_name=True)
    if options:
        raise Unsure("Most of these files were imported before, from another place.", options)
    return namesake


def _certain(source: Source, entries: list[MemoryFile], imports: list[Earlier], namesake: Agent | None) -> Agent | None:
    if source.root and not (source.is_whole or source.place):
        # Picking a file out of a folder does not say that it belongs where the person once sent the whole folder.
        default_names = (source.name, text.slugify(Path(source.root).name))
        imports = [each for each in imports if each.count <= len(entries) or each.agent.name in default_names]
    movable = [each for each in imports if not each.is_apart_from(source.root)]
    same_place = [each for each in imports if each.folder == earlier.as_key(source.root)]
    same_files = [each for each in movable if each.identical == each.count == len(entries)]
    same_project = [each for each in imports if each.is_path and _is_of_same_project(each.folder, source)]
    moved = [each for each in movable if source.root and each.agent == namesake and each.is_mostly_identical]
    same_upload = [each for each in same_files if not (source.root or each.is_path)]
    matches = same_place or same_upload or same_files or same_project or moved
    agents = {each.agent for each in matches}
    if namesake in agents:
        return namesake
    if len(agents) > 1:
        raise Unsure("These files have been imported into several agents.", _options(matches), needs_name=True)
    return agents.pop() if agents else None


def _is_of_same_project(folder: str, source: Source) -> bool:
    return bool(source.root) and claude_folders.owner_of(Path(folder)) == (source.project, source.name)


def _options(imports: list[Earlier]) -> list[Namesake]:
    likeliest: dict[Agent, Earlier] = {}
    for each in imports:
        likeliest.setdefault(each.agent, each)
    return [each.namesake for each in likeliest.values()]
