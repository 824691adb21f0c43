"""Gives the demo's Usage tab some weeks of conversations."""

from datetime import timedelta
from itertools import cycle

from django.utils import timezone

from onmyradar.accounts.models import User
from onmyradar.agents.models import Agent
from onmyradar.core.actors import ActorKind
from onmyradar.memories import deliveries
from onmyradar.memories.models import Delivery

_DAYS = 42


def add(agent: Agent, clients: dict[User, str], moments: dict[str, str]) -> None:
    """Give memories to each person's client. `moments` says at which moment each one comes."""
    memories = agent.memories.filter(name__in=moments).order_by("name")
    turns = cycle(memories)
    given: list[Delivery] = []
    for days_ago in range(_DAYS, 0, -1):
        at = timezone.now() - timedelta(days=days_ago)
        for person, client in clients.items():
            memory = next(turns)
            if memory.created_at > at:
                continue
            words = memory.words
            delivery = Delivery(
                memory=memory,
                revision=memory.revision,
                user=person,
                client=client,
                session_id=f"s-demo-{len(given)}",
                moment=moments[memory.name],
                at=at,
                is_from_another=words.kind == ActorKind.AGENT and words.user_id != person.pk,
            )
            given.append(delivery)
    deliveries.store(given)
