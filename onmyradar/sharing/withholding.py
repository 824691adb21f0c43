"""Keep a departed person's memory private when the rest of their agent is handed on.

The agent keeps its row, so that everyone's shares, tokens and open sessions go on working. Its
memory moves to a new agent of the departed person's, which is shared with nobody.
"""

from itertools import chain
from typing import Any

from django.db.models import ManyToOneRel, Q, QuerySet

from onmyradar.agents import agents, documents, redactions
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, FormerAddress, LoadSession, Proposal, SessionChange
from onmyradar.briefs.models import Brief
from onmyradar.core import text
from onmyradar.memories import mentions
from onmyradar.search import index

# The rows of these tables stay with the agent, and those of every other table move with the memory.
# So a table that is added later stays private until it is listed here.
_HANDED_ON = {
    *("prompt", "historicalprompt", "brief", "historicalbrief"),
    *("grant", "teamshare", "token_agents", "connection_agents"),
    *("formername", "formeraddress", "remote", "agentlink", "alsoread", "seat", "treeagent"),
    *("loadsession", "bookmark", "redactedstring"),
}
# A proposal goes where its document goes, and briefs and a company's layers do not move.
_IS_NOT_PRIVATE = Q(subject=Brief.noun) | Q(company__isnull=False)


def leave_memory_behind(agent: Agent) -> None:
    """Move the agent's memories and state, with their history, to a new agent of its owner.

    The caller holds the agent's lock.
    """
    private_kinds = [kind for kind in documents.kinds() if kind.read_right is Right.READ_MEMORY]
    if not any(_private(kind, agent).exists() for kind in private_kinds):
        return
    description = f"The memory of {agent.name}, which stayed here when that agent was handed on."
    keeper = agents.create(agent.owner.actor, name=_free_name(agent), description=description)
    Agent.objects.filter(pk=keeper.pk).update(has_had_proposals=agent.has_had_proposals)
    handed_on = list(agent.proposals.filter(_IS_NOT_PRIVATE).values_list("pk", flat=True))

    redactions.copy(agent, to=keeper)
    _move_sessions(agent, keeper, private_kinds)
    for relation in Agent._meta.get_fields(include_hidden=True):
        if (
            isinstance(relation, ManyToOneRel)
            and str(relation.field.model._meta.model_name) not in _HANDED_ON
        ):
            column = relation.field.name
            relation.field.model._base_manager.filter(**{column: agent}).update(**{column: keeper})
    Proposal.objects.filter(pk__in=handed_on).update(agent=agent)
    Proposal.history.filter(id__in=handed_on).update(agent=agent)
    # What was redacted may be written to neither agent.
    for redacted in redactions.stored(agent):
        redacted.pk = None
        redacted.agent = keeper
        redacted.save()

    for kind in private_kinds:
        index.replace_all(list(kind.live().filter(agent=keeper)))
    mentions.check(keeper.pk)


def _private(kind: documents.DocumentKind, agent: Agent) -> QuerySet[Any]:
    held = kind.held_by(agent)
    if kind.model is Proposal:
        return held.exclude(_IS_NOT_PRIVATE)
    return held


def _move_sessions(
    agent: Agent, keeper: Agent, private_kinds: list[documents.DocumentKind]
) -> None:
    """Move the owner's sessions, and those that changed memory, to the agent that keeps it.

    A session's title may say what the memory is about. A session stays if it also changed something
    that others can see, because they have seen its title already.
    """
    is_private = Q()
    for kind in private_kinds:
        is_private |= Q(subject=kind.noun, subject_id__in=_private(kind, agent).values("pk"))
    changes = SessionChange.objects.filter(session__agent=agent)
    with_memory = Q(user=agent.owner) | Q(pk__in=changes.filter(is_private).values("session"))
    seen_by_others = changes.exclude(is_private).values("session")
    moving = LoadSession.objects.filter(with_memory, agent=agent).exclude(pk__in=seen_by_others)
    moving.update(agent=keeper)
    # The sessions that stayed must not list their changes to the memory.
    changes.filter(is_private).delete()


def _free_name(agent: Agent) -> str:
    """Return a name such as "NAME-memory" that the agent's owner neither uses nor has used."""
    taken = {
        *Agent.objects.filter(owner=agent.owner).values_list("name", flat=True),
        *FormerAddress.objects.filter(owner=agent.owner).values_list("name", flat=True),
    }
    wanted = text.with_suffix(agent.name, "-memory")
    return next(name for name in chain([wanted], text.numbered(wanted)) if name not in taken)
