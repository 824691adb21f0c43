"""The files and folders that memories name, and marking those that have left the agent's repository."""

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
    found = paths.named_in("\n".join(content[field] for field in TEXT_FIELDS))
    return [path for path in found if len(path) <= limits.PATH_CHARS][: limits.PATHS_PER_MEMORY]


def record(paths_by_memory: Mapping[Memory, list[str]], *, are_new: bool = False) -> None:
    """Brings the mentions and marks of one agent's memories up to their text. Call under its lock."""
    memories = list(paths_by_memory)
    wanted = {(memory.pk, path) for memory, named in paths_by_memory.items() for path in named}
    held = Mention.objects.none() if are_new else Mention.objects.filter(memory__in=memories)
    stored = {
        (memory_id, path): pk for pk, memory_id, path in held.values_list("pk", "memory", "path")
    }
    added = [
        Mention(memory_id=pk, path=path, name=paths.last_name(path))
        for pk, path in sorted(wanted - stored.keys())
    ]
    if dropped := [pk for key, pk in stored.items() if key not in wanted]:
        Mention.objects.filter(pk__in=dropped).delete()
    Mention.objects.bulk_create(added)
    link = (
        AgentLink.objects.filter(agent=memories[0].agent_id).first() if added or dropped else None
    )
    if link:
        _judge(link, Mention.objects.filter(memory__in=memories))
        marked = _mark(Memory.objects.filter(pk__in=[memory.pk for memory in memories]))
        for memory in memories:
            memory.missing_file = memory.pk in marked


@transaction.atomic
def check(agent_id: int) -> None:
    """Compares all of an agent's memories with what is stored of its repository, or clears the marks if it has none."""
    rows.locked(Agent, agent_id)
    mentions = Mention.objects.filter(memory__agent=agent_id)
    if link := AgentLink.objects.filter(agent=agent_id).first():
        _judge(link, mentions)
    else:
        mentions.exclude(missing=None).update(missing=None)
    _mark(Memory.objects.filter(agent=agent_id))


def marked(memories: QuerySet[Memory] | Collection[Memory]) -> QuerySet[Mention]:
    return (
        Mention.objects.filter(memory__in=memories)
        .exclude(missing=None)
        .select_related("missing")
        .order_by("pk")
    )


def details(mention: Mention) -> str:
    return f"{mention.path} {mention.missing.fate}" if mention.missing else ""


def _judge(link: AgentLink, mentions: QuerySet[Mention]) -> None:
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
    removed = meaning.removed
    if removed is None or removed.removed_at is None or mention.is_deliberate:
        return None
    first = mention.memory
    if first.revision > 1:
        revisions = first.revisions.only("words_kind", "changed_at", "id").order_by("revision")
        holds = Q(body__contains=mention.name) | Q(description__contains=mention.name)
        first = revisions.filter(holds).first() or first
    if first.words_kind == ActorKind.IMPORT:
        # Its age is unknown, so where it is also the tail of a path that is there, it may mean that one.
        return None if meaning.present else removed
    return removed if first.changed_at < removed.removed_at else None


def _mark(memories: QuerySet[Memory]) -> set[int]:
    has_mark = Exists(Mention.objects.filter(memory=OuterRef("pk"), missing__isnull=False))
    memories.filter(has_mark, missing_file=False).update(missing_file=True)
    memories.filter(~has_mark, missing_file=True).update(missing_file=False)
    return set(memories.filter(missing_file=True).values_list("pk", flat=True))
