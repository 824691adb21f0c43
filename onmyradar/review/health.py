"""Find what needs a person's attention in an agent's memories and briefs.

Findings are computed on each request, so they are never out of date.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from datetime import timedelta
from enum import StrEnum
from functools import cached_property, partial
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from rapidfuzz import fuzz, process

from onmyradar.agents import access
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent
from onmyradar.briefs import brief_reading
from onmyradar.context import load
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.memories import expiry, links, mentions, reading, search
from onmyradar.memories.models import Link, Mark, Memory, Mention
from onmyradar.review.models import Dismissal

_TYPO_LIKENESS = 85  # A name this alike, out of 100, is suggested for a broken link.
_LINKS_OF_A_FINDING = 3


class Kind(StrEnum):
    SUSPECT = "suspect"
    EXPIRED = "expired"
    DUPLICATE = "duplicate"
    STALE_BRIEF = "stale-brief"
    MISSING_FILE = "missing-file"
    CODE_CHANGED = "code-changed"
    FROM_BRANCH = "from-branch"
    BROKEN_LINK = "broken-link"
    OVER_BUDGET = "over-budget"
    UNUSED = "unused"
    NO_WHEN = "no-when"


RIGHT_TO_DISMISS = dict.fromkeys(Kind, Right.EDIT_MEMORY) | {
    Kind.SUSPECT: Right.CURATE,
    Kind.STALE_BRIEF: Right.EDIT_PROMPT,
}


class Finding(NamedTuple):
    """A finding is one problem with a brief, or with one or more memories."""

    subject: str  # This holds the ids of the documents, joined by "+".
    state: str  # This starts with their revisions, so it changes when they do.
    names: tuple[str, ...]
    detail: str
    moved_mentions: tuple[int, ...] = ()
    # Each pair is a link's target and the name that it may have meant.
    broken_links: tuple[tuple[str, str], ...] = ()

    @property
    def token(self) -> str:
        """Return the value by which a form names this finding in its present state."""
        return f"{self.subject}@{self.state}"


class _Line(NamedTuple):
    pk: int
    name: str
    revision: int
    description: str
    suspect: str
    until: str


def findings(
    actor: Actor, agent: Agent, kinds: Collection[Kind] = tuple(Kind)
) -> dict[Kind, list[Finding]]:
    """Return the findings that nobody has dismissed, for each kind that the actor may see."""
    checks = _Checks(access.require(actor, agent))
    dismissed = set(Dismissal.objects.filter(agent=agent).values_list("kind", "subject", "state"))
    by_kind = {}
    for kind in kinds:
        if checks.rights.reads_memory or kind == Kind.STALE_BRIEF:
            by_kind[kind] = [
                found
                for found in checks.findings(kind)
                if (kind, found.subject, found.state) not in dismissed
            ]
    return by_kind


def as_shown(actor: Actor, agent: Agent, kind: Kind, tokens: Collection[str]) -> list[Finding]:
    """Return the findings that the tokens name, unless they changed since the page was made."""
    return [found for found in findings(actor, agent, [kind])[kind] if found.token in tokens]


@transaction.atomic
def dismiss(actor: Actor, agent: Agent, *, kind: Kind, tokens: Collection[str]) -> int:
    """Hide the findings that the tokens name until they change, and return their number."""
    actor.require_person("dismiss a finding")
    access.lock(actor, agent, RIGHT_TO_DISMISS[kind])
    chosen = as_shown(actor, agent, kind, tokens)
    Dismissal.objects.bulk_create(
        [
            Dismissal(agent=agent, kind=kind, subject=found.subject, state=found.state)
            for found in chosen
        ],
        update_conflicts=True,
        unique_fields=["agent", "kind", "subject"],
        update_fields=["state"],
    )
    return len(chosen)


@transaction.atomic
def show_dismissed(actor: Actor, agent: Agent) -> None:
    """Bring back all of the agent's dismissed findings."""
    actor.require_person("bring back findings")
    access.lock(actor, agent, Right.EDIT_MEMORY)
    Dismissal.objects.filter(agent=agent).delete()


def has_dismissed(agent: Agent) -> bool:
    return Dismissal.objects.filter(agent=agent).exists()


