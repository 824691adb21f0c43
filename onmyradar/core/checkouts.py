"""Finds the git checkout around a folder.

It reads git's files directly, because a hook has no time to start git.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from onmyradar.core import limits
from onmyradar.core.addresses import remote_name


class Checkout(NamedTuple):
    root: Path
    git_folder: Path

    @property
    def branch(self) -> str:
        """Return the name of the current branch, or "" on a detached head."""
        return _read(self.git_folder / "HEAD").partition("ref: refs/heads/")[2]

    @property
    def is_worktree(self) -> bool:
        """Say whether this is a linked worktree of a repository.

        A downloaded folder can claim to be any repository's worktree, so the repository must agree.
        """
        if self.git_folder.parent.name != "worktrees":
            return False
        return _root_of_worktree(self.git_folder) == self.root.resolve()

    @property
    def main_root(self) -> Path:
        """Return the folder that all of a repository's worktrees share.

        That is its first checkout, or the bare repository.
        """
        if not self.is_worktree:
            return self.root.resolve()
        shared = self.git_folder.parent.parent
        above = at(shared.parent)
        if above and above.git_folder == shared:
            return above.root
        return shared

    def every_root(self) -> list[Path]:
        """Return this checkout's root, followed for a worktree by all the repository's roots."""
        if not self.is_worktree:
            return [self.root]
        worktrees = map(_root_of_worktree, sorted(self.git_folder.parent.iterdir()))
        return [self.root, self.main_root, *worktrees]

    def remote(self) -> str:
        """Return the host and path of `origin`, or else of the first remote, or else ""."""
        import subprocess  # Only a project that `init` has not recorded needs this.

        shared = self.git_folder
        if self.is_worktree:
            shared = self.git_folder.parent.parent
        command = [
            "git",
            "config",
            "--file",
            str(shared / "config"),
            "--get-regexp",
            r"^remote\..*\.url$",
        ]
        try:
            listed = subprocess.run(command, capture_output=True, timeout=limits.GIT_SECONDS).stdout
        except (OSError, subprocess.TimeoutExpired):
            return ""
        urls: dict[str, str] = {}
        for line in listed.decode(errors="replace").splitlines():
            key, _, url = line.partition(" ")
            urls.setdefault(key, url)
        return remote_name(urls.get("remote.origin.url") or next(iter(urls.values()), ""))


def at(root: Path) -> Checkout | None:
    """Return the checkout whose top folder is `root`, or None if it has no `.git`."""
    marker = root / ".git"
    if not marker.exists():
        return None
    if marker.is_file():
        marker = root / _read(marker).removeprefix("gitdir:").strip()
    return Checkout(root, real(marker))


def around(folder: Path) -> Checkout | None:
    """Return the nearest checkout that contains the folder, or None.

    A repository that holds the whole home folder is skipped: it keeps dotfiles, and is no project.
    """
    home = Path.home().resolve()
    for root in (folder, *folder.parents):
        if (checkout := at(root)) and not home.is_relative_to(root.resolve()):
            return checkout
    return None


def repository_of(project: Path) -> Path:
    """Return the main checkout if the project is one of its worktrees, and else the project."""
    checkout = at(project)
    if checkout and checkout.is_worktree:
        return checkout.main_root
    return project


def real(path: Path) -> Path:
    """Follow every link. Unlike `Path.resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def _root_of_worktree(git_folder: Path) -> Path:
    """Return the top folder of the worktree that a folder in `.git/worktrees` describes."""
    return real(git_folder / _read(git_folder / "gitdir")).parent


def _read(file: Path) -> str:
    """Return the stripped text of one of git's small files, or "" if it cannot be read."""
    with suppress(OSError, ValueError):
        if file.is_file():  # Reading a link to a device might never end.
            return file.read_text("utf-8").partition("\0")[0].strip()
    return ""
