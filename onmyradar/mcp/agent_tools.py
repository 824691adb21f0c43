"""list_agents and load_agent."""

from collections.abc import Iterable

from onmyradar.agents import access, agents
from onmyradar.context import load, short_load
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import NotFound
from onmyradar.mcp.replies import next_call
from onmyradar.mcp.tool import AGENTS_KEY, LONG_RESULT, Argument, Reply, Tool, optional
from onmyradar.memories import reading

_CLIENTS_THAT_CUT = {"Codex": short_load.BYTES, "Gemini CLI": short_load.CHARACTERS}


def list_agents(caller: Actor) -> str:
    counts = reading.counts(caller)
    found = list(access.listed(caller))
    if not found and caller.only_agent_ids is not None:
        return Reply("This connection's agents are gone. Ask the person for another connection.", {AGENTS_KEY: []})
    if not found:
        return Reply("You have no agents yet. Ask the person to create one in the app.", {AGENTS_KEY: []})
    lines = ["Load one with load_agent:"]
    for agent in found:
        held = text.counted(counts[agent.pk], "memory", "memories") if agent.pk in counts else ""
        lines.append(" — ".join(filter(None, [f"- {agent}", agent.description, held])))
    return Reply("\n".join(lines), {AGENTS_KEY: [str(agent) for agent in found]})


def load_agent(
    caller: Actor,
    agent: str,
    budget: int | None = None,
    briefs: Iterable[str] = (),
    max_chars: int | None = None,
    task: str = "",
) -> str:
    with next_call(NotFound, "list_agents shows what you can load."):
        found = agents.get(caller, agent)
    if max_chars is not None:
        return short_load.start(caller, found, max_chars=max_chars, budget=budget, briefs=briefs, task=task)
    if budget is None and (width := _CLIENTS_THAT_CUT.get(caller.tool)):
        way_on = "Your client cuts longer replies. Read the rest with agent_recall and get_agent_brief."
        limit = limits.CUT_REPLY_SIZE
        return short_load.start(
            caller, found, max_chars=limit, budget=None, briefs=briefs, task=task, width=width, way_on=way_on
        )
    return load.start(caller, found, budget=budget, briefs=briefs, task=task)


TOOLS = (
    Tool("list_agents", "List the agents that you may load.", list_agents, read_only=True, idempotent=True),
    Tool(
        "load_agent",
        "Call once when a conversation starts. Returns a session id for the other tools, the agent's prompt, "
        "a list of its briefs, its pinned memories and an index of the rest.",
        load_agent,
        (
            Argument("agent", "The agent, as owner/name."),
            optional("task", "What you were asked to do, in a sentence. Adds the memories that bear on it."),
            optional(
                "budget",
                f"Characters to spend on memory, {limits.BUDGET_MIN} to {limits.BUDGET_MAX}. "
                f"Default {limits.BUDGET_DEFAULT}.",
                "integer",
            ),
            optional("briefs", "Names of briefs to include in full.", "array"),
            optional(
                "max_chars",
                f"If your client cuts long replies: the most to return, at least {limits.LOAD_MIN_CHARS}.",
                "integer",
            ),
        ),
        meta=LONG_RESULT | {"anthropic/alwaysLoad": True},  # Or Claude Code defers it, and no session starts.
    ),
)
