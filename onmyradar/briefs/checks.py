"""Check briefs and memories against their repository.

Only background work calls this, so that no request waits for git.
"""

import posixpath
import re
from collections.abc import Iterable

from django.utils import timezone

from onmyradar.briefs import bindings, citations
from onmyradar.briefs.models import Binding, State
from onmyradar.core import limits, paths
from onmyradar.repositories import listing, repositories
from onmyradar.repositories.code_history import CodeHistory
from onmyradar.repositories.git import Commit, GitError, Mirror
from onmyradar.repositories.layout import Layout
from onmyradar.repositories.models import Repository

_IN_BACKTICKS = re.compile(r"`([^`\n]+)`")
_CHECKED_FIELDS = [
    "baseline",
    "baseline_branch",
    "awaited",
    "paths",
    "held_warning",
    "checked_generation",
    "head",
    "state",
    "behind",
    "commits",
    "rewritten",
    "missing_paths",
    "code_changes",
    "tracks",
    "tracks_from",
]
_SHORTEST_ID = 7
_PLACE_IN_FILE = re.compile(r"(:\d+([:-]\d+)?|#L\d+(-L\d+)?|::\S+)$")


def run_due() -> int:
    """Check every repository that is due, and return how many were checked."""
    return sum(map(run, repositories.due()))


def run(repository_id: int) -> bool:
    """Check one repository and store the outcome. Return False if it was not due."""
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
    """Fetch the branch, compare the briefs and memories with it, and return its head."""
    with repositories.mirror_of(repository) as mirror:
        # The bindings are read before the fetch. A brief that changes later needs a later head, and
        # has queued its own check.
        bound = list(repository.bindings.select_related("brief"))
        # Another check may have listed the paths while this one waited for the mirror.
        repository.refresh_from_db(fields=["listed_head"])
        if not repository.branch:
            repository.branch = mirror.take_default_branch()
            Repository.objects.filter(pk=repository.pk, branch="").update(branch=repository.branch)
        head = mirror.fetch()
        # A change of branch has cleared `listed_head`, and the listing below fills it in again.
        history = CodeHistory(mirror, head, is_new_branch=not repository.listed_head)
        if repository.listed_head != head:
            listing.update(repository, mirror, head)
        layout = Layout(repository.pk)
        for binding in bound:
            is_checked = (binding.head, binding.checked_generation) == (head, binding.generation)
            # An awaited commit may have been pushed to another branch meanwhile.
            if binding.awaited or not is_checked:
                unchanged = Binding.objects.filter(pk=binding.pk, generation=binding.generation)
                _settle_baseline(mirror, layout, binding, head)
                citations.follow_brief(history, binding)
                _compare(mirror, layout, binding, head, repository.branch)
                if _follow_body(mirror, layout, binding):
                    _compare(mirror, layout, binding, head, repository.branch)
                binding.checked_generation = binding.generation
                unchanged.update(**{field: getattr(binding, field) for field in _CHECKED_FIELDS})
        for link in repository.links.all():
            citations.check_memories(history, link)
    return head


def _settle_baseline(mirror: Mirror, layout: Layout, binding: Binding, head: str) -> None:
    """Move the baseline to the verified commit, once that or its content is on the branch.

    A binding without a baseline gets the head. A new baseline lifts the held warning and brings the
    covered paths up to date.
    """
    if verified := _arrival_of_awaited(mirror, layout, binding, head):
        binding.baseline = verified
        binding.awaited = ""
    elif not binding.baseline:
        binding.baseline = head
    else:
        return
    binding.held_warning = {}
    if binding.takes_named_paths:
        binding.paths = _widen_to_limit(_named_and_present(mirror, layout, binding))
    elif binding.verified_at:
        binding.paths = _following_moves(mirror, layout, binding)


def _arrival_of_awaited(mirror: Mirror, layout: Layout, binding: Binding, head: str) -> str:
    """Return the branch's commit that has what the brief was verified against, or ""."""
    verified = mirror.obtain(binding.awaited) if binding.awaited else ""
    if not verified or mirror.is_ancestor(verified, head):
        return verified
    covered = set(binding.paths)
    if binding.takes_named_paths:
        # The brief may name files that so far only the other branch has.
        named = paths.named_in(binding.brief.body)
        for path in mirror.tree(verified):
            if any(paths.ends_with(path, each) for each in named) and not layout.has(path):
                covered.add(path)
    return mirror.first_with_content_of(verified, head, layout.watched(covered))


