"""Run git on a private mirror. The repository itself is only ever fetched from."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypedDict

from onmyradar.core import git_output, limits, text
from onmyradar.core.git_output import ChangedFile
from onmyradar.repositories import globs, locations
from onmyradar.repositories.models import Sort

FORCE_PUSH = "a force push"  # A mark names this where no commit made the change.

_TRACKED = "refs/heads/tracked"
_OTHERS = "refs/others"
_SHA1_CHARS = 40
_SHA256_CHARS = 64
_FILES_AT_ONCE = 250
_LONG = limits.GIT_FETCH_SECONDS
_SORTS = {"040000": Sort.FOLDER, "120000": Sort.SYMLINK, "160000": Sort.SUBMODULE}
_INHERITED = (
    "GIT_SSH",
    "GIT_SSL",
    "GIT_EXEC_PATH",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
)
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "https:ssh:file",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "LC_ALL": "C",
}


class GitError(Exception):
    """git failed. The message holds no credentials, so an administrator may see it."""


class Commit(TypedDict):
    id: str
    subject: str
    paths: list[str]


class Removal(NamedTuple):
    """This records that a commit deleted or renamed a file."""

    path: str
    moved_to: str
    commit: str  # This is the commit's short id and subject.
    time: int
    is_merge: bool


class Mirror:
    """A mirror is a bare local copy of one branch of a repository."""

    def __init__(self, folder: Path, location: str, branch: str) -> None:
        self.folder = folder
        self._location = location
        self._branch = branch

    def take_default_branch(self) -> str:
        """Ask the repository for its default branch, track that branch, and return its name."""
        self._create()
        answer = self._git("ls-remote", "--symref", "origin", "HEAD")
        found = re.search(r"^ref: refs/heads/(.+)\tHEAD$", answer, re.MULTILINE)
        if found is None or len(found[1]) > limits.BRANCH_CHARS:
            raise GitError(
                "The repository does not say which branch is its default. Name the branch."
            )
        self._branch = found[1]
        return self._branch

    def fetch(self) -> str:
        """Bring the mirror up to date, and return the id of the branch's head."""
        self._create()
        # Asking first has a short timeout, so a silent host is reported long before a clone would
        # give up.
        ref = f"refs/heads/{self._branch}"
        listed = {}
        for line in self._git("ls-remote", "origin", ref).splitlines():
            commit, name = line.split("\t")
            listed[name] = commit
        if ref not in listed:
            raise GitError(f"The repository has no branch named {self._branch}.")
        if self._head() != listed[ref]:
            hashing = "sha256" if len(listed[ref]) == _SHA256_CHARS else "sha1"
            if self._git("rev-parse", "--show-object-format").strip() != hashing:
                shutil.rmtree(self.folder)
                self._create(hashing)
            for stale in self.folder.glob("**/*.lock"):  # A git that was killed leaves these.
                stale.unlink()
            options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--update-shallow")
            self._git(
                "fetch", *options, "origin", f"+{ref}:{_TRACKED}", seconds=limits.GIT_FETCH_SECONDS
            )
            # This index of changed paths keeps counting quick however long the history is.
            graph = ("commit-graph", "write", "--reachable", "--changed-paths", "--split")
            self._git(*graph, seconds=limits.GIT_FETCH_SECONDS)
        if not (head := self._head()):
            raise GitError(f"git fetched nothing for the branch {self._branch}.")
        return head

    def full_id(self, commit: str) -> str:
        """Return the commit's full id, or "" if the mirror lacks it, as after a force-push."""
        answer = self._git(
            "cat-file", "--batch-check=%(objectname) found", stdin=f"{commit}^{{commit}}\n"
        ).split()
        return answer[0] if answer[1:] == ["found"] else ""

    def obtain(self, commit: str) -> str:
        """Return the full id of a commit that may be on another branch, or "" if it is not pushed.

        The commit is kept, since its branch will be deleted once it is merged.
        """
        fetch = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--prune", "origin")
        # A host may still have a commit whose branch is gone, but gives it only for its full id.
        wanted = [f"+refs/heads/*:{_OTHERS}/*"]
        if len(commit) >= _SHA1_CHARS:
            wanted.insert(0, commit)
        for refs in wanted:
            if not self.full_id(commit):
                with suppress(GitError):
                    self._git(*fetch, refs, seconds=_LONG)
        if found := self.full_id(commit):
            self._git("update-ref", f"refs/awaited/{found}", found)
        return found

    def first_with_content_of(self, commit: str, head: str, paths: Sequence[str]) -> str:
        """Return the branch's first commit, from their fork on, whose paths are as in `commit`.

        Return "" if there is none. A squash or a rebase makes such a commit.
        """
        since_fork = ("rev-list", "--first-parent", "--reverse", f"{commit}..{head}", "--")
        unshared = self._git(*since_fork).split()
        fork = self.full_id(f"{unshared[0]}~") if unshared else head
        touching = self._git(*since_fork, *_pathspecs(paths)).split()
        candidates = list(filter(None, [fork, *touching[: limits.COMMITS_FOLLOWED]]))
        if not candidates:
            return ""
        # Each candidate is compared with the commit, and every second comparison is the way back.
        route = [each for candidate in candidates for each in (commit, candidate)]
        differences = self.changed_files(route, paths)[::2]
        for candidate, files in zip(candidates, differences, strict=True):
            if not files:
                return candidate
        return ""

    def is_ancestor(self, commit: str, head: str) -> bool:
        """Say whether the commit is `head` or is in its history."""
        return bool(self.full_id(commit)) and not self._git("rev-list", "-n1", f"{head}..{commit}")

    def existing(self, commit: str, paths: Collection[str]) -> set[str]:
        """Return those of the paths that exist at the commit."""
        if not paths:
            return set()
        listed = self._git(
            "ls-tree", "-t", "-z", "--name-only", commit, "--", *map(_literal, paths)
        )
        return set(listed.split("\0")) & set(paths)

    def tree(self, commit: str) -> dict[str, tuple[Sort, str]]:
        """Map each path at the commit to its sort and, for a symlink, its target."""
        found = {}
        for line in self._git("ls-tree", "-r", "-t", "-z", commit).split("\0")[:-1]:
            details, _, path = line.partition("\t")
            mode, _, object_id = details.split()
            sort = _SORTS.get(mode, Sort.FILE)
            found[path] = (sort, object_id if sort == Sort.SYMLINK else "")
        links = [path for path, (sort, _) in found.items() if sort == Sort.SYMLINK]
        ids = "".join(f"{found[path][1]}\n" for path in links)
        contents = self._git("cat-file", "--batch=target %(objectname)", stdin=ids)
        targets = re.split(r"(?m)^target [0-9a-f]+\n", contents)
        for path, target in zip(links, targets[1:], strict=False):
            found[path] = (Sort.SYMLINK, text.one_line(target))
        return found

    def removals(self, since: str, head: str) -> list[Removal]:
        """Return the files that commits after `since` deleted or renamed, the latest first.

        A blank `since` means the whole history.
        """
        options = (
            "--diff-filter=DR",
            "-M",
            "--diff-merges=first-parent",
            "--name-status",
            "-z",
            "--date-order",
        )
        commits = f"{since}..{head}" if since else head
        listed = self._git(
            "log",
            *options,
            "--format=%x01%ct %P%x02%h %s",
            commits,
            "--",
            seconds=limits.GIT_FETCH_SECONDS,
        )
        found = []
        fields = (field.lstrip("\n") for field in listed.split("\0"))
        for field in fields:
            if field.startswith("\x01"):
                facts, _, heading = field[1:].partition("\x02")
                time, *parents = facts.split()
                commit = text.shorten(text.one_line(heading), limits.DESCRIPTION_CHARS)
            elif field:
                path = next(fields)
                moved_to = next(fields) if field[0] == "R" else ""
                found.append(Removal(path, moved_to, commit, int(time), len(parents) > 1))
        return found

    def count(self, baseline: str, head: str, paths: Sequence[str]) -> int:
        """Count the commits that touch the paths and that only one of the two histories has.

        If the baseline is an ancestor of the head, those are the commits since the baseline.
        """
        return int(
            self._git("rev-list", "--count", f"{baseline}...{head}", "--", *_pathspecs(paths))
        )

    def log(self, baseline: str, head: str, paths: Sequence[str]) -> list[Commit]:
        """Return the latest of the commits that `count` counts, with their changed paths."""
        options = (
            f"-n{limits.COMMITS_LISTED}",
            "--name-only",
            "--no-renames",
            "--format=%x00%h %s",
        )
        listed = self._git("log", *options, f"{baseline}...{head}", "--", *_pathspecs(paths))
        commits = []
        for record in listed.split("\0")[1:]:
            heading, *changed = filter(None, record.split("\n"))
            heading = text.shorten(text.one_line(heading), limits.DESCRIPTION_CHARS)
            short_id, _, subject = heading.partition(" ")
            if unlisted := changed[limits.COMMIT_PATHS_LISTED :]:
                changed = [*changed[: limits.COMMIT_PATHS_LISTED], f"and {len(unlisted):,} more"]
            commits.append(Commit(id=short_id, subject=subject, paths=changed))
        return commits

    def first_parents(self, head: str) -> dict[str, int]:
        """Return the commits that the branch has been at, newest first, each with its time."""
        listed = self._git("rev-list", "--first-parent", "--timestamp", head, "--")
        return {commit: int(time) for time, commit in map(str.split, listed.splitlines())}

    def changed_files(
        self, commits: Sequence[str], paths: Sequence[str] = ()
    ) -> list[list[ChangedFile]]:
        """Return the files that differ between each commit and the next. "" stands for nothing."""
        if not commits[0]:
            nothing = self._git("hash-object", "-t", "tree", "--stdin").strip()
            listed = self._git("diff-tree", *git_output.RAW, "-r", nothing, commits[1])
            return [*git_output.changed_files(listed), *self.changed_files(commits[1:])]
        pairs = "".join(f"{after} {before}\n" for before, after in pairwise(commits))
        if not pairs:
            return []
        options = (*git_output.RAW, "-r", "--stdin", "--always")
        listed = self._git(
            "diff-tree", *options, "--", *_pathspecs(paths), stdin=pairs, seconds=_LONG
        )
        return git_output.changed_files(listed)[1:]

    def versions(self, files: Sequence[ChangedFile]) -> Iterator[tuple[bytes, bytes]]:
        """Yield each file's content before and after. One that is absent or too large is empty."""
        for start in range(0, len(files), _FILES_AT_ONCE):
            some = files[start : start + _FILES_AT_ONCE]
            ids = {blob for file in some for blob in (file.before, file.after)}
            contents = git_output.read_blobs(ids, self._bytes_from)
            for file in some:
                yield contents.get(file.before, b""), contents.get(file.after, b"")

    def headings(self, commits: str, word: str = "", paths: Sequence[str] = ()) -> list[str]:
        """Return the short id and subject of the latest two of these commits.

        With a word, only commits count that changed a line which holds it, in one of the paths.
        """
        options = ["-n2", "--format=%h %s", "--no-patch"]
        if word:
            options += ["-n1", f"-G{word}"]
        listed = self._git("log", *options, commits, "--", *map(_literal, paths), seconds=_LONG)
        lines = filter(None, listed.split("\n"))
        return [text.shorten(text.one_line(line), limits.DESCRIPTION_CHARS) for line in lines]

    def _create(self, hashing: str = "sha1") -> None:
        """Create the bare repository, unless it exists."""
        if not (self.folder / "HEAD").exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            self._git("init", "--bare", "--quiet", "--template=", f"--object-format={hashing}")

    def _head(self) -> str:
        """Return the id of the commit that was last fetched, or ""."""
        return self._git("for-each-ref", "--format=%(objectname)", _TRACKED).strip()

    def _git(self, *arguments: str, stdin: str = "", seconds: float | None = None) -> str:
        return self._bytes_from(*arguments, stdin=stdin, seconds=seconds).decode(errors="replace")

    def _bytes_from(self, *arguments: str, stdin: str = "", seconds: float | None = None) -> bytes:
        """Run git in the mirror and return its output. Raise `GitError` on failure or timeout."""
        seconds = seconds or limits.GIT_SECONDS
        try:
            # In a session of its own, git has no terminal to prompt on, and its helper processes
            # can be killed with it.
            process = subprocess.Popen(
                ["git", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self.folder,
                env=self._environment(),
                start_new_session=True,
            )
        except OSError as error:
            raise GitError(
                f"git could not be started: {error.strerror}. Is it installed?"
            ) from None
        with process:
            try:
                output, complaint = process.communicate(stdin.encode(), timeout=seconds)
            except subprocess.TimeoutExpired:
                _kill_with_helpers(process.pid)
                raise GitError(
                    f"git {arguments[0]} got no answer within {seconds:g} seconds."
                ) from None
        if process.returncode:
            said = locations.scrub(complaint.decode(errors="replace"), self._location)
            message = text.one_line(said) or f"git {arguments[0]} failed."
            raise GitError(text.shorten(message, limits.NOTE_CHARS))
        return output

    def _environment(self) -> dict[str, str]:
        """Return git's environment, which names the mirror and its origin and bars prompts."""
        kept = {}
        for key, value in os.environ.items():
            if not key.startswith("GIT_") or key.startswith(_INHERITED):
                kept[key] = value
        # The location is passed as configuration rather than as an argument, so that it cannot be
        # taken for an option or show in `ps`.
        config = {
            "remote.origin.url": self._location,
            "core.quotePath": "false",
            "gc.autoDetach": "false",
        }
        for number, (key, value) in enumerate(config.items()):
            kept |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return (
            kept
            | _ENVIRONMENT
            | {"GIT_DIR": str(self.folder), "GIT_CONFIG_COUNT": str(len(config))}
        )


def _literal(path: str) -> str:
    return f":(literal){path}"


def _pathspecs(paths: Sequence[str]) -> list[str]:
    """Turn files, folders and globs into git pathspecs that also match what is inside them."""
    patterns = [globs.for_git(path) for path in paths if globs.is_glob(path)]
    pathspecs = [_literal(path) for path in paths if not globs.is_glob(path)]
    for pattern in patterns:
        pathspecs += [f":(glob){pattern}", f":(glob){pattern}/**"]
    return pathspecs


def _kill_with_helpers(process_id: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process_id)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(process_id, signal.SIGKILL)
