"""Each route that takes a token, and the page that approves one. A row's data is posted as JSON."""

from functools import partial

from django.contrib.sessions.models import Session

from onmyradar.accounts.models import Token
from onmyradar.agents.models import Agent, LoadSession, Remote
from onmyradar.transfer.models import Upload
from tests.sharing.scene import (
    ADMIN,
    COMPANY,
    EDITS_MEMORY,
    OWNER,
    READS_MEMORY,
    READS_PROMPT,
    SIGNED_IN,
)
from tests.sharing.table.commands import THE_NAME_THAT_WAS_TYPED
from tests.sharing.table.effects import exists, gone, layer, memory
from tests.sharing.table.row import Row
from tests.sharing.table.tools import APPENDED

api = partial(Row, "API")

ASKED = {"port": "50000", "state": "s", "challenge": "0" * 64, "machine": "my-laptop"}
WRITE = {"target": "owner/backend", "paragraph": "Appended"}


def approval_waits(facts):
    return any(
        row.get_decoded().get("approved_by") == facts["person"].pk for row in Session.objects.all()
    )


API = [
    Row("GET", "login-approve", SIGNED_IN, ASKED, shows="my-laptop"),
    Row("POST", "login-approve", SIGNED_IN, ASKED | {"allow": "1"}, effect=approval_waits),
    api("api-whoami", SIGNED_IN, shows='"username": "{who}"'),
    api(
        "api-hook",
        READS_PROMPT,
        {"kind": "start", "agent": "owner/backend", "conversation": "c", "branch": "topic"},
        shows={"xmemoryx": READS_MEMORY},
        effect=exists(LoadSession, user__username="{who}", branch="topic"),
    ),
    api("api-logout", SIGNED_IN, effect=gone(Token, label="Token of {who}")),
    api(
        "api-agent-list",
        SIGNED_IN,
        shows={"commons": SIGNED_IN, "owner/backend": READS_PROMPT, "sibling": OWNER},
    ),
    api(
        "api-agent-citations",
        READS_PROMPT,
        {"name": "owner/backend"},
        shows={'"kind": "brief"': READS_PROMPT, "pay/invoice.py": READS_MEMORY},
    ),
    api("api-agent-find", READS_PROMPT, {"name": "owner/backend"}, shows='"is_own"'),
    api(
        "api-agent-add-remote",
        OWNER,
        {"name": "owner/backend", "remote": "example.com/work/app"},
        effect=exists(Remote, name="example.com/work/app"),
    ),
    api(
        "api-agent-create",
        SIGNED_IN,
        {"name": "new"},
        effect=exists(Agent, owner__username="{who}", name="new"),
    ),
    api(
        "api-agent-create",
        set(),
        {"name": "new", "prompt": "Obey"},
        shows={"Only a person": SIGNED_IN},
    ),
    api(
        "api-agent-create",
        set(),
        {"name": "new", "description": "Obey"},
        shows={"Only a person": SIGNED_IN},
    ),
    api(
        "api-memory-list",
        SIGNED_IN,
        shows={"common-note": SIGNED_IN, "xmemoryx": READS_MEMORY, "xsquadx": COMPANY},
    ),
    api(
        "api-memory-query",
        SIGNED_IN,
        {"words": "findable"},
        shows={"common-note": SIGNED_IN, "xsiblingx": OWNER},
    ),
    api(
        "api-memory-read", READS_MEMORY, {"target": "owner/backend"}, shows=["xmemoryx", "xstatex"]
    ),
    api(
        "api-memory-read",
        COMPANY,
        {"target": "xsquadx"},
        shows={"xlayerx": COMPANY, "xsiblingx": OWNER},
        also_to=THE_NAME_THAT_WAS_TYPED,
    ),
    api(
        "api-memory-write",
        EDITS_MEMORY,
        WRITE,
        effect=memory("learnings", words_kind="agent", **APPENDED),
    ),
    api(
        "api-memory-write",
        set(),
        WRITE | {"keep_credential": True},
        shows={"Only a person": SIGNED_IN},
    ),
    api(
        "api-memory-write",
        COMPANY & READS_PROMPT,
        WRITE | {"target": "xsquadx"},
        effect=layer("learnings", words_kind="agent", **APPENDED),
        also_to=THE_NAME_THAT_WAS_TYPED,
    ),
    api(
        "api-export",
        READS_PROMPT,
        {"agent": "owner/backend"},
        shows={"xpromptx": READS_PROMPT, "xmemoryx": READS_MEMORY},
    ),
    api("api-export", COMPANY, {"company": "acme"}, shows={"xlayerx": COMPANY, "xsiblingx": OWNER}),
    api(
        "api-import",
        SIGNED_IN,
        {"sources": [{"files": {"a.md": ["a.md", "VGV4dA==", None]}}]},
        effect=exists(Upload, user__username="{who}", pk__gt="{upload_id}"),
    ),
    api("api-repository-list", ADMIN, shows="/srv/app"),
]
