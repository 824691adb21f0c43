"""Each command that acts as a user, with its effect or its subject.

The others are for whoever runs the server.
"""

from functools import partial
from pathlib import Path

from onmyradar.accounts.models import Token
from onmyradar.agents.models import Agent
from onmyradar.repositories.models import Repository
from tests.sharing.scene import (
    ADMIN,
    COMPANY,
    EDITS_MEMORY,
    OWNER,
    READS_MEMORY,
    READS_PROMPT,
    SIGNED_IN,
)
from tests.sharing.table.effects import exists, gone, layer, memory
from tests.sharing.table.row import Row
from tests.sharing.table.tools import APPENDED, LOAD, session_is_opened

command = partial(Row, "COMMAND")

FILE = str(Path(__file__).parents[2] / "transfer/forms/memory/wide.md")
CANNOT_LOAD = SIGNED_IN - READS_PROMPT
THE_NAME_THAT_WAS_TYPED = {"xsquadx": SIGNED_IN}

COMMANDS = [
    command("import", EDITS_MEMORY, [FILE, "--agent", "owner/backend"], effect=memory("wide")),
    command(
        "export",
        READS_PROMPT,
        ["{export_to}", "--agent", "owner/backend"],
        shows={"xpromptx": READS_PROMPT, "xmemoryx": READS_MEMORY},
    ),
    command(
        "export",
        COMPANY,
        ["{export_to}", "--company", "acme"],
        shows={"xlayerx": COMPANY, "xsiblingx": OWNER},
    ),
    command("load", READS_PROMPT, ["owner/backend"], shows=LOAD, effect=session_is_opened),
    command(
        "hook",
        SIGNED_IN,
        ["owner/backend"],
        shows=LOAD | {"loaded no memory": CANNOT_LOAD},
        effect=session_is_opened,
        no_effect_for=CANNOT_LOAD,
    ),
    command(
        "memory list", SIGNED_IN, [], shows={"common-note": SIGNED_IN, "xmemoryx": READS_MEMORY}
    ),
    command(
        "memory query",
        SIGNED_IN,
        ["findable"],
        shows={"common-note": SIGNED_IN, "xsiblingx": OWNER},
    ),
    command("memory read", READS_MEMORY, ["owner/backend"], shows=["xmemoryx", "xstatex"]),
    command(
        "memory write",
        EDITS_MEMORY,
        ["owner/backend", "Appended"],
        effect=memory("learnings", **APPENDED),
    ),
    command(
        "memory read",
        COMPANY,
        ["xsquadx"],
        shows={"xlayerx": COMPANY, "xsiblingx": OWNER},
        also_to=THE_NAME_THAT_WAS_TYPED,
    ),
    command(
        "memory write",
        COMPANY,
        ["xsquadx", "Appended"],
        effect=layer("learnings", **APPENDED),
        also_to=THE_NAME_THAT_WAS_TYPED,
    ),
    command(
        "repository add", ADMIN, ["/srv/other"], effect=exists(Repository, location="/srv/other")
    ),
    command("repository list", ADMIN, [], shows="/srv/app"),
    command("repository remove", ADMIN, ["/srv/app"], effect=gone(Repository, location="/srv/app")),
    command(
        "agent create",
        SIGNED_IN,
        ["new"],
        effect=exists(Agent, owner__username="{who}", name="new"),
    ),
    command(
        "agent list",
        SIGNED_IN,
        [],
        shows={"commons": SIGNED_IN, "owner/backend": READS_PROMPT, "sibling": OWNER},
    ),
    command(
        "token create",
        SIGNED_IN,
        [],
        effect=exists(Token, user__username="{who}", pk__gt="{token_id}"),
    ),
]
