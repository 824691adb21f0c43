"""Counts how often a create's reply names the memory that the new one contradicts.

    python -m benchmarks.superseding PAIRS.json

The file holds {"pairs": [{"old": {…}, "new": {…}}], "others": [{…}]}, where each memory has a name,
a type, a description and a body. The olds and the others are stored in one agent. Each new one is
created through the tool and then deleted, so that no pair bears on the next.
"""

import json
import re
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks.installation import temporary_installation

_FIELDS = ("name", "type", "description", "body")
_NAMED = re.compile(r"(?:The closest memory is|Nearly as close is|that it replaces) ([a-z0-9-]+)")


def main(path: Path) -> None:
    cases = json.loads(path.read_text(encoding="utf-8"))
    with temporary_installation() as (owner, agent):
        from onmyradar.memories import writing
        from onmyradar.search import embedding_model, meaning

        stored = [pair["old"] for pair in cases["pairs"]] + cases.get("others", [])
        drafts: list[Any] = list(map(_fields_of, stored))
        writing.create_all(owner.actor, agent, drafts)
        print(f"{len(cases['pairs'])} pairs among {len(stored)} memories\n")
        print("| Compared by | Named | Named first | Replies that name two | Median write |")
        print("|---|---|---|---|---|")
        _measure("Words", owner, agent, cases["pairs"])  # Nothing has loaded the model yet.
        if embedding_model.needs_fetching():
            embedding_model.fetch()
        if not embedding_model.current():
            sys.exit(f"There is no model to measure: {embedding_model.why_unavailable()}.")
        _measure("Meaning, with no vectors stored yet", owner, agent, cases["pairs"])
        meaning.embed_pending()
        _measure("Meaning", owner, agent, cases["pairs"])


def _measure(label: str, owner: Any, agent: Any, pairs: list[dict[str, Any]]) -> None:
    from onmyradar.accounts import tokens
    from onmyradar.mcp import registry
    from onmyradar.memories import trash

    caller = tokens.caller(tokens.create(owner.actor))
    named = first = two = 0
    seconds = []
    for pair in pairs:
        session = registry.call(caller, "load_agent", {"agent": str(agent)}).split()[1]
        arguments = {"session": session, "action": "create", **_fields_of(pair["new"])}
        start = time.perf_counter()
        reply = registry.call(caller, "agent_remember", arguments)
        seconds.append(time.perf_counter() - start)
        names = _NAMED.findall(reply)
        named += pair["old"]["name"] in names
        first += pair["old"]["name"] in names[:1]
        two += len(names) == 2
        trash.delete(owner.actor, agent, names=[pair["new"]["name"]])
    median = f"{1000 * statistics.median(seconds):.0f} ms"
    print(f"| {label} | {named} | {first} | {two} | {median} |")


def _fields_of(memory: dict[str, str]) -> dict[str, str]:
    return {field: memory[field] for field in _FIELDS}


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
