"""Builds the load, which is everything that a session is told when it starts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.db.models.functions import Length
from django.utils import timezone

from onmyradar.agents import access, also_reads, prompts
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent
from onmyradar.briefs import brief_reading
from onmyradar.context import (
    brief_index,
    fitting,
    for_task,
    index_lines,
    other_memory,
    rejections,
    rules,
    squad_layers,
)
from onmyradar.context.fitting import Fit, IndexLine
from onmyradar.context.other_memory import Section, Source
from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.core.queries import compiled
from onmyradar.memories import expiry, reading
from onmyradar.memories.models import Memory, MemoryType
from onmyradar.squads import layers
from onmyradar.squads.layers import Cascade
from onmyradar.squads.models import Seat

_SHORTEST_LINE = 35


class Fixed(NamedTuple):
    """The parts of a load that stand outside the budget, in order."""

    heading: str = ""
    prompt: str = ""
    squad: str = ""
    rules: str = ""
    briefs: str = ""
    rejected: str = ""


@dataclass(frozen=True)
class Load:
    budget: int
    fixed: Fixed
    fit: Fit
    layers: str
    pinned: str = ""
    # This is blank if the actor may not read the agent's memory.
    index: str = ""
    for_task: str = ""
    # These are the sections of personal memory and of other agents' memory.
    sections: tuple[Section, ...] = ()
    other_memory: str = ""
    # This is the last line of a load that was shortened for its client.
    left_out_notice: str = ""
    # These are the ids of the proposals that `fixed.rejected` tells of.
    rejected_ids: tuple[int, ...] = ()

    @property
    def within_budget(self) -> str:
        """Return the text of the parts that count against the budget."""
        return self.pinned + self.layers + self.other_memory + self.index + self.for_task

    def text(self, session_id: str) -> str:
        parts = [f"session: {session_id}", *self.fixed, self.within_budget, self.left_out_notice]
        return "\n\n".join(filter(None, parts))


def gather(
    actor: Actor,
    agent: Agent,
    *,
    budget: int | None = None,
    briefs: Iterable[str] = (),
    task: str = "",
) -> Load:
    """Return the load that a session would get, with the named briefs in full.

    This opens no session.
    """
    budget = fitting.clean_budget(budget)
    rights = access.require(actor, agent)
    if agent.is_personal:
        return _personal_alone(agent, budget)
    prompt = prompts.get(actor, agent)
    found = layers.cascade(actor, agent)
    rejected = rejections.untold(rights)
    fixed = Fixed(
        heading=f"# {agent} (prompt r{prompt.revision})",
        prompt=prompt.body.strip("\n"),
        squad=squad_layers.outside_budget(found, timezone.now()),
        rules=rules.rules_for(rights),
        briefs=brief_index.section(brief_reading.visible(actor, agent), briefs),
        rejected=rejections.section(rejected),
    )
    whole = fitted(rights, fixed, found, budget, task)
    return replace(whole, rejected_ids=tuple(proposal.pk for proposal in rejected))


def standing_rules(rights: Access, *, budget: int) -> Load:
    """Return what a subagent is told: the memory rules, and the pinned memories of every scope."""
    fixed = Fixed(heading=f"# {rights.agent}", rules=rules.rules_for(rights))
    whole = fitted(rights, fixed, None, budget)
    pins = whole.fit.only_pinned()
    too_long = ""
    if len(pins.bodies) < len(pins.pinned):
        too_long = pins.index_text(timezone.now())
    sections = [
        Section(each.scope, each.fit.only_pinned()) for each in whole.sections if each.fit.pinned
    ]
    return _with_sections(replace(whole, fit=pins, index=too_long), sections)


def fitted(
    rights: Access, fixed: Fixed, found: Cascade | None, budget: int, task: str = ""
) -> Load:
    """Return a load of the fixed parts, and the memory and layers that fit in the budget."""
    sections = _sections(rights.actor, rights.agent, budget)
    own = _own(rights, fixed, found, budget - sum(section.size for section in sections), task)
    return _with_sections(replace(own, budget=budget), sections)


def _own(rights: Access, fixed: Fixed, found: Cascade | None, budget: int, task: str) -> Load:
    """Return a load with the agent's own memory and layers, and no other memory."""
    if not rights.reads_memory:
        return without_memory(fixed, found, budget)
    now = timezone.now()
    lines = index_lines.seen_by(rights.actor, rights.agent)
    share = 0
    if task.strip():
        share = for_task.share_of(budget)
    bodies = _pinned_bodies(rights.agent, lines, budget)
    fit = fitting.fit(lines, bodies, budget - share, squad_layers.inside_budget(found))
    index = fit.index_text(now)
    if rights.edits_memory and not lines:
        index += rules.FIRST_MEMORIES
    relevant = ""
    if share:
        relevant = for_task.section(rights, task, room=share, but=fit.bodies, now=now)
    return Load(budget, fixed, fit, fit.layers.text(now), fit.pinned_text(now), index, relevant)


def of_role(actor: Actor, seat: Seat, *, budget: int) -> Load:
    """Return a load of only the layers of a colleague's seat in a squad.

    The actor may read nothing else of that agent.
    """
    return without_memory(Fixed(), layers.shared_cascade(actor, seat), budget)


