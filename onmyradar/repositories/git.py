"""The real git, run on a private mirror. The repository itself is only ever fetched from."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypedDict

from onmyradar.core import limits, text
from onmyradar.repositories import globs, locations
from onmyradar.repositories.models import Sort

_TRACKED = "refs/heads/tracked"
_SHA256_CHARS = 64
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
    """Its message is safe to show to an administrator."""


class Commit(TypedDict):
    id: str
    subject: str
    paths: list[str]


class Removal(NamedTuple):
    path: str
    moved_to: str
    commit: str  # Its short id and subject.
    time: int
    is_merge: bool


class Mirror:
    def __init__(self, folder: Path, location: str, branch: str) -> None:
        self._folder = folder
        self._location = location
        self._branch = branch

    def take_default_branch(self) -> str:
        self._create()
        found = re.search(
            r"^ref: refs/heads/(.+)\tHEAD$",
            self._git("ls-remote", "--symref", "origin", "HEAD"),
            re.MULTILINE,
        )
        if found is None or len(found[1]) > limits.BRANCH_CHARS:
            raise GitError(
                "The repository does not say which branch is its default. Name the branch."
            )
        self._branch = found[1]
        return self._branch

    def fetch(self) -> str:
        """Brings the mirror up to date and returns the branch's head."""
        self._create()
        # Asking first has a short timeout, so a silent host is reported long before a clone would give up.
        ref = f"refs/heads/{self._branch}"
        listed = dict(
            line.split("\t")[::-1] for line in self._git("ls-remote", "origin", ref).splitlines()
        )
        if ref not in listed:
            raise GitError(f"The repository has no branch named {self._branch}.")
        if self._head() != listed[ref]:
            hashing = "sha256" if len(listed[ref]) == _SHA256_CHARS else "sha1"
            if self._git("rev-parse", "--show-object-format").strip() != hashing:
                shutil.rmtree(self._folder)
                self._create(hashing)
            for stale in self._folder.glob("**/*.lock"):  # Left by a git that was killed.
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
        """Blank if the mirror has no such commit, as after a force-push."""
        answer = self._git(
            "cat-file", "--batch-check=%(objectname) found", stdin=f"{commit}^{{commit}}\n"
        ).split()
        return answer[0] if answer[1:] == ["found"] else ""

    def is_ancestor(self, commit: str, head: str) -> bool:
        return bool(self.full_id(commit)) and not self._git("rev-list", "-n1", f"{head}..{commit}")

    def existing(self, commit: str, paths: Collection[str]) -> set[str]:
        listed = (
            self._git("ls-tree", "-t", "-z", "--name-only", commit, "--", *map(_literal, paths))
            if paths
            else ""
        )
        return set(listed.split("\0")) & set(paths)

    def tree(self, commit: str) -> dict[str, tuple[Sort, str]]:
        """Every file and folder, with the target of a symlink."""
        found = {}
        for line in self._git("ls-tree", "-r", "-t", "-z", commit).split("\0")[:-1]:
            details, _, path = line.partition("\t")
            mode, _, object_id = details.split()
            sort = _SORTS.get(mode, Sort.FILE)
            found[path] = (sort, object_id if sort == Sort.SYMLINK else "")
        links = [path for path, (sort, _) in found.items() if sort == Sort.SYMLINK]
        ids = "".join(f"{found[path][1]}\n" for path in links)
        targets = re.split(
            r"(?m)^target [0-9a-f]+\n",
            self._git("cat-file", "--batch=target %(objectname)", stdin=ids),
        )
        return found | {
            path: (Sort.SYMLINK, text.one_line(target))
            for path, target in zip(links, targets[1:], strict=False)
        }

    def removals(self, since: str, head: str) -> list[Removal]:
        """The files that commits deleted or renamed, the latest first. A blank `since` is the start of the history."""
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
                found.append(
                    Removal(
                        path,
                        next(fields) if field[0] == "R" else "",
                        commit,
                        int(time),
                        len(parents) > 1,
                    )
                )
        return found

    def count(self, baseline: str, head: str, paths: Sequence[str]) -> int:
        """Of the commits that only one of the two has. On one branch, that is those since the baseline."""
        return int(
            self._git("rev-list", "--count", f"{baseline}...{head}", "--", *_pathspecs(paths))
        )

    def log(self, baseline: str, head: str, paths: Sequence[str]) -> list[Commit]:
        options = (
            f"-n{limits.COMMITS_LISTED}",
            "--name-only",
            "--no-renames",
            "--format=%x00%h %s",
        )
        commits = []
        for record in self._git(
            "log", *options, f"{baseline}...{head}", "--", *_pathspecs(paths)
        ).split("\0")[1:]:
            heading, *changed = filter(None, record.split("\n"))
            short_id, _, subject = text.shorten(
                text.one_line(heading), limits.DESCRIPTION_CHARS
            ).partition(" ")
            if unlisted := changed[limits.COMMIT_PATHS_LISTED :]:
                changed = [*changed[: limits.COMMIT_PATHS_LISTED], f"and {len(unlisted):,} more"]
            commits.append(Commit(id=short_id, subject=subject, paths=changed))
        return commits

    def _create(self, hashing: str = "sha1") -> None:
        if not (self._folder / "HEAD").exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            self._git("init", "--bare", "--quiet", "--template=", f"--object-format={hashing}")

    def _head(self) -> str:
        return self._git("for-each-ref", "--format=%(objectname)", _TRACKED).strip()

    def _git(self, *arguments: str, stdin: str = "", seconds: float | None = None) -> str:
        seconds = seconds or limits.GIT_SECONDS
        try:
            # Its own session leaves it no terminal to prompt on, and lets us end its helpers with it.
            process = subprocess.Popen(
                ["git", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self._folder,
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
            raise GitError(
                text.shorten(
                    text.one_line(said) or f"git {arguments[0]} failed.", limits.NOTE_CHARS
                )
            )
        return output.decode(errors="replace")

    def _environment(self) -> dict[str, str]:
        kept = {
            key: value
            for key, value in os.environ.items()
            if key[:4] != "GIT_" or key.startswith(_INHERITED)
        }
        # As configuration, the location is never an argument: it cannot pass for an option or show in `ps`.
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
            | {"GIT_DIR": str(self._folder), "GIT_CONFIG_COUNT": str(len(config))}
        )


def _literal(path: str) -> str:
    return f":(literal){path}"


def _pathspecs(paths: Sequence[str]) -> list[str]:
    patterns = [globs.for_git(path) for path in paths if globs.is_glob(path)]
    plain = [_literal(path) for path in paths if not globs.is_glob(path)]
    return plain + [f":(glob){pattern}{inside}" for pattern in patterns for inside in ("", "/**")]


def _kill_with_helpers(process_id: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process_id)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(process_id, signal.SIGKILL)
