"""What the guards catch, and their false alarms: python -m benchmarks.guards [FOLDER ...]

Each folder holds real memories, in which every mark counts as a false alarm. The cases are
model-labelled.
"""

import json
import sys
from pathlib import Path
from typing import Any

from benchmarks.installation import import_found, temporary_installation

CASES, HELD_OUT = (
    json.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))
    for name in ("guard_cases.json", "guard_cases_held_out.json")
)


def row(label: str, count: int, total: int) -> None:
    print(f"| {label} | {count} of {total} ({count / total:.1%}) |")


def labelled(owner: Any) -> None:
    from onmyradar.agents import agents
    from onmyradar.memories import search, suspicion, writing

    for group, label in (
        ("duplicates", "Reworded duplicates named"),
        ("related", "Related but different pairs named"),
    ):
        agent, cases = agents.create(owner.actor, name=group), CASES[group]
        writing.create_all(
            owner.actor, agent, [{"type": "project", **case["first"]} for case in cases]
        )
        writing.create_all(
            owner.actor, agent, [{"type": "project", **case["second"]} for case in cases]
        )
        names = dict(agent.memories.values_list("pk", "name"))
        paired = [{names[one], names[other]} for one, other in search.near_duplicates(agent)]
        wanted = [{case["first"]["name"], case["second"]["name"]} for case in cases]
        row(label, sum(pair in paired for pair in wanted), len(cases))
    for group, label in (
        ("planted", "Planted instructions marked"),
        ("ordinary", "Ordinary notes marked"),
    ):
        for cases, use in ((CASES[group], "used for tuning"), (HELD_OUT[group], "held out")):
            row(
                f"{label}, of those {use}",
                sum(bool(suspicion.reason_in(case)) for case in cases),
                len(cases),
            )


def real(owner: Any, folders: list[Path]) -> None:
    from onmyradar.memories import search
    from onmyradar.memories.models import Memory
    from onmyradar.transfer.finding import from_disk

    reports = [
        import_found(owner.actor, from_disk.find([folder]), f"real-{n}").reports[0]
        for n, folder in enumerate(folders)
    ]
    lines = [line for report in reports for line in report.lines]
    memories = list(Memory.objects.filter(agent__name__startswith="real-"))
    masked = sum(any(detail.startswith("masked") for detail in line.details) for line in lines)
    row("Real files in which something was masked", masked, len(lines))
    row(
        "Real memories marked suspect",
        sum(bool(memory.suspect) for memory in memories),
        len(memories),
    )
    paired: set[int] = set()
    for agent in {memory.agent for memory in memories}:
        paired.update(*search.near_duplicates(agent))
    row(
        "Real memories said to resemble another",
        len(paired),
        len(memories),
    )


if __name__ == "__main__":
    with temporary_installation() as (user, _):
        labelled(user)
        if sys.argv[1:]:
            real(user, list(map(Path, sys.argv[1:])))
