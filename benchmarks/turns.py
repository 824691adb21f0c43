"""How long a writer waits on SQLite while others append without pause.

python -m benchmarks.turns
"""

import multiprocessing
import statistics
import threading
import time
from typing import Any

from django.db import connection

from benchmarks.installation import temporary_installation

SECONDS = 10
APPENDS_PER_MEMORY = 200


def append_until(end: float, owner: Any, agent: Any, label: str, results: Any) -> None:
    from onmyradar.memories import writing

    times: list[float] = []
    while time.monotonic() < end:
        name = f"{label}-{len(times) // APPENDS_PER_MEMORY}"
        started = time.perf_counter()
        writing.append_or_start(
            owner.actor, agent, name=name, description="A log", body="One more step"
        )
        times.append(time.perf_counter() - started)
    connection.close()
    results.put(times)


def main() -> None:
    processes = multiprocessing.get_context("fork")
    kinds: dict[str, Any] = {"thread": threading.Thread, "process": processes.Process}
    with temporary_installation() as (owner, agent):
        print(
            "| Writers | Appends | Fewest by one | Median, ms | Longest, ms |\n"
            "|---|---|---|---|---|"
        )
        for count, kind in (
            (1, "thread"),
            (2, "thread"),
            (2, "process"),
            (8, "thread"),
            (8, "process"),
        ):
            connection.close()  # Another process must not share it.
            results = processes.Queue()
            end = time.monotonic() + SECONDS
            writers = []
            for number in range(count):
                writers.append(
                    kinds[kind](
                        target=append_until,
                        args=(end, owner, agent, f"{kind}-{count}-{number}", results),
                    )
                )
                writers[-1].start()
            by_writer = [results.get() for _ in writers]
            for writer in writers:
                writer.join()
            times = [seconds * 1000 for each in by_writer for seconds in each]
            fewest = min(map(len, by_writer))
            figures = (
                f"{len(times):,} | {fewest:,} | {statistics.median(times):.1f} | {max(times):,.0f}"
            )
            print(f"| {count}, a {kind} each | {figures} |", flush=True)


if __name__ == "__main__":
    main()
