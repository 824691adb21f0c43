"""Keeps a repository's `KnownPath` rows in step with its branch. Only a check calls this."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from onmyradar.core import limits, paths
from onmyradar.repositories.git import Mirror, Removal
from onmyradar.repositories.models import KnownPath, Repository, Sort

_BATCH = 500
_LONGEST_NAME = 255


class _Facts(NamedTuple):
    sort: str
    leads_to: str = ""
    now_at: str = ""
    removed_at: datetime | None = None
    commit: str = ""


def update(repository: Repository, mirror: Mirror, head: str) -> None:
    stored = {
        path: (pk, _Facts(*facts))
        for pk, path, *facts in repository.paths.values_list("pk", "path", *_Facts._fields)
    }
    is_later = bool(repository.listed_head) and mirror.is_ancestor(repository.listed_head, head)
    present = {path: _present(path, *facts) for path, facts in mirror.tree(head).items()}
    removed = (
        {path: facts for path, (_, facts) in stored.items() if facts.removed_at} if is_later else {}
    )
    removals = mirror.removals(repository.listed_head if is_later else "", head)
    for path, facts in _removed(removals, present):
        was_there = path in stored and not stored[path][1].removed_at
        removed[path] = _dated(
            facts, repository.checked_at if was_there and not repository.error else None
        )
    # Nothing is known of what lies behind a symlink or in a submodule.
    opaque = tuple(
        f"{path}/"
        for path, facts in present.items()
        if facts.sort in (Sort.SYMLINK, Sort.SUBMODULE)
    )
    removed = {
        path: facts
        for path, facts in removed.items()
        if path not in present and not path.startswith(opaque)
    }
    wanted = present | {
        path: facts._replace(now_at=_followed(path, removed, present))
        for path, facts in removed.items()
    }
    _store(repository, stored, wanted)
    Repository.objects.filter(pk=repository.pk).update(listed_head=head)
    repository.listed_head = head


def _present(path: str, sort: Sort, target: str) -> _Facts:
    inside = posixpath.normpath(posixpath.join(posixpath.dirname(path), target)) if target else ""
    return _Facts(sort, "" if inside.startswith(("..", "/")) else inside)


def _removed(removals: list[Removal], present: dict[str, _Facts]) -> Iterator[tuple[str, _Facts]]:
    by_path = defaultdict(list)
    for removal in removals:
        path = removal.path
        while path and path not in present:  # The file, then each folder that went with it.
            by_path[path].append(removal)
            path = posixpath.dirname(path)
    for path, found in by_path.items():
        # A merge says when it left the branch; the commit that was merged says why.
        cause = next((removal for removal in found if not removal.is_merge), found[0])
        time = datetime.fromtimestamp(min(found[0].time + 1, timezone.now().timestamp()), UTC)
        if cause.path == path:
            yield path, _Facts(Sort.FILE, cause.moved_to, "", time, cause.commit)
        else:
            together = [removal for removal in found if removal.commit == cause.commit]
            yield (
                path,
                _Facts(Sort.FOLDER, _folders_new_place(path, together), "", time, cause.commit),
            )


def _folders_new_place(folder: str, removals: list[Removal]) -> str:
    """Where most of its files went, if they kept their paths within it."""
    moves = ((removal.path.removeprefix(folder), removal.moved_to) for removal in removals)
    places = Counter(new.removesuffix(inside) for inside, new in moves if new.endswith(inside))
    return next((place for place, count in places.most_common(1) if 2 * count > len(removals)), "")


def _dated(facts: _Facts, last_seen: datetime | None) -> _Facts:
    """A commit may be pushed long after it was made. A path that a check still saw was there until then."""
    return (
        facts._replace(removed_at=max(facts.removed_at, last_seen))
        if last_seen and facts.removed_at
        else facts
    )


def _followed(path: str, removed: dict[str, _Facts], present: dict[str, _Facts]) -> str:
    passed = set()
    while path in removed and path not in passed:
        passed.add(path)
        path = removed[path].leads_to
    return path if path in present else ""


def _store(
    repository: Repository, stored: dict[str, tuple[int, _Facts]], wanted: dict[str, _Facts]
) -> None:
    """In short transactions, so that no agent's write waits long. An interrupted update is done again."""
    ids = {path: pk for path, (pk, _) in stored.items()}
    rows = [
        KnownPath(
            ids.get(path),
            repository=repository,
            path=path,
            name=paths.last_name(path),
            **facts._asdict(),
        )
        for path, facts in wanted.items()
        if (path not in stored or stored[path][1] != facts) and _is_storable(path)
    ]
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
