"""Reads git's lists of changed files, and the contents of those files."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from onmyradar.core import limits

# With these options, a diff has the form that `changed_files` reads.
RAW = ("--raw", "-z", "--no-abbrev", "--no-renames")


class ChangedFile(NamedTuple):
    """This has the ids of a file's contents. An id is blank where there is no such file."""

    path: str
    before: str
    after: str


def changed_files(listed: str) -> list[list[ChangedFile]]:
    """Return the files of a raw diff. Each commit id in the output starts another list."""
    lists: list[list[ChangedFile]] = [[]]
    fields = iter(listed.split("\0")[:-1])
    for field in fields:
        if field.startswith(":"):
            _, _, before, after, status = field.split()
            file = ChangedFile(
                next(fields), "" if status == "A" else before, "" if status == "D" else after
            )
            lists[-1].append(file)
        else:
            lists.append([])
    return lists


def read_blobs(ids: Iterable[str], git: Callable[..., bytes]) -> dict[str, bytes]:
    """Return the contents that have these ids, but for those that are too large to be code.

    `git` runs git with the arguments and the `stdin` that it is given.
    """
    asked = "".join(f"{blob}\n" for blob in ids if blob)
    if not asked:
        return {}
    sizes = {}
    for line in git("cat-file", "--batch-check", stdin=asked).decode().splitlines():
        blob, sort, *size = line.split()  # A submodule's commit is "missing", and has no size.
        if sort == "blob" and int(size[0]) <= limits.CODE_FILE_BYTES:
            sizes[blob] = int(size[0])
    output = git("cat-file", "--batch", stdin="".join(f"{blob}\n" for blob in sizes))
    contents = {}
    end = 0
    for blob, length in sizes.items():
        start = output.index(b"\n", end) + 1
        contents[blob] = output[start : start + length]
        end = start + length + 1
    return contents
