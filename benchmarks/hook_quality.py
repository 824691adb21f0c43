"""How often the right memory arrives for a prompt, and how often one arrives for nothing.

python -m benchmarks.hook_quality PROMPTS.json

The file holds {"folders": [{"path": …, "prompts": [{"text": …, "sort": …, "files": […]}]}]}.
A prompt's sort is "needs", "idle" or "unrelated", and its files are the memories that it needs.
The peer is search's top three above a cosine of 0.3.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from django.test import override_settings

from benchmarks.installation import import_found, temporary_installation

PEER_COSINE = 0.3


def from_hook(rights: Any, prompt: str) -> list[Any]:
    return [memory for memory, _ in notes.for_prompt(rights, prompt).memories]


def from_words(rights: Any, prompt: str) -> list[Any]:
    with override_settings(SEMANTIC=False):
        return from_hook(rights, prompt)


def from_search(rights: Any, prompt: str) -> list[Any]:
    corpus = Corpus(memories_of=[rights.agent.pk])
    close = {
        corpus.keys[entry]
        for entry, cosine in meaning.match(prompt, corpus).items()
        if cosine >= PEER_COSINE
    }
    keys = [key for key in ranking.rank(prompt[:500], corpus)[:3] if key in close]
    return list(rights.agent.memories.filter(pk__in=index.ids_in(keys, "memory")))


def measure(way: Any, cases: list[tuple[Any, dict[str, Any]]]) -> str:
    asked, hits, given = Counter(), Counter(), 0
    for rights, prompt in cases:
        names = {terms.name_key(memory.name) for memory in way(rights, prompt["text"])}
        is_needed = prompt["sort"] == "needs"
        wanted = {terms.name_key(Path(file).stem) for file in prompt["files"]}
        asked[is_needed] += 1
        hits[is_needed] += bool(names & wanted if is_needed else names)
        given += len(names) * is_needed
    shares = [
        f"{hits[key]} of {asked[key]} ({hits[key] / asked[key]:.0%})" for key in (True, False)
    ]
    return " | ".join([*shares, f"{given / asked[True]:.1f}"])


if __name__ == "__main__":
    with temporary_installation() as (owner, _):
        from onmyradar.agents import access, agents
        from onmyradar.hooks import notes
        from onmyradar.search import embedding_model, index, meaning, ranking
        from onmyradar.search.corpus import Corpus
        from onmyradar.search.language import terms
        from onmyradar.transfer.finding import from_disk

        if embedding_model.needs_fetching():
            embedding_model.fetch()
        if reason := embedding_model.why_unavailable():
            sys.exit(f"It needs the model, but {reason}.")
        cases = []
        for number, folder in enumerate(json.loads(Path(sys.argv[1]).read_bytes())["folders"]):
            agent = agents.create(owner.actor, name=f"agent-{number}")
            import_found(owner.actor, from_disk.find([Path(folder["path"])]), str(agent)).reports[0]
            cases += [(access.require(owner.actor, agent), prompt) for prompt in folder["prompts"]]
        meaning.embed_pending()
        print(
            "| | The right memory arrived | Spoke when nothing was needed | Memories given |\n"
            "|---|---|---|---|"
        )
        for label, way in (
            ("The hook", from_hook),
            ("Without the model", from_words),
            ("Search", from_search),
        ):
            print(f"| {label} | {measure(way, cases)} |")
