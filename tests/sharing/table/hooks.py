"""Each hook event after the start, which api.py has."""

from functools import partial

from onmyradar.agents.models import Given, GivenLoad, LoadSession, Tally
from tests.sharing.scene import EDITS_MEMORY, READS_MEMORY, READS_PROMPT
from tests.sharing.table.effects import exists
from tests.sharing.table.row import Row

hook = partial(Row, "API", "api-hook", READS_PROMPT)

EVENT = {"agent": "owner/backend", "conversation": "c", "branch": "topic"}
A_NOTE_ARRIVES = {
    "shows": {"xmemoryx": READS_MEMORY},
    "effect": exists(Given, session__user__username="{who}"),
    "no_effect_for": READS_PROMPT - READS_MEMORY,
}

HOOKS = [
    hook(
        EVENT | {"kind": "prompt", "prompt": "findable xmemoryx nowhere pay invoice"},
        **A_NOTE_ARRIVES,
    ),
    hook(EVENT | {"kind": "file", "paths": ["pay/invoice.py"]}, **A_NOTE_ARRIVES),
    hook(EVENT | {"kind": "command", "command": "make nothing"}, shows='"text": ""'),
    hook(
        EVENT | {"kind": "result", "command": "make", "paths": ["pay/invoice.py"]}, **A_NOTE_ARRIVES
    ),
    hook(
        EVENT | {"kind": "end"},
        shows='"text": ""',
        effect=exists(Tally, session__user__username="{who}"),
        no_effect_for=READS_PROMPT - EDITS_MEMORY,
    ),
    hook(
        EVENT | {"kind": "subagent"},
        shows="Memory rules",
        effect=exists(LoadSession, user__username="{who}", branch="topic"),
    ),
    hook(
        EVENT | {"kind": "resume"},
        shows={"xmemoryx": READS_MEMORY},
        effect=exists(LoadSession, user__username="{who}", branch="topic"),
    ),
    hook(
        EVENT | {"kind": "compact"},
        shows='"text": ""',
        effect=exists(GivenLoad, session__user__username="{who}"),
    ),
]
