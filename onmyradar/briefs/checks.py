"""Checking briefs and memories against their repository. Only background work calls this; no request waits for git."""

import posixpath
import re
from collections.abc import Iterable

from django.utils import timezone

from onmyradar.briefs import bindings
from onmyradar.briefs.models import Binding, State
from onmyradar.core import limits, paths
from onmyradar.memories import mentions
from onmyradar.repositories import listing, repositories
from onmyradar.repositories.git import Commit, GitError, Mirror
from onmyradar.repositories.layout import Layout
from onmyradar.repositories.models import AgentLink, Repository

_IN_BACKTICKS = re.compile(r"`([^`\n]+)`")
_CHECKED_FIELDS = [
    "baseline",
    "baseline_branch",
    "awaited",
    "paths",
    "held_warning",
    "checked_generation",
    "head",
]
_CHECKED_FIELDS += ["state", "behind", "commits", "rewritten", "missing_paths"]
_SHORTEST_ID = 7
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
        # Read before the fetch: a brief changed later needs a later head, and has queued its own check.
        bound = list(repository.bindings.select_related("brief"))
        repository.refresh_from_db(
            fields=["listed_head"]
        )  # Another check may have held the mirror.
        if not repository.branch:
            repository.branch = mirror.take_default_branch()
            Repository.objects.filter(pk=repository.pk, branch="").update(branch=repository.branch)
        head = mirror.fetch()
        if repository.listed_head != head:
            listing.update(repository, mirror, head)
        layout = Layout(repository.pk)
        for binding in bound:
            if (binding.head, binding.checked_generation) != (head, binding.generation):
                unchanged = Binding.objects.filter(pk=binding.pk, generation=binding.generation)
                _settle_baseline(mirror, layout, binding, head)
                _compare(mirror, layout, binding, head, repository.branch)
                if _follow_body(mirror, layout, binding):
                    _compare(mirror, layout, binding, head, repository.branch)
                binding.checked_generation = binding.generation
                unchanged.update(**{field: getattr(binding, field) for field in _CHECKED_FIELDS})
        for link in repository.links.exclude(checked_head=head):
            mentions.check(link.agent_id)
            AgentLink.objects.filter(pk=link.pk).update(checked_head=head)
    return head


def _settle_baseline(mirror: Mirror, layout: Layout, binding: Binding, head: str) -> None:
    verified = mirror.full_id(binding.awaited) if binding.awaited else ""
    if verified and mirror.is_ancestor(verified, head):
        binding.baseline = verified
        binding.awaited = ""
    elif not binding.baseline:
        binding.baseline = head
    else:
        return
    binding.held_warning = {}
    if binding.takes_named_paths:
        binding.paths = _few_enough(_named_and_present(mirror, layout, binding))
    elif binding.verified_at:
        binding.paths = _following_moves(mirror, layout, binding)


def _follow_body(mirror: Mirror, layout: Layout, binding: Binding) -> bool:
    """Cover what the body names now, and hold what was just found. Return whether the paths changed."""
    if not binding.takes_named_paths or binding.rewritten:
        return False
    mentioned = paths.named_in(binding.brief.body)
    # A path that is gone, or whose tail another file now shares, stays for as long as the body names it.
    still_named = [path for path in binding.paths if _is_among(path, mentioned)]
    named = _few_enough(sorted({*still_named, *_named_and_present(mirror, layout, binding)}))
    if named == binding.paths:
        return False
    binding.held_warning = bindings.warning(binding)
    binding.paths = named
    return True


def _is_among(path: str, mentioned: list[str]) -> bool:
    return any(paths.ends_with(path, each) or paths.ends_with(each, path) for each in mentioned)


def _named_and_present(mirror: Mirror, layout: Layout, binding: Binding) -> list[str]:
    """Also what the baseline had and the branch has lost since, or its loss would go unnoticed."""
    in_backticks = mirror.existing(binding.baseline, _named_paths(binding.brief.body))
    return sorted({*in_backticks, *layout.present_among(paths.named_in(binding.brief.body))})


def _few_enough(covered: list[str]) -> list[str]:
    while len(covered) > limits.PATHS_PER_BINDING:
        depth = max(path.count("/") for path in covered)
        covered = sorted(
            {posixpath.dirname(path) if path.count("/") == depth else path for path in covered}
        )
    return [] if "" in covered else covered


def _following_moves(mirror: Mirror, layout: Layout, binding: Binding) -> list[str]:
    """A path that was gone when someone verified the brief gives way to its successor, or it would warn for ever."""
    gone = set(_absent(layout, binding.paths)) - mirror.existing(binding.baseline, binding.paths)
    moved = (layout.successor(path) if path in gone else path for path in binding.paths)
    return list(dict.fromkeys(filter(None, moved)))


def _compare(mirror: Mirror, layout: Layout, binding: Binding, head: str, branch: str) -> None:
    baseline = binding.baseline
    binding.head = head
    if mirror.is_ancestor(baseline, head):
        binding.baseline_branch = branch
    elif binding.baseline_branch in ("", branch) or not mirror.full_id(baseline):
        binding.state = State.DRIFT
        binding.rewritten = True
        binding.behind = 0
        binding.commits = binding.missing_paths = []
        return
    held = binding.held_warning
    named = mirror.existing(baseline, _named_paths(binding.brief.body))
    watched = layout.watched(binding.paths)
    behind = mirror.count(baseline, head, watched)
    binding.rewritten = False
    binding.missing_paths = _absent(
        layout, {*binding.paths, *named, *held.get("missing_paths", [])}
    )
    commits = mirror.log(baseline, head, watched)
    if behind == len(commits):  # Of a list that was cut short, nobody can say what it lacks.
        only_held = _others(held.get("commits", []), commits)
        behind += len(only_held)
        commits += only_held
    binding.behind = max(behind, held.get("behind", 0))
    binding.commits = commits[: limits.COMMITS_LISTED]
    binding.state = (
        State.DRIFT
        if binding.missing_paths
        else State.BEHIND
        if binding.behind
        else State.UP_TO_DATE
    )


def _others(commits: list[Commit], known: list[Commit]) -> list[Commit]:
    """git lengthens short ids as a repository grows, so only their start is compared."""
    known_ids = {commit["id"][:_SHORTEST_ID] for commit in known}
    return [commit for commit in commits if commit["id"][:_SHORTEST_ID] not in known_ids]


def _absent(layout: Layout, expected: Iterable[str]) -> list[str]:
    return sorted(path for path in expected if not layout.has(path))


def _named_paths(body: str) -> set[str]:
    """Anything in backticks might be a path; git says which were."""
    spans = (
        bindings.repository_path(_PLACE_IN_FILE.sub("", span))
        for span in _IN_BACKTICKS.findall(body)
    )
    return {path for path in spans if path and path != "."}
