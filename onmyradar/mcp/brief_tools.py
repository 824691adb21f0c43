"""get_agent_brief and save_agent_brief."""

from onmyradar.agents import sessions
from onmyradar.agents.models import Agent
from onmyradar.briefs import brief_reading, brief_writing
from onmyradar.briefs.brief_reading import NoSuchBrief, RenamedBrief
from onmyradar.briefs.models import State
from onmyradar.context import brief_index
from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, Stale
from onmyradar.mcp import replies
from onmyradar.mcp.tool import SESSION, Argument, Tool, optional


def get_brief(caller: Actor, session: str, name: str) -> str:
    actor, agent = replies.resume(caller, session)
    seen = brief_reading.get(actor, agent, name)
    if not seen.is_behind:
        sessions.note_read(actor, seen.brief)
    why = "" if seen.freshness.state == State.UP_TO_DATE else f"\n{seen.freshness.why}"
    return replies.framed(brief_index.index_line(seen) + why, seen.brief.body)


def save_brief(
    caller: Actor, session: str, name: str, body: str, description: str = "", revision: int = 0, note: str = ""
) -> str:
    actor, agent = replies.resume(caller, session)
    if not body.strip():
        raise Invalid("The body is empty. Pass the brief's whole text.")
    if not revision:
        _require_new(actor, agent, name)
        brief = brief_writing.create(actor, agent, name=name, description=description, body=body, note=note)
        return f"Created the brief {brief.name} (r{brief.revision})."
    try:
        brief = brief_writing.revise(
            actor, agent, name=name, base=revision, body=body, description=description or None, note=note
        )
    except Stale as refusal:
        heading = f"- {name} (r{refusal.current.revision}) — {refusal.current.content['description']}"
        raise replies.stale(refusal, heading=heading, reader="get_agent_brief") from refusal
    if brief.revision == revision:
        return f"The brief {brief.name} already says that, and stays at r{revision}."
    return f"Saved the brief {brief.name} (r{brief.revision})."


def _require_new(actor: Actor, agent: Agent, name: str) -> None:
    """An agent that uses a brief's old name means that brief, and should not fork it."""
    try:
        brief_reading.get(actor, agent, name)
    except RenamedBrief:
        raise
    except NoSuchBrief:
        return
    raise Invalid(f"The brief {name} already exists. Read it with get_agent_brief, then pass its `revision`.")


TOOLS = (
    Tool(
        "get_agent_brief",
        "Read a brief, a document on running, testing or changing the product, with its revision and freshness.",
        get_brief,
        (SESSION, Argument("name", "The brief, as the load lists it.")),
        read_only=True,
        idempotent=True,
    ),
    Tool(
        "save_agent_brief",
        "Create a brief, or revise one when your change outdates it. An agent has at most "
        f"{limits.BRIEFS_PER_AGENT} briefs, and takes {limits.BRIEF_REVISIONS_PER_DAY} revisions from agents a day.",
        save_brief,
        (
            SESSION,
            Argument("name", f"Kebab-case, at most {limits.NAME_CHARS} characters."),
            optional("description", f"One line, at most {limits.DESCRIPTION_CHARS} characters. Needed to create."),
            Argument(
                "body", f"The whole text in Markdown, at most {limits.BRIEF_BYTES} bytes. Put paths in backticks."
            ),
            optional("revision", "To revise: the number that you read. Leave out to create.", "integer"),
            optional("note", f"Why, kept with the revision; at most {limits.NOTE_CHARS} characters."),
        ),
        destructive=True,
        idempotent=True,
    ),
)
