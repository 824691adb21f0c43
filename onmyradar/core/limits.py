"""Every limit of the product. docs/reference.md lists them for users."""

NAME_CHARS = 64
DESCRIPTION_CHARS = 200
BODY_CHARS = 64_000
NOTE_CHARS = 500
WATCHED_BODY_CHARS = 500  # From here an update that drops half of a body is flagged.
TOOL_NAME_CHARS = 60

MEMORIES_PER_AGENT = 2_000
SELECTED_IDS = 2 * MEMORIES_PER_AGENT  # A selection may hold deleted memories too.
CACHE_BYTES = 80_000_000  # Each worker caches this much of what loads and searches read.
ALSO_READ_AGENTS = 4
SESSION_CHANGES_PER_HOUR = 120
SESSION_IDLE_DAYS = 30  # After which one that changed nothing is erased.
RESTORE_DAYS = 30
RETRY_MINUTES = 10  # For how long a session's repeated write is taken for a retry.
RANKED_CHANGES = 500
COUNTED_CHANGES = 99  # Of each agent, in the sidebar.
ACTIVITY_DAYS = 14
UNUSED_DAYS = 90
REDACT_MIN_CHARS = 4

BRIEF_BYTES = 16_384
BRIEFS_PER_AGENT = 20
BRIEF_REVISIONS_PER_DAY = 40

BRANCH_CHARS = 200
PATH_CHARS = 1_000
PATHS_PER_MEMORY = 1_000  # How many of those that it names are followed.
PATHS_PER_BINDING = 50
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
TASK_CHARS = 4_000  # The most of a load that is kept for its task.
TASK_MEMORIES = 5
CUT_REPLY_SIZE = (
    39_000  # Codex keeps about 40,000 bytes of a tool's reply, and Gemini CLI 40,000 characters.
)
COPILOT_REPLY_SIZE = 20_000  # Copilot moves a tool's reply of over 20,480 bytes to a file.
HOOK_CHARS = 10_000  # What Claude Code keeps of a hook's output.
HOOK_PARTS = 8  # How many of Claude Code's hooks share a load.
WHOLE_LOAD_SIZE = 400_000  # For a client that keeps a hook's output of any size.
HOOK_SECONDS = 0.75  # For how long the hook of a prompt or a file waits for the server.
HOOK_START_SECONDS = 10
HOOK_NOTES_CHARS = 2_000
HOOK_MEMORIES = 3
HOOK_PROMPT_CHARS = 2_000  # Only so much of a prompt leaves the hook.
HOOK_PATHS = 5

RECALL_DEFAULT = 10
RECALL_MAX = 100
RECALL_NAMES = 20
RECALL_PASSAGES = 3
PASSAGE_CHARS = 700
LONG_BODY_CHARS = 2_000  # From here a search says how long a memory is.
QUERY_CHARS = 500
QUERY_WORDS = 24

USERNAME_CHARS = 40
TOKEN_LABEL_CHARS = 80
TOKEN_DAYS = 3_650
PASSWORD_MIN_CHARS = 8
SIGN_IN_ATTEMPTS = 5
SIGN_IN_PAUSE_MINUTES = 15
INVITATION_USES = 100
INVITATION_DAYS = 7
LOGIN_WAIT_MINUTES = 10  # For how long `onmyradar login` waits for the browser.
LOGIN_CODE_MINUTES = 2
APP_TOKEN_HOURS = 8
APP_IDLE_DAYS = 90
APP_REFRESH_GRACE_MINUTES = 5  # For how long a refresh token still works after its first use.
APP_METADATA_BYTES = 16_384
UNAPPROVED_APPS = 1_000

REQUEST_BYTES = 4 * 1024 * 1024
FORM_REPLY_MINUTES = 60  # For how long a form that is sent again gets its first reply.
RENDER_SECONDS = 1.2
PAGE_RENDER_SECONDS = 2

FRONTMATTER_CHARS = 32_000
FRONTMATTER_KEYS = 500
IMPORT_FILES = 5_000
IMPORT_BYTES = 50 * 1024 * 1024
IMPORT_FILE_BYTES = 5 * 1024 * 1024
# What a full agent's export can hold, at four bytes a character.
EXPORT_BYTES = 4 * MEMORIES_PER_AGENT * (BODY_CHARS + 2 * FRONTMATTER_CHARS)
PROJECT_DEPTH = 6  # How many folders deep a project is searched for memory and rules.
UPLOAD_BYTES = IMPORT_BYTES + REQUEST_BYTES  # Room for the form around the files.
SENT_IMPORT_BYTES = UPLOAD_BYTES * 4 // 3  # The command sends the files in Base64.
UPLOAD_MINUTES = 60
EDITED_FILE_BYTES = 1024 * 1024
FILE_NAME_CHARS = 80
EDITS_ALIGNED = 20_000  # A passage of a local file with more edits than this is written anew.
OPENER_SECONDS = 3  # For how long a file manager may take to say that it failed.
WORKSPACE_FILE_BYTES = 64_000

CHECKS_AT_ONCE = 8
JOB_RETRY_SECONDS = 10
