"""Each tool, with its effect or its subject.

Nobody anonymous gets past the bearer check, which tests/mcp covers.
"""

from functools import partial

from onmyradar.agents.models import LoadSession
from tests.sharing.scene import (
    COMPANY,
    EDITS_MEMORY,
    EDITS_PROMPT,
    FROZEN,
    READS_MEMORY,
    READS_PROMPT,
    RUNS_LATEST,
    SIGNED_IN,
)
from tests.sharing.table.effects import brief, layer, memory, memory_deleted
from tests.sharing.table.row import Row

tool = partial(Row, "TOOL")

NOBODY = set()
READS_SQUAD = COMPANY & READS_PROMPT
LOAD = {
    "xpromptx": READS_PROMPT,
    "xlaterx": RUNS_LATEST,
    "xmemoryx": READS_MEMORY,
    "xlayerx": READS_SQUAD,
}
SAVED = {"body": "b", "author__username": "{who}"}
APPENDED = {"body__contains": "Appended", "author__username": "{who}"}


def session_is_opened(facts):
    sessions = LoadSession.objects.filter(agent__name="backend", user=facts["person"])
    return sessions.exclude(pk__in=[facts["own_session"], facts["session_id"]]).exists()


TOOLS = [
    tool("list_agents", SIGNED_IN, shows={"admin/commons": SIGNED_IN, "4 memories": READS_MEMORY}),
    tool(
        "load_agent",
        READS_PROMPT,
        {"agent": "owner/backend", "briefs": ["deploy"]},
        shows=LOAD,
        effect=session_is_opened,
    ),
    # Memory
    tool("agent_recall", READS_MEMORY, shows=["xmemoryx", "xtwinx"]),
    tool(
        "agent_recall",
        READS_PROMPT,
        {"query": "findable"},
        shows={"xmemoryx": READS_MEMORY, "only its briefs": READS_PROMPT - READS_MEMORY},
    ),
    tool(
        "agent_recall",
        READS_MEMORY,
        {"name": "note"},
        shows=["xmemoryx", "Added to the note"],
        effect=memory("note", use__recalls=1),
    ),
    tool(
        "agent_recall", NOBODY, {"name": "xmemory"}, shows={"Did you mean xmemoryx": READS_MEMORY}
    ),
    tool(
        "agent_remember",
        EDITS_MEMORY,
        {"action": "create", "name": "new", "type": "user", "description": "d", "body": "b"},
        effect=memory("new", **SAVED),
    ),
    tool(
        "agent_remember",
        EDITS_MEMORY,
        {"action": "update", "name": "note", "revision": 2, "body": "b"},
        effect=memory("note", **SAVED),
    ),
    tool(
        "agent_remember",
        NOBODY,
        {"action": "update", "name": "note", "revision": 1, "body": "b"},
        shows={"Nothing was saved": EDITS_MEMORY},
    ),
    tool(
        "agent_remember",
        EDITS_MEMORY,
        {"action": "append", "name": "note", "body": "Appended"},
        effect=memory("note", body__startswith="xmemoryx", **APPENDED),
    ),
    tool(
        "agent_forget", EDITS_MEMORY, {"name": "note", "reason": "r"}, effect=memory_deleted("note")
    ),
    # Briefs
    tool(
        "get_agent_brief",
        READS_PROMPT,
        {"name": "deploy"},
        shows={"xlaterx": RUNS_LATEST, "xpromptx": FROZEN},
    ),
    tool(
        "save_agent_brief",
        EDITS_PROMPT,
        {"name": "deploy", "revision": 2, "body": "b"},
        effect=brief("deploy", **SAVED),
    ),
    tool(
        "save_agent_brief",
        EDITS_PROMPT,
        {"name": "new", "description": "d", "body": "b"},
        effect=brief("new", **SAVED),
    ),
    # Squads
    tool("squad_read", READS_SQUAD, {"layer": "goals"}, shows="xlayerx"),
    tool("squad_read", READS_MEMORY, {"layer": "state"}, shows="xstatex"),
    tool(
        "squad_read",
        READS_SQUAD | READS_MEMORY,
        {"query": "findable"},
        shows={"xlayerx": READS_SQUAD, "xstatex": READS_MEMORY},
    ),
    tool(
        "squad_write",
        READS_SQUAD,
        {"layer": "goals", "action": "append", "body": "Appended"},
        effect=layer("goals", **APPENDED),
    ),
    tool(
        "squad_write",
        NOBODY,
        {"layer": "goals", "action": "update", "revision": 9, "body": "b"},
        shows={"xlayerx": READS_SQUAD},
    ),
    tool(
        "squad_write",
        EDITS_MEMORY,
        {"layer": "state", "action": "append", "body": "Appended"},
        effect=layer("state", **APPENDED),
    ),
]
