"""Each POST, with its effect.

The few that only show something have a subject, and must change nothing.
"""

from functools import partial

from django.contrib.sessions.models import Session

from onmyradar.accounts.models import Connection, Invitation, Token, User
from onmyradar.agents.models import Agent, LoadSession
from onmyradar.briefs.models import Binding, Brief
from onmyradar.memories.models import Memory
from onmyradar.memories.models import Mention as NamedPath
from onmyradar.radars.models import Blip, Mention, Radar
from onmyradar.repositories.models import AgentLink, Repository
from onmyradar.review.models import Dismissal
from onmyradar.squads.models import Company, Seat, Squad
from onmyradar.transfer.models import Upload
from tests.sharing.scene import (
    ADMIN,
    COMPANY,
    EDITS_MEMORY,
    EDITS_PROMPT,
    FROZEN,
    MEMBERS,
    OWNER,
    READS_MEMORY,
    READS_PROMPT,
    SIGNED_IN,
)
from tests.sharing.table.effects import (
    all_of,
    brief,
    check_is_queued,
    exists,
    file_gone,
    file_holds,
    folder_is_opened,
    gone,
    layer,
    memory,
    memory_deleted,
    nothing_is_left_to_review,
    prompt,
)
from tests.sharing.table.row import Row

form = partial(Row, "POST")

NEW = {"name": "new"}
TEXT = {"description": "d", "body": "b", "type": "user", "base": 2}
FIRST_REVISION = {"revision": 1, "base": 2}
OTHER_REPOSITORY = {"location": "/srv/other", "branch": "main"}

SAVED = {"body": "b", "author__username": "{who}"}
MEMORY_AS_AT_FIRST = {"revision": 3, "body": "xmemoryx [[note]]"}
PROMPT_AS_AT_FIRST = {"revision": 3, "body": "xpromptx links [[note]]"}
LAYER_AS_AT_FIRST = {"revision": 3, "body__startswith": "Draft"}


def memory_action(action, name, effect, **more):
    return form("memory-act", EDITS_MEMORY, {"action": action, "names": name} | more, effect=effect)


def revert(noun, allowed, effect):
    return form("review-revert", allowed, {"changes": f"{{{noun}_change}}"}, effect=effect)


def dismissal(kind, allowed):
    data = {"kind": kind, "findings": f"{{{kind}_finding}}"}
    return form("review-dismiss", allowed, data, effect=exists(Dismissal, kind=kind))


