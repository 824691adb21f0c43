"""Binding briefs to repositories. Administrators see names here, and never a brief's text."""

import posixpath

from django.db import transaction
from django.db.models import F, QuerySet

from onmyradar.accounts import users
from onmyradar.briefs.models import Binding, Brief, State
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NotFound, quoted
from onmyradar.repositories import repositories


def bindable(actor: Actor) -> QuerySet[Brief]:
    users.require_admin(actor)
    briefs = Brief.objects.filter(agent__deleted_at=None).select_related("agent__owner", "binding__repository")
    return briefs.defer("body", "description").order_by("agent__owner__username", "agent__name", "name")


@transaction.atomic
def bind(actor: Actor, *, repository_id: int, brief_id: int, paths: str = "") -> Brief:
    """`paths` has one file or folder a line. A brief that is bound already moves."""
    repository = repositories.get(actor, repository_id)
    brief = bindable(actor).filter(pk=brief_id).first()
    if brief is None:
        raise Invalid("Choose a brief to bind.", field="brief")
    Binding.objects.update_or_create(brief=brief, defaults={"repository": repository, "paths": _clean_paths(paths)})
    take_new_baseline(brief)
    return brief


def unbind(actor: Actor, *, repository_id: int, brief_id: int) -> None:
    deleted, _ = repositories.get(actor, repository_id).bindings.filter(brief_id=brief_id).delete()
    if not deleted:
        raise NotFound("That brief is not bound to this repository.")


def take_new_baseline(brief: Brief) -> bool:
    """Queues a check that takes the branch's head as the baseline. False if the brief is not bound."""
    binding = Binding.objects.filter(brief=brief)
    if not binding.update(baseline="", head="", state=State.NOT_CHECKED, generation=F("generation") + 1):
        return False
    repositories.queue_check(binding.get().repository_id)
    return True


def repository_path(path: str) -> str | None:
    """`./src/api/` as git names it, `src/api`; None if it leaves the repository."""
    path = posixpath.normpath(path.strip().lstrip("/"))
    return None if path.partition("/")[0] == ".." else path


def _clean_paths(lines: str) -> list[str]:
    paths = []
    for line in filter(str.strip, lines.splitlines()):
        path = repository_path(text.clean_line(line, "paths", limits.PATH_CHARS))
        if path is None or "*" in path:
            raise Invalid(
                f"{quoted(line)} must be a file or folder in the repository, without wildcards.", field="paths"
            )
        paths.append(path)
    text.require_at_most(len(paths), limits.PATHS_PER_BINDING, "paths", "lines")
    return [] if "." in paths else list(dict.fromkeys(paths))
