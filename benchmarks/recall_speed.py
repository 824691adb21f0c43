"""Medians beside @modelcontextprotocol/server-memory, with 100,000 memories stored and two servers
on them.

npm install --prefix PEER @modelcontextprotocol/server-memory@2026.8.31
python -m benchmarks.recall_speed PEER/node_modules/.bin/mcp-server-memory FOLDER [PROPOSALS]

The first run fills FOLDER, or the empty database that DATABASE_URL names, and later runs use that
again. With PROPOSALS, Review first is on and so many wait.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import httpx2
from django.conf import settings
from django.db import connection

from benchmarks import crowd, notes, plain_client
from benchmarks.installation import lasting_installation, signed_in_client
from benchmarks.plain_client import Client
from benchmarks.serving import PORT, URL, server

CALLS = crowd.ROOM
STORED = range(crowd.MEMORIES - CALLS)
SAMPLE = STORED[:: len(STORED) // CALLS][:CALLS]
QUERIES = {"an identifier": list(map(notes.identifier, SAMPLE)), **notes.queries(CALLS)}
PORTS = (PORT, PORT + 1)
Call = Callable[[Any], object]


def ms(call: Call, given: Any) -> float:
    start = time.perf_counter()
    call(given)
    return 1000 * (time.perf_counter() - start)


def compare(
    label: str, ours: Call, peers: Call, inputs: Iterable[Any], before: Call = lambda _: None
) -> None:
    """Call by call, because a machine's speed drifts. `before` is not timed."""
    pairs = []
    for given in inputs:
        before(given)
        pairs.append((ms(peers, given), ms(ours, given)))
    peer_ms, our_ms = map(statistics.median, zip(*pairs, strict=True))
    print(f"| {label} | {our_ms:.1f} | {peer_ms:.1f} | {peer_ms / our_ms:.2f} |", flush=True)


def entity(note: dict[str, Any]) -> dict[str, Any]:
    return {
        "name": note["name"],
        "entityType": note["type"],
        "observations": [note["description"], note["body"]],
    }


def in_new_session(clients: list[Client]) -> Callable[..., str]:
    """The servers take turns."""
    session = clients[0].call("load_agent", agent="benchmark").split()[1]
    turns = cycle(clients)
    return lambda tool, **arguments: next(turns).call(tool, session=session, **arguments)


def time_tools(clients: list[Client], peer: Client) -> None:
    call = in_new_session(clients)
    turns = cycle(clients)
    search = (
        lambda query: call("agent_recall", query=query),
        lambda query: peer.call("search_nodes", query=query),
    )
    load = (
        lambda _: next(turns).call("load_agent", agent="benchmark"),
        lambda _: peer.call("read_graph"),
    )
    names = [f"note-{number}" for number in SAMPLE]
    compare(
        "Read",
        lambda n: call("agent_recall", name=n),
        lambda n: peer.call("open_nodes", names=[n]),
        names,
    )
    for kind, queries in QUERIES.items():
        compare(f"Search: {kind}", *search, queries)
    for name, query in zip(names, QUERIES["an identifier"], strict=True):
        assert all(name in each(query) for each in search), f"{query} did not find {name}"
    compare("Load", *load, range(CALLS))
    new = list(map(notes.note, range(len(STORED), crowd.MEMORIES)))
    compare(
        "Write",
        lambda note: call("agent_remember", action="create", **note),
        lambda note: peer.call("create_entities", entities=[entity(note)]),
        new,
    )
    writer = in_new_session(clients)

    def forget_one(_: object) -> None:
        name = new.pop()["name"]
        writer("agent_forget", name=name, reason="To leave the agent as it was.")
        peer.call("delete_entities", entityNames=[name])

    compare(
        "An identifier, straight after a change",
        *search,
        QUERIES["an identifier"][::2],
        before=forget_one,
    )
    compare("Load, straight after a change", *load, range(len(new)), before=forget_one)


def time_pages(owner: Any, pid: int) -> None:
    cookies = {
        settings.SESSION_COOKIE_NAME: signed_in_client(owner)
        .cookies[settings.SESSION_COOKIE_NAME]
        .value
    }
    agent = "/agents/owner/benchmark"
    pages = {
        "Memory tab": (f"{agent}/memory/", [""] * 15),
        "Its search": (f"{agent}/memory/_rows/", QUERIES["word"][:15]),
        "Health": (f"{agent}/review/health/", [""] * 3),
        "Every agent, for words that none holds": (
            "/search/",
            ["zorblat quixomy vlemtrap snurfid"] * 5,
        ),
        "Every agent, for a word": ("/search/", QUERIES["word"][:5]),
    }
    with httpx2.Client(base_url=URL, cookies=cookies, timeout=60) as browser:

        def get(path: str, query: str) -> None:
            browser.get(path, params={"q": query} if query else None).raise_for_status()

        for label, (path, queries) in pages.items():
            median = statistics.median(ms(partial(get, path), query) for query in queries)
            print(f"{label}: {median:.0f} ms; peak so far {peak_mb(pid):.0f} MB", flush=True)


def peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def main(program: str, folder: str, proposals: str = "0") -> None:
    owner, agent = lasting_installation(Path(folder))
    from onmyradar.accounts import tokens
    from onmyradar.search import embedding_model

    if embedding_model.needs_fetching():
        embedding_model.fetch()
    crowd.fill(owner, agent)
    token = tokens.create(owner.actor)
    for semantic in (False, True) if embedding_model.is_wanted() else (False,):
        agent.memories.filter(
            name__in=[f"note-{n}" for n in range(len(STORED), crowd.MEMORIES)]
        ).delete()
        crowd.set_proposals(owner, agent, int(proposals))
        label = f"{connection.display_name}, {'with meaning' if semantic else 'words only'}"
        print(f"\n| {label} | Ours, ms | Peer | Ratio |\n|---|---|---|---|")
        with (
            server(semantic=semantic, port=PORTS[0]) as pid,
            server(semantic=semantic, port=PORTS[1]),
            plain_client.peer(program) as peer,
        ):
            peer.call("create_entities", entities=[entity(notes.note(number)) for number in STORED])
            time_tools([plain_client.over_http(port, token) for port in PORTS], peer)
            print(f"\nPeak after the tools: {peak_mb(pid):.0f} MB")
            time_pages(owner, pid)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (3, 4) else sys.exit(__doc__)
