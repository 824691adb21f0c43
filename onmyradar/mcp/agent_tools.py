"""This module defines the tools `list_agents` and `load_agent`."""

from collections.abc import Iterable
from functools import partial

from onmyradar import clients
from onmyradar.agents import access, agents, sessions
from onmyradar.context import load, rejections, short_load
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import NotFound
from onmyradar.mcp import replies
from onmyradar.mcp.tool import LONG_RESULT, NEVER_DEFERRED, Argument, Tool, optional
from onmyradar.memories import reading


def list_agents(caller: Actor, offset: int = 0) -> str:
    """Return one page of the agents that the caller may load, as text for the model."""
    counts = reading.counts(caller)
    found = list(access.listed(caller))
    if not found and caller.only_agent_ids is not None:
        return "This connection's agents are gone. Ask the person for another connection."
    if not found:
        return "You have no agents yet. Ask the person to create one in the app."
    replies.require_offset(offset)
    lines = []
    for agent in found[offset:]:
        held = ""
        if agent.pk in counts:
            held = text.counted(counts[agent.pk], "memory", "memories")
        lines.append(" — ".join(filter(None, [f"- {agent}", agent.description, held])))
    page = replies.page_of(lines, start=offset, total=len(found), room=replies.list_room(caller))
    return "\n".join(["Load the one that the person or the project names, with load_agent:", *page])


def load_agent(
    caller: Actor,
    agent: str,
    budget: int | None = None,
    briefs: Iterable[str] = (),
    max_chars: int | None = None,
    task: str = "",
) -> str:
    """Open a session and return the agent's load, shortened to what the client keeps."""
    with replies.next_call(NotFound, "list_agents shows what you can load."):
        found = agents.get(caller, agent)
    caller = access.require(caller, found).passed_along().actor
    client = clients.titled(caller.tool)
    fit = partial(short_load.fit, caller, found, budget=budget, briefs=briefs, task=task)
    if client and client.reply_size:
        if max_chars is None or max_chars > client.reply_size:
            max_chars = client.reply_size
        loaded = fit(
            max_chars=max_chars,
            width=short_load.BYTES if client.counts_bytes else short_load.CHARACTERS,
            way_on=(
                "Your client cuts longer replies. "
                "Read the rest with agent_recall and get_agent_brief."
            ),
        )
    elif max_chars is not None:
        loaded = fit(max_chars=max_chars)
    else:
        loaded = load.gather(caller, found, budget=budget, briefs=briefs, task=task)
    session_id = sessions.start(caller, found, task=task).session_id
    rejections.note_told(loaded.rejected_ids)
    return loaded.text(session_id)


TOOLS = (
    Tool(
        "list_agents",
        "List the agents that you may load.",
        list_agents,
        (optional("offset", "Agents to skip.", "integer"),),
        read_only=True,
        idempotent=True,
    ),
    Tool(
        "load_agent",
        "Call once, unless you were given a session id already. Returns one for the other tools, "
        "the agent's prompt, a list of its briefs, its pinned memories and an index of the rest.",
        load_agent,
        (
            Argument("agent", "The agent, as owner/name."),
            optional(
                "task",
                "What you were asked to do, in a sentence. Adds the memories that bear on it.",
            ),
            optional(
                "budget",
                f"Characters to spend on memory, {limits.BUDGET_MIN} to {limits.BUDGET_MAX}. "
                f"Default {limits.BUDGET_DEFAULT}.",
                "integer",
            ),
            optional("briefs", "Names of briefs to include in full.", "array"),
            optional(
                "max_chars",
                "If your client cuts long replies: "
                f"the most to return, at least {limits.LOAD_MIN_CHARS}.",
                "integer",
            ),
        ),
        meta=LONG_RESULT | NEVER_DEFERRED,
    ),
)
