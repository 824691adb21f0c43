"""Asks git what has changed in a checkout. Nothing here writes to it."""

import os
import re
import subprocess
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from onmyradar.core import git_output, limits
from onmyradar.core.git_output import ChangedFile
from onmyradar.core.refusals import Invalid, quoted

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_UNSHALLOW = "Run `git fetch --unshallow`, or on GitHub check out with `fetch-depth: 0`."


class GitFailed(Invalid):
    def __init__(self, complaint: str, status: int) -> None:
        super().__init__(f"git failed: {complaint}")
        self.status = status


class WorkingTree:
    def __init__(self, root: Path) -> None:
        self.root = root

    def base_for(self, name: str) -> str:
        """Return the commit at which this branch left the named one, or else the default branch."""
        if not self.commit_of("HEAD"):
            raise Invalid("This branch has no commit yet, so there is nothing to compare with.")
        name = name or self._default_branch()
        commit = self.commit_of(name) or self.commit_of(f"origin/{name}")
        if not commit:
            raise Invalid(f"git knows no commit {quoted(name)}. {self._how_to_fetch(name)}")
        with suppress(GitFailed):
            return self._text("merge-base", commit, "HEAD")
        if self._is_shallow():
            raise Invalid(f"This clone is too shallow to show where it left {name}. {_UNSHALLOW}")
        return commit

    def commit_of(self, name: str) -> str:
        """Return the id of the commit that has this name, or ""."""
        with suppress(GitFailed):
            return self._text("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        return ""

    def changed_since(self, commit: str) -> list[ChangedFile]:
        """Return the files that differ from the commit, with new ones that git does not ignore."""
        listed = self._text("diff", *git_output.RAW, "--ignore-submodules=dirty", commit, "--")
        files = {file.path: file for file in git_output.changed_files(listed)[0]}
        for path in self._untracked:
            # After `git rm --cached`, a file is both deleted and new.
            before = files[path].before if path in files else ""
            files[path] = ChangedFile(path, before, "untracked")
        return list(files.values())

    def former_contents(self, files: Collection[ChangedFile]) -> dict[str, bytes]:
        """Return what the files held before the change, by path."""
        blobs = git_output.read_blobs({file.before for file in files}, self._git)
        return {file.path: blobs.get(file.before, b"") for file in files}

    def content(self, path: str) -> bytes:
        """Return what a file holds now. A link, or a file too large to be code, holds nothing."""
        file = self.root / path
        with suppress(OSError):
            is_plain = file.is_file() and not file.is_symlink()
            if is_plain and file.stat().st_size <= limits.CODE_FILE_BYTES:
                return file.read_bytes()
        return b""

    @cached_property
    def paths(self) -> list[str]:
        """Return the files that git has or would add. Some may have been deleted since."""
        return self._listed("ls-files", "-z") + self._untracked

    def may_hold(self, words: Collection[str]) -> list[str]:
        """Return at least the files that hold one of the words."""
        try:
            # One Perl pattern is quick. Many fixed ones can take minutes.
            pattern = f"\\b(?:{'|'.join(words)})\\b"
            holders = self._listed("grep", "-lzIP", "--no-color", "-f", "-", stdin=pattern)
        except GitFailed as failure:
            if failure.status != 1:  # This git lacks such patterns, or found this one too long.
                return self.paths
            holders = []
        return holders + self._untracked

    @cached_property
    def _untracked(self) -> list[str]:
        return self._listed("ls-files", "-z", "--others", "--exclude-standard")

    def _default_branch(self) -> str:
        """Return the branch that a pull request aims at, or else the repository's default."""
        if target := os.environ.get("GITHUB_BASE_REF"):
            return f"origin/{target}"
        remote = [f"refs/remotes/origin/{name}" for name in ("HEAD", *_USUAL_DEFAULTS)]
        local = [f"refs/heads/{name}" for name in _USUAL_DEFAULTS]
        known = self._text("for-each-ref", "--format=%(refname)", *remote, *local).split()
        for ref in remote + local:
            if ref in known:
                return ref.split("/", 2)[2]
        raise Invalid(
            f"This clone lacks the default branch. {self._how_to_fetch('main')} "
            "If it has another name, give that as BASE."
        )

    def _how_to_fetch(self, name: str) -> str:
        """Return advice that also works in a clone of a single branch."""
        remote, _, branch = name.partition("/")
        if not branch or remote not in ("origin", *self._text("remote").split()):
            remote, branch = "origin", name
        source = f"{remote} {branch}:refs/remotes/{remote}/{branch}"
        if re.fullmatch(r"HEAD.*|[0-9a-f]{7,64}|.*[~^].*", branch):  # This is no branch.
            source = remote
        if self._is_shallow():
            return (
                f"Fetch it with `git fetch --unshallow {source}`, "
                "or on GitHub check out with `fetch-depth: 0`."
            )
        return f"Fetch it with `git fetch {source}`."

    def _is_shallow(self) -> bool:
        return self._text("rev-parse", "--is-shallow-repository") == "true"

    def _listed(self, *arguments: str, stdin: str = "") -> list[str]:
        return self._text(*arguments, stdin=stdin).split("\0")[:-1]

    def _text(self, *arguments: str, stdin: str = "") -> str:
        return self._git(*arguments, stdin=stdin).decode(errors="replace").rstrip("\n")

    def _git(self, *arguments: str, stdin: str = "") -> bytes:
        # A file monitor is a program that the repository names, and a hook must start none.
        options = ("--no-optional-locks", "-c", "core.fsmonitor=false")
        try:
            done = subprocess.run(
                ["git", *options, *arguments],
                cwd=self.root,
                input=stdin.encode(),
                capture_output=True,
            )
        except OSError as error:
            raise Invalid(f"git could not be started: {error.strerror}. Is it installed?") from None
        if done.returncode:
            raise GitFailed(done.stderr.decode(errors="replace"), done.returncode)
        return done.stdout
