"""Checking briefs against their repository. Only background work calls this; no request waits for git."""

import re
from typing import Any

from django.utils import timezone

from onmyradar.briefs import bindings
from onmyradar.briefs.models import Binding, State
from onmyradar.repositories import repositories
from onmyradar.repositories.git import GitError, Mirror
from onmyradar.repositories.models import Repository

_IN_BACKTICKS = re.compile(r"`([^`\n]+)`")
_PLACE_IN_FILE = re.compile(r"(:\d+([:-]\d+)?|#L\d+(-L\d+)?|::\S+)$")


def run_due() -> int:
    return sum(map(run, repositories.due()))


def run(repository_id: int) -> bool:
    """Checks one repository and its briefs, unless it is not due."""
    began = timezone.now()
    repository = repositories.claim(repository_id)
    if repository is None:
        return False
    began = max(began, repository.requested_at)
    try:
        outcome = {"head": _check(repository), "error": ""}
    except (GitError, OSError) as error:
        outcome = {"error": str(error)}
    Repository.objects.filter(pk=repository.pk).update(checked_at=began, **outcome)
    return True


def _check(repository: Repository) -> str:
    with repositories.mirror_of(repository) as mirror:
        # Read before the fetch: a brief saved later needs a later head, and has queued its own check.
        bound = list(repository.bindings.select_related("brief"))
        head = mirror.fetch()
        for binding in bound:
            if binding.head != head:
                unchanged = Binding.objects.filter(pk=binding.pk, generation=binding.generation)
                unchanged.update(**_findings(mirror, binding, head))
    return head


def _findings(mirror: Mirror, binding: Binding, head: str) -> dict[str, Any]:
    baseline = binding.baseline or head
    found = {"baseline": baseline, "head": head, "rewritten": False, "missing_paths": [], "behind": 0, "commits": []}
    if not mirror.is_ancestor(baseline, head):
        return found | {"state": State.DRIFT, "rewritten": True}
    expected = set(binding.paths) | mirror.existing(baseline, _named_paths(binding.brief.body))
    missing = sorted(expected - mirror.existing(head, expected))
    behind = mirror.count(baseline, head, binding.paths)
    commits = mirror.log(baseline, head, binding.paths) if behind else []
    state = State.DRIFT if missing else State.BEHIND if behind else State.UP_TO_DATE
    return found | {"state": state, "missing_paths": missing, "behind": behind, "commits": commits}


def _named_paths(body: str) -> set[str]:
    """Anything in backticks might be a path; git says which were."""
    paths = (bindings.repository_path(_PLACE_IN_FILE.sub("", span)) for span in _IN_BACKTICKS.findall(body))
    return {path for path in paths if path and path != "."}
