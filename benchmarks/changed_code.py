"""How many memories that cite a removed identifier are marked, when real histories are replayed.

python -m benchmarks.changed_code REPOSITORY...

Each repository keeps a memory folder. Its memories are imported and checked as they were halfway
through the commits that have such a folder. The branch then moves to its head in ten steps.

The truth comes from git and a plain search, with none of the product's code. A memory cites a
removed identifier if it has a snake_case or camelCase word, or a call, in backticks and outside a
path, which some file that is not prose held halfway and none holds at the head. Every mark and miss
is printed to standard error, for reading.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.installation import import_found, temporary_installation

STEPS = 10
MEMORY_FOLDER = r"\.claude/(agent-)?memory/|\.serena/memories/|memory-bank/|^memory/MEMORY"
PROSE = (".md", ".mdx", ".mdc", ".rst", ".txt", ".log", ".jsonl")


def git(folder: Path, *arguments: object) -> str:
    command = ["git", "-C", str(folder), *map(str, arguments)]
    return subprocess.check_output(command, text=True, errors="replace")


def halfway_on(folder: Path) -> list[str]:
    """Return the commits from the middle one of those that have a memory folder, oldest first."""
    commits = git(folder, "rev-list", "--first-parent", "--reverse", "HEAD").split()
    with_memory = []
    for at, commit in enumerate(commits):
        if re.search(f"(?m){MEMORY_FOLDER}", git(folder, "ls-tree", "-r", "--name-only", commit)):
            with_memory.append(at)
    if not with_memory:
        sys.exit(f"{folder} never had a memory folder.")
    return commits[with_memory[(len(with_memory) - 1) // 2] :]


def words_of_code(checkout: Path) -> set[str]:
    words = set()
    for name in git(checkout, "ls-files", "-z").split("\0"):
        file = checkout / name
        if file.is_file() and not name.endswith(PROSE) and not re.search(MEMORY_FOLDER, name):
            content = file.read_bytes()
            if b"\0" not in content:
                words.update(re.findall(r"\w+", content.decode(errors="replace")))
    return words


def cited(text: str) -> set[str]:
    found = set()
    for span in re.findall(r"`([^`\n]+)`", text):
        for piece in span.split():
            if "/" not in piece and not re.fullmatch(r"[\w.-]+\.[a-z]{1,5}(:[\d-]+)?", piece):
                found.update(re.findall(r"\b\w+(?=\()|\b\w*(?:_|[a-z][A-Z])\w*", piece))
    return found


def replay(actor: Any, source: Path, checkout: Path) -> tuple[list[Any], set[str]]:
    """Return the memories once the head is checked, and the words that have left the code."""
    from onmyradar.agents import agents
    from onmyradar.briefs import checks, linking
    from onmyradar.repositories import repositories
    from onmyradar.transfer.finding import from_disk

    commits = halfway_on(source)
    git(source, "clone", "-q", "--shared", "--no-checkout", ".", checkout)
    git(checkout, "checkout", "-qB", "replay", commits[0])
    before = words_of_code(checkout)
    found = [each for each in from_disk.find([checkout]) if each.sort == "memory"]
    addresses = {report.target for report in import_found(actor, found).reports if report.target}
    for address in addresses:
        repository = linking.add(actor, location=str(checkout), branch="replay", agent=address)
    for step in range(STEPS + 1 if addresses else 0):
        git(checkout, "reset", "-q", "--hard", commits[(len(commits) - 1) * step // STEPS])
        repositories.queue_check(repository.pk)
        checks.run(repository.pk)
        repository.refresh_from_db()
        if repository.error:
            sys.exit(f"{source}: {repository.error}")
    memories = [each for address in addresses for each in agents.get(actor, address).memories.all()]
    return memories, before - words_of_code(checkout)


def main(sources: list[Path]) -> None:
    with temporary_installation() as (owner, _), tempfile.TemporaryDirectory() as folder:
        print(
            "| Repository | Memories | Cite a removed identifier | Of those, marked | "
            "Others marked |\n|---|---|---|---|---|"
        )
        for source in sources:
            memories, removed = replay(owner.actor, source, Path(folder) / source.name)
            gone = {each: cited("\n".join(each.content.values())) & removed for each in memories}
            stale = {memory for memory in memories if gone[memory]}
            marked = {memory for memory in memories if memory.code_changed}
            counts = map(len, (memories, stale, stale & marked, marked - stale))
            print(f"| {source.name} | {' | '.join(map(str, counts))} |", flush=True)
            for memory in sorted(stale | marked, key=str):
                print(f"{source.name}, {memory}: {sorted(gone[memory])}", file=sys.stderr)
                for mention in memory.mentions.filter(mark="code-changed"):
                    line = re.search(rf".{{0,90}}{mention.path}.{{0,90}}", memory.body)
                    print(f"    {mention.details}\n      {line and line[0]}", file=sys.stderr)


if __name__ == "__main__":
    main([Path(argument).resolve() for argument in sys.argv[1:]])
