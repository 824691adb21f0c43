"""Says what each file of an `.agents/` tree is."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from onmyradar.core import text
from onmyradar.squads.layer_table import Role
from onmyradar.transfer.file_set import File, FileSet
from onmyradar.transfer.layouts import Sort

TREE_FOLDER = ".agents"
# An export writes each layer here. `{}` is the squad.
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
_SQUAD_STEMS = {"priorities": "goals"} | {
    kind: kind for kind in ("goals", "active-work", "feedback", "learnings")
}
ROLE_LINE = re.compile(
    rf"""^role: *["']?({"|".join(Role.values)})["']? *(\n|$)""", re.IGNORECASE | re.MULTILINE
)
_ROLE_HINTS = {"lead": Role.LEAD, "scanner": Role.SCANNER, "eval": Role.EVALUATOR}
_TELLING = re.compile(r"config/system\.md$|squads/[^/]+/[^/]+\.md$", re.IGNORECASE)


@dataclass
class AgentFiles:
    prompt: File | None = None
    state: File | None = None
    folder: str = ""
    others: dict[str, File] = field(default_factory=dict)  # Their paths start in that folder.


@dataclass
class Tree:
    # The keys are a squad and a kind of layer.
    layers: dict[tuple[str, str], list[File]] = field(default_factory=lambda: defaultdict(list))
    # The keys are a squad and an agent's name.
    agents: dict[tuple[str, str], AgentFiles] = field(
        default_factory=lambda: defaultdict(AgentFiles)
    )
    strays: list[str] = field(default_factory=list)


def is_tree(found: FileSet) -> bool:
    """Recognise a tree by its folder, or by its files if that is not named `.agents`."""
    may_be_one = found.sort == Sort.MEMORY and not found.is_found and "MEMORY.md" not in found.files
    return found.sort == Sort.TREE or (may_be_one and any(map(_TELLING.match, found.files)))


def is_agent_name(stem: str) -> bool:
    """Say whether `squads/<squad>/<stem>.md` is an agent's prompt."""
    return stem not in ("", "squad", "readme", SHARED_FOLDER, *_SQUAD_STEMS)


def role_of(name: str, frontmatter: str) -> str:
    if stated := ROLE_LINE.search(frontmatter):
        return stated[1].lower()
    return next((role for hint, role in _ROLE_HINTS.items() if hint in name), Role.WORKER)


def read(files: list[File]) -> Tree:
    tree = Tree()
    for file in sorted(files):
        if not _place(tree, file):
            tree.strays.append(file.path)
    for (_, kind), joined in tree.layers.items():
        # The layer's own file comes first.
        joined.sort(key=lambda file: PurePosixPath(file.path).stem.lower() != kind)
    return tree


def loaded(kind: str, files: list[File]) -> list[File]:
    """Return those of a layer's files that make up its text."""
    if kind not in _FIRST_OF:
        return files

    def rank(file: File) -> tuple[int, int]:
        path = PurePosixPath(file.path)
        return _FIRST_OF[kind].index(text.slugify(path.stem)), len(path.parts)

    return [min(files, key=rank)]


def _place(tree: Tree, file: File) -> bool:
    path = PurePosixPath(file.path.rpartition(f"{TREE_FOLDER}/")[2])
    folders = tuple(part.lower() for part in path.parent.parts)
    stem = text.slugify(path.stem)
    if folders in _COMPANY_PLACES and stem in _COMPANY_STEMS:
        tree.layers["", _COMPANY_STEMS[stem]].append(file)
        return True
    if (
        len(folders) < 2
        or folders[0] not in ("memory", "squads")
        or not (squad := _name(folders[1]))
    ):
        return False
    is_shared = folders[2:3] == (SHARED_FOLDER,)
    if (is_shared or folders[2:] in ((), ("_squad",), ("_shared",))) and stem in _SQUAD_STEMS:
        tree.layers[squad, _SQUAD_STEMS[stem]].append(file)
        return True
    if folders[0] == "squads":
        is_prompt = len(folders) == 2 and is_agent_name(_name(path.stem))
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
    agent.folder = file.path.removesuffix(inner)
    is_first = inner not in agent.others
    agent.others.setdefault(inner, file._replace(path=inner))
    return is_first


def _name(folder: str) -> str:
    """Return "" for `_shared` and the like, which are neither squads nor agents."""
    if folder.startswith("_"):
        return ""
    return text.slugify(folder)
