"""Works out when, and on which branch, a memory first named a path or an identifier."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import Q

from onmyradar.agents.models import LoadSession
from onmyradar.core import limits, text
from onmyradar.core.actors import ActorKind
from onmyradar.memories.models import TEXT_FIELDS, Memory, Mention

_FACTS = ("id", "revision", "changed_at", "words_kind", "session_id")
_MOST_NAMES_IN_A_QUERY = 20


def fill(mentions: list[Mention]) -> None:
    """Set each mention's `written_at`, `is_imported` and `branch`. The caller saves them."""
    by_memory = defaultdict(list)
    for mention in mentions:
        by_memory[mention.memory_id].append(mention)
    dated: list[tuple[Mention, Any]] = []
    for current in Memory.objects.filter(pk__in=by_memory).values_list(*_FACTS, named=True):
        dated += _with_first_revisions(current, by_memory[current.id])
    sessions = LoadSession.objects.filter(pk__in={first.session_id for _, first in dated} - {""})
    branches = dict(sessions.values_list("pk", "branch"))
    for mention, first in dated:
        mention.written_at = first.changed_at
        mention.is_imported = first.words_kind == ActorKind.IMPORT
        branch = branches.get(first.session_id, "")
        # The name goes into loads. git allows no space in one, so it cannot be a sentence.
        if " " not in branch:
            mention.branch = text.shorten(branch, limits.BRANCH_CHARS)


def _with_first_revisions(current: Any, mentions: list[Mention]) -> Iterator[tuple[Mention, Any]]:
    """Yield each of one memory's mentions with the first revision that holds its name."""
    if current.revision > 1:
        earlier = Memory.history.filter(id=current.id, revision__lt=current.revision)
        if len(mentions) <= _MOST_NAMES_IN_A_QUERY:
            holds_one = Q()
            for mention in mentions:
                for field in TEXT_FIELDS:
                    holds_one |= Q(**{f"{field}__contains": mention.name})
            earlier = earlier.filter(holds_one)
        for old in earlier.order_by("revision").values_list(*_FACTS, *TEXT_FIELDS, named=True):
            words = "\n".join(getattr(old, field) for field in TEXT_FIELDS)
            yield from ((mention, old) for mention in mentions if mention.name in words)
            mentions = [mention for mention in mentions if mention.name not in words]
    yield from ((mention, current) for mention in mentions)
