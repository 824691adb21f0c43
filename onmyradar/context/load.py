"""The load: everything that a session is told when it starts."""

import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.db.models import QuerySet
from django.db.models.functions import Length
from django.utils import timezone

from onmyradar.agents import access, also_reads, prompts
from onmyradar.agents.access import Access
from onmyradar.agents.models import Agent
from onmyradar.briefs import brief_reading
from onmyradar.context import brief_index, cascade, fitting, for_task, other_memory, rules
from onmyradar.context.fitting import Fit, IndexLine
from onmyradar.context.other_memory import Section, Source
from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.memories import reading
from onmyradar.memories.models import Memory, with_about
from onmyradar.search import kept
from onmyradar.search.index import memories_scope
from onmyradar.squads import layers
from onmyradar.squads.layers import Cascade
from onmyradar.squads.models import Seat

_SHORTEST_LINE = 35
_LINE_BYTES = 400  # In memory, without its description.


class Fixed(NamedTuple):
    """The parts that stand outside the budget, in order."""

    heading: str = ""
    prompt: str = ""
    squad: str = ""
    rules: str = ""
    briefs: str = ""


@dataclass(frozen=True)
class Load:
    budget: int
    fixed: Fixed
    fit: Fit
    layers: str
    pinned: str = ""
    index: str = ""  # Blank without memory access.
    for_task: str = ""
    sections: tuple[Section, ...] = ()  # Of personal and also-read memory.
    other_memory: str = ""
    left_out_notice: str = ""  # The last line of a load that was shortened for its client.

    @property
    def within_budget(self) -> str:
        return self.pinned + self.layers + self.other_memory + self.index + self.for_task

    def text(self, session_id: str) -> str:
        return "\n\n".join(
            filter(
                None,
                [f"session: {session_id}", *self.fixed, self.within_budget, self.left_out_notice],
            )
        )


def gather(
    actor: Actor,
    agent: Agent,
    *,
    budget: int | None = None,
    briefs: Iterable[str] = (),
    task: str = "",
) -> Load:
    """What a session would get, with the named briefs in full. Opens none."""
    budget = fitting.clean_budget(budget)
    rights = access.require(actor, agent)
    if agent.is_personal:
        return _personal_alone(agent, budget)
    prompt = prompts.get(actor, agent)
    found = layers.cascade(actor, agent)
    fixed = Fixed(
        heading=f"# {agent} (prompt r{prompt.revision})",
        prompt=prompt.body.strip("\n"),
        squad=cascade.outside_budget(found, timezone.now()),
        rules=rules.of(rights),
        briefs=brief_index.section(brief_reading.visible(actor, agent), briefs),
    )
    return fitted(rights, fixed, found, budget, task)


def standing_rules(rights: Access, *, budget: int) -> Load:
    """Return what a subagent is told: the memory rules, and the pinned memories of every scope."""
    fixed = Fixed(heading=f"# {rights.agent}", rules=rules.of(rights))
    whole = fitted(rights, fixed, None, budget)
    pins = whole.fit.only_pinned()
    too_long = pins.index_text(timezone.now()) if len(pins.bodies) < len(pins.pinned) else ""
    sections = [
        Section(each.scope, each.fit.only_pinned()) for each in whole.sections if each.fit.pinned
    ]
    return _with_sections(replace(whole, fit=pins, index=too_long), sections)


def fitted(
    rights: Access, fixed: Fixed, found: Cascade | None, budget: int, task: str = ""
) -> Load:
    sections = _sections(rights.actor, rights.agent, budget)
    own = _own(rights, fixed, found, budget - sum(section.size for section in sections), task)
    return _with_sections(replace(own, budget=budget), sections)


def _own(rights: Access, fixed: Fixed, found: Cascade | None, budget: int, task: str) -> Load:
    if not rights.reads_memory:
        return without_memory(fixed, found, budget)
    now = timezone.now()
    entries = _every_entry(rights.agent)
    share = for_task.share_of(budget) if task.strip() else 0
    bodies = (
        _pinned_bodies(reading.of(rights.agent), budget) if entries and entries[0].pinned else {}
    )
    fit = fitting.fit(entries, bodies, budget - share, cascade.inside_budget(found))
    index = fit.index_text(now) + (
        rules.FIRST_MEMORIES if rights.edits_memory and not entries else ""
    )
    relevant = for_task.section(rights, task, room=share, but=fit.bodies, now=now) if share else ""
    return Load(budget, fixed, fit, fit.layers.text(now), fit.pinned_text(now), index, relevant)


