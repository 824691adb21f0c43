"""How long another agent waits while something large is written or erased, and how the database
grows and shrinks.

uv run python -m benchmarks.write_lock [FILES]
"""

import multiprocessing
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import connection
from django.utils import timezone

from benchmarks import notes
from benchmarks.installation import temporary_installation

IMPORT_BYTES = 47_000_000
APPENDS = 2_000


def megabytes() -> float:
    with connection.cursor() as cursor:
        if connection.vendor != "sqlite":
            cursor.execute("SELECT pg_database_size(current_database())")
            return cursor.fetchone()[0] / 1e6
        cursor.execute("PRAGMA wal_checkpoint")
    return connection.settings_dict["NAME"].stat().st_size / 1e6


def keep_writing(owner: Any, agent: Any, stop: Any, longest: Any) -> None:
    from onmyradar.agents import sessions
    from onmyradar.memories import writing

    while not stop.wait(0.2):
        started = time.perf_counter()
        try:
            actor = sessions.start(owner.actor, agent)
            writing.append_or_start(
                actor, agent, name=f"log-{int(started) // 5}", description="A log", body="x"
            )
        finally:
            longest.value = max(longest.value, time.perf_counter() - started)


@contextmanager
def row(label: str, owner: Any, bystander: Any) -> Iterator[None]:
    connection.close()  # The other process must not share it.
    processes = multiprocessing.get_context("fork")
    stop = processes.Event()
    longest = processes.Value("d")
    other = processes.Process(target=keep_writing, args=(owner, bystander, stop, longest))
    other.start()
    started = time.process_time()
    try:
        yield
    finally:
        stop.set()
        other.join()
    print(
        f"| {label} | {time.process_time() - started:.1f} | {longest.value:.2f} | "
        f"{megabytes():.0f} |",
        flush=True,
    )


def source_of(count: int, ending: str = "", size: int = IMPORT_BYTES, name: str = "large") -> Any:
    from onmyradar.transfer.file_set import File, FileSet

    files = []
    for number in range(count):
        note = notes.note(number, size // count)
        body = (
            note["body"].replace(". ", ".\n")
            + f"\nSee [[note-{number // 2}]] and `src/part_{number}.py`.{ending}"
        )
        text = (
            f"---\nname: {note['name']}\ndescription: {note['description']}\ntype: "
            f"{note['type']}\n---\n{body}"
        )
        files.append(File(f"{note['name']}.md", text.encode()))
    return FileSet(name=name, place=f"/{name}", files={file.path: file for file in files})


def main(count: int) -> None:
    with temporary_installation() as (owner, bystander):
        from onmyradar import jobs
        from onmyradar.agents import agents
        from onmyradar.agents.models import Agent
        from onmyradar.memories import writing
        from onmyradar.review import redaction
        from onmyradar.transfer.importer import applying, planning
        from onmyradar.transfer.importer.choices import Choices

        actor = owner.actor
        print(
            "| Job | CPU s | Another agent's longest wait, s | Database afterwards, MB |\n"
            "|---|---|---|---|"
        )
        for kilobytes in (1, 10):
            found = [source_of(2_000, size=2_000_000 * kilobytes, name=f"notes-{kilobytes}")]
            with row(f"Importing 2,000 files of {kilobytes} KB", owner, bystander):
                applying.apply(planning.make(actor, found, Choices(answers={0: "new"})))
        for label, ending, dry_run in (
            (f"Preview of {count:,} files, 47 MB", "", True),
            ("Their import", "", False),
            ("Importing them again, all changed", " Changed.", False),
        ):
            found = [source_of(count, ending)]
            with row(label, owner, bystander):
                plan = planning.make(actor, found, Choices(answers={0: "new"}))
                if not dry_run:
                    applying.apply(plan)
        large = agents.get(actor, "large")
        with row("Redacting a string from one of them", owner, bystander):
            keys = [place.key for place in redaction.places(actor, large, string="part_7.py")]
            redaction.redact(actor, large, string="part_7.py", keys=keys)
        Agent.objects.filter(pk=large.pk).update(deleted_at=timezone.now() - timedelta(days=365))
        with row("Purging that agent", owner, bystander):
            jobs.run_once()
        with row(f"{APPENDS:,} appends of 14 characters to one memory", owner, bystander):
            for number in range(APPENDS):
                writing.append_or_start(
                    actor, bystander, name="diary", description="A diary", body=f"Step {number:09}"
                )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 750)
