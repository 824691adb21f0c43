"""Personal and also-read memory. Every other row of the table is searched for their secrets too."""

from functools import partial

from onmyradar.agents.models import PERSONAL_NAME, AlsoRead, LoadSession
from onmyradar.memories.models import Memory
from tests.sharing.scene import (
    ALSO_READS,
    EDITS_MEMORY,
    OWNER,
    PERSON,
    READS_MEMORY,
    READS_PROMPT,
    SIGNED_IN,
)
from tests.sharing.table.effects import all_of, exists, gone
from tests.sharing.table.row import Row
from tests.sharing.table.tools import session_is_opened

tool = partial(Row, "TOOL")
api = partial(Row, "API")
theirs = partial(
    Row, at={"owner": "view-edit", "agent": PERSONAL_NAME, "session_id": "{personal_session}"}
)
in_own = partial(exists, Memory, agent__name=PERSONAL_NAME, agent__owner__username="{who}")

THEIRS = f"view-edit/{PERSONAL_NAME}"
OWN = {"xpersonalx": PERSON, "xownersx": OWNER}
BESIDE = OWN | {"xalsox": ALSO_READS}
LOAD = BESIDE | {"xpromptx": READS_PROMPT}
EVENT = {"agent": "owner/backend", "conversation": "c"}
FACT = {"action": "create", "name": "new", "type": "user", "description": "d", "body": "b"}


def was_given(facts):
    return Memory.objects.filter(use__arrivals=1).exists()


def hook(kind, **event):
    """Only those who have something beside the agent's memory get anything."""
    nothing_for = READS_PROMPT - PERSON - ALSO_READS
    data = EVENT | {"kind": kind, "left_out": ["reminder", "question"]} | event
    return api(
        "api-hook", READS_PROMPT, data, shows=BESIDE, effect=was_given, no_effect_for=nothing_for
    )


PERSONAL = [
    # Their pages
    *(
        theirs("GET", name, PERSON, shows="xpersonalx")
        for name in (
            "memories",
            "memory",
            "memory-rows",
            "memory-history",
            "review",
            "review-session",
        )
    ),
    theirs("GET", "review-undo", PERSON, shows="note · created this memory"),
    theirs("GET", "export", PERSON, {"download": 1}, shows="xpersonalx"),
    theirs("GET", "review-redact", PERSON, shows="every revision"),
    theirs("POST", "review-undo", PERSON, effect=in_own(name="note", deleted_at__isnull=False)),
    theirs(
        "POST",
        "memory-act",
        PERSON,
        {"action": "pin", "names": "note"},
        effect=in_own(name="note", pinned=True),
    ),
    *(
        theirs("POST", name, set(), shows={"not an agent": PERSON})
        for name in ("share-invite", "agent-delete")
    ),
    Row(
        "POST",
        "memory-act",
        EDITS_MEMORY,
        {"action": "move", "names": "xtwinx-one"},
        effect=all_of(
            in_own(name="xtwinx-one"), gone(Memory, agent__name="backend", name="xtwinx-one")
        ),
        no_effect_for=EDITS_MEMORY - OWNER,
    ),
    Row("POST", "agent-also-reads", OWNER, {"sources": ""}, effect=gone(AlsoRead)),
    Row("GET", "memories", READS_PROMPT, {"budget": 9000}, shows=BESIDE | {"Memory": READS_PROMPT}),
    Row("GET", "search", SIGNED_IN, {"q": "aside"}, shows=BESIDE | {"aside": SIGNED_IN}),
    # Tools
    tool(
        "load_agent", READS_PROMPT, {"agent": "owner/backend"}, shows=LOAD, effect=session_is_opened
    ),
    tool("load_agent", set(), {"agent": THEIRS}, shows={"You have no agent": SIGNED_IN}),
    tool(
        "agent_recall",
        READS_PROMPT,
        {"query": "aside findable"},
        shows=BESIDE | {"xmemoryx": READS_MEMORY, "only its briefs": READS_PROMPT - READS_MEMORY},
    ),
    tool(
        "agent_recall",
        READS_PROMPT,
        {"path": "src/aside.py"},
        shows=BESIDE | {"No memory": READS_PROMPT - ALSO_READS - PERSON},
    ),
    tool(
        "agent_recall",
        READS_PROMPT,
        {"scope": "personal"},
        shows=OWN | {"no personal memory yet": READS_PROMPT - PERSON - OWNER},
    ),
    tool("agent_recall", PERSON, {"scope": THEIRS}, shows="xpersonalx"),
    tool(
        "agent_recall",
        ALSO_READS,
        {"scope": "owner/xconventionsx"},
        shows="xalsox",
        also_to={"xconventionsx": SIGNED_IN},
    ),
    tool("agent_remember", READS_PROMPT, FACT | {"scope": "personal"}, effect=in_own(name="new")),
    tool(
        "agent_forget",
        PERSON | OWNER,
        {"name": "note", "reason": "r", "scope": "personal"},
        effect=in_own(name="note", deleted_at__isnull=False),
    ),
    # Hooks, and commands with a token
    api(
        "api-hook",
        READS_PROMPT,
        EVENT | {"kind": "start", "branch": "start"},
        shows=LOAD,
        effect=exists(LoadSession, user__username="{who}", branch="start"),
    ),
    hook(
        "prompt", prompt="Which quince, walnut, saffron, fennel, juniper and sorrel are kept aside?"
    ),
    hook("file", paths=["/app/src/aside.py"]),
    api("api-memory-query", SIGNED_IN, {"words": "aside"}, shows=BESIDE | {"documents": SIGNED_IN}),
    api("api-memory-read", PERSON, {"target": THEIRS}, shows="xpersonalx"),
    api("api-export", PERSON, {"agent": THEIRS}, shows="xpersonalx"),
]