FORMS = [
    form("logout", SIGNED_IN, effect=gone(Session, pk="{sign_in}")),
    form(
        "connect",
        SIGNED_IN,
        {"label": "new"},
        effect=exists(Token, user__username="{who}", label="new"),
    ),
    form("token-revoke", OWNER, effect=gone(Token, pk="{token_id}")),
    form("app-revoke", OWNER, effect=gone(Connection, pk="{connection_id}")),
    form("inbox", SIGNED_IN, effect=gone(Mention, user__username="{who}", is_read=False)),
    form("plain-preview", SIGNED_IN, {"body": "**bold**"}, shows="<strong>bold</strong>"),
    # Files
    form(
        "account-time-zone",
        SIGNED_IN,
        {"time_zone": "Asia/Tokyo"},
        effect=exists(User, username="{who}", time_zone="Asia/Tokyo"),
    ),
    form(
        "import",
        SIGNED_IN,
        {"files": b"Text"},
        effect=exists(Upload, user__username="{who}", pk__gt="{upload_id}"),
    ),
    form(
        "import-upload",
        OWNER,
        {"agent": "own", "plan": "{plan_key}"},
        shows="Imported into",
        effect=memory("uploaded", agent="own"),
    ),
    form("folder-new", ADMIN, NEW | {"body": "b"}, effect=file_holds("new.md", "b")),
    form(
        "folder-file",
        ADMIN,
        {"body": "b", "base": "{file_version}"},
        effect=file_holds("file.md", "b"),
    ),
    form("folder-reveal", ADMIN, effect=folder_is_opened),
    form("folder-import", ADMIN, effect=exists(Upload, user__username="admin")),
    form("folder-delete", ADMIN, effect=file_gone("file.md")),
    # Administration
    form("people", ADMIN, {"label": "new"}, effect=exists(Invitation, label="new")),
    form("person-active", ADMIN, effect=exists(User, username="view-none", is_active=False)),
    form("invitation-withdraw", ADMIN, effect=gone(Invitation, pk="{invitation_id}")),
    form(
        "repositories",
        ADMIN,
        OTHER_REPOSITORY,
        effect=exists(Repository, location="/srv/other", bindings=None),
    ),
    form(
        "repository",
        ADMIN,
        OTHER_REPOSITORY,
        effect=exists(Repository, location="/srv/other", pk="{repository_id}"),
    ),
    form(
        "repository-bind",
        ADMIN,
        {"brief": "{brief_id}", "paths": "src"},
        effect=exists(Binding, paths=["src"]),
    ),
    form(
        "repository-link",
        ADMIN,
        {"agent": "owner/backend", "unlink": 1},
        effect=gone(AgentLink, agent__name="backend"),
    ),
    form("repository-unbind", ADMIN, effect=gone(Binding, brief="{brief_id}")),
    form("repository-check", ADMIN, effect=check_is_queued),
    form("repository-remove", ADMIN, effect=gone(Repository, pk="{repository_id}")),
    # The agent and its prompt
    form("agent-new", SIGNED_IN, NEW, effect=exists(Agent, owner__username="{who}", name="new")),
    form(
        "agent-settings", OWNER, NEW, effect=exists(Agent, name="new", former_names__name="backend")
    ),
    form("agent-delete", OWNER, effect=exists(Agent, name="backend", deleted_at__isnull=False)),
    form(
        "agent-restore",
        OWNER,
        NEW,
        effect=exists(Agent, pk="{agent_id}", name="new", deleted_at=None),
    ),
    form(
        "prompt-lock",
        OWNER,
        {"locked": 1},
        effect=exists(Agent, name="backend", prompt_locked=True),
    ),
    form("prompt-edit", EDITS_PROMPT, TEXT, effect=prompt(**SAVED)),
    form("prompt-history", EDITS_PROMPT, FIRST_REVISION, effect=prompt(**PROMPT_AS_AT_FIRST)),
    form(
        "preview",
        READS_PROMPT,
        {"body": "**bold** [[note]]"},
        shows={"<strong>bold</strong>": READS_PROMPT, 'class="chip" href="/agents/': READS_MEMORY},
    ),
    # Memory
    form(
        "memories",
        READS_PROMPT,
        {"prompt": "xaskedx"},
        shows={"xaskedx": READS_MEMORY, "No memory shared with you": READS_PROMPT - READS_MEMORY},
    ),
    form("memory-new", EDITS_MEMORY, TEXT | NEW, effect=memory("new", **SAVED)),
    form("memory-edit", EDITS_MEMORY, TEXT, effect=memory("note", **SAVED)),
    form(
        "memory-stop-first",
        EDITS_MEMORY,
        TEXT | {"stops": "on", "commands": "rm -rf"},
        effect=memory("note", guarded_commands="rm -rf"),
    ),
    form(
        "memory-history", EDITS_MEMORY, FIRST_REVISION, effect=memory("note", **MEMORY_AS_AT_FIRST)
    ),
    form("document", EDITS_MEMORY, FIRST_REVISION, effect=memory("note", **MEMORY_AS_AT_FIRST)),
    form("memory-restore", EDITS_MEMORY, NEW, effect=memory("new", pk="{memory_id}")),
    form("memory-erase", OWNER, effect=gone(Memory, pk="{memory_id}")),
    form(
        "memory-paths",
        EDITS_MEMORY,
        {"mentions": "{mention_id}", "deliberate": 1},
        effect=exists(NamedPath, is_deliberate=True),
    ),
    form("memory-undo", EDITS_MEMORY, {"ids": "{memory_id}"}, effect=memory("gone")),
    memory_action("delete", "note", memory_deleted("note")),
    memory_action("pin", "note", memory("note", pinned=True)),
    memory_action("unpin", "xmemoryx", memory("xmemoryx", pinned=False)),
    memory_action("retype", "note", memory("note", type="user"), type="user"),
    memory_action("retype:reference", "note", memory("note", type="reference")),
    memory_action("copy", "note", memory("note", agent="commons"), to="admin/commons"),
    form(
        "memory-copy",
        READS_MEMORY,
        {"body": "b", "name": "New radar"},
        effect=exists(Blip, radar__name="New radar", source_memory__name="note", **SAVED),
    ),
    # Briefs
    form("brief-new", EDITS_PROMPT, TEXT | NEW, effect=brief("new", **SAVED)),
    form("brief-edit", EDITS_PROMPT, TEXT, effect=brief("deploy", **SAVED)),
    form("brief-rename", EDITS_PROMPT, NEW | {"base": 2}, effect=brief("new", pk="{brief_id}")),
    form(
        "brief-history", EDITS_PROMPT, FIRST_REVISION, effect=brief("deploy", **PROMPT_AS_AT_FIRST)
    ),
    form(
        "brief-freshness", EDITS_PROMPT, {"base": 2}, effect=brief("deploy", binding__baseline="")
    ),
    form(
        "brief-paths",
        EDITS_PROMPT,
        {"paths": "lib"},
        effect=brief("deploy", binding__paths=["lib"]),
    ),
    form("brief-delete", OWNER, {"typed_name": "deploy"}, effect=gone(Brief, pk="{brief_id}")),
    # Review
    form(
        "review-undo",
        EDITS_MEMORY | EDITS_PROMPT,
        shows={"xmemoryx": EDITS_MEMORY, "deploy": EDITS_PROMPT},
        effect=exists(
            LoadSession, pk="{session_id}", ended_at__isnull=False, changes__is_taken_back=True
        ),
    ),
    form(
        "review-keep",
        READS_PROMPT,
        {"up_to": "{memory_change}"},
        effect=nothing_is_left_to_review,
        no_effect_for=FROZEN,
    ),
    revert("memory", EDITS_MEMORY, memory("xmemoryx", **MEMORY_AS_AT_FIRST)),
    revert("brief", EDITS_PROMPT, brief("deploy", **PROMPT_AS_AT_FIRST)),
    revert("layer", COMPANY & READS_PROMPT, layer("goals", **LAYER_AS_AT_FIRST)),
    dismissal("duplicate", EDITS_MEMORY),
    dismissal("stale-brief", EDITS_PROMPT),
    dismissal("suspect", OWNER),
    form(
        "review-dismiss", EDITS_MEMORY, {"undo": 1}, effect=gone(Dismissal, agent__name="backend")
    ),
    form(
        "review-merge",
        EDITS_MEMORY,
        TEXT | {"winner": "note", "base-note": 2, "base-xmemoryx": 2},
        effect=all_of(memory("note", **SAVED), memory_deleted("xmemoryx")),
    ),
    form("memory-clear", OWNER, {"revision": 2}, effect=memory("note", suspect="")),
    form("review-redact", OWNER, {"string": "findable"}, shows="xmemoryx"),
    form("company-redact", OWNER, {"string": "findable"}, shows="xsquadx"),
    form(
        "review-redact",
        OWNER,
        {"string": "findable", "erase": 1, "keys": "memory{note_id}"},
        effect=memory("note", description="REDACTED xmemoryx"),
    ),
    form(
        "company-redact",
        OWNER,
        {"string": "findable", "erase": 1, "keys": "layer{goals_id}"},
        effect=layer("goals", body="REDACTED xlayerx"),
    ),
    # Radars
    form("radars", SIGNED_IN, NEW, effect=exists(Radar, owner__username="{who}", name="new")),
    form("radar", MEMBERS, {"body": "b"}, effect=exists(Blip, radar="{radar_id}", **SAVED)),
    form("radar-rename", OWNER, NEW, effect=exists(Radar, pk="{radar_id}", name="new")),
    form(
        "radar-members",
        OWNER,
        {"username": "admin"},
        effect=exists(Radar, name="Team", members__username="admin"),
    ),
    form(
        "radar-member-remove",
        MEMBERS,
        effect=gone(Radar, name="Team", members__username="view-none"),
    ),
    form("radar-delete", OWNER, effect=gone(Radar, pk="{radar_id}")),
    form("blip-edit", OWNER, {"body": "b"}, effect=exists(Blip, pk="{blip_id}", body="b")),
    form("blip-delete", OWNER, effect=gone(Blip, pk="{blip_id}")),
    # Squads
    form("squads", SIGNED_IN, NEW, effect=exists(Company, owner__username="{who}", name="new")),
    form("company", COMPANY, NEW, effect=exists(Squad, company="{company_id}", name="new")),
    form(
        "company-members",
        OWNER,
        {"username": "admin"},
        effect=exists(Company, members__username="admin"),
    ),
    form(
        "company-member-remove",
        {"owner", "view-none"},
        effect=gone(Company, members__username="view-none"),
    ),
    form("company-delete", OWNER, {"typed_name": "acme"}, effect=gone(Company, pk="{company_id}")),
    form("squad-delete", OWNER, {"typed_name": "xsquadx"}, effect=gone(Squad, name="xsquadx")),
    form(
        "squad",
        OWNER,
        {"agent": "owner/backend", "role": "worker"},
        effect=exists(Seat, agent__name="backend", role="worker"),
    ),
    form(
        "squad",
        OWNER,
        {"agent": "owner/backend", "remove": 1},
        effect=gone(Seat, agent__name="backend"),
    ),
    form("company-layer-edit", COMPANY, TEXT, effect=layer("strategy", **SAVED)),
    form(
        "company-layer-history",
        COMPANY,
        FIRST_REVISION,
        effect=layer("strategy", **LAYER_AS_AT_FIRST),
    ),
    form("squad-layer-edit", COMPANY, TEXT, effect=layer("goals", **SAVED)),
    form(
        "squad-layer-history", COMPANY, FIRST_REVISION, effect=layer("goals", **LAYER_AS_AT_FIRST)
    ),
    form("state-edit", EDITS_MEMORY, TEXT, effect=layer("state", **SAVED)),
    form("state-history", EDITS_MEMORY, FIRST_REVISION, effect=layer("state", **LAYER_AS_AT_FIRST)),
]
