"""Made-up files, and in `rows.json` what release 0.1 stored when it imported them.

`python -m tests.transfer.record_imports 0_1 COMMAND` records the rows again,
where COMMAND is 0.1's `onmyradar`.
"""

import zipfile
from pathlib import Path

ROWS = Path(__file__).parent / "rows.json"
PLACEHOLDER = "<folder>"

FILES = {
    "shop/.serena/memories/project_overview.md": "# Project Overview\n\nThe shop sells bicycles.",
    "blog/memory-bank/activeContext.md": "# Active Context\n\nWe are moving the comments.",
    "blog/memory-bank/.clinerules": "Use tabs.",
    "synced/kettle.md": (
        "---\npermalink: kettle\n---\n\n---\ntitle: Kettle\ntags: [tea]\n---\nDescale it monthly."
    ),
    "indexed/MEMORY.md": "# Memory\n\n## Ports\n\nThe proxy listens on 81.",
    "left/deploys.md": "# Deploys\n\nWe deploy on Tuesdays.",
    "right/onCall.md": "# On call\n\nThe rota turns on Mondays.",
    "north/roads.md": "# Roads\n\nThe pass closes in winter.",
    "south/boats.md": "# Boats\n\nThe ferry leaves at nine.",
    "other/south/boats.md": "# Boats\n\nNo ferry runs here.",
    "app/.claude/agent-memory/reviewer/style.md": "# Style\n\nAsk for tests with each fix.",
    "app/.claude/agent-memory/reviewer/MEMORY.md": "- [Style](style.md)",
    "nameless/memory/queue.md": "# Queue\n\nJobs wait in Redis.",
    "zipped/garden/CLAUDE.md": "Water first.",
    "zipped/garden/memory-bank/techContext.md": "# Tech Context\n\nThe pump runs on a timer.",
    "export/scout/_agent/agent.json": '{"description": "Finds things"}',
    "export/scout/_agent/prompt.md": "You find things.",
    "export/scout/_agent/briefs/survey.md": "# Survey\n\nWalk the whole field.",
    "export/scout/maps.md": (
        "---\nname: maps\ndescription: Where the maps are\ntype: reference\n---\nIn the chest."
    ),
    "acme/.agents/memory/company/company.md": "We make anvils.",
    "acme/.agents/memory/company/directives.md": "Ship by Friday.",
    "acme/.agents/memory/forge/shared/learnings.md": "# Learnings\n\nQuench in oil.",
    "acme/.agents/squads/forge/smith.md": "You shape iron.",
}
ZIPS = {"memory.zip": "nameless", "garden.zip": "zipped", "scout.zip": "export"}
IMPORTS = {
    "serena": "shop/.serena/memories",
    "camel case": "blog/memory-bank",
    "two headers": "synced",
    "notes in the index": "indexed",
    "two folders into a named agent": "left right --agent=both",
    "two folders": "north south",
    "subagents": "app/.claude/agent-memory",
    "nameless zip": "memory.zip",
    "zipped project": "garden.zip",
    "zipped export": "scout.zip",
    "tree": "acme",
}


def write_files(folder, changed=()):
    for path, content in (FILES | dict(changed)).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)
    for name, top in ZIPS.items():
        with zipfile.ZipFile(folder / name, "w") as archive:
            for file in sorted((folder / top).rglob("*")):
                archive.write(file, file.relative_to(folder / top))
