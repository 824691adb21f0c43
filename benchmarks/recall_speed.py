"""Medians through the official MCP client, beside @modelcontextprotocol/server-memory.

npm install --prefix /tmp/peer @modelcontextprotocol/server-memory@2026.8.31
python -m benchmarks.recall_speed /tmp/peer/node_modules/.bin/mcp-server-memory
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
from django.conf import settings
from django.db import connection
from mcp import Client, StdioServerParameters

from benchmarks import notes
from benchmarks.installation import signed_in_client, temporary_installation
from benchmarks.serving import URL, connected, server, text_of

MEMORIES, CALLS, AGENTS, WRITE_ROUNDS = 2_000, 60, 50, 5
STORED = range(MEMORIES - CALLS)
READ = [f"note-{number}" for number in STORED[:: len(STORED) // CALLS]]
QUERIES = notes.queries(CALLS)
Times = dict[str, float]
Call = Callable[[Any], Awaitable[Any]]
Pair = tuple[float, float]  # Ours, and the peer's.


async def median_ms(call: Call, inputs: Iterable[Any]) -> float:
    times = []
    for given in inputs:
        start = time.perf_counter()
        await call(given)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def entity(note: dict[str, Any]) -> dict[str, Any]:
    return {"name": note["name"], "entityType": note["type"], "observations": [note["description"], note["body"]]}


@asynccontextmanager
async def filled_peer(program: str, size: int) -> AsyncIterator[Client]:
    with tempfile.TemporaryDirectory() as folder:
        store = {"MEMORY_FILE_PATH": f"{folder}/peer.jsonl", "PATH": os.environ["PATH"]}
        async with Client(StdioServerParameters(command=program, env=store)) as peer:
            for start in STORED[::CALLS]:
                batch = [entity(notes.note(number, size)) for number in STORED[start : start + CALLS]]
                await text_of(peer, "create_entities", entities=batch)
            yield peer


async def pair(ours: Call, peers: Call, inputs: Sequence[Any]) -> Pair:
    """One straight after the other, because a machine's speed drifts within a minute."""
    peer_ms = await median_ms(peers, inputs)
    return await median_ms(ours, inputs), peer_ms


async def in_new_session(client: Client, agent: str) -> Callable[..., Awaitable[str]]:
    return partial(text_of, client, session=(await text_of(client, "load_agent", agent=agent)).split()[1])


async def time_reads(client: Client, peer: Client, agent: str) -> dict[str, Pair]:
    call = await in_new_session(client, agent)
    times = {
        "read": await pair(
            lambda name: call("agent_recall", name=name), lambda name: text_of(peer, "open_nodes", names=[name]), READ
        )
    }
    for kind, queries in QUERIES.items():
        times[kind] = await pair(
            lambda query: call("agent_recall", query=query),
            lambda query: text_of(peer, "search_nodes", query=query),
            queries,
        )
    times["load"] = await pair(
        lambda _: text_of(client, "load_agent", agent=agent), lambda _: text_of(peer, "read_graph"), range(CALLS)
    )
    return times


async def time_writes(client: Client, peer: Client, agent: str, new: list[dict[str, Any]]) -> Pair:
    """Leaves both as they were, with nothing still to embed that would slow the peer's next turn."""
    call = await in_new_session(client, agent)
    times = await pair(
        lambda note: call("agent_remember", action="create", **note),
        lambda note: text_of(peer, "create_entities", entities=[entity(note)]),
        new,
    )
    call = await in_new_session(client, agent)
    for note in new:
        await call("agent_forget", name=note["name"], reason="To make room for the next round.")
    await text_of(peer, "delete_entities", entityNames=[note["name"] for note in new])
    await asyncio.sleep(2)
    return times


async def time_tools(program: str, token: str, agent: str, size: int) -> list[str]:
    async with filled_peer(program, size) as peer, connected(token) as client:
        times, rounds = await time_reads(client, peer, agent), []
        for start in range(len(STORED), len(STORED) + CALLS * WRITE_ROUNDS, CALLS):
            new = [notes.note(number, size) for number in range(start, start + CALLS)]
            rounds.append(await time_writes(client, peer, agent, new))
    write = map(statistics.median, zip(*rounds, strict=True))
    cells = [" / ".join(f"{ms:.1f}" for ms in both) for both in (write, *times.values())]
    return [*cells, ", ".join(f"{peers / ours:.2f}" for ours, peers in rounds)]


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
    from onmyradar.agents import agents
    from onmyradar.memories import writing

    writing.create_all(owner.actor, agents.create(owner.actor, name=name), [notes.note(n, size) for n in numbers])


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main(peer: str) -> None:
    with temporary_installation() as (owner, _):
        from onmyradar.accounts import tokens
        from onmyradar.search import embedding_model, meaning

        token = tokens.create(owner.actor)
        cookie = signed_in_client(owner).cookies[settings.SESSION_COOKIE_NAME].value

        def measure(label: str, agent: str, *, size: int = 1_000, semantic: bool = False) -> None:
            fill(owner, agent, STORED, size)
            if semantic:
                meaning.embed_pending()
            with server(semantic=semantic) as pid:
                pages = asyncio.run(time_pages(cookie, agent)).values()
                tools = asyncio.run(time_tools(peer, token, agent, size))
                row(label, *tools, *(f"{figure:.0f}" for figure in (*pages, peak_mb(pid))))

        if embedding_model.needs_fetching():
            embedding_model.fetch()
        tools = ("write", "read", *QUERIES, "load", "times faster, in each round of writes")
        columns = (f"{connection.display_name}, ms: ours / peer", *tools, "tab", "tab search", "health", "MB")
        row(*columns)
        row(*["---"] * len(columns))
        if embedding_model.is_wanted():
            measure("With meaning", "meaning", semantic=True)
        measure("Words only", "words")
        measure("Words only, bodies of 10 KB", "long", size=10_000)
        for number in range(AGENTS - 4):
            fill(owner, f"other-{number}", range(MEMORIES))
        measure(f"Words only, {AGENTS} such agents", "crowded")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))
