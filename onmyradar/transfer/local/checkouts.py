"""What git's own files say about a folder, which may have come from a stranger."""

import os
import subprocess
from pathlib import Path

from onmyradar.core import limits


def real(path: Path) -> Path:
    """Follow every link. Unlike `Path.resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def repository_of(project: Path) -> Path:
    """Return the main checkout if the project is one of its worktrees, else the project.

    Anyone can write a `.git` file, so the repository must list the worktree too.
    """
    record = _worktree_record(project)
    if record is None:
        return project
    repository = record.parents[2]
    listed = _path_in(record / "gitdir")
    if listed is None or listed.parent != real(project):
        return project
    # Otherwise a record shipped beside the project could claim the folder that it was unpacked in.
    git_folder = _path_in(repository / ".git") or real(repository / ".git")
    if git_folder != record.parents[1]:
        return project
    return repository


def claimed_repository(project: Path) -> Path:
    """Return the main checkout that the project's `.git` file names, truly or not."""
    record = _worktree_record(project)
    if record is None:
        return project
    return record.parents[2]


def is_untracked(project: Path, file: Path) -> bool:
    """Say whether git confirms that a file of the project did not come with its repository."""
    tops = [folder for folder in (project, *project.parents) if (folder / ".git").exists()]
    if not tops:
        return False
    top = tops[0]
    marker = top / ".git"
    has_own_index = marker.is_dir() and not marker.is_symlink()
    if not has_own_index and repository_of(top) == top:
        return False
    # git lists nothing behind a link or inside a submodule, so neither passes for untracked.
    # The file system monitor is a program that the repository's configuration could name.
    command = ["git", "-c", "core.fsmonitor=false", "--literal-pathspecs"]
    command += ["--git-dir=.git", "--work-tree=."]
    relative = file.relative_to(top).as_posix()
    command += ["ls-files", "--others", "-z", "--", relative]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(
            command,
            cwd=top,
            env=environment,
            capture_output=True,
            timeout=limits.GIT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.stdout == os.fsencode(relative) + b"\0"


def _worktree_record(project: Path) -> Path | None:
    """Return the folder `<repository>/.git/worktrees/<name>` that a `.git` file names."""
    record = _path_in(project / ".git")
    if record and record.parent.name == "worktrees" and len(record.parents) > 2:
        return record
    return None


def _path_in(file: Path) -> Path | None:
    """Read one of the files in which git keeps a path, which may be relative to the file."""
    try:
        if not file.is_file():
            return None
        return real(file.parent / file.read_text(errors="replace").removeprefix("gitdir:").strip())
    except (OSError, ValueError):
        return None
