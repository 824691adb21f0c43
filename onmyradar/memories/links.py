"""Handles links between memories.

A link is resolved when it is shown, so a merge rewrites no body.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cached_property

from django.db.models import QuerySet

from onmyradar.agents.models import Agent
from onmyradar.core import text
from onmyradar.core.actors import Actor
from onmyradar.core.markdown import syntax
from onmyradar.core.queries import compiled
from onmyradar.memories import reading
from onmyradar.memories.models import Alias, Link, Memory


def key_of(target: str) -> str:
    """Return the form in which link targets are compared.

    `Notes/Small_Commits.md#why` and `small_commits` have the same key.
    """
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
        """Return the name of the memory that each name or alias leads to."""
        aliases = Alias.objects.filter(memory__in=self._memories).order_by("-pk")
        names = self._memories.values_list("name", flat=True)
        return dict(aliases.values_list("key", "memory__name")) | {name: name for name in names}

    def name_for(self, target: str) -> str | None:
        """Return the name of the memory that a link's target leads to, or None."""
        key = key_of(target)
        return self._names.get(key) or self._names.get(text.slugify(key))

    def linking_to(self, memory: Memory) -> list[str]:
        """Return the sorted names of the other memories that link to this one."""
        slugs = {text.slugify(key) for key in [memory.name, *_alias_keys(memory.pk)]}
        pairs = _links_to(memory.agent_id, memory.pk, list(slugs))
        return sorted({source for source, key in pairs if self.name_for(key) == memory.name})


@compiled
def _alias_keys(memory_id: int) -> QuerySet[Alias, str]:
    return Alias.objects.filter(memory=memory_id).values_list("key", flat=True)


@compiled
def _links_to(agent_id: int, memory_id: int, slugs: list[str]) -> QuerySet[Link, tuple[str, str]]:
    """Return the source's name and the key of each link that may lead to the memory."""
    links = Link.objects.filter(memory__in=reading.memories_in(agent_id), slug__in=slugs)
    return links.exclude(memory=memory_id).values_list("memory__name", "key")


def repointed(body: str, key: str, name: str | None) -> str:
    """Return the body with its links to `key` leading to `name` instead.

    If `name` is None, those links become plain words.
    """

    def wiki_link(link: re.Match[str]) -> str:
        target, label = link.groups()
        if key_of(text.one_line(target)) != key:
            return link[0]
        if name is None:
            return label or target
        if label:
            return f"[[{name}|{label}]]"
        return f"[[{name}]]"

    def file_link(link: re.Match[str]) -> str:
        file = syntax.memory_file(link[1] or link[2])
        if not file or key_of(text.one_line(file)) != key:
            return link[0]
        label = link[0][1 : link[0].index("]")]
        if name is None:
            return label
        return f"[{label}]({name}.md)"

    def rewrite(prose: str) -> str:
        return syntax.FILE_LINK.sub(file_link, re.sub(syntax.WIKI_LINK, wiki_link, prose))

    return syntax.outside_code(body, rewrite)


def keys_in(body: str) -> set[str]:
    """Return the key of each link to a memory in the body."""
    # `[[#Heading]]` has a blank key, and leads nowhere else.
    return {key_of(text.one_line(target)) for target in syntax.link_targets(body)} - {""}


def record(keys_by_memory: Mapping[Memory, set[str]]) -> None:
    """Store a `Link` row for each key that each memory links to."""
    links = []
    for memory, keys in keys_by_memory.items():
        links += [Link(memory=memory, key=key, slug=text.slugify(key)) for key in keys]
    Link.objects.bulk_create(links)


def alias_keys(names: Iterable[str]) -> set[str]:
    """Return the link key of each name, and the slug of that key."""
    keys = {key_of(name) for name in names}
    return keys | {text.slugify(key) for key in keys}


def add_aliases(
    names_by_memory: Mapping[Memory, Iterable[str]],
    *,
    merged_from: Memory | None = None,
    is_replaced: bool = False,
) -> None:
    """Make links to these other names lead to each memory."""
    known = set(
        Alias.objects.filter(memory__in=list(names_by_memory)).values_list("memory_id", "key")
    )
    aliases = []
    for memory, names in names_by_memory.items():
        for key in sorted(alias_keys(names)):
            if key not in ("", memory.name) and (memory.pk, key) not in known:
                aliases.append(
                    Alias(memory=memory, key=key, merged_from=merged_from, is_replaced=is_replaced)
                )
    Alias.objects.bulk_create(aliases)
