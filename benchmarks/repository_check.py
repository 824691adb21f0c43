"""A check of a repository with 50,000 commits and an agent of 2,000 memories, beside plain `git
rev-list`.

uv run python -m benchmarks.repository_check
"""

import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import Any

from benchmarks.installation import temporary_installation

COMMITS = 50_000
MEMORIES = 2_000


def add_commits(folder: str, numbers: range) -> None:
    """Each commit changes one of 2,000 files in 100 folders.

    Each past the 50,000th also moves a folder.
    """
    stream = []
    for number in numbers:
        parent = "from refs/heads/main^0\n" if number == numbers.start and number else ""
        stream.append(
            "commit refs/heads/main\n"
            f"committer Bench <bench@example.com> {1_600_000_000 + number} +0000\n"
            f"data <<END\nChange {number}\nEND\n{parent}"
            f"M 644 inline src/part-{number % 100}/file-{number % 2_000}.txt\ndata <<END\n"
            f"{number}\nEND\n"
        )
        if number >= COMMITS:
            stream.append(f"R src/part-{10 + number % 100} src/moved-{number % 100}\n")
    subprocess.run(
        ["git", "-C", folder, "fast-import", "--quiet"], input="".join(stream).encode(), check=True
    )


def memory(number: int) -> Any:
    """It names three files: by full path, by a tail, and one that never existed."""
    body = (
        f"See `src/part-{number % 100}/file-{number}.txt`, "
        f"file-{(number + 50) % 2_000}.txt and docs/note-{number}.md."
    )
    return {
        "name": f"note-{number}",
        "type": "project",
        "description": f"Note {number}",
        "body": body,
    }


def timed(label: str, work: Callable[[], object]) -> None:
    started = time.perf_counter()
    result = work()
    print(f"| {label} | {time.perf_counter() - started:.2f} | {result} |")


def main() -> None:
    with temporary_installation() as (owner, agent), tempfile.TemporaryDirectory() as folder:
        from onmyradar.briefs import bindings, brief_reading, brief_writing, checks, linking
        from onmyradar.memories import writing
        from onmyradar.repositories import repositories

        def check() -> str:
            repositories.check_now(owner.actor, repository.pk)
            checks.run_due()
            marked = agent.memories.filter(missing_file=True).count()
            return (
                f"{brief_reading.get(owner.actor, agent, 'guide').freshness.label}, "
                f"{marked} memories marked"
            )

        def count() -> str:
            command = [
                "git",
                "-C",
                folder,
                "rev-list",
                "--count",
                f"main~{COMMITS - 97}..main",
                "--",
                "src/part-7",
            ]
            return subprocess.check_output(command, text=True).strip()

        subprocess.run(["git", "init", "-q", "--bare", folder], check=True)
        add_commits(folder, range(100))
        repository = linking.add(owner.actor, location=folder, branch="main", agent=agent.name)
        writing.create_all(owner.actor, agent, list(map(memory, range(MEMORIES))))
        brief = brief_writing.create(
            owner.actor, agent, name="guide", description="d", body="See `src/part-7/file-7.txt`."
        )
        bindings.bind(
            owner.actor, repository_id=repository.pk, brief_id=brief.pk, paths="src/part-7"
        )
        check()
        print("| Step | Seconds | Result |\n|---|---|---|")
        add_commits(folder, range(100, COMMITS))
        timed("Fetching all 50,000 commits, as a first clone does", check)
        timed("Check with nothing new", check)
        add_commits(folder, range(COMMITS, COMMITS + 3))
        timed(
            "Check with 3 new commits that each move a folder, from a baseline 49,900 back", check
        )
        timed("Peer: `git rev-list --count` alone, from that baseline", count)


if __name__ == "__main__":
    main()
