"""Reads all that a plan depends on. The modules that make the plan never query the database."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q

from onmyradar.accounts.models import User
from onmyradar.agents import access, agents, documents, personal, redactions
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import PERSONAL_NAME, Agent, FormerAddress
from onmyradar.core import kinds, text
from onmyradar.core.actors import Actor
from onmyradar.core.redacted import Redacted
from onmyradar.core.refusals import NotFound
from onmyradar.memories import reading
from onmyradar.memories.models import Memory
from onmyradar.squads import companies, layers
from onmyradar.squads.models import Company, Squad
from onmyradar.transfer.formats.memory_files import with_sections
from onmyradar.transfer.importer.contents import Contents
from onmyradar.transfer.models import DocumentPrint, Fingerprint, Origin, Source, TreeAgent

Holder = Agent | Company | Squad


@dataclass
class Directory:
    """The agents, companies and sources to which a person's files could go."""

    user: User
    # The keys say whether it is a tree, and what was typed.
    typed: dict[tuple[bool, str], Agent | Company]
    agents: list[Agent]  # These are the person's own. Each has `has_memories`.
    former_names: set[str]
    companies: list[Company]
    squads: list[Squad]
    tree_agents: list[TreeAgent]
    sources: list[Any]  # Each is a Source with its `file_count`.
    alike: list[Fingerprint]  # These have the name or the text of a file at hand.
    # These revisions have a file's time. The keys are an agent, a name and that time.
    # Revisions that differ only in `when` share their time.
    exported: dict[tuple[int, str, datetime], list[Any]]


@dataclass
class Held:
    """What one agent, squad or company holds. A new one holds nothing."""

    rights: Access | None = None  # Only an agent has them.
    redacted: Redacted = field(default_factory=Redacted)
    # The keys are a noun and a name.
    documents: dict[tuple[str, str], Any] = field(default_factory=dict)
    brief_count: int = 0
    marks: dict[str, DocumentPrint] = field(default_factory=dict)
    memories: dict[int | None, Memory] = field(default_factory=dict)  # These are the live ones.
    # These revisions have their memory's present text. The keys are its id and the revision's
    # number, and the value is the `when` that it had then.
    same_text: dict[tuple[int | None, int], str] = field(default_factory=dict)
    origins: dict[int | None, Origin] = field(default_factory=dict)
    fingerprints: list[Fingerprint] = field(default_factory=list)


def directory(
    actor: Actor, contents: list[Contents], addresses: Iterable[tuple[bool, str]]
) -> Directory:
    user = User.objects.get(pk=actor.user_id)
    notes = with_sections(chain.from_iterable(each.all_notes for each in contents))
    editable = access.agents_for(actor, Right.EDIT_MEMORY, with_personal=True)
    joined = companies.companies(actor)
    # Someone who may edit only an agent's prompt learns nothing of where its memories came from.
    of_prompts = Q(agent__in=access.agents_for(actor, Right.EDIT_PROMPT), file_count=0)
    sources = Source.objects.annotate(
        file_count=Count("fingerprints", filter=Q(fingerprints__part=0))
    )
    sources = sources.filter(Q(agent__in=editable) | Q(company__in=joined) | of_prompts)
    same_name = Q(name_digest__in={note.digests.name_digest for note in notes})
    same_text = Q(body_digest__in={note.digests.body_digest for note in notes})
    times = {note.modified for note in notes if note.states_date}
    revisions = list(Memory.history.filter(agent__in=editable, changed_at__in=times))
    names = dict(
        Memory.objects.filter(pk__in={each.id for each in revisions}).values_list("pk", "name")
    )
    exported: dict[tuple[int, str, datetime], list[Any]] = {}
    for each in revisions:
        exported.setdefault((each.agent_id, names[each.id], each.changed_at), []).append(each)
    own = access.agents_for(actor).filter(owner=user).select_related("seat")
    return Directory(
        user,
        {address: _typed(actor, user, *address) for address in addresses},
        list(own.annotate(has_memories=Exists(Memory.objects.filter(agent=OuterRef("pk"))))),
        set(FormerAddress.objects.filter(owner=user).values_list("name", flat=True)),
        list(joined),
        list(companies.squads(actor)),
        list(TreeAgent.objects.filter(squad__company__in=joined)),
        list(sources.select_related("agent__owner", "company").order_by("pk")),
        list(Fingerprint.objects.filter(same_name | same_text, agent__in=editable, part=0)),
        exported,
    )


def held_by(actor: Actor, holder: Holder, contents: list[Contents]) -> Held:
    held = Held(access.require(actor, holder) if isinstance(holder, Agent) else None)
    if holder.pk is None:
        return held
    held.redacted = redactions.banned_in(holder.company if isinstance(holder, Squad) else holder)
    wanted = {file.key for file in chain.from_iterable(each.documents for each in contents)}
    held.documents = {key: document(actor, holder, *key) for key in wanted}
    if wanted:
        held.marks = DocumentPrint.objects.in_bulk(field_name="key_digest")
    if isinstance(holder, Agent):
        held.brief_count = holder.briefs.count()
        held.memories = {memory.pk: memory for memory in reading.memories_in(holder)}
        held.same_text = _same_text(holder, held.memories)
        held.origins = {
            origin.memory_id: origin for origin in Origin.objects.filter(memory__agent=holder)
        }
        held.fingerprints = list(Fingerprint.objects.filter(agent=holder).order_by("part", "pk"))
    return held


def _same_text(
    agent: Agent, memories: dict[int | None, Memory]
) -> dict[tuple[int | None, int], str]:
    """Find each memory's latest revisions that share its date, and so differ only in `when`."""
    found: dict[tuple[int | None, int], str] = {}
    for pk, memory in memories.items():
        found[pk, memory.revision] = memory.when
    revised = reading.memories_in(agent).filter(revision__gt=1).values("pk")
    newest_first = Memory.history.filter(id__in=revised).order_by("-revision")
    for pk, revision, at, when in newest_first.values_list("id", "revision", "changed_at", "when"):
        if (pk, revision + 1) in found and at == memories[pk].changed_at:
            found[pk, revision] = when
    return found


def document(actor: Actor, holder: Any, noun: str, name: str) -> Any:
    if noun == "layer":
        return layers.get(actor, holder, name)
    return documents.kind_of(kinds.named(noun).model).find(actor, holder, name)


def _typed(actor: Actor, user: User, is_tree: bool, address: str) -> Agent | Company:
    """Return what the address names, or an unsaved one if the person is free to create it."""
    if is_tree:
        with suppress(NotFound):
            return companies.named(actor, address)
        return Company(owner=user, name=text.clean_name(address))
    owner, _, name = address.rpartition("/")
    is_own = owner in ("", user.username)
    if is_own and name == PERSONAL_NAME:
        return personal.find(actor) or Agent(owner=user, name=name)
    try:
        return agents.get(actor, address)
    except NotFound as missing:
        if isinstance(missing, agents.Renamed) or not is_own:
            raise
    return Agent(owner=user, name=text.clean_name(name))
