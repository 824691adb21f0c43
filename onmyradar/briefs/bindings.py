"""Bind briefs to repositories, and keep track of what each covers and when it was verified.

A brief's baseline is the commit from which later changes are counted. Administrators make the
bindings, but never see a brief's text.
"""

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
    """Return the briefs of every live agent, without their text, for an administrator to bind."""
    users.require_admin(actor)
    briefs = Brief.objects.filter(agent__deleted_at=None).defer("body", "description")
    briefs = briefs.select_related("agent__owner", "binding__repository")
    return briefs.order_by("agent__owner__username", "agent__name", "name")


@transaction.atomic
def bind(actor: Actor, *, repository_id: int, brief_id: int, paths: str = "") -> Brief:
    """Bind the brief to the repository, and end its binding to any other.

    `paths` has one file, folder or glob on each line. If it is blank, the brief keeps its paths.
    """
    repository = repositories.get(actor, repository_id)
    brief = bindable(actor).filter(pk=brief_id).first()
    if brief is None:
        raise Invalid("Choose a brief to bind.", field="brief")
    rows.locked(Agent, brief.agent_id)
    end(Binding.objects.filter(brief=brief).exclude(repository=repository))
    binding = _get_or_create_binding(brief, repository, is_by_link=False)
    if paths.strip() and _clean_paths(paths.splitlines()) != binding.paths:
        choose_paths(brief, paths.splitlines())
    return brief


def bind_by_link(brief: Brief) -> None:
    """Bind the brief to its agent's repository, if there is one and the brief is not bound yet."""
    if link := AgentLink.objects.filter(agent=brief.agent_id).first():
        _get_or_create_binding(brief, link.repository, is_by_link=True)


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
        remembered = _coverage(binding) | {"held_warning": warning(binding)}
        FormerBinding.objects.create(**place, **remembered)
        binding.delete()
    return len(ended)


def choose_paths(brief: Brief, lines: Iterable[str], session_id: str = "") -> list[str]:
    """Set the paths that a bound brief covers, and return them. An empty list means everything.

    The choice from before this session is kept, so that undoing the session can bring it back.
    """
    binding = require_binding(brief)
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
    """Keep the brief's stale findings after its text was saved, and queue a check.

    The new text may name other paths, but nobody has said that they checked it.
    """
    if binding := Binding.objects.filter(brief=brief).first():
        _change(binding, held_warning=warning(binding))


def clean_commit(commit: str) -> str:
    commit = commit.strip().lower()
    if commit and not _COMMIT.fullmatch(commit):
        raise Invalid(
            f"{quoted(commit)} is not a commit id. `git rev-parse HEAD` prints one.",
            field="verified_at",
        )
    return commit


def verify(actor: Actor, brief: Brief, commit: str) -> None:
    """Record that the actor checked the brief against a commit.

    If `commit` is blank, the next check takes the branch's head instead.
    """
    binding = require_binding(brief)
    commit = clean_commit(commit)
    is_again = actor.is_agent and binding.verified_in == actor.session_id
    tool = ""
    if actor.is_agent:
        tool = actor.tool or "an agent"
    _change(
        binding,
        awaited=commit,
        former_baseline=binding.former_baseline if is_again else binding.baseline,
        verified_by_id=actor.user_id,
        verified_with=tool,
        verified_in=actor.session_id,
        verified_at=timezone.now(),
    )
    if not commit:
        take_new_baseline(brief)


def is_vouched_in(brief: Brief, session_id: str) -> bool:
    """Say whether the session's verification or choice of paths stands and can be taken back."""
    binding = getattr(brief, "binding", None)
    if binding is None:
        return False
    is_verified = binding.verified_in == session_id and binding.former_baseline != ""
    return is_verified or binding.paths_chosen_in == session_id


def take_back(brief: Brief, session_id: str) -> bool:
    """Undo the session's choice of paths and its verification, unless others replaced them.

    Return whether there was anything to undo.
    """
    if binding := Binding.objects.filter(brief=brief, paths_chosen_in=session_id).first():
        _change(binding, paths_chosen_in="", held_warning=warning(binding), **binding.former_choice)
    return withdraw_verification(brief, session_id) or binding is not None


