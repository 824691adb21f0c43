"""Pins and unpins memories. A pinned memory is given whole in every load."""

from collections.abc import Collection

from django.db import transaction

from onmyradar.agents.models import Agent
from onmyradar.core.actors import Actor
from onmyradar.memories import deliveries, locking
from onmyradar.memories.models import Memory


@transaction.atomic
def set_pinned(actor: Actor, agent: Agent, *, names: Collection[str], pinned: bool) -> None:
    actor.require_person("pin or unpin a memory")
    chosen = locking.locked_selection(actor, agent, names)
    Memory.objects.filter(pk__in=[memory.pk for memory in chosen]).update(pinned=pinned)
    if not pinned:
        deliveries.note_unpinned([memory for memory in chosen if memory.pinned])
