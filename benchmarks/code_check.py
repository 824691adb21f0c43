"""The check of identifiers, and `onmyradar check`, on 10,000 files and 2,000 memories.

uv run python -m benchmarks.code_check

Each file has 150 lines, about 5 KB, and words of its own. Each memory, of 1 KB, cites five
identifiers, a value and a path.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.installation import temporary_installation
from benchmarks.serving import URL, server

FILES = 10_000
MEMORIES = 2_000
FUNCTIONS = 18
PROSE = "The export retries after a timeout, and keeps the key that it had at first. " * 11


def path_of(number: int) -> str:
    return f"src/part_{number % 100}/module_{number}.py"


def source(number: int) -> str:
    lines = [f"from shared.helpers import load_record, save_record\n\nLIMIT_{number} = 50\n\n"]
    for each in range(FUNCTIONS):
        lines.append(
            f"def handle_{number}_{each}(request, timeout=30):\n"
            f'    """Load the record, and save it with its new total."""\n'
            f"    record = load_record(request.account_id)\n"
            f"    total_{each} = sum(item.price for item in record.items)\n"
            f"    if total_{each} > LIMIT_{number}:\n"
            f'        record.state = "held"\n'
            f"    return save_record(record)\n\n"
        )
    return "".join(lines)


def memory(number: int) -> Any:
    calls = ", ".join(f"`handle_{number + each}_{each}()`" for each in range(3))
    body = (
        f"Orders stop at `LIMIT_{number}`, which is 50. See {path_of(number)}.\n\n"
        f"{PROSE}\n\nAfter `load_record`, call {calls}."
    )
    return {"name": f"note-{number}", "type": "project", "description": "A note", "body": body}


def git(folder: Path, *arguments: str) -> None:
    author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", "-C", folder, *author, *arguments], check=True)


def edit(folder: Path, numbers: range) -> None:
    """Raise the limit in every second file, and rename a function in the others."""
    for number in numbers:
        old, new = (" = 50", " = 100") if number % 2 else (f"handle_{number}_0", f"serve_{number}")
        (folder / path_of(number)).write_text(source(number).replace(old, new))


def timed(label: str, work: Callable[[], object]) -> None:
    started = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - started
    print(f"| {label} | {seconds:.2f} | {result} | {os.getloadavg()[0]:.1f} |", flush=True)


def main() -> None:
    with temporary_installation() as (owner, agent), tempfile.TemporaryDirectory() as name:
        from onmyradar.accounts import tokens
        from onmyradar.briefs import checks, linking
        from onmyradar.memories import writing
        from onmyradar.repositories import repositories

        def check() -> str:
            repositories.check_now(owner.actor, repository.pk)
            checks.run_due()
            return f"{agent.memories.filter(code_changed=True).count()} memories marked"

        def command() -> str:
            arguments = [sys.executable, "-m", "onmyradar", "check", "--json"]
            found = json.loads(subprocess.check_output(arguments, cwd=folder, env=signed_in))
            return f"{len(found)} memories listed"

        folder = Path(name)
        for number in range(FILES):
            (folder / path_of(number)).parent.mkdir(parents=True, exist_ok=True)
            (folder / path_of(number)).write_text(source(number))
        git(folder, "init", "-q", "-b", "main")
        git(folder, "add", ".")
        git(folder, "commit", "-qm", "First")
        git(folder, "gc", "-q")
        writing.create_all(owner.actor, agent, list(map(memory, range(MEMORIES))))
        repository = linking.add(owner.actor, location=name, branch="main", agent=agent.name)
        print("| Step | Seconds | Result | Load |\n|---|---|---|---|")
        timed("First check, with the fetch", check)
        for start in (0, 5, 10):
            edit(folder, range(start, start + 5))
            git(folder, "commit", "-qam", f"Change {start}")
        timed("Check of three commits, of five files each", check)
        timed("Check with nothing new", check)

        edit(folder, range(100, 120))
        token = {"ONMYRADAR_URL": URL, "ONMYRADAR_TOKEN": tokens.create(owner.actor)}
        signed_in = os.environ | token | {"XDG_CONFIG_HOME": str(folder / ".git")}
        with server():
            timed("`onmyradar check` on 20 files, the first after the server starts", command)
            writing.append(owner.actor, agent, name="note-0", body="More")
            timed("The same after a memory was written", command)
            timed("The same again", command)


if __name__ == "__main__":
    main()
