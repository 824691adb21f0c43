"""`.onmyradar.toml`: which agent a project loads. A hook imports this, so it must stay quick to import.

It comes with a repository, from anyone, so it can never say where a token is sent.
"""

import json
import sys
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from onmyradar.core import limits

FILE_NAME = ".onmyradar.toml"
_FOR_LOAD = ("agent", "budget", "briefs")
_EVENTS = ("start", "prompt", "file", "subagent")


class Workspace(NamedTuple):
    folder: Path
    for_load: dict[str, Any]
    hooks: dict[str, bool]
    subagents: dict[str, str]  # Agents, by a subagent's type.

    def load_arguments(self, agent: str | None, budget: int | None) -> dict[str, Any]:
        """For load_agent. What the command line gives comes before what the file says."""
        given = dict(self.for_load)
        if agent and agent != given.get("agent"):
            given.pop("briefs", None)  # They are another agent's.
        return given | {key: value for key, value in {"agent": agent, "budget": budget}.items() if value is not None}


def load_arguments(agent: str | None, budget: int | None) -> dict[str, Any]:
    return nearest(Path.cwd()).load_arguments(agent, budget)


def nearest(here: Path) -> Workspace:
    here = here.absolute()
    path = next((file for folder in (here, *here.parents) if (file := folder / FILE_NAME).is_file()), None)
    return _read(path) if path else Workspace(here, {}, {}, {})


def _read(path: Path) -> Workspace:
    if path.stat().st_size > limits.WORKSPACE_FILE_BYTES:
        raise _invalid(f"{path} has over {limits.WORKSPACE_FILE_BYTES:,} bytes. It needs only a line or three.")
    data = path.read_bytes()
    try:
        # Windows tools write a BOM, or UTF-16. What the file sets is ASCII.
        values = tomllib.loads(data.decode(json.detect_encoding(data), errors="replace"))
    except (ValueError, RecursionError) as error:
        raise _invalid(f"{path} is not valid TOML: {str(error).rstrip('.')}.") from None
    for_load = {key: values.pop(key) for key in _FOR_LOAD if key in values}
    hooks = values.pop("hooks", {})
    subagents = values.pop("subagents", {})
    if values:
        ignored = repr(", ".join(values)[: limits.DESCRIPTION_CHARS])
        print(
            f"Ignored in {path}: {ignored}. It sets only agent, budget, briefs, hooks and subagents.", file=sys.stderr
        )
    briefs = for_load.get("briefs", [])
    for is_right, example in (
        (isinstance(for_load.get("agent", ""), str), 'agent = "owner/name"'),
        (type(for_load.get("budget", 0)) is int, "budget = 8000"),
        (isinstance(briefs, list) and all(isinstance(name, str) for name in briefs), 'briefs = ["deploy"]'),
        (_is_table(hooks, bool) and set(hooks) <= set(_EVENTS), f"hooks.file = false (or {', '.join(_EVENTS)})"),
        (_is_table(subagents, str), 'subagents.reviewer = "owner/name"'),
    ):
        if not is_right:
            raise _invalid(f"In {path}, write it like this: {example}")
    return Workspace(path.parent, for_load, hooks, subagents)


def _is_table(value: object, of: type) -> bool:
    return isinstance(value, dict) and all(isinstance(each, of) for each in value.values())


def _invalid(message: str) -> Exception:
    from onmyradar.core.refusals import Invalid

    return Invalid(message)
