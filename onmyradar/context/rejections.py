"""Tells a proposer's next load, once, what was rejected and why."""

from django.db.models import QuerySet

from onmyradar.agents import proposals
from onmyradar.agents.access import Access
from onmyradar.agents.models import Proposal
from onmyradar.core import limits, text
from onmyradar.core.queries import compiled

_HEADING = "## Rejected in review\nA person turned these proposals down. Do not save them again."
_REASON_CHARS = 160


def untold(rights: Access) -> list[Proposal]:
    """Return the first few rejections that no load has told the actor's models of."""
    if not proposals.are_seen_by(rights.actor, rights.agent):
        return []
    found = _untold(rights.actor.user_id, rights.agent.pk)
    return [each for each in found if rights.reads_memory or each.subject == "brief"]


@compiled
def _untold(user_id: int, agent_id: int) -> QuerySet[Proposal]:
    rejected = Proposal.objects.filter(agent=agent_id, state=Proposal.State.REJECTED)
    found = rejected.filter(proposer=user_id, is_untold=True)
    return found.order_by("pk")[: limits.REJECTIONS_IN_A_LOAD]


def section(rejected: list[Proposal]) -> str:
    if not rejected:
        return ""
    lines = [_HEADING]
    for proposal in rejected:
        if proposal.forgets:
            line = f"- Forgetting {proposal.name}"
        else:
            line = f"- The {proposal.subject} {proposal.name}"
        if proposal.rejection:
            line += f": {text.shorten(proposal.rejection, _REASON_CHARS)}"
        lines.append(line)
    return "\n".join(lines)


def note_told(proposal_ids: tuple[int, ...]) -> None:
    """Record that a load with these rejections has been given to a model."""
    if proposal_ids:
        Proposal.objects.filter(pk__in=proposal_ids).update(is_untold=False)
