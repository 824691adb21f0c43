"""Binding briefs to repositories, and moving their baselines. Administrators never see a brief's text."""

import posixpath
import re
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from onmyradar.accounts import users
from onmyradar.agents.models import Agent
from onmyradar.briefs.models import Binding, Brief, Coverage, FormerBinding, State
from onmyradar.core import limits, rows, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NotFound, quoted
from onmyradar.repositories import locations, repositories
from onmyradar.repositories.layout import Layout
from onmyradar.repositories.models import AgentLink, Repository

_COMMIT = re.compile(r"[0-9a-f]{7,64}")


def bindable(actor: Actor) -> QuerySet[Brief]:
    users.require_admin(actor)
    briefs = Brief.objects.filter(agent__deleted_at=None).select_related(
        "agent__owner", "binding__repository"
    )
    return briefs.defer("body", "description").order_by(
        "agent__owner__username", "agent__name", "name"
    )


@transaction.atomic
def bind(actor: Actor, *, repository_id: int, brief_id: int, paths: str = "") -> Brief:
    """Bind the brief, which leaves any other repository.

    `paths` has one file, folder or glob a line. Without any, the brief keeps those that it has.
    """
    repository = repositories.get(actor, repository_id)
    brief = bindable(actor).filter(pk=brief_id).first()
    if brief is None:
        raise Invalid("Choose a brief to bind.", field="brief")
    rows.locked(Agent, brief.agent_id)
    end(Binding.objects.filter(brief=brief).exclude(repository=repository))
    binding = _begin(brief, repository, is_by_link=False)
    if paths.strip() and _clean_paths(paths.splitlines()) != binding.paths:
        choose_paths(brief, paths.splitlines())
    return brief


def bind_by_link(brief: Brief) -> None:
    """To its agent's repository, if it has one and the brief is not bound yet."""
    if link := AgentLink.objects.filter(agent=brief.agent_id).first():
        _begin(brief, link.repository, is_by_link=True)


@transaction.atomic
def unbind(actor: Actor, *, repository_id: int, brief_id: int) -> None:
    if not end(repositories.get(actor, repository_id).bindings.filter(brief_id=brief_id)):
        raise NotFound("That brief is not bound to this repository.")


def end(bindings: QuerySet[Binding]) -> int:
    """Delete the bindings and return their number. Each brief remembers its baseline and paths."""
    ended = list(bindings.select_related("repository").select_for_update(of=["self"]))
    for binding in ended:
        place = {
            "brief_id": binding.brief_id,
            "location": locations.identity(binding.repository.location),
        }
        FormerBinding.objects.filter(**place).delete()
        FormerBinding.objects.create(
            **place, **_coverage(binding) | {"held_warning": warning(binding)}
        )
        binding.delete()
    return len(ended)


def choose_paths(brief: Brief, lines: Iterable[str], session_id: str = "") -> list[str]:
    binding = required(brief)
    paths = _clean_paths(lines)
    if binding.repository.listed_head:
        _require_known(binding.repository, [path for path in paths if path not in binding.paths])
    is_again = session_id and binding.paths_chosen_in == session_id
    current_choice = {"paths": binding.paths, "takes_named_paths": binding.takes_named_paths}
    _change(
        binding,
        paths=paths,
        takes_named_paths=False,
        held_warning=warning(binding),
        paths_chosen_in=session_id,
        former_choice=binding.former_choice if is_again else current_choice,
    )
    return paths


def keep_warning(brief: Brief) -> None:
    """After a save. The new text may name other paths, but nobody has said that they checked it."""
    if binding := Binding.objects.filter(brief=brief).first():
        _change(binding, held_warning=warning(binding))


def verify(actor: Actor, brief: Brief, commit: str) -> None:
    """Records that the actor checked the brief against a commit; without one, against the head at the next check."""
    binding = required(brief)
    commit = commit.strip().lower()
    if commit and not _COMMIT.fullmatch(commit):
        raise Invalid(
            f"{quoted(commit)} is not a commit id. `git rev-parse HEAD` prints one.",
            field="verified_at",
        )
    is_again = actor.is_agent and binding.verified_in == actor.session_id
    _change(
        binding,
        awaited=commit,
        former_baseline=binding.former_baseline if is_again else binding.baseline,
        verified_by_id=actor.user_id,
        verified_with=(actor.tool or "an agent") if actor.is_agent else "",
        verified_in=actor.session_id,
        verified_at=timezone.now(),
    )
    if not commit:
        take_new_baseline(brief)


