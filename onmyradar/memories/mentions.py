"""Tracks the paths that memories name, and marks those that have left the repository."""

from collections.abc import Collection, Mapping

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from onmyradar.agents.models import Agent
from onmyradar.core import limits, paths, rows
from onmyradar.core.actors import ActorKind
from onmyradar.memories.models import Memory, Mention
from onmyradar.repositories.layout import Layout, Meaning
from onmyradar.repositories.models import AgentLink, KnownPath

TEXT_FIELDS = ("description", "full_description", "body")
_BATCH = 500


def named_in(content: Mapping[str, str]) -> list[str]:
    """Return the paths that a memory's description and body name, up to the limit."""
    found = paths.named_in("\n".join(content[field] for field in TEXT_FIELDS))
    return [path for path in found if len(path) <= limits.PATH_CHARS][: limits.PATHS_PER_MEMORY]


def record(paths_by_memory: Mapping[Memory, list[str]], *, are_new: bool = False) -> None:
    """Store the paths that one agent's memories now name, and update their missing marks.

    Call it under the agent's lock.
    """
    memories = list(paths_by_memory)
    wanted: set[tuple[int, str]] = set()
    for memory, named in paths_by_memory.items():
        wanted.update((memory.pk, path) for path in named)
    stored = {}
    if not are_new:
        held = Mention.objects.filter(memory__in=memories)
        for pk, memory_id, path in held.values_list("pk", "memory", "path"):
            stored[memory_id, path] = pk
    added = [
        Mention(memory_id=pk, path=path, name=paths.last_name(path))
        for pk, path in sorted(wanted - stored.keys())
    ]
    if dropped := [pk for key, pk in stored.items() if key not in wanted]:
        Mention.objects.filter(pk__in=dropped).delete()
    Mention.objects.bulk_create(added)
    if not (added or dropped):
        return
    if link := AgentLink.objects.filter(agent=memories[0].agent_id).first():
        _judge(link, Mention.objects.filter(memory__in=memories))
        marked = _mark(Memory.objects.filter(pk__in=[memory.pk for memory in memories]))
        for memory in memories:
            memory.missing_file = memory.pk in marked


@transaction.atomic
def check(agent_id: int) -> None:
    """Update the missing-file marks of all of an agent's memories.

    The paths are compared with what is stored of its repository. If it has none, the marks are
    cleared.
    """
    rows.locked(Agent, agent_id)
    mentions = Mention.objects.filter(memory__agent=agent_id)
    if link := AgentLink.objects.filter(agent=agent_id).first():
        _judge(link, mentions)
    else:
        mentions.exclude(missing=None).update(missing=None)
    _mark(Memory.objects.filter(agent=agent_id))


def marked(memories: QuerySet[Memory] | Collection[Memory]) -> QuerySet[Mention]:
    """Return these memories' mentions of paths that are marked as missing."""
    return (
        Mention.objects.filter(memory__in=memories)
        .exclude(missing=None)
        .select_related("missing")
        .order_by("pk")
    )


def details(mention: Mention) -> str:
    """Return a missing path with what became of it, or "" if the path is not marked."""
    if mention.missing is None:
        return ""
    return f"{mention.path} {mention.missing.fate}"


def _judge(link: AgentLink, mentions: QuerySet[Mention]) -> None:
    """Set or clear each mention's `missing`, by what is known of the linked repository."""
    removed_names = (
        KnownPath.objects.filter(repository=link.repository_id)
        .exclude(removed_at=None)
        .values("name")
    )
    doubtful = mentions.filter(Q(name__in=removed_names) | Q(missing__isnull=False))
    found = list(
        doubtful.select_related("memory").defer(*(f"memory__{field}" for field in TEXT_FIELDS))
    )
    meanings = Layout(link.repository_id).meanings({mention.path for mention in found})
    changed = []
    for mention in found:
        missing = _missing(mention, meanings[mention.path])
        if mention.missing_id != (missing and missing.pk):
            mention.missing = missing
            changed.append(mention)
    Mention.objects.bulk_update(changed, ["missing"], batch_size=_BATCH)


def _missing(mention: Mention, meaning: Meaning) -> KnownPath | None:
    """Return the removed path that the mention should be marked with, or None.

    A path that was first named after its removal was named on purpose, and is not marked.
    """
    removed = meaning.removed
    if removed is None or removed.removed_at is None or mention.is_deliberate:
        return None
    first = mention.memory
    if first.revision > 1:
        revisions = first.revisions.only("words_kind", "changed_at", "id").order_by("revision")
        holds = Q(body__contains=mention.name) | Q(description__contains=mention.name)
        first = revisions.filter(holds).first() or first
    if first.words_kind == ActorKind.IMPORT:
        # An imported text's age is unknown. If the mention also fits a path that is still there,
        # it may mean that one.
        is_missing = not meaning.present
    else:
        is_missing = first.changed_at < removed.removed_at
    return removed if is_missing else None


def _mark(memories: QuerySet[Memory]) -> set[int]:
    """Set each memory's `missing_file` from its mentions, and return the ids that have it."""
    has_mark = Exists(Mention.objects.filter(memory=OuterRef("pk"), missing__isnull=False))
    memories.filter(has_mark, missing_file=False).update(missing_file=True)
    memories.filter(~has_mark, missing_file=True).update(missing_file=False)
    return set(memories.filter(missing_file=True).values_list("pk", flat=True))
