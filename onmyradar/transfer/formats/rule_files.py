"""Reads the rules that coding clients load by themselves, such as CLAUDE.md and Cursor's."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from onmyradar.core import text
from onmyradar.memories.models import MemoryType
from onmyradar.transfer.file_set import File
from onmyradar.transfer.formats import frontmatter, memory_files
from onmyradar.transfer.formats.memory_files import MemoryFile

_SCOPE_KEYS = ("globs", "paths", "applyto", "applies_to", "filematchpattern")
# A comma inside braces belongs to the glob.
_GLOB = re.compile(r"""(?:\{[^{}]{0,200}\}|[^\s,"'`{}])+""")
_EVERYWHERE = {"**", "**/*", "*", "**/*.*"}


@dataclass(frozen=True)
class Rule:
    entry: MemoryFile  # This is the rule as a memory.
    text: str  # This is the rule as it joins a prompt.
    notes: list[str]  # The report says these of reading it.
    always_applies: bool

    @property
    def only_points(self) -> bool:
        """Say whether it is empty, an include, or a link that was checked out as text."""
        return bool(re.fullmatch(r"(@?[\w./-]+\.md\s*)*", self.text))


def is_rule(path: str) -> bool:
    return path.lower().endswith(".mdc")


def is_dot_file(path: str) -> bool:
    return path.lower().endswith((".clinerules", ".cursorrules", ".windsurfrules"))


def read(file: File, place: str) -> Rule:
    """Read a rule. `place` is the project's folder that the file's path starts from."""
    entry = memory_files.read_one(file, has_type=False)
    content, notes = memory_files.read_text(file)
    header = frontmatter.split(content)[0]
    path = PurePosixPath(place, file.path)
    package = _package_of(path)
    stated = _globs(" ".join(header.others.get(key, "") for key in _SCOPE_KEYS))
    # Cursor, Copilot and Windsurf load a rule only on request, unless its header says otherwise.
    is_on_request = (
        is_rule(file.path) or file.path.endswith(".instructions.md") or "trigger" in header.others
    )
    is_on_request |= header.others.get("inclusion", "always") != "always"  # This is Kiro's key.
    says_always = (
        header.others.get("alwaysapply", "").lower() == "true"
        or header.others.get("trigger") == "always_on"
    )
    is_everywhere = (
        says_always or not _EVERYWHERE.isdisjoint(stated) or not (stated or is_on_request)
    )
    globs = stated
    if is_everywhere:
        globs = [f"{package}/**"] if package else []
    rule = Rule(entry, entry.body, notes, always_applies=is_everywhere and not package)
    entry.type = MemoryType.FEEDBACK.value
    entry.name = text.slugify(f"{package} {entry.name.removesuffix('-instructions')}")
    if globs:
        entry.body = f"Applies to {', '.join(f'`{glob}`' for glob in globs)}.\n\n{entry.body}"
        entry.description = f"For {text.shorten(', '.join(globs), 60)}: {entry.description}"
    return rule


def _package_of(path: PurePosixPath) -> str:
    """Return the folder to which a rule below the project's top applies."""
    parts = path.parent.parts
    tool = next((at for at, part in enumerate(parts) if part.startswith(".")), len(parts))
    return "/".join(parts[:tool])


def _globs(value: str) -> list[str]:
    """Read globs from a YAML list in either form, or from a line with commas."""
    return [glob for glob in _GLOB.findall(value.removeprefix("[").strip(" []")) if glob != "-"]
