"""Count how often the right memory arrives unasked, and how often one arrives for nothing.

Usage: python -m benchmarks.hook_quality CASES.json [--cases]

The file holds {"folders": [{"path": …, "when": {…}, "files": […], "cases": […]}]}. A case has a
"moment" (prompt, command or failure), its "text", a failure's "command", and the "files" of the
memories that it needs, which are none for an ordinary case. "when" maps a memory's file to its
phrases, and a folder's "files" are the paths of its project. Its optional "outputs" each have the
"command" and "text" of a success, which is matched for a client that gives no exit code. The peer
is search's top three above a cosine of 0.3. With --cases, each wrong answer is printed.
"""

import json
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from django.test import override_settings

from benchmarks.installation import import_found, temporary_installation

PEER_COSINE = 0.3
MOMENTS = ("prompt", "command", "failure")
Case = dict[str, Any]
Way = Callable[[Any, Case], list[Any]]


def from_hook(rights: Any, case: Case) -> list[Any]:
    if case["moment"] == "prompt":
        found = notes.for_prompt(rights, case["text"])
    elif case["moment"] == "command":
        found = notes.for_command(rights, case["text"])
    else:
        found = notes.for_failure(rights, case["text"], case["command"])
    return [note.memory for note in found.memories]


def from_words(rights: Any, case: Case) -> list[Any]:
    with override_settings(SEMANTIC=False):
        return from_hook(rights, case)


def from_search(rights: Any, case: Case) -> list[Any]:
    corpus = Corpus(memories_of=[rights.agent.pk])
    cosines = meaning.match(case["text"], corpus)
    close = {corpus.keys[entry] for entry in cosines if cosines[entry] >= PEER_COSINE}
    keys = [key for key in ranking.rank(case["text"][:500], corpus)[:3] if key in close]
    return list(rights.agent.memories.filter(pk__in=index.ids_in(keys, "memory")))


def memories_by_file(agent: Any) -> dict[str, Any]:
    """Map each file's name, as links spell it, to the memory that was made of it."""
    found = {}
    for memory in agent.memories.prefetch_related("aliases"):
        for name in [memory.name, *(alias.key for alias in memory.aliases.all())]:
            found[terms.name_key(name)] = memory
    return found


def key_of(file: str) -> str:
    return terms.name_key(Path(file).stem)


def print_row(label: str, way: Way, folders: list[dict[str, Any]]) -> None:
    asked, hits = Counter(), Counter()
    for folder in folders:
        for case in folder["cases"]:
            given = way(folder["rights"], case)
            wanted = [folder["memories"][key_of(file)] for file in case["files"]]
            is_hit = any(memory in wanted for memory in given) if wanted else bool(given)
            asked[case["moment"], bool(wanted)] += 1
            hits[case["moment"], bool(wanted)] += is_hit
            if "--cases" in sys.argv and is_hit != bool(wanted):
                print(f"  {case['files']} got {list(map(str, given))}: {case['text'][-100:]!r}")
    columns = [(moment, is_needed) for is_needed in (True, False) for moment in MOMENTS]
    print(f"| {label} | {' | '.join(f'{hits[key]} of {asked[key]}' for key in columns)} |")


def count_file_notes(folders: list[dict[str, Any]]) -> None:
    """Open each file of each project, and see whether a note's text names it or its folder."""
    given = near = 0
    for folder in folders:
        for file in map(PurePosixPath, folder.get("files", [])):
            found = notes.for_files(folder["rights"], [f"/project/{file}"], "/project")
            for note in found.not_yet_given([]).memories:
                said = " ".join(note.memory.content.values())
                given += 1
                near += file.name in said or "/".join(file.parent.parts[-2:]) in said
    print(f"\nOf {given} notes for files, {near} name the file or its own folder.")


def count_notes_for_successes(folders: list[dict[str, Any]]) -> None:
    spoke = []
    for folder in folders:
        for output in folder.get("outputs", []):
            spoke.append(bool(from_hook(folder["rights"], output | {"moment": "failure"})))
    print(f"It spoke for the output of {sum(spoke)} of {len(spoke)} commands that succeeded.")


def add_phrases(folder: dict[str, Any]) -> None:
    rights = folder["rights"]
    for file, phrases in folder.get("when", {}).items():
        name = folder["memories"][key_of(file)].name
        writing.update(rights.actor, rights.agent, name=name, base=None, when="\n".join(phrases))


def main(owner: Any, folders: list[dict[str, Any]]) -> None:
    for number, folder in enumerate(folders):
        agent = agents.create(owner.actor, name=f"agent-{number}")
        import_found(owner.actor, from_disk.find([Path(folder["path"])]), str(agent))
        folder["rights"] = access.require(owner.actor, agent)
        folder["memories"] = memories_by_file(agent)
    meaning.embed_pending()
    print("| | Right for a prompt | A command | A failure | Spoke for an ordinary prompt |", end="")
    print(" A command | A failure |\n|---|---|---|---|---|---|---|")
    print_row("As imported", from_hook, folders)
    print_row("As imported, without the model", from_words, folders)
    print_row("Peer", from_search, folders)
    for folder in folders:
        add_phrases(folder)
    meaning.embed_pending()
    print_row("With `when`", from_hook, folders)
    print_row("With `when`, without the model", from_words, folders)
    count_file_notes(folders)
    count_notes_for_successes(folders)


if __name__ == "__main__":
    with temporary_installation() as (user, _):
        from onmyradar.agents import access, agents
        from onmyradar.hooks import notes
        from onmyradar.memories import writing
        from onmyradar.search import embedding_model, index, meaning, ranking
        from onmyradar.search.corpus import Corpus
        from onmyradar.search.language import terms
        from onmyradar.transfer.finding import from_disk

        if embedding_model.needs_fetching():
            embedding_model.fetch()
        if reason := embedding_model.why_unavailable():
            sys.exit(f"It needs the model, but {reason}.")
        main(user, json.loads(Path(sys.argv[1]).read_bytes())["folders"])