def without_memory(fixed: Fixed, found: Cascade | None, budget: int) -> Load:
    """Return a load of the fixed parts and the layers that fit, with no memories."""
    fit = fitting.fit([], {}, budget, squad_layers.inside_budget(found))
    return Load(budget, fixed, fit, fit.layers.text(timezone.now()))


def _personal_alone(held_by: Agent, budget: int) -> Load:
    """Return a load of only personal memory, fitted as if no other agent were also read."""
    lines = fitting.unexpired(index_lines.in_load_order(held_by))
    sections = other_memory.sections([_source(held_by, lines, budget)], budget)
    if sections:
        fit = sections[0].fit
    else:
        fit = fitting.fit([], {}, budget)
    return _with_sections(Load(budget, Fixed(), fit, ""), sections)


def _sections(actor: Actor, agent: Agent, budget: int) -> list[Section]:
    """Return the fitted sections of personal memory and of the agents that are also read."""
    sources = []
    for other in also_reads.beside(actor, agent):
        sources.append(_source(other.agent, index_lines.seen_by(actor, other.agent), budget))
    return other_memory.sections(sources, budget)


def _source(agent: Agent, lines: list[IndexLine], budget: int) -> Source:
    bodies = _pinned_bodies(agent, lines, other_memory.share_of(budget))
    return Source(also_reads.scope_of(agent), lines, bodies)


def _with_sections(load: Load, sections: list[Section]) -> Load:
    now = timezone.now()
    return replace(
        load,
        sections=tuple(sections),
        other_memory="".join(section.text(now) for section in sections),
    )


def _default_fit(actor: Actor, agent: Agent, lines: list[IndexLine], bodies: dict[str, str]) -> Fit:
    """Fit these lines and bodies as the agent's load would at the default budget."""
    budget = limits.BUDGET_DEFAULT
    if agent.is_personal:
        source = Source(also_reads.scope_of(agent), lines, bodies)
        return other_memory.sections([source], budget)[0].fit
    in_squad = squad_layers.inside_budget(layers.cascade(actor, agent))
    # If everything fits beside the most that other memory can take, that memory need not be read.
    sure = fitting.fit(lines, bodies, budget - other_memory.share_of(budget), in_squad)
    if not sure.left_out and len(sure.bodies) == len(sure.pinned):
        return sure
    budget -= sum(section.size for section in _sections(actor, agent, budget))
    return fitting.fit(lines, bodies, budget, in_squad)


def fits_pinned(actor: Actor, agent: Agent, memory: Memory) -> bool:
    """Say whether the memory, if pinned and not suspect, loads in full at the default budget."""
    access.require(actor, agent, Right.READ_MEMORY)
    pinned = takewhile(lambda line: line.pinned, index_lines.in_load_order(agent))
    others = [line for line in fitting.unexpired(pinned) if line.pk != memory.pk]
    bodies = _pinned_bodies(agent, others, limits.BUDGET_DEFAULT) | {memory.name: memory.body}
    as_pinned = fitting.line_of(memory)._replace(pinned=True, suspect="")
    return memory.name in _default_fit(actor, agent, [*others, as_pinned], bodies).bodies


def misses_the_cut(actor: Actor, agent: Agent, memory: Memory) -> bool:
    """Say whether the default load leaves out a memory that has just been written.

    It is then the first of its group and type, so only the groups and types before it count.
    """
    place = (agent.pk, memory.pk, memory.from_owner, MemoryType(memory.type), expiry.today())
    if _is_far_behind(*place):
        return not memory.pinned
    lines = [*index_lines.read(_ahead_of(*place)), fitting.line_of(memory)]
    fit = _default_fit(actor, agent, lines, _pinned_bodies(agent, lines, limits.BUDGET_DEFAULT))
    return any(line.name == memory.name for line in fit.left_out)


def _ahead_of(
    agent_id: int, memory_id: int, from_owner: bool, type: MemoryType, today: str
) -> QuerySet[Memory]:
    """Return the memories that load before the newest one of this group and type."""
    earlier_types = MemoryType.values[: MemoryType.values.index(type)]
    is_ahead = Q(pinned=True) | Q(from_owner=from_owner, type__in=earlier_types)
    if not from_owner:
        is_ahead |= Q(from_owner=True)
    is_ahead &= Q(until="") | Q(until__gte=today)
    return reading.memories_in(agent_id).filter(is_ahead).exclude(pk=memory_id)


@compiled
def _is_far_behind(
    agent_id: int, memory_id: int, from_owner: bool, type: MemoryType, today: str
) -> QuerySet[Memory, int]:
    """Return a row if more memories are ahead than the default budget could ever hold."""
    most_lines = limits.BUDGET_DEFAULT // _SHORTEST_LINE
    ahead = _ahead_of(agent_id, memory_id, from_owner, type, today)
    return ahead.values_list("pk", flat=True)[most_lines - 1 : most_lines]


def _pinned_bodies(agent: Agent, lines: Iterable[IndexLine], budget: int) -> dict[str, str]:
    """Return the pinned bodies among these by name, except any longer than the budget."""
    ids = [line.pk for line in lines if line.pinned]
    if not ids:
        return {}
    pinned = reading.memories_in(agent).filter(pk__in=ids).alias(length=Length("body"))
    return dict(pinned.filter(length__lte=budget).values_list("name", "body"))
