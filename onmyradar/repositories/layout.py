"""Answer questions about a repository's paths from what the last check stored."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import fuzz, process

from onmyradar.core import paths
from onmyradar.repositories import globs
from onmyradar.repositories.models import KnownPath, Sort

_NAMES_AT_ONCE = 900
_LINKS_FOLLOWED = 8
# These are absolute, an address, a product such as Node.js, or what git is usually told to ignore.
_SELDOM_COMMITTED = re.compile(
    r"^/|^[\w-]+(?:\.[\w-]+)+/|^[A-Z]\w+\.js$|(?:^|/)(?:\.env|.*\.local\.|.*\.log$"
    r"|(?:\.git|\.?venv|node_modules|dist|build|target|tmp)(?:/|$))"
)


class Meaning(NamedTuple):
    """This lists the paths that a path mentioned in a text may stand for."""

    present: list[KnownPath]
    removed: KnownPath | None  # This is set if the mention clearly names a path that is gone.
    is_known: bool = True  # It fits some path that the branch has or had.


class Layout:
    def __init__(self, repository_id: int) -> None:
        self._known = KnownPath.objects.filter(repository=repository_id)

    def meanings(self, mentions: Collection[str]) -> dict[str, Meaning]:
        """Return what each mention, which may be only the end of a path, could stand for."""
        names = list({paths.last_name(mention) for mention in mentions})
        by_name = defaultdict(list)
        for start in range(0, len(names), _NAMES_AT_ONCE):
            for known in self._known.filter(name__in=names[start : start + _NAMES_AT_ONCE]):
                by_name[known.name].append(known)
        return {
            mention: _meaning(mention, by_name[paths.last_name(mention)]) for mention in mentions
        }

    def present_among(self, mentions: Collection[str]) -> list[str]:
        """Return the full path of each mention that matches exactly one path on the branch."""
        found = [meaning.present for meaning in self.meanings(mentions).values()]
        return list(dict.fromkeys(known[0].path for known in found if len(known) == 1))

    def has(self, path: str) -> bool:
        """Say whether the branch has this file or folder, or anything that matches this glob."""
        if globs.is_glob(path):
            return any(globs.covers(path, each) for each in self._present)
        path = self.behind_links(path)[-1]
        return self._known.filter(name=paths.last_name(path), path=path, removed_at=None).exists()

    def could_gain(self, mention: str) -> bool:
        """Say whether a mention that fits no known path looks like a file that a branch may add.

        Much that has a dot or a slash does not, such as `and/or` or `user.name`.
        """
        if _SELDOM_COMMITTED.search(mention) or self.behind_links(mention) != [mention]:
            return False
        folder, name = posixpath.split(mention)
        extension = posixpath.splitext(name)[1]
        if folder:
            return bool(extension) or self.has(folder)
        return extension in self._extensions

    def successor(self, path: str) -> str:
        """Return the path to which a removed path has moved, or ""."""
        known = self._known.filter(name=paths.last_name(path), path=path)
        return known.values_list("now_at", flat=True).first() or ""

    def former_places(self, present: Collection[str]) -> list[KnownPath]:
        """Return the removed paths that have become one of these, in one move or several."""
        return list(self._known.filter(now_at__in=present).order_by("path"))

    def near(self, path: str) -> list[str]:
        """Suggest up to three paths on the branch that a missing path may have meant."""
        same_name = [each for each in self._present if paths.ends_with(each, paths.last_name(path))]
        alike = process.extract(path, self._present, scorer=fuzz.ratio, limit=3, score_cutoff=70)
        candidates = [self.successor(path), *(match[0] for match in alike), *same_name]
        return list(dict.fromkeys(filter(None, candidates)))[:3]

    def behind_links(self, path: str) -> list[str]:
        """Follow the symlinks in a path. Return each link on the way, and then the real path.

        If the path is inside a submodule, or behind a link that leaves the repository, the list
        ends with that submodule or link.
        """
        way: list[str] = []
        for _ in range(_LINKS_FOLLOWED):
            link = next((link for link in self._links if globs.covers(link.path, path)), None)
            if link is None:
                return [*way, path]
            if not link.leads_to:
                return [*way, link.path]
            way.append(link.path)
            path = link.leads_to + path.removeprefix(link.path)
        return way

    def watched(self, covered: Iterable[str]) -> list[str]:
        """Return the paths that a commit must touch to change any of the covered ones.

        That includes the targets of symlinks among or inside them.
        """
        covered = list(covered)
        inside = []
        for link in self._links:
            if any(globs.covers(path, link.path) for path in covered):
                inside.append(link.path)
        real_paths = []
        for path in covered + inside:
            real_paths += self.behind_links(path)
        return list(dict.fromkeys(real_paths))

    @cached_property
    def _links(self) -> list[KnownPath]:
        """Return the symlinks and submodules that are on the branch."""
        return list(self._known.filter(sort__in=[Sort.SYMLINK, Sort.SUBMODULE], removed_at=None))

    @cached_property
    def _extensions(self) -> set[str]:
        return {posixpath.splitext(path)[1] for path in self._present} - {""}

    @cached_property
    def _present(self) -> list[str]:
        return list(self._known.filter(removed_at=None).values_list("path", flat=True))


def _meaning(mention: str, namesakes: list[KnownPath]) -> Meaning:
    """Work out which of the known paths with the same last name a mention stands for."""
    if mention.startswith("/"):
        matches = []
        for each in namesakes:
            # A name alone at the end of an absolute path may be anywhere on that machine.
            is_distinct = "/" in each.path or mention[1:] == each.path
            if is_distinct and paths.ends_with(mention, each.path):
                matches.append(each)
        exact = sorted(matches, key=lambda each: len(each.path))[-1:]
    else:
        matches = [each for each in namesakes if paths.ends_with(each.path, mention)]
        exact = [each for each in matches if each.path == mention]
    if not matches:
        return Meaning([], None, is_known=False)
    if exact and not exact[0].removed_at:
        return Meaning(exact, None)
    present = [each for each in matches if not each.removed_at]
    if exact and ("/" in mention or not present):
        return Meaning(present, exact[0])
    # One file may have had several of these paths in turn.
    gone = {each.path for each in matches if each.removed_at}
    last = [each for each in matches if each.removed_at and each.leads_to not in gone]
    if len(last) == 1 and not present:
        return Meaning(present, last[0])
    return Meaning(present, None)
