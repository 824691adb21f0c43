"""The segments of each scope, as a worker holds them between searches.

A worker starts from the scope's saved segment, and adds a small one for the entries that were
written since. The entries are the truth: a saved segment only spares the work of inverting them,
so it may be out of date, and may be deleted at any time.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from django.db import transaction
from django.db.models import Aggregate, Count, QuerySet, TextField

from onmyradar.core.queries import compiled
from onmyradar.search import cache, change_numbers
from onmyradar.search.models import Entry, SavedSegment
from onmyradar.search.segments import Segment

_CACHED_AS = "segments"
_MOST_SEGMENTS = 16  # A search looks in each, so beyond this the small ones are made into one.
_FEWEST_ENTRIES_SAVED = 20  # Fewer are inverted in a millisecond or two.
_IDS_IN_A_QUERY = 5_000


T = TypeVar("T")


@dataclass(frozen=True)
class ScopeIndex:
    scope: str
    segments: list[Segment]
    removed: set[int]  # The segments still hold these entries, which no longer exist.
    listing: str = "[]"  # This is the JSON list of the ids that the scope had.

    @cached_property
    def keys(self) -> dict[int, str]:
        return joined([segment.keys for segment in self.segments], self.removed)

    @cached_property
    def lengths(self) -> dict[int, int]:
        return joined([segment.lengths for segment in self.segments], self.removed)


def joined(tables: list[dict[int, T]], left_out: set[int]) -> dict[int, T]:
    """Return the tables as one, without some entries. It may be one of them, so never change it."""
    if len(tables) == 1 and not left_out:
        return tables[0]
    whole: dict[int, T] = {}
    for table in tables:
        whole |= table
    for entry in left_out:
        del whole[entry]
    return whole


def current_indexes(scopes: Collection[str]) -> list[ScopeIndex]:
    return list(cache.values_for(_CACHED_AS, scopes, _bring_up_to_date))


class _Start(NamedTuple):
    """These are the segments that a scope's next index is built on."""

    segments: list[Segment]
    removed: set[int]  # The segments hold these entries, which no longer exist.
    new_ids: set[int]  # These entries exist, and no segment holds them yet.


def _bring_up_to_date(scopes: Collection[str]) -> Iterator[cache.Read[ScopeIndex]]:
    listings = dict.fromkeys(scopes, "[]") | dict(_ids_by_scope(list(scopes)))
    starts = {}
    for scope in scopes:
        if start := _start_from_cache(scope, listings[scope]):
            starts[scope] = start
    if others := set(scopes).difference(starts):
        saved = _saved_segments(others)
        starts |= {scope: _compare(saved[scope], listings[scope]) for scope in others}
    new_entries = _entries_by_scope([pk for start in starts.values() for pk in start.new_ids])
    for scope, (segments, removed, _) in starts.items():
        if scope in new_entries:
            segments = [*segments, Segment.from_entries(new_entries[scope])]
        size = len(listings[scope]) + sum(segment.size_in_bytes() for segment in segments)
        yield scope, ScopeIndex(scope, segments, removed, listings[scope]), size


def _start_from_cache(scope: str, listing: str) -> _Start | None:
    """Start from what this worker had before the scope changed, if that is worth adding to."""
    earlier = cache.last_value(_CACHED_AS, scope)
    if not earlier or len(earlier.segments) >= _MOST_SEGMENTS:
        return None
    added = _added_at_the_end(earlier.listing, listing)
    if added and added.isdisjoint(earlier.removed):  # A rollback can bring a removed entry back.
        start = _Start(earlier.segments, earlier.removed, added)
    else:
        start = _compare(earlier.segments, listing)
    # After many writes, such as an import, the saved segment is likely to be the newer.
    return start if len(start.new_ids) < _FEWEST_ENTRIES_SAVED else None


def _added_at_the_end(earlier: str, listing: str) -> set[int]:
    """Return the ids that continue the earlier listing. That spares a create reading them all."""
    beginning = earlier.removesuffix("]") + ","
    if not listing.startswith(beginning):
        return set()
    return set(json.loads("[" + listing.removeprefix(beginning)))


def _compare(segments: list[Segment], listing: str) -> _Start:
    live = set(json.loads(listing))
    held = set[int]().union(*(segment.keys for segment in segments))
    return _Start(segments, held - live, live - held)


def _saved_segments(scopes: Collection[str]) -> dict[str, list[Segment]]:
    segments = defaultdict[str, list[Segment]](list)
    for columns in SavedSegment.objects.filter(scope__in=scopes).values().iterator(10):
        segments[columns["scope"]].append(Segment.from_columns(dict(columns)))
    return segments


class _JsonList(Aggregate):
    """This gathers a column into one JSON text, which is read in a third of the time of rows."""

    function = "json_group_array"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="json_agg(%(expressions)s)::text")


@compiled
def _ids_by_scope(scopes: list[str]) -> QuerySet[Entry, tuple[str, str]]:
    by_scope = Entry.objects.filter(scope__in=scopes).values("scope")
    return by_scope.annotate(ids=_JsonList("pk")).values_list("scope", "ids")


@compiled
def entries_with_ids(ids: list[int]) -> QuerySet[Entry]:
    return Entry.objects.filter(pk__in=ids)


def _entries_by_scope(ids: list[int]) -> dict[str, list[Entry]]:
    entries = defaultdict[str, list[Entry]](list)
    for start in range(0, len(ids), _IDS_IN_A_QUERY):
        for entry in entries_with_ids(ids[start : start + _IDS_IN_A_QUERY]):
            entries[entry.scope].append(entry)
    return entries


def save_changed_segments() -> None:
    """Save a new segment for each scope that has changed since its last one."""
    counted = Entry.objects.values("scope").annotate(count=Count("pk"))
    large = counted.filter(count__gte=_FEWEST_ENTRIES_SAVED).values_list("scope", flat=True)
    for scope in sorted(set(large) - _scopes_saved_as_they_are()):
        save_segment(scope)


def save_segment(scope: str) -> None:
    # The number is read first, so that a write in the meantime makes the segment count as outdated.
    number = change_numbers.current([scope]).get(scope, "")
    entries = Entry.objects.filter(scope=scope)
    listed = list(entries.all())
    if len(listed) < _FEWEST_ENTRIES_SAVED:
        return
    segment = Segment.from_entries(listed)
    with transaction.atomic():
        # An entry that has gone since, or is going now, may hold a word that is being redacted.
        remaining = entries.select_for_update(skip_locked=True).values_list("pk", flat=True)
        if set(remaining).issuperset(segment.ids):
            columns = segment.columns() | {"change_number": number}
            SavedSegment.objects.update_or_create(scope=scope, defaults=columns)


def delete_outdated_segments() -> None:
    """Delete each saved segment that may hold the terms of an entry that is gone."""
    SavedSegment.objects.exclude(scope__in=_scopes_saved_as_they_are()).delete()


def _scopes_saved_as_they_are() -> set[str]:
    saved_at = dict(SavedSegment.objects.values_list("scope", "change_number"))
    numbers = change_numbers.current(list(saved_at))
    return {scope for scope, number in saved_at.items() if numbers.get(scope) == number}