def of_role(actor: Actor, seat: Seat, *, budget: int) -> Load:
    """The layers of a colleague's agent, of which the actor may read nothing else."""
    return without_memory(Fixed(), layers.shared_cascade(actor, seat), budget)


def without_memory(fixed: Fixed, found: Cascade | None, budget: int) -> Load:
    fit = fitting.fit([], {}, budget, cascade.inside_budget(found))
    return Load(budget, fixed, fit, fit.layers.text(timezone.now()))


def _personal_alone(held_by: Agent, budget: int) -> Load:
    """Its section, as it loads with an agent that also reads no other."""
    sections = other_memory.sections([_source(held_by, budget)], budget)
    fit = sections[0].fit if sections else fitting.fit([], {}, budget)
    return _with_sections(Load(budget, Fixed(), fit, ""), sections)


def _sections(actor: Actor, agent: Agent, budget: int) -> list[Section]:
    return other_memory.sections(
        [_source(other.agent, budget) for other in also_reads.beside(actor, agent)], budget
    )


def _source(agent: Agent, budget: int) -> Source:
    entries = _every_entry(agent)
    bodies = (
        _pinned_bodies(reading.of(agent), other_memory.share_of(budget))
        if entries and entries[0].pinned
        else {}
    )
    return Source(also_reads.scope_of(agent), entries, bodies)


def _with_sections(load: Load, sections: list[Section]) -> Load:
    now = timezone.now()
    return replace(
        load,
        sections=tuple(sections),
        other_memory="".join(section.text(now) for section in sections),
    )


def _default_fit(
    actor: Actor, agent: Agent, entries: list[IndexLine], bodies: dict[str, str]
) -> Fit:
    budget = limits.BUDGET_DEFAULT
    if agent.is_personal:
        return other_memory.sections([Source(also_reads.scope_of(agent), entries, bodies)], budget)[
            0
        ].fit
    in_squad = cascade.inside_budget(layers.cascade(actor, agent))
    # What fits whole beside the most that other memory can take needs no look at that memory.
    sure = fitting.fit(entries, bodies, budget - other_memory.share_of(budget), in_squad)
    if not sure.left_out and len(sure.bodies) == len(sure.pinned):
        return sure
    budget -= sum(section.size for section in _sections(actor, agent, budget))
    return fitting.fit(entries, bodies, budget, in_squad)


def fits_pinned(actor: Actor, agent: Agent, memory: Memory) -> bool:
    """Whether the memory, if pinned and not suspect, loads in full at the default budget."""
    others = reading.live(actor, agent).filter(pinned=True).exclude(pk=memory.pk)
    entries = [*entries_of(others), fitting.line_of(memory)._replace(pinned=True, suspect="")]
    bodies = _pinned_bodies(others, limits.BUDGET_DEFAULT) | {memory.name: memory.body}
    return memory.name in _default_fit(actor, agent, entries, bodies).bodies


def misses_the_cut(actor: Actor, agent: Agent, memory: Memory) -> bool:
    """At the default budget, for a memory that has just been written and so is the first of its group and type."""
    most_lines = limits.BUDGET_DEFAULT // _SHORTEST_LINE
    ids = Memory.objects.ids_ahead_of(memory, at_most=most_lines)
    if len(ids) == most_lines:
        return not memory.pinned
    ahead = Memory.objects.filter(pk__in=ids)
    entries = entries_of(ahead) if ids else []
    entries.append(fitting.line_of(memory))
    bodies = (
        _pinned_bodies(ahead, limits.BUDGET_DEFAULT)
        if any(entry.pinned for entry in entries)
        else {}
    )
    return any(
        entry.name == memory.name for entry in _default_fit(actor, agent, entries, bodies).left_out
    )


def _every_entry(agent: Agent) -> list[IndexLine]:
    """In load order. Others share the list, so it must not be changed."""
    scope = memories_scope(agent.pk)

    def read(_: Collection[str]) -> Iterator[kept.Read[list[IndexLine]]]:
        entries = fitting.in_load_order(entries_of(reading.of(agent)))
        yield (
            scope,
            entries,
            sum(_LINE_BYTES + sys.getsizeof(entry.description) for entry in entries),
        )

    # Whom a memory is about depends on who owns the agent.
    [entries] = kept.each(("lines", agent.owner_id), [scope], read)
    return entries


def entries_of(memories: QuerySet[Memory]) -> list[IndexLine]:
    return [IndexLine._make(row) for row in with_about(memories).values_list(*IndexLine._fields)]


def _pinned_bodies(memories: QuerySet[Memory], budget: int) -> dict[str, str]:
    could_fit = memories.filter(pinned=True).alias(length=Length("body")).filter(length__lte=budget)
    return dict(could_fit.values_list("name", "body"))
