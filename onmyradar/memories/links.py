"""Links between memories. Bodies are never rewritten: a link is resolved when it is shown."""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import cached_property

from onmyradar.agents.models import Agent
from onmyradar.core import text
from onmyradar.core.actors import Actor
from onmyradar.core.markdown.syntax import link_targets
from onmyradar.memories import reading
from onmyradar.memories.models import Alias, Link, Memory


def key_of(target: str) -> str:
    """`Notes/Small_Commits.md#why` and `small_commits` have the same key."""
    target = unicodedata.normalize("NFC", target).strip().lower()
    stem, is_file, rest = target.rpartition(".md")
    if is_file and rest[:1] in ("", "#"):
        return stem.rpartition("/")[2]
    return target.partition("#")[0].strip()


class Resolver:
    """Finds what links point at, among the memories of one agent."""

    def __init__(self, actor: Actor, agent: Agent) -> None:
        self._memories = reading.live(actor, agent)

    @cached_property
    def _names(self) -> dict[str, str]:
        aliases = Alias.objects.filter(memory__in=self._memories).order_by("-pk")
        names = self._memories.values_list("name", flat=True)
        return dict(aliases.values_list("key", "memory__name")) | {name: name for name in names}

    def name_for(self, target: str) -> str | None:
        key = key_of(target)
        return self._names.get(key) or self._names.get(text.slugify(key))

    def linking_to(self, memory: Memory) -> list[str]:
        slugs = {text.slugify(key) for key in (memory.name, *memory.aliases.values_list("key", flat=True))}
        candidates = Link.objects.filter(memory__in=self._memories, slug__in=slugs).exclude(memory=memory)
        pairs = candidates.values_list("memory__name", "key")
        return sorted({source for source, key in pairs if self.name_for(key) == memory.name})


def record(memories: Iterable[Memory]) -> None:
    Link.objects.bulk_create(
        Link(memory=memory, key=key, slug=text.slugify(key))
        for memory in memories
        for key in {key_of(text.one_line(target)) for target in link_targets(memory.body)}
    )


def alias_keys(names: Iterable[str]) -> set[str]:
    return {key for name in names for key in (key_of(name), text.slugify(key_of(name)))}


def add_aliases(names_by_memory: Mapping[Memory, Iterable[str]], *, merged_from: Memory | None = None) -> None:
    known = set(Alias.objects.filter(memory__in=list(names_by_memory)).values_list("memory_id", "key"))
    Alias.objects.bulk_create(
        Alias(memory=memory, key=key, merged_from=merged_from)
        for memory, names in names_by_memory.items()
        for key in sorted(alias_keys(names))
        if key not in ("", memory.name) and (memory.pk, key) not in known
    )
