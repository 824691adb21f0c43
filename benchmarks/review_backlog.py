"""Pages before and after 20,000 changes wait for review, in ten agents of 2,000 memories.

python -m benchmarks.review_backlog
"""

import statistics
import time
from typing import Any

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks import notes
from benchmarks.installation import signed_in_client, temporary_installation

AGENTS, MEMORIES, SESSION_CHANGES, CALLS = 10, 2_000, 50, 9
AGENT = "/agents/owner/agent-0"
PAGES = {
    "A prompt": f"{AGENT}/prompt/",
    "Agents": "/agents/",
    "Review": "/review/",
    "Review tab": f"{AGENT}/review/",
}


def fill(owner: Any) -> None:
    from onmyradar.agents import agents
    from onmyradar.memories import writing

    drafts = [notes.note(number, 300) for number in range(MEMORIES)]
    for number in range(AGENTS):
        writing.create_all(owner.actor, agents.create(owner.actor, name=f"agent-{number}"), drafts)


def log_changes(owner: Any) -> None:
    """As if sessions had created every memory."""
    from onmyradar.agents.models import LoadSession, SessionChange

    for agent in owner.agents.all():
        ids = list(agent.memories.values_list("pk", flat=True))
        for start in range(0, len(ids), SESSION_CHANGES):
            facts = {
                "session": LoadSession.objects.create(agent=agent, user=owner),
                "action": "create",
                "revision": 1,
            }
            SessionChange.objects.bulk_create(
                SessionChange(subject="memory", subject_id=pk, **facts)
                for pk in ids[start : start + SESSION_CHANGES]
            )


def measured(client: Client, address: str) -> str:
    times = []
    for _ in range(CALLS):
        start = time.perf_counter()
        assert client.get(address).status_code == 200
        times.append(time.perf_counter() - start)
    with CaptureQueriesContext(connection) as queries:
        client.get(address)
    return f"{1000 * statistics.median(times):.0f} ms, {len(queries)} queries"


def main() -> None:
    with temporary_installation() as (owner, _):
        client = signed_in_client(owner)
        fill(owner)
        print(f"| Waiting | {' | '.join(PAGES)} |\n|{'---|' * (len(PAGES) + 1)}")
        print(f"| None | {' | '.join(measured(client, address) for address in PAGES.values())} |")
        log_changes(owner)
        print(
            f"| {AGENTS * MEMORIES:,} | "
            f"{' | '.join(measured(client, address) for address in PAGES.values())} |"
        )


if __name__ == "__main__":
    main()
