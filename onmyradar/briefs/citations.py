"""Follows the identifiers that memories and briefs cite. Only a check calls this."""

from datetime import datetime
from functools import cache

from django.db.models import Q

from onmyradar.briefs.models import Binding
from onmyradar.core import identifiers, limits
from onmyradar.memories import mentions
from onmyradar.memories.models import Mention
from onmyradar.repositories.code_history import CodeHistory, Watch
from onmyradar.repositories.models import AgentLink
from onmyradar.repositories.tracks import Track

_MOST_NAMES_IN_A_QUERY = 900


def check_memories(history: CodeHistory, link: AgentLink) -> None:
    """Bring the marks of a linked agent's memories up to the head."""
    if not link.checked_head:
        mentions.record_all(link.agent_id)
    cited = Mention.objects.filter(memory__agent=link.agent_id, is_identifier=True)
    names = set(cited.filter(track__isnull=False).values_list("path", flat=True))
    touched = history.touched_since(link.checked_head, names)
    if len(touched) <= _MOST_NAMES_IN_A_QUERY:
        cited = cited.filter(Q(track__isnull=True) | Q(path__in=touched))
    last_checked = link.repository.checked_at

    @cache
    def head_at(time: datetime) -> str:
        is_since = last_checked and last_checked <= time
        return history.commit_at(time, not_before=link.checked_head if is_since else "")

    watches = {}
    unchecked = set()
    columns = ("pk", "path", "stated", "track", "written_at", "is_imported")
    for pk, name, stated, track, written_at, is_imported in cited.values_list(*columns):
        if track is not None:
            watches[pk] = Watch(name, stated, Track.from_json(track), link.checked_head)
            continue
        since = history.head  # An imported text's age is unknown.
        if written_at and not is_imported:
            since = head_at(written_at)
        watches[pk] = Watch(name, stated, Track(), since)
        unchecked.add(pk)
    changed = {}
    for pk, track in zip(watches, history.follow(list(watches.values())), strict=True):
        if pk in unchecked or track != watches[pk].track:
            changed[pk] = track
    if changed or link.checked_head != history.head:
        mentions.store_tracks(link, changed)
        mentions.check(link.agent_id)
        AgentLink.objects.filter(pk=link.pk).update(checked_head=history.head)


def follow_brief(history: CodeHistory, binding: Binding) -> None:
    """Set how the code that the brief cites has changed since its baseline. The caller saves it.

    A change stays when the identifier is edited out, since only a verification lifts a warning.
    """
    known = binding.tracks if binding.tracks_from == binding.baseline and binding.head else {}
    watches = {}
    for name, stated in identifiers.cited_in(binding.brief.body).items():
        watches[name] = Watch(name, stated, Track(), binding.baseline)
    for name, (stated, stored) in known.items():
        track = Track.from_json(stored)
        is_unedited = name in watches and watches[name].stated == stated
        if is_unedited or track.change(stated):
            watches[name] = Watch(name, stated, track, binding.head)
    binding.tracks = {}
    binding.tracks_from = binding.baseline
    changes = []
    for watch, track in zip(watches.values(), history.follow(list(watches.values())), strict=True):
        binding.tracks[watch.name] = [watch.stated, track]
        changes.append(track.details(watch.name, watch.stated))
    binding.code_changes = list(filter(None, changes))[: limits.CAUSES_LISTED]
