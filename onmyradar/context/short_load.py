"""Shortens a load to fit a limit, for a client that would otherwise cut it anywhere."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from onmyradar.agents import access
from onmyradar.agents.models import Agent, new_session_id
from onmyradar.briefs import brief_reading
from onmyradar.context import brief_index, load
from onmyradar.context.load import Fixed, Load
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, quoted
from onmyradar.squads import layers

# The notice of what was left out is at most this long.
_LAST_LINE_CHARS = 420
_LEAST_BUDGET = 1_000  # Below this the headings would leave no room.


class Measure(NamedTuple):
    """The way in which a client measures text. Call it with a text to get that text's size."""

    encoding: str
    unit: int  # This many bytes count as one.

    def __call__(self, part: str) -> int:
        return len(part.encode(self.encoding)) // self.unit

    def opening(self, part: str, room: int, *, whole_lines: bool = False) -> str:
        """Return as much of the start of the text as fits in `room`.

        It ends at a line's end if that loses less than half, or if `whole_lines` is set.
        """
        if self(part) <= room:
            return part
        encoded = part.encode(self.encoding)[: self.unit * max(room, 0)]
        cut = encoded.decode(self.encoding, errors="ignore")
        lines = cut.rpartition("\n")[0]
        if whole_lines or len(lines) > len(cut) // 2:
            return lines
        return cut


# This counts characters as JavaScript does.
CHARACTERS = Measure("utf-16-le", 2)
BYTES = Measure("utf-8", 1)


def fit(
    caller: Actor,
    agent: Agent,
    *,
    max_chars: int,
    budget: int | None,
    briefs: Iterable[str],
    task: str = "",
    width: Measure = CHARACTERS,
    way_on: str = "",
) -> Load:
    """Return a load of at most `max_chars`, with a last line on anything left out.

    The session id and the rules always stay. The prompt comes next, and then the rest while there
    is room. `way_on` says how to get what was left out, if calling load_agent again would not.
    """
    if max_chars < limits.LOAD_MIN_CHARS:
        raise Invalid(
            f"`max_chars` must be at least {limits.LOAD_MIN_CHARS:,}. "
            "Leave it out for the whole load."
        )
    # A hook's list of briefs comes from a file, and no one is there to correct it.
    visible = brief_reading.visible(caller, agent)
    wanted = set(briefs)
    known = {seen.brief.name for seen in visible}
    whole = load.gather(caller, agent, budget=budget, briefs=wanted & known, task=task)
    if unknown := ", ".join(sorted(wanted - known)):
        notice = f"Asked for in full, but no brief has the name: {quoted(unknown)}."
        whole = replace(whole, fixed=whole.fixed._replace(briefs=f"{whole.fixed.briefs}\n{notice}"))
    session_id = new_session_id()  # Every id is as long as the one that it will be given with.
    if width(whole.text(session_id)) <= max_chars:
        return whole
    fixed = Fixed(heading=whole.fixed.heading, rules=whole.fixed.rules)
    max_chars -= _LAST_LINE_CHARS

    def room() -> int:
        return max_chars - width("\n\n".join([f"session: {session_id}", *fixed, ""]))

    fixed = fixed._replace(prompt=width.opening(whole.fixed.prompt, room()))
    if fixed.prompt == whole.fixed.prompt:
        fixed = fixed._replace(squad=width.opening(whole.fixed.squad, room()))
        if width(whole.fixed.briefs) + limits.BUDGET_MIN <= room():
            fixed = fixed._replace(briefs=whole.fixed.briefs)
        else:
            listed = brief_index.section(visible)
            fixed = fixed._replace(briefs=width.opening(listed, room(), whole_lines=True))
    if width(whole.fixed.rejected) + limits.BUDGET_MIN <= room():
        fixed = fixed._replace(rejected=whole.fixed.rejected)
    short = _with_memory(caller, agent, fixed, task, room(), min(room(), whole.budget), width)
    missing = "; ".join(_left_out(whole, fixed, short))
    way_on = way_on or f"Call load_agent with agent {agent} for the whole load."
    short = short or load.without_memory(fixed, None, whole.budget)
    if fixed.rejected:
        short = replace(short, rejected_ids=whole.rejected_ids)
    return replace(short, left_out_notice=f"Left out to fit: {missing}. {way_on}")


def _with_memory(
    caller: Actor, agent: Agent, fixed: Fixed, task: str, room: int, budget: int, width: Measure
) -> Load | None:
    """Return a load whose budgeted part fits in `room`, lowering the budget until it does.

    Return None if the budget gets too small.
    """
    rights = access.require(caller, agent)
    found = layers.cascade(caller, agent)
    while budget >= _LEAST_BUDGET:
        short = load.fitted(rights, fixed, found, budget, task)
        used = width(short.within_budget)
        if used <= room:
            return short
        budget = budget * room // used - 1
    return None


def _left_out(whole: Load, fixed: Fixed, short: Load | None) -> list[str]:
    """Return a phrase for each part of the whole load that the short one lacks."""
    names = {"prompt": "the prompt", "squad": "the squad's system layer", "briefs": "the briefs"}
    missing = []
    for part, name in names.items():
        kept = getattr(fixed, part)
        if kept == getattr(whole.fixed, part):
            continue
        missing.append(f"the rest of {name}" if kept else name)
    if short is None:
        unloaded = {"the layers": whole.layers, "all memories": whole.index or whole.other_memory}
        return missing + [name for name, part in unloaded.items() if part]
    if bodies := len(whole.fit.bodies.keys() - short.fit.bodies.keys()):
        missing.append(text.counted(bodies, "pinned body", "pinned bodies"))
    if short.fit.layers.size < whole.fit.layers.size:
        missing.append("part of the layers")
    if (lines := len(short.fit.left_out) - len(whole.fit.left_out)) > 0:
        missing.append(text.counted(lines, "index line"))
    other_kept = sum(section.fit.size for section in short.sections)
    other_whole = sum(section.fit.size for section in whole.sections)
    if other_kept < other_whole:
        missing.append("part of the personal or also-read memory")
    return missing or ["some memory"]
