"""How many memories that name a removed path are marked.

python -m benchmarks.missing_files CHECKOUT...

Each checkout holds memory and code, with its history. The truth comes from git and a plain search
of the text, with none of the product's code. A memory names a removed path if its text holds, as a
whole word, a path that some commit had and the last does not, or an ending of one that no path of
the last commit has.
"""

import re
import subprocess
import sys
from pathlib import Path, PurePosixPath

from benchmarks.installation import import_found, temporary_installation


def git(folder: Path, *arguments: str) -> set[str]:
    command = ["git", "-C", folder, "-c", "core.quotePath=false", *arguments]
    files = set(subprocess.check_output(command, text=True).split("\n")) - {""}
    return files | {f"{parent}/" for file in files for parent in PurePosixPath(file).parents[:-1]}


def endings(paths: set[str]) -> set[str]:
    return {path[start.end() :] for path in paths for start in re.finditer(r"^|/(?=.)", path)}


def gone(folder: Path) -> set[str]:
    now = git(folder, "ls-tree", "-r", "--name-only", "HEAD")
    ever = git(folder, "log", "--name-only", "--no-renames", "--format=", "-m", "HEAD")
    # A bare word, such as a file called `test`, cannot be told from prose.
    return {ending for ending in endings(ever - now) - endings(now) if re.search(r"[./]", ending)}


def names_one(text: str, removed: set[str]) -> bool:
    for ending in removed:
        # `a/b` is a folder with or without its last slash; `a/` only with it.
        path = ending.removesuffix("/") if ending.count("/") > 1 else ending
        if path in text and re.search(
            rf"(?<![\w.-])(?<![\w-]/){re.escape(path)}(?![\w-]|[./]\w)", text, re.ASCII
        ):
            return True
    return False


def main(folders: list[Path]) -> None:
    with temporary_installation() as (owner, _):
        from onmyradar.agents import agents
        from onmyradar.briefs import checks, linking
        from onmyradar.transfer.finding import from_disk

        print(
            "| Repository | Memories | Name a removed path | Of those, marked | Others marked |\n"
            "|---|---|---|---|---|"
        )
        for folder in folders:
            job = import_found(
                owner.actor, [each for each in from_disk.find([folder]) if each.sort != "tree"]
            )
            addresses = {report.target for report in job.reports if report.target}
            for address in addresses:
                linking.add(owner.actor, location=str(folder), agent=address)
            checks.run_due()
            removed = gone(folder)
            memories = [
                memory
                for address in addresses
                for memory in agents.get(owner.actor, address).memories.all()
            ]
            stale = {
                memory
                for memory in memories
                if names_one("\n".join(memory.content.values()), removed)
            }
            marked = {memory for memory in memories if memory.missing_file}
            print(
                f"| {folder.name} | {len(memories)} | {len(stale)} | {len(stale & marked)} | "
                f"{len(marked - stale)} |"
            )
            for memory in stale ^ marked:
                print(
                    f"{'Marked' if memory in marked else 'Missed'}: {folder.name}, {memory.name}",
                    file=sys.stderr,
                )


if __name__ == "__main__":
    main([Path(argument).resolve() for argument in sys.argv[1:]])
