"""Follows cited identifiers through a branch's commits. Only a check calls this."""

from collections import defaultdict
from collections.abc import Sequence, Set
from datetime import datetime
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from onmyradar.core import code_words, limits
from onmyradar.core.code_words import State, Tally
from onmyradar.core.git_output import ChangedFile
from onmyradar.repositories import word_index
from onmyradar.repositories.git import FORCE_PUSH, Mirror
from onmyradar.repositories.tracks import Track

_ABSENT = State(False, {})
_CHANGE_OF_BRANCH = "a change of branch"
_PATHS_SEARCHED = 10


class Watch(NamedTuple):
    """This asks for an identifier's track to be carried on from a commit to the head."""

    name: str
    stated: Sequence[str]
    track: Track
    since: str


class _Step(NamedTuple):
    """This is what one commit, or a run of commits, did to the watched names."""

    before: str
    after: str
    files: list[ChangedFile]
    change: Tally
    touched: dict[str, list[ChangedFile]]  # These files changed each name's tally.


class CodeHistory:
    """This reads the history of one head. It runs no git until something is asked of it."""

    def __init__(self, mirror: Mirror, head: str, *, is_new_branch: bool) -> None:
        self.head = head
        self._mirror = mirror
        self._cause_of_going_back = _CHANGE_OF_BRANCH if is_new_branch else FORCE_PUSH
        # Many texts cite the same names, and many names change in the same commits and files.
        self._headings = cache(mirror.headings)
        self._versions = lru_cache(maxsize=20)(lambda files: list(mirror.versions(files)))
        self._new_names: dict[tuple[str, str, str], str] = {}

    def commit_at(self, time: datetime, *, not_before: str = "") -> str:
        """Return the commit that the branch was at then, going by the commits' own dates.

        A commit may be pushed long after its date, so `not_before` names one that is known to have
        been the head by then.
        """
        if not_before and not_before not in self._places:
            return not_before
        seconds = time.timestamp()
        for commit, committed in self._line.items():
            if committed + 1 <= seconds or commit == not_before:
                break
        return commit

    def touched_since(self, commit: str, names: set[str]) -> set[str]:
        """Return those of the names whose tracks need to be carried on from the commit."""
        if not names or commit == self.head:
            return set()
        [(route, _)] = self._routes({commit: []})
        if route[0] != commit:  # The mirror has lost that commit.
            return names
        return {name for step in self._steps(route, names) for name in step.touched}

    def follow(self, watches: Sequence[Watch]) -> list[Track]:
        """Return each watch's track as it is at the head."""
        if not watches:
            return []
        at_head = word_index.tally_at(self._mirror, self.head, {each.name for each in watches})
        by_start = defaultdict(list)
        for number, watch in enumerate(watches):
            by_start[watch.since].append(number)
        tracks = [watch.track for watch in watches]
        for route, starts in self._routes(by_start):
            numbers = [number for waiting in starts.values() for number in waiting]
            steps = self._steps(route, {watches[number].name for number in numbers})
            self._walk(steps, at_head, starts, watches, tracks)
        for number, watch in enumerate(watches):
            if (watch.name, "") in at_head and not tracks[number].was_ever_held:
                tracks[number] = tracks[number]._replace(was_ever_held=True)
        return tracks

    @cached_property
    def _line(self) -> dict[str, int]:
        """Return the commits that the branch itself has been at, newest first, with their times."""
        return self._mirror.first_parents(self.head)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {commit: place for place, commit in enumerate(self._line)}

    def _routes(
        self, by_start: dict[str, list[int]]
    ) -> list[tuple[list[str], dict[str, list[int]]]]:
        """Return runs of commits that end at the head, each with the watches that start on it.

        A start that is off the branch's line, as after a force-push, leads straight to the head.
        Of a long history, only the starts and the latest commits are visited.
        """
        routes = []
        on_line = {}
        for start, numbers in by_start.items():
            if start in self._places:
                on_line[self._places[start]] = numbers
            elif self._mirror.full_id(start):
                routes.append(([start, self.head], {start: numbers}))
            else:
                routes.append(([self.head], {self.head: numbers}))
        if on_line:
            commits = list(self._line)
            latest = range(min(max(on_line), limits.COMMITS_FOLLOWED))
            route = [commits[place] for place in sorted({*on_line, *latest}, reverse=True)]
            routes.append((route, {commits[place]: on_line[place] for place in on_line}))
        return routes

    def _steps(self, route: list[str], names: Set[str]) -> list[_Step]:
        """Return a step to each commit of the route. The first changes nothing."""
        changed = [
            [file for file in files if code_words.is_code(file.path)]
            for files in self._mirror.changed_files(route)
        ]
        versions = self._mirror.versions([file for files in changed for file in files])
        steps = [_Step(route[0], route[0], [], Tally(), {})]
        latest: dict[str, Tally] = {}
        for (before, after), files in zip(pairwise(route), changed, strict=True):
            step = _Step(before, after, files, Tally(), defaultdict(list))
            for file in files:
                old_data, new_data = next(versions)
                if file.before and file.path not in latest:
                    latest[file.path] = code_words.tally(file.path, old_data, names)
                old = latest.get(file.path, Tally())
                new = code_words.tally(file.path, new_data, names) if file.after else Tally()
                latest[file.path] = new
                step.change.update(new)
                step.change.subtract(old)
                for name in {name for (name, _), _ in old.items() ^ new.items()}:
                    step.touched[name].append(file)
            steps.append(step)
        return steps

    def _walk(
        self,
        steps: list[_Step],
        at_head: Tally,
        starts: dict[str, list[int]],
        watches: Sequence[Watch],
        tracks: list[Track],
    ) -> None:
        """Show each watch each state of its name since its start, and update `tracks`."""
        counted = at_head.copy()
        for step in steps:
            counted.subtract(step.change)
        states = code_words.states_in(counted)
        started = defaultdict[str, list[int]](list)
        keys = defaultdict(list)
        for key in counted:
            keys[key[0]].append(key)
        for step in steps:
            counted.update(step.change)
            for name in step.touched:
                states |= code_words.states_in(Tally({key: counted[key] for key in keys[name]}))
            due = [number for name in step.touched for number in started[name]]
            for number in starts.get(step.after, []):
                started[watches[number].name].append(number)
                due.append(number)
            for number in due:
                name, stated, _, _ = watches[number]
                before = tracks[number]
                track = before.after(states.get(name, _ABSENT), stated)
                change = track.change(stated)
                if change and change != before.change(stated):
                    new_name = "" if change.new_value else self._new_name(step, name)
                    track = track._replace(commit=self._commit(step, name), new_name=new_name)
                tracks[number] = track

    def _commit(self, step: _Step, name: str) -> str:
        """Return the commit in which a step changed the name.

        A merge or a run of commits is searched. If history was rewritten, there may be no such
        commit, and the step's last is named, unless the branch only went back.
        """
        commits = f"{step.before}..{step.after}"
        found = self._headings(commits)
        if not found and step.before != step.after:
            return self._cause_of_going_back
        if len(found) > 1:
            found = self._headings(commits, name, _holders(step, name))
        return (found or self._headings(step.after))[0]

    def _new_name(self, step: _Step, name: str) -> str:
        key = step.before, step.after, name
        if key not in self._new_names:
            files = code_words.with_successors(_holders(step, name), step.files)
            versions = self._versions(tuple(files))
            before = b"\n".join(old for old, _ in versions)
            after = b"\n".join(new for _, new in versions)
            self._new_names[key] = code_words.likely_new_name(name, before, after)
        return self._new_names[key]


def _holders(step: _Step, name: str) -> tuple[str, ...]:
    """Return some of the files in which the step changed the name."""
    return tuple(file.path for file in step.touched.get(name, [])[:_PATHS_SEARCHED])
