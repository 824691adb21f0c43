"""Exports an agent as a folder that Claude Code can use, and that imports back the same."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath

import yaml

from onmyradar.agents import access, documents
from onmyradar.agents.models import Agent
from onmyradar.context import fitting
from onmyradar.core import audit, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.core.revisions import Revisioned
from onmyradar.memories import links, reading
from onmyradar.memories.models import Memory
from onmyradar.transfer.exporter import folder_copy
from onmyradar.transfer.exporter.folder_copy import Refreshed
from onmyradar.transfer.file_set import AGENT_FOLDER, MANIFEST
from onmyradar.transfer.finding import archives
from onmyradar.transfer.formats import frontmatter, index_file, memory_files
from onmyradar.transfer.formats.manifest import Manifest
from onmyradar.transfer.formats.tree_layout import TREE_FOLDER

_UNPORTABLE = re.compile(r'[\x00-\x1f\x7f-\x9f\u2028\u2029<>:"\\|?*#%]')
_NOT_A_FOLDER = re.compile(r"\.md|\.jsonl?/", re.IGNORECASE)
_PATH_BYTES = 200


@dataclass
class Export:
    files: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    subject: str = ""
    subject_id: str = ""  # It outlasts a rename.

    def as_zip(self) -> bytes:
        return archives.pack(self.files)

    def write_to(self, target: Path) -> None:
        is_zip = archives.is_zip(target.name)
        if target.exists() and (is_zip or not target.is_dir() or any(target.iterdir())):
            raise Invalid(
                f"{target} is not empty. Export into a new or empty folder or a new zip, "
                "or use --update."
            )
        if is_zip:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(self.as_zip())
        else:
            self.update(target)

    def update(self, target: Path) -> Refreshed:
        """Write a folder, or refresh the earlier export that it holds."""
        files = self.files
        if all(path.startswith(f"{TREE_FOLDER}/") for path in files):
            target = target if target.name == TREE_FOLDER else target / TREE_FOLDER
            files = {
                path.removeprefix(f"{TREE_FOLDER}/"): content for path, content in files.items()
            }
        return folder_copy.refresh(target, files, subject=self.subject, subject_id=self.subject_id)


def export_agent(actor: Actor, agent: Agent, *, reserved: Collection[str] = ()) -> Export:
    """Export as much of the agent as the actor may read, at the revisions that they run.

    No memory takes a `reserved` path.
    """
    export = Export(
        subject=f"the agent {agent}",
        subject_id=f"agent {agent.pk} {agent.created_at:%Y%m%d%H%M%S%f}",
    )
    manifest = Manifest(description=text.one_line(agent.description))
    if access.require(actor, agent).reads_memory:
        memories = reading.live(actor, agent).select_related("origin").prefetch_related("aliases")
        _add_memories(export, manifest, list(memories), reserved)
    for kind in documents.exported_kinds():
        for document in kind.of_agent(actor, agent):
            _add_document(
                export, manifest, document, AGENT_FOLDER + kind.export_path.format(name=document)
            )
    export.files[MANIFEST] = manifest.dumps()
    audit.record("export", actor, agent=agent, files=len(export.files))
    return export


def as_file(body: str) -> str:
    body = memory_files.trimmed(body).lstrip("\ufeff")
    return f"{body}\n" if body else ""


def with_header(header: dict[str, str], body: str, extra: str = "") -> str:
    lines = {key: text.one_line(value) for key, value in header.items()}
    content = "---\n"
    if lines:
        content += yaml.safe_dump(lines, allow_unicode=True, sort_keys=False, width=10**9)
    if extra:
        content += f"{extra}\n"
    content += "---\n"
    if body.strip():
        content += f"\n{memory_files.trimmed(body)}\n"
    return content


def memory_file(memory: Memory) -> str:
    header = {
        "name": _title(memory),
        "description": memory.full_description or memory.description,
        "type": memory.type,
        "modified": memory.changed_at.isoformat(),
    }
    extra = memory.origin.extra if hasattr(memory, "origin") else ""
    extra = frontmatter.with_until(extra, memory.until)
    return with_header(header, memory.body, frontmatter.with_when(extra, memory.when_list))


def _add_document(export: Export, manifest: Manifest, document: Revisioned, path: str) -> None:
    content = document.content
    if "description" in content:
        export.files[path] = with_header(
            {"name": str(document), "description": content["description"]}, document.body
        )
    elif document.body.strip():
        content = {"body": as_file(document.body)}
        export.files[path] = content["body"]
    else:
        return
    manifest.digests[path] = memory_files.digest_of(content)


def _add_memories(
    export: Export, manifest: Manifest, memories: list[Memory], reserved: Collection[str]
) -> None:
    by_name = {memory.name: memory for memory in memories}
    paths = _paths(memories, reserved)
    lines = ["# Memory index", ""]
    for entry in fitting.in_load_order(map(fitting.line_of, memories)):
        memory = by_name[entry.name]
        path = paths[entry.name]
        export.files[path] = memory_file(memory)
        lines.append(_index_line(memory, path))
        from_file = links.alias_keys([path, _title(memory)])
        if aliases := sorted({alias.key for alias in memory.aliases.all()} - from_file):
            manifest.aliases[path] = aliases
        if memory.pinned:
            manifest.pinned.append(path)
        if not memory.from_owner:
            manifest.not_from_owner.append(path)
        if memory_files.name_for(path) != memory.name:
            manifest.names[path] = memory.name
    export.files[index_file.INDEX_NAME] = "\n".join(lines).rstrip() + "\n"
    if warning := index_file.cut_warning(export.files[index_file.INDEX_NAME]):
        export.warnings.append(warning)


def _index_line(memory: Memory, path: str) -> str:
    if memory.suspect:
        return index_file.suspect_line(memory.name, path)
    mark = ""
    if memory.is_expired:
        mark = f"expired after {memory.until}"
    elif memory.until:  # The folder may still be read after that day.
        mark = f"until {memory.until}"
    description = memory.full_description or memory.description
    return index_file.pointer_line(_title(memory), path, description, mark)


def _title(memory: Memory) -> str:
    return (hasattr(memory, "origin") and memory.origin.title) or memory.name


def _paths(memories: list[Memory], reserved: Collection[str]) -> dict[str, str]:
    """Choose each memory's file, distinct even where the file system ignores case."""
    wishes = {memory.name: _original_path(memory) or f"{memory.name}.md" for memory in memories}
    paths: dict[str, str] = {}
    used = set(reserved)
    wanted = set(map(memory_files.folded, wishes.values()))
    for name, path in sorted(wishes.items()):
        if memory_files.folded(path) in used or index_file.is_index(path):
            options = (f"{name}-{number}.md" for number in count(2))
            path = next(option for option in options if option not in used and option not in wanted)
        used.add(memory_files.folded(path))
        paths[name] = path
    return paths


def _original_path(memory: Memory) -> str:
    if not hasattr(memory, "origin") or index_file.is_index(memory.origin.path):
        return ""
    path = PurePosixPath(_UNPORTABLE.sub("-", memory.origin.path).strip())
    is_reserved = str(path).lower().startswith(AGENT_FOLDER)
    if (
        len(bytes(path)) > _PATH_BYTES
        or is_reserved
        or _NOT_A_FOLDER.search(str(path.parent / path.stem))
    ):
        return ""
    if path.suffix.lower() != ".md":
        path = path.with_suffix(".md")
    return str(path)
