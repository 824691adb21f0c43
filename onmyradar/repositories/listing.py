"""Keep a repository's `KnownPath` rows in step with its branch. Only a check calls this."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from onmyradar.core import limits, paths
from onmyradar.repositories.git import FORCE_PUSH, Mirror, Removal
from onmyradar.repositories.models import KnownPath, Repository, Sort

_BATCH = 500
_LONGEST_NAME = 255


class _Facts(NamedTuple):
    """These are the columns of a `KnownPath` that an update may change."""

    sort: str
    leads_to: str = ""
    now_at: str = ""
    removed_at: datetime | None = None
    commit: str = ""


def update(repository: Repository, mirror: Mirror, head: str) -> None:
    """Store which paths the branch has at `head`, and what became of those that it has lost."""
    stored = {
        path: (pk, _Facts(*facts))
        for pk, path, *facts in repository.paths.values_list("pk", "path", *_Facts._fields)
    }
    is_later = bool(repository.listed_head) and mirror.is_ancestor(repository.listed_head, head)
    present = {path: _facts_of_present(path, *facts) for path, facts in mirror.tree(head).items()}
    # If the branch only moved forward, the stored removals still hold and only new commits are
    # read.
    removed = {}
    since = ""
    if is_later:
        removed = {path: facts for path, (_, facts) in stored.items() if facts.removed_at}
        since = repository.listed_head
    elif repository.listed_head:
        removed = dict(_facts_of_dropped(stored))
    for path, facts in _facts_of_removed(mirror.removals(since, head), present):
        was_there = path in stored and not stored[path][1].removed_at
        if was_there and not repository.error:
            facts = _removed_after(facts, repository.checked_at)
        removed[path] = facts
    # Nothing is known of what lies behind a symlink or in a submodule.
    links = (Sort.SYMLINK, Sort.SUBMODULE)
    opaque = tuple(f"{path}/" for path, facts in present.items() if facts.sort in links)
    for path in list(removed):
        if path in present or path.startswith(opaque):
            del removed[path]
    wanted = dict(present)
    for path, facts in removed.items():
        wanted[path] = facts._replace(now_at=_follow_moves(path, removed, present))
    _store(repository, stored, wanted)
    Repository.objects.filter(pk=repository.pk).update(listed_head=head)
    repository.listed_head = head


def _facts_of_present(path: str, sort: Sort, target: str) -> _Facts:
    """Return the facts of a path on the branch.

    A symlink keeps its target only if that is inside.
    """
    if not target:
        return _Facts(sort)
    resolved = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    if resolved.startswith(("..", "/")):
        return _Facts(sort)
    return _Facts(sort, resolved)


def _facts_of_dropped(stored: dict[str, tuple[int, _Facts]]) -> Iterator[tuple[str, _Facts]]:
    """Yield what to say of each path in case a rewritten history has no trace of it."""
    now = timezone.now()
    for path, (_, facts) in stored.items():
        if not facts.removed_at or facts.commit == FORCE_PUSH:
            yield path, _Facts(facts.sort, removed_at=facts.removed_at or now, commit=FORCE_PUSH)


def _facts_of_removed(
    removals: list[Removal], present: dict[str, _Facts]
) -> Iterator[tuple[str, _Facts]]:
    """Yield each file and folder that is gone, with when it went, in which commit, and where to."""
    by_path = defaultdict(list)
    for removal in removals:
        path = removal.path
        # The removal counts for the file, and for each folder that went with it.
        while path and path not in present:
            by_path[path].append(removal)
            path = posixpath.dirname(path)
    for path, found in by_path.items():
        # A merge says when it left the branch; the commit that was merged says why.
        cause = next((removal for removal in found if not removal.is_merge), found[0])
        time = datetime.fromtimestamp(min(found[0].time + 1, timezone.now().timestamp()), UTC)
        if cause.path == path:
            yield path, _Facts(Sort.FILE, cause.moved_to, "", time, cause.commit)
        else:
            moves = [(each.path, each.moved_to) for each in found if each.commit == cause.commit]
            new_place = paths.new_place_of_folder(path, moves)
            yield path, _Facts(Sort.FOLDER, new_place, "", time, cause.commit)


def _removed_after(facts: _Facts, last_seen: datetime | None) -> _Facts:
    """Date the removal no earlier than the last check that saw the path.

    A commit may be pushed long after it was made.
    """
    if last_seen and facts.removed_at:
        return facts._replace(removed_at=max(facts.removed_at, last_seen))
    return facts


def _follow_moves(path: str, removed: dict[str, _Facts], present: dict[str, _Facts]) -> str:
    """Follow a removed path through all its moves, and return where it is now, or ""."""
    passed = set()
    while path in removed and path not in passed:
        passed.add(path)
        path = removed[path].leads_to
    return path if path in present else ""


def _store(
    repository: Repository, stored: dict[str, tuple[int, _Facts]], wanted: dict[str, _Facts]
) -> None:
    """Add, change and delete rows until the stored paths equal the wanted ones.

    The transactions are short, so that no agent's write waits long. If this is interrupted, the
    next check does it again.
    """
    ids = {path: pk for path, (pk, _) in stored.items()}
    rows = []
    for path, facts in wanted.items():
        is_changed = path not in stored or stored[path][1] != facts
        if is_changed and _is_storable(path):
            columns = {"path": path, "name": paths.last_name(path), **facts._asdict()}
            rows.append(KnownPath(ids.get(path), repository=repository, **columns))
    for start in range(0, len(rows), _BATCH):
        with transaction.atomic():
            batch = rows[start : start + _BATCH]
            KnownPath.objects.bulk_create(
                batch, update_conflicts=True, unique_fields=["id"], update_fields=_Facts._fields
            )
    unknown = [pk for path, (pk, _) in stored.items() if path not in wanted]
    for start in range(0, len(unknown), _BATCH):
        KnownPath.objects.filter(pk__in=unknown[start : start + _BATCH]).delete()


def _is_storable(path: str) -> bool:
    return (
        len(path) <= limits.PATH_CHARS
        and len(paths.last_name(path)) <= _LONGEST_NAME
        and path.isprintable()
    )
