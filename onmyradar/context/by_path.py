"""Finds the memories and briefs that speak of a file or folder, with or without a repository."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from django.db.models import Q

from onmyradar.agents.access import Access
from onmyradar.agents.models import Agent
from onmyradar.briefs import brief_reading
from onmyradar.briefs.brief_reading import Seen
from onmyradar.core import limits, paths, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.memories import proposed, reading
from onmyradar.memories.models import Memory, Mention
from onmyradar.repositories import globs
from onmyradar.repositories.layout import Layout
from onmyradar.repositories.models import AgentLink

_AFTER_A_DOT = re.compile(r"(?<![\w./])\./([\w./@+-]+)")


class Place(NamedTuple):
    """This says where a path that a memory names lies, seen from the path that was asked about."""

    steps_up: int  # This is 0 for the path itself or something in it, and 1 for its own folder.
    is_inside: bool
    written: str


class _Asked(NamedTuple):
    path: str
    from_top: str  # This is the path from the project's top folder, or "" if that is not known.


def memories_among(sources: Sequence[Access], path: str, root: str = "") -> dict[int, Place]:
    """Return the ids of the memories that speak of a path, nearest first.

    Those that name the path come first, then those that name something in it, then those that name
    a folder above it. A path counts from the project's top if it is in `root` or starts with `./`.
    """
    asked = _read_path(path, root)
    found: dict[int, Place] = {}
    for source in sources:
        for memory_id, place in chain(_proposed_places(source, asked), _places(source, asked)):
            found[memory_id] = min(place, found.get(memory_id, place))
    return dict(sorted(found.items(), key=lambda item: item[1][:2]))


def _read_path(path: str, root: str) -> _Asked:
    cleaned = _clean(path)
    if path.strip().startswith(("./", ".\\")):
        return _Asked(cleaned, cleaned)
    top = f"{paths.cleaned(root)}/"
    if root and cleaned.startswith(top):
        return _Asked(cleaned, cleaned.removeprefix(top))
    return _Asked(cleaned, "")


def _places(source: Access, asked: _Asked) -> Iterator[tuple[int, Place]]:
    """Yield the place of each of the source's mentions that bears on the path, the newest first."""
    may_match = (
        Q(name__in=asked.path.split("/"))
        | Q(path__contains=f"{paths.last_name(asked.path)}/")
        | Q(missing__isnull=False)
    )
    found = Mention.objects.filter(may_match, memory__in=reading.live(source.actor, source.agent))
    found = found.filter(is_identifier=False).order_by("-memory__changed_at", "pk")
    rows = list(found.values_list("memory", "path", "missing__now_at"))
    in_repository = _full_paths(source.agent, {written for _, written, _ in rows})
    from_top = _named_from_the_top(rows)
    for memory_id, written, now_at in rows:
        if (memory_id, written) in from_top:
            meant = [(written, True)]
        else:
            meant = [(in_repository.get(written, written), written in in_repository)]
        for mention, is_from_top in [*meant, (now_at, True)]:
            if mention and (steps := _steps(mention, is_from_top, asked)):
                yield memory_id, Place(*steps, written)


def _proposed_places(source: Access, asked: _Asked) -> Iterator[tuple[int, Place]]:
    """Yield the same for the actor's own proposals, whose paths are in no table."""
    for memory in proposed.holding(source, asked.path.split("/")[-2:]):
        for written in paths.named_in(f"{memory.description}\n{memory.body}"):
            if steps := _steps(written, False, asked):
                yield memory.pk, Place(*steps, written)


def _named_from_the_top(rows: list[Any]) -> set[tuple[int, str]]:
    """Return each of these memories with each path that it writes with `./` before it."""
    memories = Memory.objects.filter(pk__in={memory_id for memory_id, _, _ in rows})
    dotted = memories.filter(Q(body__contains="./") | Q(description__contains="./"))
    found = set()
    for memory_id, *texts in dotted.values_list("pk", "description", "body"):
        for written in _AFTER_A_DOT.findall("\n".join(texts)):
            found.add((memory_id, written.rstrip("./")))
    return found


def briefs(actor: Actor, agent: Agent, path: str) -> list[Seen]:
    """Return the briefs that are bound to the path, or whose text speaks of it."""
    asked = _read_path(path, root="")
    path = asked.path
    tails = [path]
    if path.startswith("/"):  # Any tail of an absolute path may be its place in the repository.
        tails += [path[at + 1 :] for at, letter in enumerate(path) if letter == "/"]

    def speaks_of_it(seen: Seen) -> bool:
        if binding := seen.freshness.binding:
            for pattern in binding.paths:
                if any(globs.covers(pattern, tail) for tail in tails):
                    return True
        return any(_steps(named, False, asked) for named in paths.named_in(seen.brief.body))

    return list(filter(speaks_of_it, brief_reading.visible(actor, agent)))


def _clean(path: str) -> str:
    if cleaned := paths.cleaned(text.clean_line(path, "path", limits.PATH_CHARS)):
        return cleaned
    raise Invalid("Give the path of a file or folder, such as src/api.py.", field="path")


def _full_paths(agent: Agent, mentions: set[str]) -> dict[str, str]:
    """Map each mention to its full path in the agent's repository.

    A mention that fits several files maps to "", and one that cannot be placed is left out.
    """
    if not mentions:
        return {}
    full_paths: dict[str, str] = {}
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


def _steps(mention: str, is_from_top: bool, asked: _Asked) -> tuple[int, bool] | None:
    """Return how far above the path the mention is and whether it is inside it, or else None.

    Either of the two may be only the end of the other, unless it is known to start at the top.
    """
    named = f"/{mention.lstrip('/')}/"
    path = f"/{asked.path.lstrip('/')}/"
    if is_from_top and (asked.from_top or not asked.path.startswith("/")):
        path = f"/{asked.from_top or asked.path}/"
        below = path.removeprefix(named) if path.startswith(named) else None
    else:
        below = path.rpartition(named)[2] if named in path else None
    if below is not None:
        return below.count("/"), False
    if asked.from_top == asked.path and not mention.startswith("/"):
        is_within = named.startswith(path)
    else:
        is_within = path in named
    if is_within:
        return 0, not named.endswith(path)
    return None
