"""Shows a person's models their own proposals in place of the live memories.

In lists and searches a proposal's id is its own with a minus sign. There a pinned memory keeps its
approved text, as it does in every load. Only reading it by name, or writing, shows the proposal.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import filterfalse
from typing import Any, NamedTuple

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Subquery, When

from onmyradar.agents import proposals
from onmyradar.agents.access import Access
from onmyradar.agents.models import Agent, Proposal
from onmyradar.core.actors import Actor
from onmyradar.core.queries import compiled
from onmyradar.memories.models import Memory


class Summary(NamedTuple):
    """This is what an index needs of a proposal."""

    name: str
    type: str
    seen_revision: int
    description: str
    writer: str
    changed_at: datetime
    suspect: str
    pk: int
    forgets: bool
    until: str
    replaces: str


class Overlay(NamedTuple):
    """This says how the actor's proposals change the ids that a list or a search finds."""

    scopes: list[str]  # These search scopes hold the proposals' entries.
    types: dict[str, str]  # This has the type of each proposal that shows, under its search key.
    hidden: set[str]  # These keys are in those scopes or the live ones, and do not show.

    def seen(self, keys: list[str]) -> list[str]:
        """Return those of the search keys that the actor sees."""
        if not self.hidden:
            return keys
        return list(filterfalse(self.hidden.__contains__, keys))


def id_of(key: str) -> int:
    """Return the id for the search key of a memory or a proposal."""
    if key.startswith(Proposal.noun):
        return -int(key.removeprefix(Proposal.noun))
    return int(key.removeprefix(Memory.noun))


def key_of(memory_id: int) -> str:
    """Return the search key for the id of a memory or a proposal."""
    if memory_id < 0:
        return f"{Proposal.noun}{-memory_id}"
    return f"{Memory.noun}{memory_id}"


def laid_over(
    actor: Actor, agent: Agent, live: Iterable[Memory], names: list[str] | None = None
) -> list[Memory]:
    """Return the live memories of these names, or of all, as the actor sees them."""
    own = proposals.own(actor, agent, Memory.noun, names)
    if not own:
        return list(live)
    replaced = {proposal.replaces for proposal in own.values()}
    live = [memory for memory in live if memory.pinned or memory.name not in replaced]
    if names is not None:
        own = {name: own[name] for name in names if name in own}
    seen = proposals.laid_over(live, own, lambda proposal: _blank(agent, proposal))
    return list(map(_with_own_marks, seen))


def overlay_for(sources: Sequence[Access]) -> Overlay:
    overlay = Overlay([], {}, set())
    for source in _with_proposals(sources):
        overlay.scopes.append(proposals.search_scope(source.agent.pk, source.actor.user_id))
        outlines = _outlines(source.actor.user_id, source.agent.pk)
        for pk, type, forgets, is_pinned, *live_ids in outlines:
            if forgets or is_pinned:
                overlay.hidden.add(key_of(-pk))
            else:
                overlay.types[key_of(-pk)] = type
            if not is_pinned:
                overlay.hidden.update(map(key_of, filter(None, live_ids)))
    return overlay


def fetch(
    sources: Sequence[Access], ids: Sequence[int], live: Mapping[int, Memory]
) -> dict[int, Memory]:
    """Add the proposals among these ids to the live memories, and drop those that they hide."""
    found = dict(live)
    for source in _with_proposals(sources):
        agent = source.agent
        by_name = {memory.name: pk for pk, memory in live.items() if memory.agent_id == agent.pk}
        # The query is kept only for lists that are not empty.
        wanted = [0, *(-pk for pk in ids if pk < 0)]
        for proposal in _listed(source.actor.user_id, agent.pk, wanted, ["-", *by_name]):
            found.pop(by_name.get(proposal.name, 0), None)
            replaced = live.get(by_name.get(proposal.replaces, 0))
            if replaced and not replaced.pinned:
                found.pop(replaced.pk, None)
            if not proposal.forgets:
                found[-proposal.pk] = _listed_memory(agent, proposal)
    return found


def holding(source: Access, words: Iterable[str]) -> list[Memory]:
    """Return the proposed memories that have one of these words in their text."""
    if not _with_proposals([source]):
        return []
    has_one = Q(pk__in=[])
    for word in words:
        has_one |= Q(body__contains=word) | Q(description__contains=word)
    found = _shown(source.actor.user_id, source.agent.pk).filter(has_one, forgets=False)
    return [_listed_memory(source.agent, proposal) for proposal in found]


def summaries(actor: Actor, agent: Agent) -> list[Summary]:
    if not proposals.are_seen_by(actor, agent):
        return []
    return list(map(Summary._make, _summaries(actor.user_id, agent.pk)))


def _with_proposals(sources: Sequence[Access]) -> list[Access]:
    seen = [source for source in sources if proposals.are_seen_by(source.actor, source.agent)]
    return [source for source in seen if source.reads_memory]


def _of_a_pinned_memory() -> Exists:
    return Exists(Memory.objects.filter(pk=OuterRef("subject_id"), pinned=True, deleted_at=None))


def _shown(user_id: int, agent_id: int) -> QuerySet[Proposal]:
    return proposals.made_by(user_id, agent_id, Memory.noun).exclude(_of_a_pinned_memory())


@compiled
def _outlines(user_id: int, agent_id: int) -> QuerySet[Proposal, Any]:
    replaced = Memory.objects.filter(
        agent=agent_id, name=OuterRef("replaces"), deleted_at=None, pinned=False
    )
    replaced_id = Case(When(replaces="", then=None), default=Subquery(replaced.values("pk")))
    own = proposals.made_by(user_id, agent_id, Memory.noun)
    return own.values_list(
        "pk", "type", "forgets", _of_a_pinned_memory(), "subject_id", replaced_id
    )


@compiled
def _summaries(user_id: int, agent_id: int) -> QuerySet[Proposal, Any]:
    shown = _shown(user_id, agent_id).annotate(seen_revision=F("base_revision") + F("revision"))
    return shown.values_list(*Summary._fields)


@compiled
def _listed(user_id: int, agent_id: int, ids: list[int], names: list[str]) -> QuerySet[Proposal]:
    return _shown(user_id, agent_id).filter(
        Q(pk__in=ids) | Q(name__in=names) | Q(replaces__in=names)
    )


def _listed_memory(agent: Agent, proposal: Proposal) -> Memory:
    return _with_own_marks(proposals.as_proposed(_blank(agent, proposal), proposal))


def _blank(agent: Agent, proposal: Proposal) -> Memory:
    return Memory(agent=agent, name=proposal.name, created_at=proposal.created_at)


def _with_own_marks(memory: Memory) -> Memory:
    """Give proposed text its own suspect mark, and none of the marks of the approved text."""
    if memory.proposal:
        memory.suspect = memory.proposal.suspect
        memory.missing_file = memory.code_changed = False
        memory.from_branch = ""
    return memory
