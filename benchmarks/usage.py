"""Time the Usage tab and a memory's page with a million deliveries to one agent.

Usage: python -m benchmarks.usage

The peer is the same pages before any delivery. Forty people get 2,000 memories over 12 weeks, ten
in each conversation, and a few memories far more often than the rest.
"""

import random
import statistics
import time
from datetime import timedelta
from typing import Any

from django.utils import timezone

from benchmarks import notes
from benchmarks.installation import signed_in_client, temporary_installation

DELIVERIES, PEOPLE, MEMORIES, IN_A_CONVERSATION, AT_ONCE = 1_000_000, 40, 2_000, 10, 20_000
PAGES = {"Usage": "usage/", "The most given memory": "memory/note-0/"}


def deliver(memories: list[Any], people: list[Any]) -> None:
    chance = random.Random(0)
    start = timezone.now() - timedelta(weeks=11)
    for first in range(0, DELIVERIES, AT_ONCE):
        given = []
        for number in range(first, first + AT_ONCE):
            conversation = number // IN_A_CONVERSATION
            delivery = Delivery(
                memory_id=memories[int(MEMORIES * chance.random() ** 2)].pk,
                revision=1,
                user_id=people[conversation % PEOPLE].pk,
                session_id=f"s-{conversation}",
                moment=chance.choice(Moment.values),
                at=start + timedelta(weeks=11) * number / DELIVERIES,
                is_from_another=chance.random() < 0.5,
            )
            given.append(delivery)
        deliveries.store(given)


def print_times(label: str, browser: Any) -> None:
    for name, path in PAGES.items():
        times = []
        for _ in range(9):
            started = time.perf_counter()
            assert browser.get(f"/agents/owner/benchmark/{path}").status_code == 200
            times.append(1_000 * (time.perf_counter() - started))
        print(f"{name}, {label}: {statistics.median(times):.0f} ms", flush=True)


if __name__ == "__main__":
    with temporary_installation() as (owner, agent):
        from onmyradar.accounts.models import User
        from onmyradar.memories import deliveries, writing
        from onmyradar.memories.models import Delivery, Moment

        stored = writing.create_all(owner.actor, agent, list(map(notes.note, range(MEMORIES))))
        team = [User.objects.create(username=f"person-{number}") for number in range(PEOPLE)]
        print_times("before", signed_in_client(owner))
        deliver(stored, team)
        print_times(f"after {Delivery.objects.count():,}", signed_in_client(owner))
