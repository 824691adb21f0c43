"""Time and peak memory of `onmyradar import`, for a large folder and for hostile input.

uv run python -m benchmarks.importing
"""

import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterable
from pathlib import Path

COMMAND = [sys.executable, "-m", "onmyradar"]
# The least that any importer must do: read each file and parse its frontmatter.
PEER = """
import pathlib, sys, yaml
for path in pathlib.Path(sys.argv[1]).iterdir():
    yaml.safe_load(path.read_text().split("---")[1])
"""


def entry(number: int, kilobytes: int = 1) -> str:
    line = f"A line of memory {number}, which links to [[note_{number // 2}]].\n"
    header = f"name: Note {number}\ndescription: About {number}\n"
    return f"---\n{header}metadata:\n  type: project\n  id: 1\n---\n{line * 20 * kilobytes}"


def folder_of(path: Path, files: Iterable[tuple[str, str]]) -> Path:
    path.mkdir()
    for name, content in files:
        (path / name).write_text(content)
    return path


def zip_of(path: Path, files: Iterable[tuple[str, str]]) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return path


def inputs(scratch: Path) -> dict[str, Path]:
    laughs = "a0: &a0 [x, x]\n" + "".join(
        f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 200)
    )
    return {
        "One small file (mostly start-up)": folder_of(scratch / "one", [("a.md", entry(0))]),
        "2,000 files of 1 KB": folder_of(
            scratch / "many", ((f"note_{n}.md", entry(n)) for n in range(2_000))
        ),
        "2,000 files of 10 KB (ten times the bytes)": folder_of(
            scratch / "long", ((f"long_{n}.md", entry(n + 2_000, 10)) for n in range(2_000))
        ),
        "A zip that unpacks to 1 GB": zip_of(
            scratch / "bomb.zip", ((f"{n}.md", "0" * 2**20) for n in range(1_024))
        ),
        "A zip of 100,000 files": zip_of(
            scratch / "crowd.zip", ((f"{n}.md", "") for n in range(100_000))
        ),
        "A zip whose paths leave the folder": zip_of(
            scratch / "up.zip", ((f"../{n}.md", "x") for n in range(5_000))
        ),
        "YAML aliases that multiply 200 times": folder_of(
            scratch / "laughs", [("a.md", f"---\n{laughs}---\nText")]
        ),
        "YAML nested 15,000 deep": folder_of(
            scratch / "deep", [("a.md", f"---\na: {'[' * 15_000}{']' * 15_000}\n---\nText")]
        ),
    }


def measure(label: str, command: list[str | Path], env: dict[str, str]) -> None:
    # A child's peak counts its parent's at the fork, so a small process of its own does the
    # waiting.
    waiter = (
        "import os, subprocess, sys; _, s, u = os.wait4(subprocess.Popen(sys.argv[1:]).pid, "
        "0); print(s, u.ru_maxrss)"
    )
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", waiter, *command], env=env, capture_output=True, text=True
    )
    status, peak = map(int, done.stdout.split()[-2:])
    assert "Traceback" not in done.stderr, done.stderr
    print(
        f"| {label} | {time.perf_counter() - started:.1f} | {peak // 1024} | "
        f"{'refused' if status else 'read'} |"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        env = {key: value for key, value in os.environ.items() if key != "DATABASE_URL"}
        env |= {
            "ONMYRADAR_HOME": str(scratch / "data"),
            "CLAUDE_CONFIG_DIR": str(scratch / "claude"),
        }
        add_user = [*COMMAND, "user", "add", "owner", "--password-stdin"]
        subprocess.run(
            add_user, env=env, input=b"benchmark-password", check=True, capture_output=True
        )
        print("| Input | Seconds | Peak MB | Result |\n|---|---|---|---|")
        for label, path in inputs(scratch).items():
            measure(label, [*COMMAND, "import", path], env)
        measure(
            "Peer: PyYAML reading the 2,000 files, storing nothing",
            [sys.executable, "-c", PEER, scratch / "many"],
            env,
        )


if __name__ == "__main__":
    main()