def withdraw_verification(brief: Brief, session_id: str) -> bool:
    """Go back to the baseline from before the session verified the brief. Say whether it did."""
    verified = Binding.objects.filter(brief=brief, verified_in=session_id)
    binding = verified.exclude(former_baseline="").first()
    if binding:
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
    """Queue a check that makes the branch's head the baseline.

    Return False for an unbound brief.
    """
    if binding := Binding.objects.filter(brief=brief).first():
        _change(binding, baseline="", awaited="", head="", state=State.NOT_CHECKED, held_warning={})
    return binding is not None


def require_binding(brief: Brief) -> Binding:
    """Return the brief's binding, and refuse if it has none."""
    binding = Binding.objects.filter(brief=brief).select_related("repository").first()
    if binding is None:
        raise Invalid(
            f"{brief.name} is not bound to a repository. "
            "An administrator can link its agent to one."
        )
    return binding


def repository_path(path: str) -> str | None:
    """Return the path as git names it, or None if it leads out of the repository.

    For example, `./src/api/` becomes `src/api`.
    """
    path = posixpath.normpath(path.strip().lstrip("/"))
    if path.partition("/")[0] == "..":
        return None
    return path


def _get_or_create_binding(brief: Brief, repository: Repository, *, is_by_link: bool) -> Binding:
    """Return the brief's binding, creating it if need be, and queue a check.

    If the brief was bound to this repository before, a new binding goes on from there.
    """
    values: dict[str, Any] = {"takes_named_paths": is_by_link}
    former = FormerBinding.objects.filter(brief=brief).order_by("pk")
    if same_place := former.filter(location=locations.identity(repository.location)).last():
        values = _coverage(same_place)
    elif (latest := former.last()) and latest.paths and not latest.takes_named_paths:
        # Paths that someone chose are kept, but another repository's baseline means nothing here.
        values = {"paths": latest.paths}
    defaults = values | {"repository": repository, "is_by_link": is_by_link}
    binding, _ = Binding.objects.get_or_create(brief=brief, defaults=defaults)
    repositories.queue_check(repository.pk)
    return binding


def _coverage(source: Coverage) -> dict[str, Any]:
    """Return the values of the fields that `Binding` and `FormerBinding` share."""
    return {field.attname: getattr(source, field.attname) for field in Coverage._meta.fields}


def _change(binding: Binding, **values: object) -> None:
    """Store the values in the binding, and queue a check.

    A check that is running meanwhile sees the new generation, and stores nothing.
    """
    Binding.objects.filter(pk=binding.pk).update(generation=F("generation") + 1, **values)
    repositories.queue_check(binding.repository_id)


def warning(binding: Binding) -> dict[str, object]:
    """Return the findings that must stand until someone verifies the brief."""
    if binding.state == State.NOT_CHECKED:
        return binding.held_warning
    if binding.state not in (State.BEHIND, State.DRIFT):
        return {}
    return {field: getattr(binding, field) for field in ("behind", "commits", "missing_paths")}


def _clean_paths(lines: Iterable[str]) -> list[str]:
    """Check and normalise the paths, one on each line. "." gives [], which means everything."""
    paths = []
    for line in filter(str.strip, lines):
        path = repository_path(text.clean_line(line, "paths", limits.PATH_CHARS))
        if path is None:
            raise Invalid(
                f"{quoted(line)} must be a file, folder or glob in the repository.", field="paths"
            )
        paths.append(path)
    text.require_at_most(len(paths), limits.PATHS_PER_BINDING, "paths", "lines")
    if "." in paths:
        return []
    return list(dict.fromkeys(paths))


def _require_known(repository: Repository, paths: list[str]) -> None:
    """Refuse the first path that is not on the branch, and suggest similar ones."""
    layout = Layout(repository.pk)
    for path in paths:
        if layout.has(path):
            continue
        near = layout.near(path)
        if near:
            advice = f"Did you mean {' or '.join(near)}?"
        else:
            advice = "A new file counts once it has been pushed and checked."
        raise Invalid(
            f"There is nothing at {quoted(path)} on {repository.branch}. {advice}", field="paths"
        )
