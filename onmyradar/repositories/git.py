"""The real git, run on a private mirror. The repository itself is only ever fetched from."""

import os
import signal
import subprocess
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from onmyradar.core import limits, text
from onmyradar.repositories import locations

_TRACKED = "refs/heads/tracked"
_INHERITED = ("GIT_SSH", "GIT_SSL", "GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "https:ssh:file",
    "GIT_LITERAL_PATHSPECS": "1",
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


class Mirror:
    def __init__(self, folder: Path, location: str, branch: str) -> None:
        self._folder = folder
        self._location = location
        self._branch = branch

    def fetch(self) -> str:
        """Brings the mirror up to date and returns the branch's head."""
        if not (self._folder / "HEAD").exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            self._git("init", "--bare", "--quiet", "--template=")
        # Asking first has a short timeout, so a silent host is reported long before a clone would give up.
        ref = f"refs/heads/{self._branch}"
        listed = dict(line.split("\t")[::-1] for line in self._git("ls-remote", "origin", ref).splitlines())
        if ref not in listed:
            raise GitError(f"The repository has no branch named {self._branch}.")
        if self._head() != listed[ref]:
            for stale in self._folder.glob("**/*.lock"):  # Left by a git that was killed.
                stale.unlink()
            options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--update-shallow")
            self._git("fetch", *options, "origin", f"+{ref}:{_TRACKED}", seconds=limits.GIT_FETCH_SECONDS)
            # This index of changed paths keeps counting quick however long the history is.
            graph = ("commit-graph", "write", "--reachable", "--changed-paths", "--split")
            self._git(*graph, seconds=limits.GIT_FETCH_SECONDS)
        if not (head := self._head()):
            raise GitError(f"git fetched nothing for the branch {self._branch}.")
        return head

    def is_ancestor(self, commit: str, head: str) -> bool:
        # After a force-push, the old commit may be gone from the mirror altogether.
        is_kept = self._git("cat-file", "--batch-check=present", stdin=f"{commit}\n").strip() == "present"
        return is_kept and not self._git("rev-list", "-n1", f"{head}..{commit}")

    def existing(self, commit: str, paths: Collection[str]) -> set[str]:
        listed = self._git("ls-tree", "-t", "-z", "--name-only", commit, "--", *paths) if paths else ""
        return set(listed.split("\0")) & set(paths)

    def count(self, baseline: str, head: str, paths: Sequence[str]) -> int:
        return int(self._git("rev-list", "--count", f"{baseline}..{head}", "--", *paths))

    def log(self, baseline: str, head: str, paths: Sequence[str]) -> list[Commit]:
        options = (f"-n{limits.COMMITS_LISTED}", "--name-only", "--no-renames", "--format=%x00%h %s")
        commits = []
        for record in self._git("log", *options, f"{baseline}..{head}", "--", *paths).split("\0")[1:]:
            heading, *changed = filter(None, record.split("\n"))
            short_id, _, subject = text.shorten(text.one_line(heading), limits.DESCRIPTION_CHARS).partition(" ")
            if unlisted := changed[limits.COMMIT_PATHS_LISTED :]:
                changed = [*changed[: limits.COMMIT_PATHS_LISTED], f"and {len(unlisted):,} more"]
            commits.append(Commit(id=short_id, subject=subject, paths=changed))
        return commits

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
            raise GitError(f"git could not be started: {error.strerror}. Is it installed?") from None
        with process:
            try:
                output, complaint = process.communicate(stdin.encode(), timeout=seconds)
            except subprocess.TimeoutExpired:
                _kill_with_helpers(process.pid)
                raise GitError(f"git {arguments[0]} got no answer within {seconds:g} seconds.") from None
        if process.returncode:
            said = locations.scrub(complaint.decode(errors="replace"), self._location)
            raise GitError(text.shorten(text.one_line(said) or f"git {arguments[0]} failed.", limits.NOTE_CHARS))
        return output.decode(errors="replace")

    def _environment(self) -> dict[str, str]:
        kept = {key: value for key, value in os.environ.items() if key[:4] != "GIT_" or key.startswith(_INHERITED)}
        # As configuration, the location is never an argument: it cannot pass for an option or show in `ps`.
        config = {"remote.origin.url": self._location, "core.quotePath": "false", "gc.autoDetach": "false"}
        for number, (key, value) in enumerate(config.items()):
            kept |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return kept | _ENVIRONMENT | {"GIT_DIR": str(self._folder), "GIT_CONFIG_COUNT": str(len(config))}


def _kill_with_helpers(process_id: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process_id)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(process_id, signal.SIGKILL)
