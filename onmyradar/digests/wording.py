"""Word an agent's digest. It has counts, names and links, and never a document's text."""

import re
from collections.abc import Iterable

from django.db.models import Q
from django.urls import reverse

from onmyradar import installation
from onmyradar.agents.models import Agent
from onmyradar.briefs.models import State
from onmyradar.core import limits, text
from onmyradar.review import approval, changes

# Without these, a name cannot mention anyone or be markup, whatever the receiver makes of text.
_NOT_PLAIN = re.compile(r"[^\w ./-]|(?<![^\W_])_|_(?![^\W_])")


def title_of(agent: Agent) -> str:
    return f"On My Radar: {plain(agent)}"


def body_of(agent: Agent) -> str:
    """Return what waits for the agent's owner and what the code has outdated, or "" if nothing."""
    paragraphs = [_waiting(agent), _outdated_memories(agent), _outdated_briefs(agent)]
    return "\n\n".join(filter(None, paragraphs))


def plain(name: object) -> str:
    return _NOT_PLAIN.sub("-", str(name))


def _waiting(agent: Agent) -> str:
    owner = agent.owner.actor
    proposals = approval.waiting_for(owner).filter(agent=agent).order_by("pk")
    proposal_count = proposals.count()
    # The owner's count has both the proposals and the changes.
    change_count = changes.counts(owner).get(agent.pk, 0) - proposal_count
    lines = []
    if proposal_count:
        names = _listed(proposals[: limits.DIGEST_NAMES], proposal_count)
        lines.append(f"{text.counted(proposal_count, 'proposal')} to approve: {names}")
    if change_count > limits.COUNTED_CHANGES:
        lines.append(f"Over {limits.COUNTED_CHANGES} changes to review")
    elif change_count > 0:
        lines.append(f"{text.counted(change_count, 'change')} to review")
    if not lines:
        return ""
    return "\n".join([*lines, _link("review", agent)])


def _outdated_memories(agent: Agent) -> str:
    marked = agent.memories.filter(Q(missing_file=True) | Q(code_changed=True), deleted_at=None)
    names = list(marked.order_by("name").values_list("name", flat=True))
    if not names:
        return ""
    memories = text.counted(len(names), "memory", "memories")
    link = _link("review-health", agent)
    return f"{memories} that the code has outdated: {_listed(names, len(names))}\n{link}"


def _outdated_briefs(agent: Agent) -> str:
    stale = agent.briefs.filter(
        binding__state__in=(State.BEHIND, State.DRIFT), binding__repository__error=""
    )
    names = list(stale.order_by("name").values_list("name", flat=True))
    if not names:
        return ""
    briefs = text.counted(len(names), "brief")
    return f"{briefs} behind the code: {_listed(names, len(names))}\n{_link('briefs', agent)}"


def _listed(names: Iterable[object], count: int) -> str:
    """Return the first few of `count` names, and say how many more there are."""
    shown = [plain(name) for name in names][: limits.DIGEST_NAMES]
    listed = ", ".join(shown)
    if count > len(shown):
        return f"{listed} and {count - len(shown):,} more"
    return listed


def _link(route: str, agent: Agent) -> str:
    return installation.own_address() + reverse(route, args=[agent.owner.username, agent.name])
