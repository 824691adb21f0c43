"""Tracks the paths and identifiers that memories name, and marks those that the code has outdated.

Paths are kept for every agent, since `agent_recall` finds memories by them. Identifiers are kept
only for an agent that is linked to a repository.
"""

from collections.abc import Collection, Iterable, Mapping

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from onmyradar.agents.models import Agent
from onmyradar.core import identifiers, limits, paths, rows
from onmyradar.memories import mention_dates
from onmyradar.memories.models import MARK_FIELDS, TEXT_FIELDS, Mark, Memory, Mention
from onmyradar.repositories import repositories
from onmyradar.repositories.layout import Layout, Meaning
from onmyradar.repositories.models import AgentLink, KnownPath, Repository
from onmyradar.repositories.tracks import Track

_BATCH = 500
_MEMORIES_AT_ONCE = 100
_JUDGED_FIELDS = [
    "written_at",
    "is_imported",
    "branch",
    "track",
    "missing",
    "mark",
    "is_deliberate",
]


def named_in(content: Mapping[str, str]) -> list[str]:
    """Return the paths that a memory's description and body name, up to the limit."""
    found = paths.named_in("\n".join(content[field] for field in TEXT_FIELDS))
    return [path for path in found if len(path) <= limits.PATH_CHARS][: limits.PATHS_PER_MEMORY]


def cited_in(content: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the identifiers in a memory's description and body, with the values that it gives."""
    return identifiers.cited_in("\n\n".join(content[field] for field in TEXT_FIELDS))


def record(paths_by_memory: Mapping[Memory, list[str]], *, are_new: bool = False) -> None:
    """Store what one agent's memories now name, and update their marks.

    Call it under the agent's lock.
    """
    memories = list(paths_by_memory)
    agent = memories[0].agent
    wanted: dict[tuple[int, str, bool], list[str]] = {}
    for memory, named in paths_by_memory.items():
        wanted |= {(memory.pk, path, False): [] for path in named}
        if agent.is_linked:
            for name, stated in cited_in(memory.content).items():
                wanted[memory.pk, name, True] = stated
    stored = []
    if not are_new:
        held = Mention.objects.filter(memory__in=memories)
        stored = list(held.values_list("pk", "memory", "path", "is_identifier", "stated"))
    if not _replace(stored, wanted) or not agent.is_linked:
        return
    if link := _link_of(agent.pk):
        mentions = Mention.objects.filter(memory__in=memories)
        judged = list(mentions)
        _judge(link.repository, judged)
        if any(mention.is_identifier and mention.track is None for mention in judged):
            repositories.check_soon(link.repository_id)
    changed = Memory.objects.filter(pk__in=[memory.pk for memory in memories])
    _mark(changed)
    marks = {pk: values for pk, *values in changed.values_list("pk", *MARK_FIELDS)}
    for memory in memories:
        vars(memory).update(zip(MARK_FIELDS, marks[memory.pk], strict=True))


def record_all(agent_id: int) -> None:
    """Store what the memories of a newly linked agent name, in short transactions."""
    ids = list(Memory.objects.filter(agent=agent_id).values_list("pk", flat=True))
    for start in range(0, len(ids), _MEMORIES_AT_ONCE):
        with transaction.atomic():
            agent = rows.locked(Agent, agent_id)
            some = ids[start : start + _MEMORIES_AT_ONCE]
            memories = list(Memory.objects.filter(agent=agent_id, pk__in=some))
            if agent and memories:
                memories[0].agent = agent
                record({memory: named_in(memory.content) for memory in memories})


def store_tracks(link: AgentLink, tracks: Mapping[int, Track]) -> None:
    """Store what a check has found of some mentions, given by id. `check` then marks memories."""
    ids = list(tracks)
    for start in range(0, len(ids), _BATCH):
        with transaction.atomic():
            rows.locked(Agent, link.agent_id)
            if _link_of(link.agent_id) != link:
                return
            mentions = list(Mention.objects.filter(pk__in=ids[start : start + _BATCH]))
            _judge(link.repository, mentions, tracks)


@transaction.atomic
def check(agent_id: int) -> None:
    """Update the marks of all of an agent's memories, from what is stored of its repository.

    If it has none, the marks are cleared.
    """
    rows.locked(Agent, agent_id)
    mentions = Mention.objects.filter(memory__agent=agent_id)
    if link := _link_of(agent_id):
        removed = link.repository.paths.exclude(removed_at=None).values("name")
        may_change = Q(name__in=removed) | Q(written_at=None) | ~Q(mark="") | ~Q(branch="")
        _judge(link.repository, list(mentions.filter(may_change)))
    else:
        mentions.filter(is_identifier=True).delete()
        mentions.exclude(mark="").update(mark="", missing=None)
    _mark(Memory.objects.filter(agent=agent_id))


def marked(memories: QuerySet[Memory] | Collection[Memory]) -> QuerySet[Mention]:
    """Return these memories' mentions that have a mark."""
    mentions = Mention.objects.filter(memory__in=memories).exclude(mark="")
    return mentions.select_related("missing").order_by("pk")


def _link_of(agent_id: int) -> AgentLink | None:
    return AgentLink.objects.filter(agent=agent_id).select_related("repository").first()


def _replace(
    stored: Iterable[tuple[int, int, str, bool, list[str]]],
    wanted: dict[tuple[int, str, bool], list[str]],
) -> bool:
    """Make the stored mentions equal the wanted ones, and return whether any had to change."""
    new = dict(wanted)
    dropped = []
    restated = []
    for pk, memory_id, path, is_identifier, stated in stored:
        now_stated = new.pop((memory_id, path, is_identifier), None)
        if now_stated is None:
            dropped.append(pk)
        elif now_stated != stated:
            restated.append(Mention(pk=pk, stated=now_stated))
    if dropped:
        Mention.objects.filter(pk__in=dropped).delete()
    if restated:
        Mention.objects.bulk_update(restated, ["stated"], batch_size=_BATCH)
    added = [
        Mention(
            memory_id=memory_id,
            path=path,
            name=paths.last_name(path),
            is_identifier=is_identifier,
            stated=stated,
        )
        for (memory_id, path, is_identifier), stated in sorted(new.items())
    ]
    Mention.objects.bulk_create(added)
    return bool(dropped or restated or added)


def _judge(
    repository: Repository, mentions: list[Mention], tracks: Mapping[int, Track] | None = None
) -> None:
    """Set or clear each mention's mark, by what is known of the repository and any new tracks."""
    before = list(map(_judged_values, mentions))
    mention_dates.fill([mention for mention in mentions if mention.written_at is None])
    layout = Layout(repository.pk)
    meanings = layout.meanings({each.path for each in mentions if not each.is_identifier})
    for mention in mentions:
        if tracks:
            if _has_just_left(mention, tracks[mention.pk]):
                mention.is_deliberate = False
            mention.track = tracks[mention.pk]
        if mention.is_identifier:
            mention.mark = _mark_of_identifier(mention, repository)
            # Once text and code agree again, the next difference is one that nobody has seen.
            if mention.track and not mention.mark:
                mention.is_deliberate = False
        else:
            mention.missing = _missing(mention, meanings[mention.path])
            mention.mark = _mark_of_path(mention, meanings[mention.path], repository, layout)
        if mention.is_deliberate:
            mention.mark = ""
    changed = [
        each for each, was in zip(mentions, before, strict=True) if _judged_values(each) != was
    ]
    # An upsert is many times quicker than `bulk_update`.
    Mention.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["id"], update_fields=_JUDGED_FIELDS
    )


