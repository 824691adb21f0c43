"""`.onmyradar.toml`: which agent a project loads.

It comes with a repository, from anyone, so it can never say where a token is sent.
"""

import tomllib
from pathlib import Path
from typing import Any

import click

from onmyradar.core import limits
from onmyradar.core.refusals import Invalid, quoted
from onmyradar.transfer.formats import decoding

FILE_NAME = ".onmyradar.toml"


def load_arguments(agent: str | None, budget: int | None) -> dict[str, Any]:
    """For load_agent. What the command line gives comes before what the nearest file says."""
    here = Path.cwd()
    path = next((file for folder in (here, *here.parents) if (file := folder / FILE_NAME).is_file()), None)
    given = _read(path) if path else {}
    if agent and agent != given.get("agent"):
        given.pop("briefs", None)  # They are another agent's.
    return given | {key: value for key, value in {"agent": agent, "budget": budget}.items() if value is not None}


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > limits.WORKSPACE_FILE_BYTES:
        raise Invalid(f"{path} has over {limits.WORKSPACE_FILE_BYTES:,} bytes. It needs only a line or three.")
    try:
        values = tomllib.loads(decoding.decode(path.read_bytes()).text)  # Windows tools write a BOM, or UTF-16.
    except (Invalid, ValueError, RecursionError) as error:
        raise Invalid(f"{path} is not valid TOML: {str(error).rstrip('.')}.") from None
    known = {key: values.pop(key) for key in ("agent", "budget", "briefs") if key in values}
    if values:
        click.echo(f"Ignored in {path}: {quoted(', '.join(values))}. It sets only agent, budget and briefs.", err=True)
    briefs = known.get("briefs", [])
    for is_right, example in (
        (isinstance(known.get("agent", ""), str), 'agent = "owner/name"'),
        (type(known.get("budget", 0)) is int, "budget = 8000"),
        (isinstance(briefs, list) and all(isinstance(name, str) for name in briefs), 'briefs = ["deploy"]'),
    ):
        if not is_right:
            raise Invalid(f"In {path}, write it like this: {example}")
    return known
