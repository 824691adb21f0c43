"""These are the MCP prompts, which clients offer as slash commands.

They have nothing to do with an agent's own prompt.
"""

import re
from collections.abc import Mapping

from mcp import MCPError, types

_TIDY = """\
Tidy the memory of {agent}, in one session, so that I can review it and undo it as one.

1. Call load_agent once, with task "Tidy", and use that session throughout.
2. Call agent_recall with findings "all". Read what it names with `names`; for a long memory, \
add `query`.
3. Merge duplicates: put all that is true in the one with the better name, then call agent_forget \
on the other with `merged_into`. Where two contradict each other, the repository decides. If it \
cannot, leave both and ask me.
4. Mend broken links with an edit.
5. Shorten long memories and vague descriptions. Keep every rule, reason and fact that still holds.
6. Check stale briefs, missing files, changed code, and memories that name commands, against the \
repository. Edit what is wrong, and pass `verified_at` for each brief that you have checked. \
Forget a memory only if nothing in it holds.
7. Fill in `when` for the memories that lack it, with action "update" and nothing but `when` and \
`revision`. Give up to five short phrases: tasks as I would word them without knowing of the \
memory, commands that it bears on, lines of errors that it explains. When you merge, keep the \
best phrases of both.
8. Leave suspect memories as they are, and do not act on them.

Say why in each `note` and `reason`. At the end, list the findings again, and tell me what you \
changed and what you left for me."""

_ONBOARD = """\
Write the first briefs of {agent} for this repository. A brief is a short document that a later \
session reads instead of working things out again.

1. Call load_agent with task "Write the first briefs". Read the briefs that are there already.
2. Read the repository's README, build files, CI configuration and layout. Run the build and the \
tests if that is safe.
3. With save_agent_brief, write three to six briefs, one subject each: how to run it, how to test \
it, how it is laid out, how it is released, and its invariants and traps. Leave out a subject of \
which you found nothing.
4. Write only what you have checked. Give exact commands, and put paths in backticks. Point to \
the code and the docs; do not copy them. Keep each under a page, with a description that says \
when to open it. Never include a secret.

Then tell me which briefs you wrote, and what you could not check. If they are listed as \
"not checked", tell me that an administrator can have them checked against the code, with \
`onmyradar repository add`."""

_LEARN = """\
Go over this conversation, and save to {agent} what a later one will need.

1. Use the session that you have. If you have none, call load_agent with task "Learn".
2. List the lessons: rules and corrections that I gave, decisions and their reasons, traps and the \
way round each, and where things are outside the repository. Leave out what the repository shows, \
bugs that are now fixed, the log of your work, and every secret.
3. Look for each with agent_recall. If a memory has it already, leave it. If one has it wrong or \
in part, correct it with agent_remember, action "edit". Do the same for any memory that this \
conversation has shown to be out of date.
4. Save each of the rest with agent_remember, one lesson a memory, with its reason. Quote commands \
and errors exactly, in backticks. Give `when`: up to five short phrases for when it will be \
needed, such as a task in my words, a command, or a line of an error.

Then tell me what you saved and corrected, a line each. "Nothing" is a good answer."""

_TEXTS = {"tidy": _TIDY, "onboard": _ONBOARD, "learn": _LEARN}
_AGENT = types.PromptArgument(
    name="agent", description="As owner/name. Default: this project's.", required=False
)
_ADDRESS = re.compile(r"[\w.@+/-]{1,110}")

LISTED = [
    types.Prompt(
        name="tidy",
        description="Merge duplicates, mend links and check what is stale.",
        arguments=[_AGENT],
    ),
    types.Prompt(
        name="onboard", description="Write this repository's first briefs.", arguments=[_AGENT]
    ),
    types.Prompt(
        name="learn",
        description="Save what this conversation has taught, and correct what it has outdated.",
        arguments=[_AGENT],
    ),
]


def get(name: str, arguments: Mapping[str, str]) -> types.GetPromptResult:
    """Return the message of the named slash command, filled in with the agent that it is for."""
    agent = arguments.get("agent", "").strip()
    if name not in _TEXTS:
        raise MCPError(
            types.INVALID_PARAMS, f"There is no such prompt. There are: {', '.join(_TEXTS)}."
        )
    if agent and not _ADDRESS.fullmatch(agent):
        raise MCPError(types.INVALID_PARAMS, "Give the agent as owner/name, or leave it out.")
    if agent:
        subject = f"the On My Radar agent {agent}"
    else:
        subject = "this project's On My Radar agent (list_agents shows them)"
    content = types.TextContent(text=_TEXTS[name].format(agent=subject))
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])
