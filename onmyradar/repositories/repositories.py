"""Register repositories, and queue their checks."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from filelock import FileLock

from onmyradar.accounts import users
from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NotFound
from onmyradar.repositories import locations
from onmyradar.repositories.git import Mirror
from onmyradar.repositories.models import Repository


def registered(actor: Actor) -> QuerySet[Repository]:
    """Return every repository. Only an administrator may ask."""
    users.require_admin(actor)
    return Repository.objects.order_by("pk")


def get(actor: Actor, repository_id: int) -> Repository:
    repository = registered(actor).filter(pk=repository_id).first()
    if repository is None:
        raise NotFound("There is no such repository.")
    return repository


def at_location(actor: Actor, location: str, branch: str = "") -> list[Repository]:
    """Return the repositories registered at this location, and with this branch if one is named."""
    wanted = locations.identity(location.strip())
    same = [each for each in registered(actor) if locations.identity(each.location) == wanted]
    return [each for each in same if locations.clean_branch_or_default(branch) in ("", each.branch)]


def register(actor: Actor, *, location: str, branch: str = "") -> Repository:
    """Register a repository. Without a branch, the first check takes the repository's default."""
    repository = Repository(location=locations.clean_location(location))
    repository.branch = locations.clean_branch_or_default(branch)
    _require_new(actor, repository)
    repository.save()
    return repository


def change(actor: Actor, repository_id: int, *, location: str, branch: str) -> None:
    """Change a repository's location and branch, and queue a check.

    A blank location keeps the stored one, because the form cannot show its credentials.
    """
    repository = get(actor, repository_id)
    followed = repository.location, repository.branch
    repository.location = locations.clean_location(location.strip() or repository.location)
    repository.branch = locations.clean_branch_or_default(branch)
    if repository.branch:
        _require_new(actor, repository)
    fields = ["location", "branch"]
    if followed != (repository.location, repository.branch):
        # The next check would otherwise take another history for a force push.
        repository.listed_head = ""
        fields.append("listed_head")
    repository.save(update_fields=fields)
    queue_check(repository.pk)


def _require_new(actor: Actor, repository: Repository) -> None:
    """Refuse if another repository is registered with the same location and branch."""
    same = at_location(actor, repository.location, repository.branch)
    others = [other for other in same if other != repository]
    if others:
        if others[0].branch:
            branch = f"The branch {others[0].branch}"
        else:
            branch = "The default branch"
        raise Invalid(f"{branch} of that repository is registered already.", field="location")


def check_now(actor: Actor, repository_id: int) -> None:
    """Queue a check of the repository at an administrator's request."""
    queue_check(get(actor, repository_id).pk)


def queue_check(repository_id: int) -> None:
    """Ask the background job to check this repository as soon as it can."""
    now = timezone.now()
    Repository.objects.filter(pk=repository_id).update(due_at=now, requested_at=now)


def check_soon(repository_id: int) -> None:
    """Bring the next check forward, but not so far that each write of a burst starts its own."""
    soon = timezone.now() + timedelta(seconds=limits.CHECK_SOON_SECONDS)
    Repository.objects.filter(pk=repository_id, due_at__gt=soon).update(due_at=soon)


def queue_every_check() -> None:
    Repository.objects.update(due_at=timezone.now())


def due() -> list[int]:
    """Return the ids of the repositories whose next check is due."""
    return list(Repository.objects.filter(due_at__lte=timezone.now()).values_list("pk", flat=True))


def claim(repository_id: int) -> Repository | None:
    """Take a due check off the queue and return its repository, or None if it is not due.

    If several hosts try at once, only one gets it.
    """
    now = timezone.now()
    row = Repository.objects.filter(pk=repository_id)
    claimed = row.filter(due_at__lte=now).update(
        due_at=now + timedelta(minutes=limits.CHECK_MINUTES)
    )
    return row.first() if claimed else None


@contextmanager
def mirror_of(repository: Repository) -> Iterator[Mirror]:
    """Yield this host's mirror of the repository, locked against other processes."""
    folder = _mirrors_folder() / f"{repository.pk}.git"
    with FileLock(folder.with_suffix(".lock")):
        yield Mirror(folder, repository.location, repository.branch)


def purge() -> None:
    """Remove this host's mirrors of repositories that are no longer registered."""
    mirrors = list(_mirrors_folder().glob("*.git"))
    kept = {str(pk) for pk in Repository.objects.values_list("pk", flat=True)}
    for folder in mirrors:
        if folder.stem not in kept:
            shutil.rmtree(folder, ignore_errors=True)


def _mirrors_folder() -> Path:
    return settings.DATA_FOLDER / "repositories"
