"""Holds every limit of the product. docs/reference.md lists them for users."""

NAME_CHARS = 64
DESCRIPTION_CHARS = 200
BODY_CHARS = 64_000
NOTE_CHARS = 500
WHEN_PHRASES = 5
WHEN_PHRASE_CHARS = 200
GUARDED_COMMANDS = 10
GUARDED_COMMAND_CHARS = 200
# An update that drops over half of a body of at least this length is flagged.
WATCHED_BODY_CHARS = 500
TOOL_NAME_CHARS = 60

MEMORIES_PER_AGENT = 2_000
SELECTED_IDS = 2 * MEMORIES_PER_AGENT  # A selection may hold deleted memories too.
CACHE_BYTES = 80_000_000  # Each worker caches this much of what loads and searches read.
ALSO_READ_AGENTS = 4
SESSION_CHANGES_PER_HOUR = 120
# After this many idle days, a session that changed nothing is erased.
SESSION_IDLE_DAYS = 30
RESTORE_DAYS = 30
# A session's repeated write is taken for a retry for this long.
RETRY_MINUTES = 10
RANKED_CHANGES = 500
# The sidebar counts at most this many changes for each agent.
DELIVERY_DAYS = 90
UNSAVED_DELIVERIES = 100_000  # A worker keeps so many while the database cannot take them.
USAGE_WEEKS = 12
DECIDED_PROPOSAL_DAYS = 90
REJECTIONS_IN_A_LOAD = 5
COUNTED_CHANGES = 99
ACTIVITY_DAYS = 14
UNUSED_DAYS = 90
REDACT_MIN_CHARS = 4

BRIEF_BYTES = 16_384
BRIEFS_PER_AGENT = 20
BRIEF_REVISIONS_PER_DAY = 40

BRANCH_CHARS = 200
PATH_CHARS = 1_000
# At most this many of the paths that a memory names are followed.
PATHS_PER_MEMORY = 1_000
PATHS_PER_BINDING = 50
# At most this many of the identifiers in a memory or brief are followed.
IDENTIFIERS_PER_TEXT = 1_000
IDENTIFIER_CHARS = 120
VALUES_PER_IDENTIFIER = 20
VALUE_CHARS = 80
# A larger file is taken to be data, and not code.
CODE_FILE_BYTES = 1_000_000
# A check looks at each of the latest commits. It reads older ones in runs.
COMMITS_FOLLOWED = 200
# A memory that cites a new identifier brings the next check forward to this.
CHECK_SOON_SECONDS = 30
UNMERGED_DAYS = 30
CAUSES_LISTED = 10
COMMITS_LISTED = 50
COMMITS_IN_A_REPLY = 10
COMMIT_PATHS_LISTED = 20
CHECK_MINUTES = 15
GIT_SECONDS = 20
GIT_FETCH_SECONDS = 600

BUDGET_DEFAULT = 32_000
BUDGET_MIN = 2_000
BUDGET_MAX = 96_000
BYTES_PER_TOKEN = 4
LOAD_MIN_CHARS = 3_000
# At most this much of a load is set aside for its task.
TASK_CHARS = 4_000
TASK_MEMORIES = 5
# Codex keeps about 40,000 bytes of a tool's reply, and Gemini CLI 40,000 characters.
CUT_REPLY_SIZE = 39_000
COPILOT_REPLY_SIZE = 20_000  # Copilot moves a tool's reply of over 20,480 bytes to a file.
HOOK_CHARS = 10_000  # Claude Code keeps this much of a hook's output.
HOOK_PARTS = 8  # This many of Claude Code's hooks share a load.
WHOLE_LOAD_SIZE = 400_000  # This applies to a client that keeps a hook's output of any size.
HOOK_SECONDS = 0.75  # A hook that brings no load waits this long for the server.
HOOK_START_SECONDS = 10
HOOK_NOTES_CHARS = 2_000
HOOK_MEMORIES = 3
HOOK_PROMPT_CHARS = 2_000  # Only so much of a prompt leaves the hook.
HOOK_COMMAND_CHARS = 8_000
HOOK_OUTPUT_CHARS = 4_000
HOOK_PATHS = 5
PROMPTS_PER_REMINDER = 4
TURNS_PER_QUESTION = 10
STEPS_WITHOUT_A_SAVE = 30  # This many commands and edits are "much work".
FAILING_COMMANDS = 20  # A conversation waits for this many failed commands to work.

RECALL_DEFAULT = 10
RECALL_MAX = 100
RECALL_NAMES = 20
RECALL_PASSAGES = 3
PASSAGE_CHARS = 700
# A search result gives a memory's length if its body is this long.
LONG_BODY_CHARS = 2_000
QUERY_CHARS = 500
QUERY_WORDS = 24

USERNAME_CHARS = 40
TOKEN_LABEL_CHARS = 80
TOKEN_DAYS = 3_650
PASSWORD_MIN_CHARS = 8
SIGN_IN_ATTEMPTS = 5
SIGN_IN_PAUSE_MINUTES = 15
SIGN_IN_LINK_MINUTES = 15
SSO_PROVIDER_SECONDS = 5
SSO_DISCOVERY_MINUTES = 5
SSO_CLOCK_SECONDS = 60  # The provider's clock may differ from ours by this much.
SSO_ATTEMPT_MINUTES = 15
SSO_ATTEMPTS_AT_ONCE = 10
SSO_CLAIM_CHARS = 255
INVITATION_USES = 100
INVITATION_DAYS = 7
# `onmyradar login` waits this long for the browser.
LOGIN_WAIT_MINUTES = 10
LOGIN_CODE_MINUTES = 2
APP_TOKEN_HOURS = 8
APP_IDLE_DAYS = 90
# A refresh token still works for this long after its first use.
APP_REFRESH_GRACE_MINUTES = 5
APP_METADATA_BYTES = 16_384
UNAPPROVED_APPS = 1_000

REQUEST_BYTES = 4 * 1024 * 1024
# For this long, a form that is sent again gets its first reply.
FORM_REPLY_MINUTES = 60
RENDER_SECONDS = 1.2
PAGE_RENDER_SECONDS = 2

FRONTMATTER_CHARS = 32_000
FRONTMATTER_KEYS = 500
IMPORT_FILES = 5_000
IMPORT_BYTES = 50 * 1024 * 1024
IMPORT_FILE_BYTES = 5 * 1024 * 1024
# A full agent's export can hold this much, at four bytes a character.
EXPORT_BYTES = 4 * MEMORIES_PER_AGENT * (BODY_CHARS + 2 * FRONTMATTER_CHARS)
PROJECT_DEPTH = 6  # A project is searched this many folders deep for memory and rules.
UPLOAD_BYTES = IMPORT_BYTES + REQUEST_BYTES  # This leaves room for the form around the files.
SENT_IMPORT_BYTES = UPLOAD_BYTES * 4 // 3  # The command sends the files in Base64.
UPLOAD_MINUTES = 60
EDITED_FILE_BYTES = 1024 * 1024
FILE_NAME_CHARS = 80
EDITS_ALIGNED = 20_000  # A passage of a local file with more edits than this is written anew.
# A file manager has this long to say that it failed.
OPENER_SECONDS = 3
WORKSPACE_FILE_BYTES = 64_000

DIGEST_HOUR = 9  # This is in the owner's time zone.
DIGEST_NAMES = 5  # A digest gives this many names in each list.
DIGEST_SEND_SECONDS = 10
DESTINATIONS_AT_ONCE = 4
DESTINATION_ADDRESS_CHARS = 2_000

CHECKS_AT_ONCE = 8
JOB_RETRY_SECONDS = 10
