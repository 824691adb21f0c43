"""What each file of an `.agents/` tree is. No database."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from onmyradar.core import text
from onmyradar.squads.layer_table import Role
from onmyradar.transfer.source import TREE_FOLDER, Source, SourceFile

# Where an export writes each layer. `{}` is the squad.
LAYER_FILES = {
    "system": "config/SYSTEM.md",
    "strategy": "memory/company/strategy.md",
    "briefing": "memory/daily-briefing.md",
    "goals": "memory/{}/goals.md",
    "active-work": "memory/{}/active-work.md",
    "feedback": "memory/{}/feedback.md",
    "learnings": "memory/{}/shared/learnings.md",
}
STATE_FILE = "state.md"
SHARED_FOLDER = "shared"
# Of these layers' files, Agents Squads loads only the first that exists.
_FIRST_OF = {"system": ("system",), "strategy": ("strategy", "company", "directives")}
_COMPANY_STEMS = {"system": "system", "daily-briefing": "briefing"}
_COMPANY_STEMS |= dict.fromkeys(("strategy", "company", "directives"), "strategy")
_COMPANY_PLACES = ((), ("config",), ("memory",), ("memory", "company"), ("memory", "_shared"))
_SQUAD_STEMS = {"priorities": "goals"} | {kind: kind for kind in ("goals", "active-work", "feedback", "learnings")}
ROLE_LINE = re.compile(rf"""^role: *["']?({"|".join(Role.values)})["']? *(\n|$)""", re.IGNORECASE | re.MULTILINE)
_ROLE_HINTS = {"lead": Role.LEAD, "scanner": Role.SCANNER, "eval": Role.EVALUATOR}
_TELLING = re.compile(rf"{re.escape(TREE_FOLDER)}/|config/system\.md$|squads/[^/]+/[^/]+\.md$", re.IGNORECASE)


@dataclass
class AgentFiles:
    prompt: SourceFile | None = None
    state: SourceFile | None = None
    others: dict[str, SourceFile] = field(default_factory=dict)  # By path inside the agent's folder.

    @property
    def paths(self) -> list[str]:
        return [file.path for file in (self.prompt, self.state, *self.others.values()) if file]


@dataclass
class Tree:
    layers: dict[tuple[str, str], list[SourceFile]] = field(default_factory=lambda: defaultdict(list))  # (squad, kind)
    agents: dict[tuple[str, str], AgentFiles] = field(default_factory=lambda: defaultdict(AgentFiles))  # (squad, name)
    strays: list[str] = field(default_factory=list)


def is_tree(source: Source) -> bool:
    paths = [file.path for file in source.files]
    if "MEMORY.md" in paths or source.holds_rules:
        return PurePosixPath(source.root).name == TREE_FOLDER and any(map(_TELLING.match, paths))
    return PurePosixPath(source.root).name == TREE_FOLDER or any(map(_TELLING.match, paths))


def is_agent_name(stem: str) -> bool:
    """Whether `squads/<squad>/<stem>.md` is an agent's prompt."""
    return stem not in ("", "squad", "readme", SHARED_FOLDER, *_SQUAD_STEMS)


def role_of(name: str, frontmatter: str) -> str:
    if stated := ROLE_LINE.search(frontmatter):
        return stated[1].lower()
    return next((role for hint, role in _ROLE_HINTS.items() if hint in name), Role.WORKER)


def read(files: list[SourceFile], *, with_agent_named_shared: Collection[str] = ()) -> Tree:
    """Release 0.1 took a squad's `shared` folder for an agent's. In those squads it stays one."""
    tree = Tree()
    for file in sorted(files):
        if not _place(tree, file, with_agent_named_shared):
            tree.strays.append(file.path)
    for (_, kind), joined in tree.layers.items():
        joined.sort(key=lambda file: PurePosixPath(file.path).stem.lower() != kind)  # The layer's own file first.
    return tree


def loaded(kind: str, files: list[SourceFile]) -> list[SourceFile]:
    """Which of a layer's files make up its text."""
    if kind not in _FIRST_OF:
        return files
    paths = {file: PurePosixPath(file.path) for file in files}
    return [
        min(files, key=lambda file: (_FIRST_OF[kind].index(text.slugify(paths[file].stem)), len(paths[file].parts)))
    ]


def _place(tree: Tree, file: SourceFile, with_agent_named_shared: Collection[str]) -> bool:
    path = PurePosixPath(file.path.rpartition(f"{TREE_FOLDER}/")[2])
    folders = tuple(part.lower() for part in path.parent.parts)
    stem = text.slugify(path.stem)
    if folders in _COMPANY_PLACES and stem in _COMPANY_STEMS:
        tree.layers["", _COMPANY_STEMS[stem]].append(file)
        return True
    if len(folders) < 2 or folders[0] not in ("memory", "squads") or not (squad := _name(folders[1])):
        return False
    is_shared = folders[2:3] == (SHARED_FOLDER,) and squad not in with_agent_named_shared
    if (is_shared or folders[2:] in ((), ("_squad",), ("_shared",))) and stem in _SQUAD_STEMS:
        tree.layers[squad, _SQUAD_STEMS[stem]].append(file)
        return True
    if folders[0] == "squads":
        is_prompt = len(folders) == 2 and (is_agent_name(_name(path.stem)) or stem == SHARED_FOLDER)
        if not is_prompt or tree.agents[squad, stem].prompt:
            return False
        tree.agents[squad, stem].prompt = file
        return True
    if is_shared or len(folders) < 3 or not (name := _name(folders[2])):
        return False
    agent = tree.agents[squad, name]
    inner = "/".join(path.parts[3:])
    if inner.lower() == STATE_FILE and not agent.state:
        agent.state = file
        return True
    return agent.others.setdefault(inner, file) is file


def _name(folder: str) -> str:
    """Blank for `_shared` and the like, which are neither squads nor agents."""
    return "" if folder.startswith("_") else text.slugify(folder)
