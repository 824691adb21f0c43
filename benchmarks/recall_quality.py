"""hit@5 of agent_recall, on words and with meaning.

python -m benchmarks.recall_quality SET.json ...

A set is a list of collections, each with `memories` (name, body) and `queries` (query, relevant,
perhaps kind). A query with nothing relevant counts as a hit when it finds nothing.
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from django.db import connection
from django.test import override_settings

from benchmarks.installation import temporary_installation

_LISTED = re.compile(r"^- \[\w+\] (\S+)", re.MULTILINE)


def store(owner: Any, name: str, collection: dict[str, Any]) -> Any:
    from onmyradar.agents import agents
    from onmyradar.memories import writing

    agent = agents.create(owner.actor, name=name)
    drafts = [
        {"type": "project", "description": " ".join(memory["body"][:200].split())} | memory
        for memory in collection["memories"]
    ]
    writing.create_all(owner.actor, agent, drafts)
    return agent


def hits_by_kind(owner: Any, stored: list[tuple[Any, dict[str, Any]]]) -> dict[str, list[bool]]:
    from onmyradar.agents import sessions
    from onmyradar.core.actors import Actor, ActorKind
    from onmyradar.mcp import registry

    caller, hits = Actor(owner.pk, ActorKind.AGENT, "benchmark"), defaultdict(list)
    for agent, collection in stored:
        session = sessions.start(caller, agent).session_id
        for case in collection["queries"]:
            reply = registry.call(
                caller, "agent_recall", {"session": session, "query": case["query"], "limit": 5}
            )
            found = set(_LISTED.findall(reply))
            hits[case.get("kind", "all")].append(
                bool(found & set(case["relevant"])) if case["relevant"] else not found
            )
    return hits


def main(paths: list[Path]) -> None:
    with temporary_installation() as (owner, _):
        from onmyradar.search import embedding_model, meaning

        if embedding_model.needs_fetching():
            embedding_model.fetch()
        if reason := embedding_model.why_unavailable():
            sys.exit(f"No model: {reason}.")
        print(
            f"On {connection.display_name}\n\n| Set | Queries | Words | With meaning |\n"
            "|---|---|---|---|"
        )
        for number, path in enumerate(paths):
            collections = json.loads(path.read_text(encoding="utf-8"))
            stored = [
                (store(owner, f"set-{number}-{n}", one), one) for n, one in enumerate(collections)
            ]
            meaning.embed_pending()
            with override_settings(SEMANTIC=False):
                on_words = hits_by_kind(owner, stored)
            for kind, fused in hits_by_kind(owner, stored).items():
                scores = " | ".join(
                    f"{sum(hits)} ({sum(hits) / len(hits):.3f})" for hits in (on_words[kind], fused)
                )
                print(f"| {path.stem} | {len(fused)} {kind} | {scores} |")


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])) or sys.exit(__doc__))
