"""The queue across agents, its cards, how each agent stands, and the remedies of its health."""

from functools import partial

from onmyradar.agents.models import Agent, Proposal
from onmyradar.review import changes
from tests.sharing.scene import (
    EDITS_MEMORY,
    FROZEN,
    OWNER,
    PROPOSER,
    READS_MEMORY,
    READS_PROMPT,
    RUNS_LATEST,
    SIGNED_IN,
)
from tests.sharing.table.effects import exists, memory, memory_deleted
from tests.sharing.table.row import Row

page, form = (partial(Row, how) for how in ("GET", "POST"))

CARD = {"changes": "{memory_change}"}
TEXT = {"description": "d", "body": "b", "base": 2}
STANDING = {"health finding": READS_MEMORY, "No memory shared": READS_PROMPT - READS_MEMORY}
SUSPECT = {"kind": "suspect", "findings": "{suspect_finding}"}
RELINK = {"token": "{nowhere_finding}", "key": "nowhere", "to": "xtwinx-one"}

adopted = memory("xmemoryx", from_owner=True)


def is_kept(facts):
    return facts["who"] in changes.keepers([facts["memory_change"]])[facts["memory_change"]]


SHOWN = {"shown": "{proposal_id}-1-0-0-0-0"}
approved = memory("xproposedx", words_author__username="edit-edit")

QUEUE = [
    page("review-proposal", OWNER | PROPOSER, shows="xproposedx is findable"),
    page("review-proposal", OWNER | PROPOSER, {"edit": 1}, shows="xproposedx is findable"),
    form("review-proposal", OWNER, SHOWN | {"action": "approve"}, effect=approved),
    form("review-proposal", OWNER, SHOWN | TEXT, effect=memory("xproposedx", body="b")),
    form(
        "review-proposal",
        OWNER | PROPOSER,
        SHOWN | {"action": "reject", "reason": "No"},
        effect=exists(Proposal, state="rejected", rejection="No"),
    ),
    form("review-approve", OWNER, SHOWN, effect=approved),
    form("review-first", OWNER, {"on": 1}, effect=exists(Agent, name="backend", review_first=True)),
    page(
        "queue",
        SIGNED_IN,
        shows={"riskiest first": SIGNED_IN, "xmemoryx": READS_MEMORY, "xlaterx": RUNS_LATEST},
    ),
    form("queue", SIGNED_IN, CARD, effect=is_kept, no_effect_for=SIGNED_IN - READS_MEMORY),
    page("review-card", READS_MEMORY, CARD | {"whole": 1}, shows="[[nowhere]]"),
    page("review-card", EDITS_MEMORY, CARD | {"edit": 1}, shows="Save and keep"),
    form("review-card", EDITS_MEMORY, CARD | TEXT, effect=memory("xmemoryx", body="b")),
    form("review-adopt", OWNER, CARD, effect=adopted),
    form("memory-adopt", OWNER, {"base": 2}, effect=adopted),
    form(
        "review-editors",
        OWNER,
        {"allowed": 1},
        effect=exists(Agent, name="backend", editors_settle=True),
    ),
    page("usage", READS_MEMORY, shows=["Deliveries, by moment", "xtwinx-one"]),
    page("agent-standing", READS_PROMPT, shows=STANDING),
    page(
        "health-count",
        READS_PROMPT,
        shows={"1": RUNS_LATEST - READS_MEMORY, "8": READS_MEMORY, "0": FROZEN},
    ),
    form("health-clear", OWNER, {"token": "{suspect_finding}"}, effect=memory("note", suspect="")),
    form(
        "health-extend",
        EDITS_MEMORY,
        {"token": "{expired_finding}", "until": "2999-01-01"},
        effect=memory("xtwinx-two", until="2999-01-01"),
    ),
    form("health-delete", EDITS_MEMORY, SUSPECT, effect=memory_deleted("note")),
    form(
        "health-keep",
        EDITS_MEMORY,
        {"keep": "{duplicate_finding} xtwinx-one"},
        effect=memory_deleted("xtwinx-two"),
    ),
    form(
        "health-relink",
        EDITS_MEMORY,
        RELINK,
        effect=memory("xmemoryx", body__contains="[[xtwinx-one]]"),
    ),
]
