"""Compares what memories and briefs cite with a change to the working tree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, takewhile
from operator import eq
from typing import Any, NamedTuple

from onmyradar.cli.check.working_tree import WorkingTree
from onmyradar.core import code_words, paths
from onmyradar.core.code_words import Change, State, Tally
from onmyradar.core.git_output import ChangedFile
from onmyradar.repositories import globs

# This is one of the documents that the operation `agent/citations` returns.
Document = dict[str, Any]

_ABSENT = State(False, {})


class Cause(NamedTuple):
    text: str
    file: str
    line: int


class Comparison:
    def __init__(
        self, tree: WorkingTree, files: list[ChangedFile], documents: list[Document]
    ) -> None:
        self._tree = tree
        self._files = files
        self._documents = documents
        self._code = [file for file in files if code_words.is_code(file.path)]
        self._old = tree.former_contents(self._code)
        self._new = {file.path: tree.content(file.path) for file in self._code}
        self._tallies: dict[str, tuple[Tally, Tally]] = {}
        self._causes: dict[tuple[str, Change], Cause] = {}
        self._places: dict[str, str] = {}
        self._before, self._after = self._states()

    def outdated(self) -> Iterator[tuple[Document, list[Cause]]]:
        """Yield each document that the change outdates, with the causes."""
        for document in self._documents:
            causes = list(self._removed_paths(document["paths"]))
            for name, stated in document["identifiers"].items():
                if name in self._before:
                    after = self._after.get(name, _ABSENT)
                    if change := code_words.compare(self._before[name], after, stated):
                        causes.append(self._cause(name, change))
            if document["kind"] == "brief":
                gone = {cause.file for cause in causes if not cause.line}
                causes += [each for each in self._covered(document) if each.file not in gone]
            if causes:
                yield document, list(dict.fromkeys(causes))

    def _states(self) -> tuple[dict[str, State], dict[str, State]]:
        """Return the states of the cited names that the changed files held, before and after.

        Other files assign the same values as they did, so they matter only for a name that the
        changed files have lost.
        """
        cited = {name for document in self._documents for name in document["identifiers"]}
        before, after = Tally(), Tally()
        for path, before_id, after_id in self._code:
            old = code_words.tally(path, self._old[path], cited) if before_id else Tally()
            new = code_words.tally(path, self._new[path], cited) if after_id else Tally()
            self._tallies[path] = old, new
            before.update(old)
            after.update(new)
        lost = {name for name, _ in before if not after[name, ""]}
        after.update((name, "") for name in self._held_elsewhere(lost))
        return code_words.states_in(before), code_words.states_in(after)

    def _held_elsewhere(self, names: set[str]) -> set[str]:
        if not names:
            return set()
        named_files = [path for path in self._present if any(name in path for name in names)]
        lost = names - code_words.words_in(
            " ".join(filter(code_words.is_code, named_files)).encode()
        )
        for path in self._tree.may_hold(lost) if lost else []:
            if lost and path not in self._new and code_words.is_code(path):
                lost -= code_words.words_of_file(path, self._tree.content(path))
        return names - lost

    def _cause(self, name: str, change: Change) -> Cause:
        """Describe a change to an identifier, and find the line that made it."""
        if (name, change) not in self._causes:
            key = name, change.new_value
            touched = [path for path, (old, new) in self._tallies.items() if old[key] != new[key]]
            if change.new_value:
                self._causes[name, change] = self._changed_value(name, change, touched[0])
            else:
                self._causes[name, change] = self._removed_name(name, touched)
        return self._causes[name, change]

    def _changed_value(self, name: str, change: Change, path: str) -> Cause:
        numbers = []
        for number, line in code_words.lines_with(name, self._new[path]).items():
            if (name, change.new_value) in code_words.tally(path, line.encode()):
                numbers.append(number)
        return Cause(code_words.described(name, change), path, min(numbers, default=1))

    def _removed_name(self, name: str, holders: list[str]) -> Cause:
        compared = [file.path for file in code_words.with_successors(holders, self._code)]
        new_name = code_words.likely_new_name(
            name,
            b"\n".join(self._old[path] for path in compared),
            b"\n".join(self._new[path] for path in compared),
        )
        text = code_words.described(name, Change(), new_name)
        for path in compared if new_name else []:
            if lines := code_words.lines_with(new_name, self._new[path]):
                return Cause(text, path, min(lines))
        path = holders[0]
        line = min(code_words.lines_with(name, self._old[path]), default=1)
        return Cause(text, path, min(line, len(self._new[path].splitlines())))

    def _removed_paths(self, mentions: list[str]) -> Iterator[Cause]:
        """Yield a cause for each mention that stood for one path, which the change removes."""
        for mention in mentions:
            gone = _fitting(mention, self._removed.get(paths.last_name(mention), []))
            is_exact = "/" in mention and mention in gone
            if is_exact:
                gone = [mention]
            if len(gone) == 1 and (is_exact or not self._present_paths(mention)):
                yield self._removal(gone[0])

    def _removal(self, path: str) -> Cause:
        """Say where a file or folder went, or else that it was removed."""
        if path not in self._places:
            inside = [file.path for file in self._files if file.path.startswith(f"{path}/")]
            if inside:
                moves = [(file, self._new_place(file)) for file in inside]
                self._places[path] = paths.new_place_of_folder(path, moves)
            else:
                self._places[path] = self._new_place(path)
        if place := self._places[path]:
            return Cause(f"{path} moved to {place}", path, 0)
        return Cause(f"{path} was removed", path, 0)

    def _new_place(self, path: str) -> str:
        """Return a new file that is this one's copy, or has its name and half its lines, or ""."""
        old = self._old.get(path, b"")
        namesakes = self._added_by_name.get(paths.last_name(path), [])
        # Of several copies, one that has kept the name is the likeliest.
        for new in chain(namesakes, *self._added_by_name.values()):
            if old and old == self._new.get(new):
                return new
        lines = set(old.splitlines())
        for new in namesakes:
            kept = lines.intersection(self._new.get(new, b"").splitlines())
            if 2 * len(kept) >= len(lines):
                return new
        return ""

    def _covered(self, brief: Document) -> Iterator[Cause]:
        """Yield a cause for each covered file that has changed, unless it was verified since."""
        patterns = brief["covers"]
        if patterns is None:
            found = map(self._present_paths, brief["paths"])
            patterns = [fitting[0] for fitting in found if len(fitting) == 1]
        changed = [
            file.path
            for file in self._files
            if any(globs.covers(pattern, file.path) for pattern in patterns)
        ]
        if changed and brief["verified_at"] and self._tree.commit_of(brief["verified_at"]):
            since = {file.path for file in self._tree.changed_since(brief["verified_at"])}
            changed = [path for path in changed if path in since]
        # Only code has been read so far, and a brief may cover prose too.
        unread = set(changed) - set(self._old)
        former = self._tree.former_contents([file for file in self._files if file.path in unread])
        former |= self._old
        present = self._new | {path: self._tree.content(path) for path in unread}
        for path in changed:
            old, new = former[path].splitlines(), present[path].splitlines()
            same = len(list(takewhile(bool, map(eq, old, new))))
            yield Cause(f"it covers {path}, which has changed", path, min(same + 1, len(new)))

    def _present_paths(self, mention: str) -> list[str]:
        return _fitting(mention, self._present_by_name.get(paths.last_name(mention), []))

    @cached_property
    def _present(self) -> set[str]:
        return set(self._tree.paths) - {file.path for file in self._files if not file.after}

    @cached_property
    def _present_by_name(self) -> dict[str, list[str]]:
        return _by_name(_with_folders(self._present))

    @cached_property
    def _added_by_name(self) -> dict[str, list[str]]:
        return _by_name(file.path for file in self._files if not file.before)

    @cached_property
    def _removed(self) -> dict[str, list[str]]:
        """Return the files and folders that the change removes, by their last names."""
        removed = _with_folders(file.path for file in self._files if not file.after)
        return _by_name(path for path in removed if path not in self._present_paths(path))


def _fitting(mention: str, namesakes: list[str]) -> list[str]:
    """Return the paths that a mention may stand for. It may be only their end, or be absolute."""
    if mention.startswith("/"):
        return [path for path in namesakes if "/" in path and paths.ends_with(mention, path)]
    return [path for path in namesakes if paths.ends_with(path, mention)]


def _with_folders(files: Iterable[str]) -> set[str]:
    found = set()
    for file in files:
        path = file
        while path and path not in found:
            found.add(path)
            path = path.rpartition("/")[0]
    return found


def _by_name(every: Iterable[str]) -> dict[str, list[str]]:
    by_name = defaultdict(list)
    for path in every:
        by_name[paths.last_name(path)].append(path)
    return by_name
