"""Each GET, with its subject.

The pane must show it too, so nothing in the sidebar can stand in for it.
"""

from functools import partial

from onmyradar.radars.models import Mention
from tests.sharing.scene import (
    ADMIN,
    COMPANY,
    CREW,
    EDITS_MEMORY,
    EDITS_PROMPT,
    EVERYONE,
    FROZEN,
    MEMBERS,
    OWNER,
    READS_MEMORY,
    READS_PROMPT,
    RUNS_LATEST,
    SHARED,
    SIGNED_IN,
)
from tests.sharing.table.effects import exists
from tests.sharing.table.row import Row

page = partial(Row, "GET")

PROMPT_ONLY = READS_PROMPT - READS_MEMORY
REVISION_THAT_RUNS = {"xlaterx": RUNS_LATEST, "xpromptx": FROZEN}
CHANGES = {
    "Appended to xmemoryx": READS_MEMORY,
    "xlaterx": RUNS_LATEST,
    "xlayerx": COMPANY & READS_PROMPT,
}

IN_NO_COMPANY = SIGNED_IN - COMPANY - CREW
FOUND_IN_THE_AGENT = {"xmemoryx": READS_MEMORY, "All agents": READS_PROMPT}

PAGES = [
    page("healthz", EVERYONE, shows="ok"),
    page("login", EVERYONE, shows={"Password": {"anonymous"}, "Redirects to /agents/.": SIGNED_IN}),
    page("join", EVERYONE, shows="admin has invited you"),
    page("login-link", EVERYONE, at={"secret": "{sign_in_link}"}, shows="Sign in as stranger?"),
    # This server has no provider. accounts/test_single_sign_on.py tries them with one.
    page("sso-start", EVERYONE, shows="Redirects to /login/."),
    page("sso-callback", EVERYONE, shows="Redirects to /login/."),
    page("sso-finish", EVERYONE, shows="Redirects to /login/."),
    page("home", SIGNED_IN, shows="Redirects to /agents/."),
    page("account", SIGNED_IN, shows=["Signed in as {who}", "Change password"]),
    page("connect", SIGNED_IN, shows={"http://testserver/mcp": SIGNED_IN, "xtokenx": OWNER}),
    page("connect-status", SIGNED_IN, shows={"Token of {who}": SIGNED_IN, "xtokenx": OWNER}),
    page("inbox", SIGNED_IN, shows={"Hello all": SIGNED_IN, "owner/backend": {"pending"}}),
    page("agents", SIGNED_IN, shows={"commons": SIGNED_IN, "4 memories": READS_MEMORY}),
    page("agent-new", SIGNED_IN, shows="Create agent"),
    page(
        "search",
        SIGNED_IN,
        {"q": "findable"},
        shows={"common-note": SIGNED_IN, "xmemoryx": READS_MEMORY},
    ),
    page(
        "search",
        READS_PROMPT,
        {"q": "findable", "agent": "owner/backend"},
        shows=FOUND_IN_THE_AGENT,
    ),
    page(
        "jump",
        SIGNED_IN,
        {"q": "o"},
        shows={"commons": SIGNED_IN, "xmemoryx": READS_MEMORY, "deploy": READS_PROMPT},
    ),
    # Files
    page("import", SIGNED_IN, shows="Markdown files or a zip"),
    page("import-upload", OWNER, {"agent": "own"}, shows="Reading 1 file"),
    page("export", READS_PROMPT, shows="Download zip"),
    page(
        "export",
        READS_PROMPT,
        {"download": 1},
        shows={"xpromptx": READS_PROMPT, "xmemoryx": READS_MEMORY},
    ),
    page("folders", ADMIN, shows="my_app"),
    page("folder", ADMIN, shows="will not know of it: file.md"),
    page("folder-rows", ADMIN, shows="file.md not in index"),
    page("folder-new", ADMIN, shows="Create file"),
    page("folder-file", ADMIN, shows="xfilex"),
    # Administration
    page("people", ADMIN, shows=["Invite someone", "stranger"]),
    page("repositories", ADMIN, shows="/srv/app"),
    page("repository", ADMIN, shows=["/srv/app", "owner/backend · deploy"]),
    # The agent and its prompt
    page(
        "agent",
        READS_PROMPT,
        shows={
            "Redirects to /agents/owner/backend/memory/.": READS_MEMORY,
            "Redirects to /agents/owner/backend/prompt/.": PROMPT_ONLY,
        },
    ),
    page("agent-settings", OWNER, shows=["Name and description", 'value="backend"']),
    page("prompt", READS_PROMPT, shows=REVISION_THAT_RUNS),
    page("prompt-edit", EDITS_PROMPT, shows=["xlaterx", "Save as r3"]),
    page(
        "prompt-history",
        READS_PROMPT,
        shows={"Prompt / History": READS_PROMPT} | REVISION_THAT_RUNS,
    ),
    page("prompt-history", RUNS_LATEST, {"from": 2, "to": 1}, shows="xpromptx xlaterx links"),
    # Memory
    page(
        "memories",
        READS_PROMPT,
        shows={"xmemoryx": READS_MEMORY, "No memory shared with you": PROMPT_ONLY},
    ),
    page("memory", READS_MEMORY, shows=["findable xmemoryx", "Added to the note"]),
    page("memory-deleted", READS_MEMORY, shows="gone findable xmemoryx"),
    page("memory-restore", READS_MEMORY, shows=["gone deleted", "xmemoryx"]),
    page("memory-copy", READS_MEMORY, shows=["Post blip", "Added to the note"]),
    page("memory-rows", READS_MEMORY, {"q": "findable"}, shows=["2 matches", "4 memories"]),
    page("memory-rows", READS_MEMORY, {"offset": 1}, shows="findable xmemoryx"),
    page("memory-rows", READS_MEMORY, {"mark": "pinned", "sort": "use"}, shows="findable xmemoryx"),
    page("memory-rows", READS_MEMORY, {"mark": "cut"}, shows="No memory matches"),
    page("memory-completions", READS_MEMORY, {"q": "x"}, shows='"name": "xmemoryx"'),
    page(
        "memory-history",
        READS_MEMORY,
        {"from": 1, "to": 2},
        shows=["note / History", "Added to the note"],
    ),
    page(
        "document",
        READS_MEMORY,
        {"from": 1, "to": 2},
        shows=["note / History", "Added to the note"],
    ),
    page("memory-new", EDITS_MEMORY, shows="Add memory"),
    page("memory-edit", EDITS_MEMORY, shows=["Added to the note", "Save as r3"]),
    page("memory-stop-first", EDITS_MEMORY, shows="Try a command"),
    # Briefs
    page(
        "briefs",
        READS_PROMPT,
        shows={"deploy (r2) — xlaterx": RUNS_LATEST, "deploy (r1) — xpromptx": FROZEN},
    ),
    page("brief-rows", READS_PROMPT, shows=REVISION_THAT_RUNS),
    page("brief", READS_PROMPT, shows=REVISION_THAT_RUNS),
    page(
        "brief-history", READS_PROMPT, shows={"deploy / History": READS_PROMPT} | REVISION_THAT_RUNS
    ),
    page("brief-history", RUNS_LATEST, {"from": 1, "to": 2}, shows="Description xpromptx xlaterx"),
    page(
        "brief-freshness",
        READS_PROMPT,
        shows={"2 commits behind": RUNS_LATEST, "Only the newest": FROZEN},
    ),
    page("brief-paths", EDITS_PROMPT, shows="Save paths"),
    page("brief-new", EDITS_PROMPT, shows="Add brief"),
    page("brief-edit", EDITS_PROMPT, shows=["xlaterx", "Save as r3"]),
    page("brief-rename", EDITS_PROMPT, shows="Rename deploy"),
    page("brief-delete", OWNER, shows="Delete deploy"),
    # Review
    page("review", READS_PROMPT, shows=CHANGES | {"Nothing to review": FROZEN}),
    page(
        "review",
        READS_PROMPT,
        {"all": 1},
        shows={
            "Claude Code for owner": RUNS_LATEST,
            "3 changes": OWNER,
            "Nothing to review": FROZEN,
        },
    ),
    page("review-session", RUNS_LATEST, shows=CHANGES),
    page(
        "review-undo",
        EDITS_MEMORY | EDITS_PROMPT,
        shows={
            "Undo this session?": EDITS_MEMORY | EDITS_PROMPT,
            "xmemoryx": EDITS_MEMORY,
            "deploy": EDITS_PROMPT,
        },
    ),
    page(
        "review-health",
        READS_PROMPT,
        shows={
            "xmemoryx Links to nowhere": READS_MEMORY,
            "2 commits behind": RUNS_LATEST,
            "Nothing needs": FROZEN,
        },
    ),
    page(
        "review-merge",
        EDITS_MEMORY,
        shows=["Merge two memories", "Added to the note", "[[nowhere]]"],
    ),
    page("review-redact", OWNER, shows="every revision of this agent’s memories"),
    page("company-redact", OWNER, shows="every revision of this company’s layers"),
    # Sharing
    page(
        "sharing",
        READS_PROMPT,
        shows={"edit-view Follows updates": OWNER, "owner shares this agent with you": SHARED},
    ),
    page(
        "share-updates",
        READS_PROMPT,
        shows={"xlaterx": FROZEN, "You run the newest prompt and briefs": RUNS_LATEST},
        also_to={"xlaterx": FROZEN},
    ),
    page("invitation", {"pending"}, shows=["Invitation to owner/backend", "xpromptx xlaterx"]),
    # Radars
    page("radars", SIGNED_IN, shows={"Lobby": SIGNED_IN, "Team owner, view-none": MEMBERS}),
    page("radar", MEMBERS, shows=["New blip", "xblipx"]),
    page(
        "blip",
        MEMBERS,
        shows=["Team / Blip", "xblipx"],
        effect=exists(Mention, blip="{blip_id}", user__username="{who}", is_read=True),
        no_effect_for=OWNER,
    ),
    page("radar-members", MEMBERS, shows=["Team / Members", "view-none"]),
    page("blip-edit", OWNER, shows=["Edit blip", "xblipx"]),
    # Squads
    page(
        "squads",
        SIGNED_IN,
        shows={"xsquadx": COMPANY, "crew": CREW, "Create your first company": IN_NO_COMPANY},
    ),
    page("company", COMPANY, shows=["xsquadx", "view-view"]),
    page("company-export", COMPANY, shows={"xlayerx": COMPANY, "xsiblingx": OWNER}),
    page("company-export-preview", COMPANY, shows=["acme / Export", "Download zip"]),
    page("squad", COMPANY, shows=["acme / xsquadx", "goals squad"]),
    page("squad", COMPANY, {"agent": "owner/sibling"}, shows="feedback squad not for a scanner"),
    page("company-layer", COMPANY, shows=["acme · strategy", "xlayerx"]),
    page("company-layer-edit", COMPANY, shows=["Edit strategy", "xlayerx"]),
    page("company-layer-history", COMPANY, shows=["strategy / History", "xlayerx"]),
    page("squad-layer", COMPANY, shows=["acme/xsquadx · goals", "xlayerx"]),
    page("squad-layer-edit", COMPANY, shows=["Edit goals", "xlayerx"]),
    page("squad-layer-history", COMPANY, shows=["goals / History", "xlayerx"]),
    page("state", READS_MEMORY, shows="findable xstatex"),
    page("state-edit", EDITS_MEMORY, shows=["Edit state", "xstatex"]),
    page("state-history", READS_MEMORY, shows=["state / History", "xstatex"]),
]
