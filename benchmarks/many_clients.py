"""32 clients write, search, read and load for a minute: python -m benchmarks.many_clients"""

import asyncio
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

import httpx2
from django.db import connection

from benchmarks import notes
from benchmarks.installation import temporary_installation
from benchmarks.serving import connected, server, text_of

CLIENTS, SECONDS, WORKERS = 32, 60, 2
statuses, times = Counter[int](), list[float]()


async def note_status(response: httpx2.Response) -> None:
    statuses[response.status_code] += 1


async def work(token: str, number: int, until: float) -> int:
    """Returns how many of its appends were acknowledged. Any refusal ends the benchmark."""
    async with connected(token, event_hooks={"response": [note_status]}) as client:

        async def timed(tool: str, **arguments: object) -> str:
            start = time.perf_counter()
            reply = await text_of(client, tool, **arguments)
            times.append(time.perf_counter() - start)
            return reply

        name = f"note-{number % 8}"  # Four clients share each memory.
        done = 0
        while time.monotonic() < until:
            session = (await timed("load_agent", agent="benchmark")).split()[1]
            await timed(
                "agent_remember", session=session, action="append", name=name, body="Appended."
            )
            await timed("agent_recall", session=session, query="object attribute")
            await timed("agent_recall", session=session, name=name)
            done += 1
    return done


async def all_clients(token: str, seconds: float) -> int:
    until = time.monotonic() + seconds
    return sum(await asyncio.gather(*(work(token, number, until) for number in range(CLIENTS))))


def open_connections(server_id: int) -> int:
    if connection.vendor == "sqlite":  # Each connection holds the write-ahead log open.
        workers = Path(f"/proc/{server_id}/task/{server_id}/children").read_text().split()
        links = [
            link for pid in (server_id, *workers) for link in Path(f"/proc/{pid}/fd").iterdir()
        ]
        return sum(link.resolve().name.endswith(".sqlite3-wal") for link in links)
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()")
        return cursor.fetchone()[0]


def main() -> None:
    with temporary_installation() as (owner, agent), server(workers=WORKERS) as server_id:
        from onmyradar.accounts import tokens
        from onmyradar.memories import reading, writing

        writing.create_all(owner.actor, agent, list(map(notes.note, range(500))))
        token = tokens.create(owner.actor)
        appended = asyncio.run(all_clients(token, 5))  # Fills the pools.
        before = open_connections(server_id)
        times.clear()
        appended += asyncio.run(all_clients(token, SECONDS))
        stored = sum(memory.body.count("Appended.") for memory in reading.memories_in(agent))
        failures = sum(number for status, number in statuses.items() if status >= 500)
        print(
            f"| {connection.display_name} | {len(times):,} | {1000 * statistics.median(times):.0f} "
            f"| {failures} "
            f"| {stored:,} of {appended:,} | {before}, then {open_connections(server_id)} |"
        )
        sys.exit(bool(failures) or stored != appended)


if __name__ == "__main__":
    main()