def _has_just_left(mention: Mention, track: Track) -> bool:
    """Say whether the code held the identifier at the last check, and by the new track does not."""
    if mention.track is None:
        return False
    return Track.from_json(mention.track).now.is_held and not track.now.is_held


def _judged_values(mention: Mention) -> list[object]:
    return [mention.serializable_value(field) for field in _JUDGED_FIELDS]


def _mark_of_identifier(mention: Mention, repository: Repository) -> str:
    if mention.track is None:
        return ""
    track = Track.from_json(mention.track)
    is_awaited = not track.was_ever_held and identifiers.is_distinctive(mention.path)
    mark = _mark_of_branch(mention, repository, is_awaited=is_awaited)
    return Mark.CODE_CHANGED if track.change(mention.stated) else mark


def _mark_of_path(
    mention: Mention, meaning: Meaning, repository: Repository, layout: Layout
) -> str:
    if not repository.listed_head:
        return ""
    is_awaited = bool(mention.branch) and not meaning.is_known and layout.could_gain(mention.path)
    mark = _mark_of_branch(mention, repository, is_awaited=is_awaited)
    return Mark.MISSING_FILE if mention.missing else mark


def _mark_of_branch(mention: Mention, repository: Repository, *, is_awaited: bool) -> str:
    """Mark a mention from another branch while it is awaited. After that, forget its branch."""
    if not is_awaited or mention.branch == repository.branch:
        mention.branch = ""
    return Mark.FROM_BRANCH if mention.branch else ""


def _missing(mention: Mention, meaning: Meaning) -> KnownPath | None:
    """Return the removed path that the mention should be marked with, or None.

    A path that was first named after its removal was named on purpose, and is not marked.
    """
    removed = meaning.removed
    if removed is None or removed.removed_at is None or mention.is_deliberate:
        return None
    if mention.is_imported or mention.written_at is None:
        # An imported text's age is unknown. If the mention also fits a path that is still there,
        # it may mean that one.
        is_missing = not meaning.present
    else:
        is_missing = mention.written_at < removed.removed_at
    return removed if is_missing else None


def _mark(memories: QuerySet[Memory]) -> None:
    """Give each memory the marks of its mentions. Only rows that change are written."""
    own = Mention.objects.filter(memory=OuterRef("pk"))
    branch = own.filter(mark=Mark.FROM_BRANCH).order_by("pk").values("branch")[:1]
    wanted = {
        "missing_file": Exists(own.filter(mark=Mark.MISSING_FILE)),
        "code_changed": Exists(own.filter(mark=Mark.CODE_CHANGED)),
        "from_branch": Coalesce(Subquery(branch), Value("")),
    }
    memories.exclude(**wanted).update(**wanted)
