"""Records which agents `init` has switched on for which projects on this machine.

A workspace file comes with a repository, from anyone. Were it followed unasked, someone else's
prompt would steer the model, and what the model learns would be saved where they read it.
"""

import json
from pathlib import Path

from onmyradar.cli import credential

# Each project's folder maps the names in its workspace file to the addresses that they stood for.
Projects = dict[str, dict[str, str]]


def file() -> Path:
    return credential.file().with_name("projects.json")


def projects() -> Projects:
    """Return the record. A damaged file allows nothing, until `init` writes it again."""
    try:
        return {folder: dict(agents) for folder, agents in json.loads(file().read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def address_of(project: Path, name: str) -> str:
    """Return the agent that `init` recorded for this name, or ""."""
    return projects().get(str(project), {}).get(name, "")


def folders_using(address: str) -> list[Path]:
    """Return the project folders that use this agent and still exist."""
    folders = []
    for folder, agents in projects().items():
        if address in agents.values() and Path(folder).is_dir():
            folders.append(Path(folder))
    return folders
