"""Medians through the official MCP client, beside @modelcontextprotocol/server-memory.

npm install --prefix /tmp/peer @modelcontextprotocol/server-memory@2026.8.31
python -m benchmarks.recall_speed /tmp/peer/node_modules/.bin/mcp-server-memory
"""

import asyncio
import os
import statistics
import sys
import time
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any

import httpx2
from django.conf import settings
from django.db import connection
from mcp import Client, StdioServerParameters

from benchmarks import notes
from benchmarks.installation import signed_in_client, temporary_installation
from benchmarks.serving import URL, connected, server, text_of

MEMORIES, CALLS, AGENTS = 2_000, 60, 50
STORED, WRITTEN = range(MEMORIES - CALLS), range(MEMORIES - CALLS, MEMORIES)
READ = [f"note-{number}" for number in STORED[:: len(STORED) // CALLS]]
QUERIES = notes.queries(CALLS)
Times = dict[str, float]


async def median_ms(call: Callable[[Any], Awaitable[Any]], inputs: Iterable[Any]) -> float:
    times = []
    for given in inputs:
        start = time.perf_counter()
        await call(given)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


async def time_peer(program: str) -> Times:
    def entity(number: int) -> dict[str, Any]:
        note = notes.note(number)
        return {"name": note["name"], "entityType": note["type"], "observations": [note["description"], note["body"]]}

    store = {"MEMORY_FILE_PATH": str(settings.DATA_FOLDER / "peer.jsonl"), "PATH": os.environ["PATH"]}
    async with Client(StdioServerParameters(command=program, env=store)) as peer:
        await text_of(peer, "create_entities", entities=list(map(entity, STORED)))
        new = list(map(entity, WRITTEN))
        times = {
            "write": await median_ms(lambda one: text_of(peer, "create_entities", entities=[one]), new),
            "read": await median_ms(lambda name: text_of(peer, "open_nodes", names=[name]), READ),
            "load": await median_ms(lambda _: text_of(peer, "read_graph"), range(CALLS)),
        }
        for kind, queries in QUERIES.items():
            times[kind] = await median_ms(lambda query: text_of(peer, "search_nodes", query=query), queries)
    return times


async def time_tools(token: str, agent: str, new: list[dict[str, Any]]) -> Times:
    async with connected(token) as client:
        session = (await text_of(client, "load_agent", agent=agent)).split()[1]

        def call(tool: str, **arguments: Any) -> Awaitable[str]:
            return text_of(client, tool, session=session, **arguments)

        times = {"read": await median_ms(lambda name: call("agent_recall", name=name), READ)}
        times["load"] = await median_ms(lambda _: text_of(client, "load_agent", agent=agent), range(CALLS))
        for kind, queries in QUERIES.items():
            times[kind] = await median_ms(lambda query: call("agent_recall", query=query), queries)
        times["write"] = await median_ms(lambda note: call("agent_remember", action="create", **note), new)
    return times


async def time_pages(cookie: str, agent: str) -> Times:
    tab = f"{URL}/agents/owner/{agent}/memory/"
    async with httpx2.AsyncClient(cookies={settings.SESSION_COOKIE_NAME: cookie}) as browser:

        async def get(url: str, **parameters: str) -> None:
            (await browser.get(url, params=parameters)).raise_for_status()

        return {
            "tab": await median_ms(lambda _: get(tab), range(CALLS)),
            "tab search": await median_ms(lambda query: get(f"{tab}_rows/", q=query), QUERIES["word"]),
            "health": await median_ms(lambda _: get(f"{URL}/agents/owner/{agent}/review/health/"), range(5)),
        }


def peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def fill(owner: Any, name: str, numbers: range, size: int = 1_000) -> None:
    from onmyradar.agents import services as agents
    from onmyradar.memories import writing

    writing.create_all(owner.actor, agents.create(owner.actor, name=name), [notes.note(n, size) for n in numbers])


def main(peer: str) -> None:
    with temporary_installation() as (owner, _):
        from onmyradar.accounts import tokens
        from onmyradar.search import meaning, model

        token = tokens.create(owner.actor)
        cookie = signed_in_client(owner).cookies[settings.SESSION_COOKIE_NAME].value

        def report(label: str, times: Times) -> None:
            columns = ("write", "read", "load", *QUERIES, "tab", "tab search", "health", "MB")
            if label == "Peer":
                print(f"| {connection.display_name}, ms | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
            print(f"| {label} | {' | '.join(f'{times[c]:.1f}' if c in times else '' for c in columns)} |", flush=True)

        def measure(label: str, agent: str, *, size: int = 1_000, semantic: bool = False) -> None:
            fill(owner, agent, STORED, size)
            if semantic:
                meaning.embed_pending()
            with server(semantic=semantic) as pid:
                times = asyncio.run(time_pages(cookie, agent))
                times |= asyncio.run(time_tools(token, agent, [notes.note(number, size) for number in WRITTEN]))
                report(label, times | {"MB": peak_mb(pid)})

        if model.needs_fetching():
            model.fetch()
        report("Peer", asyncio.run(time_peer(peer)))
        if model.is_wanted():
            measure("With meaning", "meaning", semantic=True)
        measure("Words only", "words")
        measure("Words only, bodies of 10 KB", "long", size=10_000)
        for number in range(AGENTS - 4):
            fill(owner, f"other-{number}", range(MEMORIES))
        measure(f"Words only, {AGENTS} such agents", "crowded")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))