def is_vouched_in(brief: Brief, session_id: str) -> bool:
    """Say whether `take_back` would find anything."""
    binding = getattr(brief, "binding", None)
    if binding is None:
        return False
    is_verified = binding.verified_in == session_id and binding.former_baseline != ""
    return is_verified or binding.paths_chosen_in == session_id


def take_back(brief: Brief, session_id: str) -> bool:
    """The paths that a session chose and its verification, unless others have replaced them. False if there is none."""
    if binding := Binding.objects.filter(brief=brief, paths_chosen_in=session_id).first():
        _change(binding, paths_chosen_in="", held_warning=warning(binding), **binding.former_choice)
    return withdraw_verification(brief, session_id) or binding is not None


def withdraw_verification(brief: Brief, session_id: str) -> bool:
    if (
        binding := Binding.objects.filter(brief=brief, verified_in=session_id)
        .exclude(former_baseline="")
        .first()
    ):
        _change(
            binding,
            baseline=binding.former_baseline,
            awaited="",
            verified_by=None,
            verified_in="",
            verified_at=None,
        )
    return binding is not None


def take_new_baseline(brief: Brief) -> bool:
    """Queues a check that takes the branch's head as the baseline. False if the brief is not bound."""
    if binding := Binding.objects.filter(brief=brief).first():
        _change(binding, baseline="", awaited="", head="", state=State.NOT_CHECKED, held_warning={})
    return binding is not None


def required(brief: Brief) -> Binding:
    binding = Binding.objects.filter(brief=brief).select_related("repository").first()
    if binding is None:
        raise Invalid(
            f"{brief.name} is not bound to a repository. An administrator can link its agent to one."
        )
    return binding


def repository_path(path: str) -> str | None:
    """`./src/api/` as git names it, `src/api`; None if it leaves the repository."""
    path = posixpath.normpath(path.strip().lstrip("/"))
    return None if path.partition("/")[0] == ".." else path


def _begin(brief: Brief, repository: Repository, *, is_by_link: bool) -> Binding:
    """Return the brief's binding. A new one goes on from where the brief was in that repository."""
    values: dict[str, Any] = {"takes_named_paths": is_by_link}
    former = FormerBinding.objects.filter(brief=brief).order_by("pk")
    if same_place := former.filter(location=locations.identity(repository.location)).last():
        values = _coverage(same_place)
    elif (latest := former.last()) and latest.paths and not latest.takes_named_paths:
        values = {
            "paths": latest.paths
        }  # Someone chose them. Another repository's baseline means nothing here.
    defaults = values | {"repository": repository, "is_by_link": is_by_link}
    binding, _ = Binding.objects.get_or_create(brief=brief, defaults=defaults)
    repositories.queue_check(repository.pk)
    return binding


def _coverage(source: Coverage) -> dict[str, Any]:
    return {field.attname: getattr(source, field.attname) for field in Coverage._meta.fields}


def _change(binding: Binding, **values: object) -> None:
    """A check that is running meanwhile sees the new generation, and stores nothing."""
    Binding.objects.filter(pk=binding.pk).update(generation=F("generation") + 1, **values)
    repositories.queue_check(binding.repository_id)


def warning(binding: Binding) -> dict[str, object]:
    """Return the findings that must stand until someone verifies the brief."""
    if binding.state == State.NOT_CHECKED:
        return binding.held_warning
    is_stale = binding.state in (State.BEHIND, State.DRIFT)
    return (
        {field: getattr(binding, field) for field in ("behind", "commits", "missing_paths")}
        if is_stale
        else {}
    )


def _clean_paths(lines: Iterable[str]) -> list[str]:
    paths = []
    for line in filter(str.strip, lines):
        path = repository_path(text.clean_line(line, "paths", limits.PATH_CHARS))
        if path is None:
            raise Invalid(
                f"{quoted(line)} must be a file, folder or glob in the repository.", field="paths"
            )
        paths.append(path)
    text.require_at_most(len(paths), limits.PATHS_PER_BINDING, "paths", "lines")
    return [] if "." in paths else list(dict.fromkeys(paths))


def _require_known(repository: Repository, paths: list[str]) -> None:
    layout = Layout(repository.pk)
    if unknown := next((path for path in paths if not layout.has(path)), None):
        near = layout.near(unknown)
        advice = (
            f"Did you mean {' or '.join(near)}?"
            if near
            else "A new file counts once it has been pushed and checked."
        )
        raise Invalid(
            f"There is nothing at {quoted(unknown)} on {repository.branch}. {advice}", field="paths"
        )
