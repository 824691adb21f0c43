"""Import paths of earlier releases that now lead elsewhere. An old module is the new one under a second name."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_loader
from types import ModuleType
from typing import Any

# Below `onmyradar`. A name in a module follows a colon; its module is then given as it is called today.
MOVED = {
    "agents.services": "agents.agents",
    "briefs.reading": "briefs.brief_reading",
    "briefs.writing": "briefs.brief_writing",
    "cli.demo": "cli.setting_up",
    "context.briefs": "context.brief_index",
    "context.budget": "context.fitting",
    "context.layers": "context.layer_fitting",
    "mcp.errors": "mcp.tool",
    "radars.services": "radars.radars",
    "repositories.services": "repositories.repositories",
    "search.english": "search.language.english",
    "search.excerpts": "search.language.excerpts",
    "search.model": "search.embedding_model",
    "search.terms": "search.language.terms",
    "squads.kinds": "squads.layer_table",
    "squads.services": "squads.companies",
    "transfer.archives": "transfer.importer.archives",
    "transfer.backups": "transfer.backup.backups",
    "transfer.claude_folders": "transfer.local.claude_folders",
    "transfer.decoding": "transfer.formats.decoding",
    "transfer.disk": "transfer.importer.from_disk",
    "transfer.documents": "transfer.importer.document_importer",
    "transfer.entries": "transfer.formats.memory_files",
    "transfer.exporting": "transfer.exporter.exporting",
    "transfer.frontmatter": "transfer.formats.frontmatter",
    "transfer.importing": "transfer.importer.importing",
    "transfer.index_file": "transfer.formats.index_file",
    "transfer.local_folders": "transfer.local.local_folders",
    "transfer.manifest": "transfer.formats.manifest",
    "transfer.memory_importer": "transfer.importer.memory_importer",
    "transfer.recognition": "transfer.importer.recognition",
    "transfer.splitting": "transfer.importer.splitting",
    "transfer.tables": "transfer.backup.tables",
    "transfer.tree_export": "transfer.exporter.tree_export",
    "transfer.tree_importer": "transfer.importer.tree_importer",
    "transfer.tree_layout": "transfer.formats.tree_layout",
    "transfer.uploads": "transfer.importer.uploads",
    "agents.agents:describe": "agents.agents:rename_and_describe",
    "context.fitting:Entry": "context.fitting:IndexLine",
    "context.load:entry_of": "context.fitting:line_of",
    "context.lookup:Hit": "core.revisions:Revisioned",
    "mcp.memory_tools:recall": "mcp.recall_tool:recall",
    "memories.writing:clean_type": "memories.models:clean_type",
    "review.edits:Subject": "core.revisions:Revisioned",
    "review.undo:NameInUse": "memories.trash:NameInUse",
    "search.index:NOUNS": "moved:SEARCHED_IN_0_1",
    "transfer.formats.memory_files:Entry": "transfer.formats.memory_files:MemoryFile",
}
SEARCHED_IN_0_1 = ("memory", "brief", "layer")


def moved_to(path: str) -> Any:
    """What a full path means today. Raises AttributeError for one that has not moved."""
    target = MOVED.get(path.removeprefix("onmyradar."))
    if target is None:
        raise AttributeError(path)
    module_name, _, name = target.partition(":")
    module = import_module(f"onmyradar.{module_name}")
    return getattr(module, name) if name else module


class Finder:
    """Serves the table, from `sys.meta_path`."""

    def find_spec(self, name: str, path: Any, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith("onmyradar."):
            return None
        inner_name = name.removeprefix("onmyradar.")
        if inner_name in MOVED:
            return spec_from_loader(name, _MovedModule(name, __file__))
        if any(old.startswith(f"{inner_name}:") for old in MOVED) and (spec := PathFinder.find_spec(name, path)):
            spec.loader = _ModuleWithMovedNames(name, str(spec.origin))
            return spec
        return None


class _MovedModule(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        sys.modules[self.name] = moved_to(self.name)


class _ModuleWithMovedNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = lambda name: moved_to(f"{self.name}:{name}")
        super().exec_module(module)