def _follow_body(mirror: Mirror, layout: Layout, binding: Binding) -> bool:
    """Make the binding cover the paths that the brief now names. Return whether they changed.

    The findings so far are held, so that a change of paths cannot lift a warning.
    """
    if not binding.takes_named_paths or binding.rewritten:
        return False
    mentioned = paths.named_in(binding.brief.body)
    # A path that is gone, or whose tail another file now shares, stays for as long as the body
    # names it.
    still_named = [path for path in binding.paths if _is_among(path, mentioned)]
    named = _widen_to_limit(sorted({*still_named, *_named_and_present(mirror, layout, binding)}))
    if named == binding.paths:
        return False
    binding.held_warning = bindings.warning(binding)
    binding.paths = named
    return True


def _is_among(path: str, mentioned: list[str]) -> bool:
    """Say whether a mention could mean the path, because one of the two ends with the other."""
    return any(paths.ends_with(path, each) or paths.ends_with(each, path) for each in mentioned)


def _named_and_present(mirror: Mirror, layout: Layout, binding: Binding) -> list[str]:
    """Return the paths that the brief names and that exist on the branch or at the baseline.

    Without those at the baseline, the loss of a path would go unnoticed.
    """
    in_backticks = mirror.existing(binding.baseline, _paths_in_backticks(binding.brief.body))
    return sorted({*in_backticks, *layout.present_among(paths.named_in(binding.brief.body))})


def _widen_to_limit(covered: list[str]) -> list[str]:
    """Replace the deepest paths with their folders until there are no more than the limit.

    If that reaches the top folder, return [], which means everything.
    """
    while len(covered) > limits.PATHS_PER_BINDING:
        depth = max(path.count("/") for path in covered)
        deepest = {path for path in covered if path.count("/") == depth}
        folders = {posixpath.dirname(path) for path in deepest}
        covered = sorted((set(covered) - deepest) | folders)
    return [] if "" in covered else covered


def _following_moves(mirror: Mirror, layout: Layout, binding: Binding) -> list[str]:
    """Return the binding's paths, with new places for those that were gone at the baseline.

    A path that moved nowhere is dropped. Otherwise it would warn for ever, although someone has
    verified the brief since.
    """
    gone = set(_absent(layout, binding.paths)) - mirror.existing(binding.baseline, binding.paths)
    moved = []
    for path in binding.paths:
        moved.append(layout.successor(path) if path in gone else path)
    return list(dict.fromkeys(filter(None, moved)))


def _compare(mirror: Mirror, layout: Layout, binding: Binding, head: str, branch: str) -> None:
    """Set the binding's state, commits and missing paths by comparing its baseline with the head.

    Held findings are added to the new ones. The caller saves the binding.
    """
    baseline = binding.baseline
    binding.head = head
    if mirror.is_ancestor(baseline, head):
        binding.baseline_branch = branch
    elif binding.baseline_branch in ("", branch) or not mirror.full_id(baseline):
        binding.state = State.DRIFT
        binding.rewritten = True
        binding.behind = 0
        binding.commits = binding.missing_paths = binding.code_changes = []
        return
    held = binding.held_warning
    named = mirror.existing(baseline, _paths_in_backticks(binding.brief.body))
    watched = layout.watched(binding.paths)
    behind = mirror.count(baseline, head, watched)
    binding.rewritten = False
    expected = {*binding.paths, *named, *held.get("missing_paths", [])}
    binding.missing_paths = _absent(layout, expected)
    commits = mirror.log(baseline, head, watched)
    # Held commits are added only to a complete list. One that was cut short may have them already.
    if behind == len(commits):
        only_held = _commits_not_in(held.get("commits", []), commits)
        behind += len(only_held)
        commits += only_held
    binding.behind = max(behind, held.get("behind", 0))
    binding.commits = commits[: limits.COMMITS_LISTED]
    if binding.missing_paths or binding.code_changes:
        binding.state = State.DRIFT
    elif binding.behind:
        binding.state = State.BEHIND
    else:
        binding.state = State.UP_TO_DATE


def _commits_not_in(commits: list[Commit], known: list[Commit]) -> list[Commit]:
    """Return the commits that are not among the known ones.

    Only the start of each id is compared, because git lengthens short ids as a repository grows.
    """
    known_ids = {commit["id"][:_SHORTEST_ID] for commit in known}
    return [commit for commit in commits if commit["id"][:_SHORTEST_ID] not in known_ids]


def _absent(layout: Layout, expected: Iterable[str]) -> list[str]:
    """Return those of the expected paths that are not on the branch, sorted."""
    return sorted(path for path in expected if not layout.has(path))


def _paths_in_backticks(body: str) -> set[str]:
    """Return everything in backticks that might be a path, without any line number after it."""
    found = set()
    for span in _IN_BACKTICKS.findall(body):
        path = bindings.repository_path(_PLACE_IN_FILE.sub("", span))
        if path and path != ".":
            found.add(path)
    return found