class _Checks:
    """This has one method for each kind of finding, which yields the findings of one agent."""

    def __init__(self, rights: Access) -> None:
        self.rights = rights
        self.actor = rights.actor
        self.agent = rights.agent

    def findings(self, kind: Kind) -> Iterator[Finding]:
        checks: dict[Kind, Callable[[], Iterator[Finding]]] = {
            Kind.SUSPECT: self._suspect,
            Kind.EXPIRED: self._expired,
            Kind.DUPLICATE: self._duplicates,
            Kind.STALE_BRIEF: self._stale_briefs,
            Kind.MISSING_FILE: partial(self._marked, Mark.MISSING_FILE),
            Kind.CODE_CHANGED: partial(self._marked, Mark.CODE_CHANGED),
            Kind.FROM_BRANCH: partial(self._marked, Mark.FROM_BRANCH),
            Kind.BROKEN_LINK: self._broken_links,
            Kind.OVER_BUDGET: self._over_budget,
            Kind.UNUSED: self._unused,
            Kind.NO_WHEN: self._without_when,
        }
        return checks[kind]()

    @cached_property
    def _lines(self) -> dict[int, _Line]:
        """Return a summary of each live memory, keyed by id and ordered by name."""
        memories = reading.live(self.actor, self.agent).order_by("name")
        return {line.pk: line for line in map(_Line._make, memories.values_list(*_Line._fields))}

    def _finding_about(self, *ids: int, detail: str = "") -> Iterator[Finding]:
        """Yield one finding about the memories with these ids, unless one of them is missing."""
        lines = [self._lines[pk] for pk in ids if pk in self._lines]
        # A memory is missing if it was written or deleted a moment ago.
        if len(lines) == len(ids):
            state = "+".join(str(line.revision) for line in lines)
            names = tuple(line.name for line in lines)
            yield Finding("+".join(map(str, ids)), state, names, detail or lines[0].description)

    def _suspect(self) -> Iterator[Finding]:
        for line in self._lines.values():
            if line.suspect:
                yield from self._finding_about(line.pk, detail=f"{line.suspect}.")

    def _expired(self) -> Iterator[Finding]:
        for line in self._lines.values():
            if expiry.has_passed(line.until):
                detail = f"It held until {line.until}: {line.description}"
                yield from self._finding_about(line.pk, detail=detail)

    def _duplicates(self) -> Iterator[Finding]:
        for pair in search.near_duplicates(self.agent):
            yield from self._finding_about(*pair)

    def _stale_briefs(self) -> Iterator[Finding]:
        for seen in brief_reading.visible(self.actor, self.agent):
            brief = seen.brief
            fresh = seen.freshness
            if fresh.binding and fresh.is_stale:
                state = f"{brief.revision}+{fresh.binding.baseline}"
                yield Finding(
                    str(brief.pk), state, (brief.name,), f"{fresh.label.capitalize()}. {fresh.why}"
                )

    @cached_property
    def _marked_mentions(self) -> list[Mention]:
        """Return the marked mentions, but for those whose branch may yet be merged."""
        since = timezone.now() - timedelta(days=limits.UNMERGED_DAYS)
        marked = mentions.marked(reading.memories_in(self.agent))
        return list(marked.exclude(mark=Mark.FROM_BRANCH, written_at__gt=since))

    def _marked(self, mark: Mark) -> Iterator[Finding]:
        """Yield a finding for each memory that names a path or an identifier with this mark."""
        by_memory = defaultdict(list)
        for mention in self._marked_mentions:
            if mention.mark == mark:
                by_memory[mention.memory_id].append(mention)
        for pk, marked in by_memory.items():
            detail = text.shorten("; ".join(each.details for each in marked), limits.NOTE_CHARS)
            moved = tuple(
                mention.pk for mention in marked if mention.missing and mention.missing.now_at
            )
            for finding in self._finding_about(pk, detail=detail):
                yield finding._replace(state=f"{finding.state}+{len(marked)}", moved_mentions=moved)

    def _broken_links(self) -> Iterator[Finding]:
        """Yield a finding for each memory with links that lead to no memory."""
        resolver = links.Resolver(self.actor, self.agent)
        names = [line.name for line in self._lines.values()]
        missing = defaultdict(list)
        held = Link.objects.filter(memory__in=reading.memories_in(self.agent))
        for pk, key in held.order_by("memory_id", "key").values_list("memory_id", "key"):
            if not resolver.name_for(key):
                missing[pk].append(key)
        for pk, keys in missing.items():
            detail = text.shorten(f"Links to {', '.join(keys)}", limits.DESCRIPTION_CHARS)
            broken = tuple((key, _nearest_name(key, names)) for key in keys[:_LINKS_OF_A_FINDING])
            near = broken[0][1]
            if near:
                detail += f". Did it mean {near}?"
            for finding in self._finding_about(pk, detail=detail):
                yield finding._replace(broken_links=broken)

    def _over_budget(self) -> Iterator[Finding]:
        """Yield the memories that the default load leaves out, and pinned ones that do not fit."""
        fit = load.gather(self.actor, self.agent).fit
        ids = {line.name: pk for pk, line in self._lines.items()}
        for entry in fit.pinned:
            if entry.name not in fit.bodies and not entry.suspect:
                yield from self._finding_about(
                    ids.get(entry.name, 0), detail="Pinned, but too long to load in full."
                )
        for entry in fit.left_out:
            yield from self._finding_about(ids.get(entry.name, 0))

    def _unused(self) -> Iterator[Finding]:
        """Yield the unpinned memories that nobody has changed, opened or been given for long."""
        since = timezone.now() - timedelta(days=limits.UNUSED_DAYS)
        # Age also counts from when the text was stored here. An import keeps a file's own date,
        # and nobody could have recalled the memory then.
        stored_long_ago = Memory.history.filter(
            id=OuterRef("pk"), changed_at__gte=OuterRef("changed_at"), history_date__lte=since
        )
        old = reading.memories_in(self.agent).filter(
            Exists(stored_long_ago), pinned=False, changed_at__lte=since
        )
        unused = old.exclude(use__last_at__gt=since)
        for pk in unused.order_by("changed_at", "name").values_list("pk", flat=True):
            yield from self._finding_about(pk)

    def _without_when(self) -> Iterator[Finding]:
        """Yield one finding for all the memories that do not say when they are needed.

        Its state never changes, so that a dismissal outlasts the next such memory.
        """
        lacking = reading.memories_in(self.agent).filter(when="", suspect="")
        ids = set(lacking.values_list("pk", flat=True))
        if names := tuple(line.name for line in self._lines.values() if line.pk in ids):
            how_many = text.counted(len(names), "memory does", "memories do")
            yield Finding("all", "any", names, f"{how_many} not say when to come back.")


def _nearest_name(key: str, names: list[str]) -> str:
    """Return the name that the link's target is probably a typo of, or ""."""
    near = process.extractOne(key, names, scorer=fuzz.ratio, score_cutoff=_TYPO_LIKENESS)
    return near[0] if near else ""
