"""The memories and briefs that speak of a file or folder, with or without a repository."""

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
    """By id, how each writes it. First those that name it, then something in it, then a folder above it."""
    path = _clean(path)
    may_match = (
        Q(name__in=path.split("/"))
        | Q(path__contains=f"{paths.last_name(path)}/")
        | Q(missing__isnull=False)
    )
    found = Mention.objects.filter(may_match, memory__in=reading.live(actor, agent)).order_by(
        "-memory__changed_at", "pk"
    )
    rows = list(found.values_list("memory", "path", "missing__now_at"))
    meant = _meant(agent, {written for _, written, _ in rows})
    ranked = [
        (rank, memory_id, written)
        for memory_id, written, now_at in rows
        for each in (meant[written], now_at)
        if each and (rank := _rank(each, path)) is not None
    ]
    best: dict[int, str] = {}
    for _, memory_id, written in sorted(ranked, key=lambda row: row[0]):
        best.setdefault(memory_id, written)
    return best


def memories_among(sources: Iterable[Access], path: str) -> dict[int, str]:
    return {
        pk: written
        for source in sources
        for pk, written in memories(source.actor, source.agent, path).items()
    }


def briefs(actor: Actor, agent: Agent, path: str) -> list[Seen]:
    path = _clean(path)
    tails = [
        path,
        *(
            path[at + 1 :]
            for at, letter in enumerate(path)
            if letter == "/" and path.startswith("/")
        ),
    ]

    def speaks_of_it(seen: Seen) -> bool:
        covered = seen.freshness.binding.paths if seen.freshness.binding else []
        is_covered = any(globs.covers(pattern, tail) for pattern in covered for tail in tails)
        return is_covered or any(
            _rank(named, path) is not None for named in paths.named_in(seen.brief.body)
        )

    return list(filter(speaks_of_it, brief_reading.visible(actor, agent)))


def _clean(path: str) -> str:
    if cleaned := paths.cleaned(text.clean_line(path, "path", limits.PATH_CHARS)):
        return cleaned
    raise Invalid("Give the path of a file or folder, such as src/api.py.", field="path")


def _meant(agent: Agent, mentions: set[str]) -> dict[str, str]:
    """The full path where the repository can tell it; "" for a tail that several of its files have."""
    link = AgentLink.objects.filter(agent=agent).first() if mentions else None
    meanings = Layout(link.repository_id).meanings(mentions) if link else {}
    known = {
        mention: [each.path for each in meaning.present]
        for mention, meaning in meanings.items()
        if not meaning.removed
    }
    return {
        mention: "" if len(found := known.get(mention) or [mention]) > 1 else found[0]
        for mention in mentions
    }


def _rank(mention: str, path: str) -> int | None:
    if paths.ends_with(path, mention.lstrip("/")) or paths.ends_with(mention, path.lstrip("/")):
        return _ITSELF
    if f"/{path.lstrip('/')}/" in f"/{mention}":
        return _INSIDE
    return _ABOVE if f"/{mention.lstrip('/')}/" in f"/{path}" else None
