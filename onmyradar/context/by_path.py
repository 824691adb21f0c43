"""Finds the memories and briefs that speak of a file or folder, with or without a repository."""

from collections.abc import Iterable

from django.db.models import Q

from onmyradar.agents.access import Access
from onmyradar.agents.models import Agent
from onmyradar.briefs import brief_reading
from onmyradar.briefs.brief_reading import Seen
from onmyradar.core import limits, paths, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.memories import reading
from onmyradar.memories.models import Mention
from onmyradar.repositories import globs
from onmyradar.repositories.layout import Layout
from onmyradar.repositories.models import AgentLink

_ITSELF, _INSIDE, _ABOVE = range(3)


def memories(actor: Actor, agent: Agent, path: str) -> dict[int, str]:
    """Return the ids of the memories that speak of a path, each with its spelling of it.

    Those that name the path come first, then those that name something in it, then those that name
    a folder above it.
    """
    path = _clean(path)
    may_match = (
        Q(name__in=path.split("/"))
        | Q(path__contains=f"{paths.last_name(path)}/")
        | Q(missing__isnull=False)
    )
    found = Mention.objects.filter(may_match, memory__in=reading.live(actor, agent))
    found = found.order_by("-memory__changed_at", "pk")
    rows = list(found.values_list("memory", "path", "missing__now_at"))
    meant = _full_paths(agent, {written for _, written, _ in rows})
    ranked = []
    for memory_id, written, now_at in rows:
        for each in (meant[written], now_at):
            if each and (rank := _rank(each, path)) is not None:
                ranked.append((rank, memory_id, written))
    best: dict[int, str] = {}
    for _, memory_id, written in sorted(ranked, key=lambda row: row[0]):
        best.setdefault(memory_id, written)
    return best


def memories_among(sources: Iterable[Access], path: str) -> dict[int, str]:
    """Return the ids of all the sources' memories that speak of a path, with its spelling."""
    found: dict[int, str] = {}
    for source in sources:
        found |= memories(source.actor, source.agent, path)
    return found


def briefs(actor: Actor, agent: Agent, path: str) -> list[Seen]:
    """Return the briefs that are bound to the path, or whose text speaks of it."""
    path = _clean(path)
    tails = [path]
    if path.startswith("/"):  # Any tail of an absolute path may be its place in the repository.
        tails += [path[at + 1 :] for at, letter in enumerate(path) if letter == "/"]

    def speaks_of_it(seen: Seen) -> bool:
        if binding := seen.freshness.binding:
            for pattern in binding.paths:
                if any(globs.covers(pattern, tail) for tail in tails):
                    return True
        return any(_rank(named, path) is not None for named in paths.named_in(seen.brief.body))

    return list(filter(speaks_of_it, brief_reading.visible(actor, agent)))


def _clean(path: str) -> str:
    if cleaned := paths.cleaned(text.clean_line(path, "path", limits.PATH_CHARS)):
        return cleaned
    raise Invalid("Give the path of a file or folder, such as src/api.py.", field="path")


def _full_paths(agent: Agent, mentions: set[str]) -> dict[str, str]:
    """Map each mention to its full path in the agent's repository.

    A mention that fits several files maps to "", and one that cannot be placed maps to itself.
    """
    if not mentions:
        return {}
    full_paths = {mention: mention for mention in mentions}
    link = AgentLink.objects.filter(agent=agent).first()
    if link is None:
        return full_paths
    for mention, meaning in Layout(link.repository_id).meanings(mentions).items():
        if meaning.removed or not meaning.present:
            continue
        if len(meaning.present) == 1:
            full_paths[mention] = meaning.present[0].path
        else:
            full_paths[mention] = ""
    return full_paths


def _rank(mention: str, path: str) -> int | None:
    """Return whether the mention is the path itself, inside it or above it, or else None."""
    if paths.ends_with(path, mention.lstrip("/")) or paths.ends_with(mention, path.lstrip("/")):
        return _ITSELF
    if f"/{path.lstrip('/')}/" in f"/{mention}":
        return _INSIDE
    if f"/{mention.lstrip('/')}/" in f"/{path}":
        return _ABOVE
    return None
