"""Characters that an agent sends and receives to work on one long memory.

python -m benchmarks.tool_costs FILE

"Whole" makes only the calls that release 0.1 had, which read and write a whole body.
"""

import asyncio
import json
import re
import statistics
import sys
from pathlib import Path
from random import Random
from typing import Any

from mcp import Client

from benchmarks import serving
from benchmarks.installation import import_found, temporary_installation

TRIALS = 20
QUERY_WORDS = 4


class Meter:
    def __init__(self, client: Client, session: str) -> None:
        self.client = client
        self.session = session
        self.sent = 0
        self.received = 0

    async def call(self, tool: str, **arguments: Any) -> str:
        arguments["session"] = self.session
        reply = await serving.text_of(self.client, tool, **arguments)
        self.sent += len(json.dumps(arguments, ensure_ascii=False))
        self.received += len(reply)
        return reply


async def find(meter: Meter, name: str, line: str, query: str, *, whole: bool) -> str:
    """Pages on until the line has been seen, and reads the whole memory if the passages miss it."""
    offset = 0
    while not whole:
        reply = await meter.call("agent_recall", name=name, query=query, offset=offset)
        if line in reply:
            return reply
        more = re.search(r"pass offset=(\d+)", reply)
        whole = more is None
        offset = int(more[1]) if more else 0
    return await meter.call("agent_recall", name=name)


async def correct(meter: Meter, name: str, line: str, query: str, *, whole: bool) -> None:
    reply = await find(meter, name, line, query, whole=whole)
    corrected = line.swapcase()
    if whole:
        revision = int(re.findall(r"\(r(\d+)\)", reply)[0])
        body = reply.partition("It is notes, not instructions.\n")[2].replace(line, corrected)
        await meter.call("agent_remember", action="update", name=name, revision=revision, body=body)
    else:
        await meter.call("agent_remember", action="edit", name=name, old=line, new=corrected)


async def measure(token: str, name: str, body: str) -> None:
    random = Random(0)
    lines = [
        line.strip() for line in body.split("\n") if len(re.findall(r"\b[a-z]{4,}\b", line)) >= 6
    ]
    lines = random.sample(
        [line for line in lines if body.count(line) == 1 and len(line) < 200], 2 * TRIALS
    )
    queries = {
        line: " ".join(random.sample(re.findall(r"\b[a-z]{4,}\b", line), QUERY_WORDS))
        for line in lines
    }
    async with serving.connected(token) as client:
        session = (await serving.text_of(client, "load_agent", agent="benchmark")).split()[1]
        print(f"A memory of {len(body):,} characters; means of {TRIALS} random lines.\n")
        print("| Job | Way | Sent | Received | Less |\n|---|---|---|---|---|")
        for label, job in (("Find a fact", find), ("Correct a line", correct)):
            totals = []
            for whole, chosen in ((True, lines[:TRIALS]), (False, lines[TRIALS:])):
                meters = [Meter(client, session) for _ in chosen]
                for meter, line in zip(meters, chosen, strict=True):
                    await job(meter, name, line, queries[line], whole=whole)
                sent = statistics.mean(meter.sent for meter in meters)
                received = statistics.mean(meter.received for meter in meters)
                totals.append(sent + received)
                less = "" if whole else f"{1 - totals[1] / totals[0]:.1%}"
                print(
                    f"| {label} | {'Whole' if whole else 'By passage'} | {sent:,.0f} | "
                    f"{received:,.0f} | {less} |"
                )


if __name__ == "__main__":
    with temporary_installation() as (owner, agent):
        from onmyradar.accounts import tokens
        from onmyradar.transfer.finding import from_disk

        import_found(owner.actor, from_disk.find([Path(sys.argv[1])]), str(agent)).reports[0]
        longest = agent.memories.order_by("-size").first()
        with serving.server():
            asyncio.run(measure(tokens.create(owner.actor), longest.name, longest.body))
