"""Tells `onmyradar check` what memories and briefs cite, so that it need send no code."""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Q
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
    pk: int
    name: str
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
    named = defaultdict(list)
    deliberate = defaultdict(set)
    stored = Mention.objects.filter(
        Q(is_identifier=False) | Q(is_deliberate=True), memory__in=reading.memories_in(agent)
    )
    for pk, written, is_deliberate in stored.values_list("memory", "path", "is_deliberate"):
        if is_deliberate:
            deliberate[pk].add(written)
        else:
            named[pk].append(written)
    for pk, name, cited in _cited_by_memories(agent):
        words = {word: stated for word, stated in cited.items() if word not in deliberate[pk]}
        if named[pk] or words:
            yield {"kind": "memory", "name": name, "paths": named[pk], "identifiers": words}


def _cited_by_memories(agent: Agent) -> Collection[_Cited]:
    """Return the memories' identifiers, from this worker's cache. Only changed texts are read.

    A suspect memory is left out, since agents are given nothing of its text.
    """
    scope = memories_scope(agent.pk)

    def bring_up_to_date(_: Collection[str]) -> Iterator[cache.Read[dict[int, _Cited]]]:
        earlier = cache.last_value("citations", scope) or {}
        by_hash = {}
        trusted = reading.memories_in(agent).filter(suspect="").order_by("name")
        for row in trusted.values_list("pk", "name", *TEXT_FIELDS).iterator():
            pk, name, *texts = row
            content = dict(zip(TEXT_FIELDS, texts, strict=True))
            known = earlier.get(hash(row))
            by_hash[hash(row)] = known or _Cited(pk, name, mentions.cited_in(content))
        count = sum(1 + len(each.identifiers) for each in by_hash.values())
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
