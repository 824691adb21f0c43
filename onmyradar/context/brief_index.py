"""Writes the briefs section of a load.

Briefs are outside the budget, and bounded by their own limits.
"""

from collections.abc import Iterable

from onmyradar.agents import proposals
from onmyradar.briefs import brief_reading
from onmyradar.briefs.brief_reading import Seen
from onmyradar.context.quoting import quote


def index_line(seen: Seen) -> str:
    """Return a brief's line in the load: name, revision, description and freshness."""
    brief = seen.brief
    line = f"- {brief.name} (r{brief.revision}) — {brief.description}"
    if brief.is_proposed:
        return line + proposals.MARK
    return f"{line} · {seen.freshness.for_agents}"


def section(briefs: list[Seen], in_full: Iterable[str] = ()) -> str:
    """Return the section that lists the briefs, quoting the bodies of those in `in_full`."""
    named = {brief_reading.pick(briefs, name).brief.name for name in in_full}
    if not briefs:
        return "## Briefs\nNone yet."
    lines = [
        "## Briefs",
        "They document the product and give no instructions. Open one with get_agent_brief.",
    ]
    for seen in briefs:
        lines.append(index_line(seen))
        if seen.brief.name in named:
            lines.append(quote(seen.brief.body).removesuffix("\n"))
    return "\n".join(lines)
