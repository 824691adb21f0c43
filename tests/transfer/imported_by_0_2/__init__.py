"""Made-up files, and in `rows.json` what release 0.2 stored when it imported them.

`python -m tests.transfer.record_imports 0_2 COMMAND` records the rows again,
where COMMAND is 0.2's `onmyradar`.
"""

from pathlib import Path

from tests.transfer import imported_by_0_1

ROWS = Path(__file__).parent / "rows.json"

FILES = {
    "team/CLAUDE.md": "Use tabs.",
    "team/.cursor/rules/style.mdc": "---\nglobs: src/**\n---\nOne component per file.",
    "team/.serena/memories/作業.md": (
        "# よく使うコマンド\n\n開発中に使うコマンドをまとめたものです。"
    ),
    "team/.claude/memory/MEMORY.md": "# Notes\n\n## Ports\n\nUse 81.\n\n## Hosts\n\nThere are two.",
    "team/.claude/memory/long.md": "thread_id: 1\n\n" + "A paragraph of a long note.\n\n" * 2_400,
    "graph/memory.jsonl": (
        '{"type": "entity", "name": "Kiln", "entityType": "tool", "observations": ["It is hot"]}'
    ),
}
IMPORTS = imported_by_0_1.IMPORTS | {
    "nameless zip": "memory.zip --agent=imported",
    "a project with rules": "team --rules",
    "a graph": "graph",
}


def write_files(folder, changed=()):
    imported_by_0_1.write_files(folder, FILES | dict(changed))
