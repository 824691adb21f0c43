"""Tells `onmyradar check` what memories and briefs cite, so that it need send no code."""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from django.conf import settings
from django.urls import reverse

from onmyradar.agents import access, agents
from onmyradar.agents.models import Agent
from onmyradar.briefs import brief_reading
from onmyradar.briefs.brief_reading import Seen
from onmyradar.core import identifiers, paths
from onmyradar.core.actors import Actor
from onmyradar.memories import mentions, reading
from onmyradar.memories.models import TEXT_FIELDS, Mention
from onmyradar.search import cache
from onmyradar.search.index import memories_scope

_CITATION_BYTES = 300  # One takes about this much in memory.


class _Cited(NamedTuple):
    name: str
    paths: list[str]
    identifiers: dict[str, list[str]]


def list_(actor: Actor, *, name: str) -> dict[str, Any]:
    """List the paths, identifiers and values in each memory and brief that the actor may read.

    A document's address is that of its kind under `lists`, and then its name.
    """
    agent = agents.get(actor, name)
    rights = access.require(actor, agent)
    documents = list(_memories(agent)) if rights.reads_memory else []
    documents += map(_brief, brief_reading.visible(actor, agent))
    place = [agent.owner.username, agent.name]
    return {
        "documents": documents,
        "origin": settings.PUBLIC_URL,
        "lists": {
            "memory": reverse("memories", args=place),
            "brief": reverse("briefs", args=place),
        },
    }


def _memories(agent: Agent) -> Iterator[dict[str, Any]]:
    """Yield what each memory cites, but for what a person has called deliberate."""
    deliberate = defaultdict(set)
    settled = Mention.objects.filter(memory__in=reading.memories_in(agent), is_deliberate=True)
    for name, written in settled.values_list("memory__name", "path"):
        deliberate[name].add(written)
    for name, named, cited in _cited_by_memories(agent):
        if left_out := deliberate.get(name):
            named = [path for path in named if path not in left_out]
            cited = {word: cited[word] for word in cited if word not in left_out}
        if named or cited:
            yield {"kind": "memory", "name": name, "paths": named, "identifiers": cited}


def _cited_by_memories(agent: Agent) -> Collection[_Cited]:
    """Return what the memories cite, from this worker's cache. Only changed texts are read anew.

    A suspect memory is left out, since agents are given nothing of its text.
    """
    scope = memories_scope(agent.pk)

    def bring_up_to_date(_: Collection[str]) -> Iterator[cache.Read[dict[int, _Cited]]]:
        earlier = cache.last_value("citations", scope) or {}
        by_hash = {}
        trusted = reading.memories_in(agent).filter(suspect="").order_by("name")
        for row in trusted.values_list("name", *TEXT_FIELDS).iterator():
            content = dict(zip(TEXT_FIELDS, row[1:], strict=True))
            by_hash[hash(row)] = earlier.get(hash(row)) or _Cited(
                row[0], mentions.named_in(content), mentions.cited_in(content)
            )
        count = sum(1 + len(each.paths) + len(each.identifiers) for each in by_hash.values())
        yield scope, by_hash, sys.getsizeof(by_hash) + count * _CITATION_BYTES

    [cached] = cache.values_for("citations", [scope], bring_up_to_date)
    return cached.values()


def _brief(seen: Seen) -> dict[str, Any]:
    """Describe a brief. If `covers` is None, it covers the paths that it names."""
    binding = seen.freshness.binding
    described = {
        "kind": "brief",
        "name": seen.brief.name,
        "paths": paths.named_in(seen.brief.body),
        "identifiers": identifiers.cited_in(seen.brief.body),
        "covers": None,
        "verified_at": "",
    }
    if binding:
        described["verified_at"] = binding.awaited or binding.baseline
        if not binding.takes_named_paths:
            described["covers"] = binding.paths
    return described
