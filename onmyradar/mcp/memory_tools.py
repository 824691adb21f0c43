"""This module defines the tools `agent_remember` and `agent_forget`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from django.db import transaction

from onmyradar.agents import access, also_reads, personal, retries
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.context import load
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.editing import NoSuchPassage
from onmyradar.core.refusals import Invalid, NameTaken, Refusal, Stale
from onmyradar.mcp import recall_tool, replies
from onmyradar.mcp.recall_tool import TYPES, line_of
from onmyradar.mcp.replies import next_call
from onmyradar.mcp.tool import NEVER_DEFERRED, NEW, NOTE, OLD, SESSION, Argument, Tool, optional
from onmyradar.memories import expiry, links, reading, replacing, search, trash, writing
from onmyradar.memories.models import TYPE_GUIDES, Memory
from onmyradar.memories.reading import NoSuchMemory
from onmyradar.memories.writing import Draft

_FIELDS = ("type", "description", "body")
_LINKS_NAMED = 10
_SCOPE = optional(
    "scope",
    "personal: the person's own memory. Default: agent.",
    choices=(recall_tool.AGENT_SCOPE, personal.SCOPE),
)

Content = dict[str, str]


def remember(
    caller: Actor,
    session: str,
    action: str,
    name: str,
    revision: int | None = None,
    scope: str = "",
    when: Sequence[str] | None = None,
    replaces: str = "",
    **content: str,
) -> str:
    """Create, update, edit or append to a memory, and return the reply with any warnings."""
    if when and "".join(when).strip():
        content["when"] = "\n".join(" ".join(phrase.split()) for phrase in when)
    elif when == [] and action == "update" and not _non_blank(content, (*_FIELDS, "until")):
        # Beside another change, a model may have passed [] only to fill the argument.
        content["when"] = ""
    if replaces.strip():
        if action != "create":
            raise Invalid(
                '`replaces` goes with action "create". To retire a memory in favour of one that '
                "exists, call agent_forget with `merged_into`."
            )
        content["replaces"] = replaces
    if action != "edit":
        replies.require_no_edit(content.get("old", ""), action)
    way_on = 'Search with agent_recall, or use action "create".'
    if "replaces" in content:
        way_on = "Nothing was saved. Correct `replaces`, or leave it out."
    with (
        next_call(NoSuchMemory, way_on),
        _writing(caller, session, scope, name, [action, revision, content]) as (actor, agent),
    ):
        memory, reply = _ACTIONS[action](actor, agent, name, revision, content)
    return reply + _remarks(actor, agent, memory, action, content)


def _remarks(actor: Actor, agent: Agent, memory: Memory, action: str, content: Content) -> str:
    """Return what a writer should know of the memory that it has just written."""
    reply = replies.waits(memory)
    if agent.is_personal:
        reply += " It is in personal memory."
    if memory.suspect:
        reply += (
            " It is marked suspect, so loads give only its name until its owner clears it. "
            f"{memory.suspect}."
        )
    reply += _about_older(actor, agent, memory, action, content)
    if memory.is_expired:
        reply += f" It expired after {memory.until}, so no load has it. A new `until` extends it."
    elif not memory.is_proposed and load.misses_the_cut(actor, agent, memory):
        if agent.is_personal:
            ways = "name or search"
        else:
            ways = "name, search or task"
        reply += f" It misses the cut of the default load, so later sessions find it by {ways}."
    return reply


def _about_older(actor: Actor, agent: Agent, memory: Memory, action: str, content: Content) -> str:
    """Return the sentences on an older memory that this write may have outdated, or ""."""
    written = content.get("body") or content.get("new", "")
    if other := replacing.claimed_in(actor, agent, memory, written):
        return f" It says that it replaces {other}, so {_way_out(other, memory)}"
    if action != "create" or "replaces" in content:
        return ""
    reply = ""
    openings = ("The closest memory is", "Nearly as close is")
    for opening, other in zip(openings, search.closest_to(actor, agent, memory), strict=False):
        if other.suspect:
            reply += f" {opening} {other}, which is marked suspect. Leave it to the person."
        else:
            reply += f" {opening} {other}: “{other.description}”"
            reply += f" If this one replaces it, {_way_out(other, memory)}"
    return reply


def _way_out(old: Memory, new: Memory) -> str:
    if old.pinned or old.guarded_commands:
        return f"tell the person, since only they can delete {old}."
    return f'forget it: agent_forget with name "{old}" and merged_into "{new}".'


def _is_suspect(actor: Actor, agent: Agent, name: str) -> bool:
    return any(
        each.suspect for each in reading.seen_with_names(actor, agent, [text.one_line(name)])
    )


@contextmanager
def _quoting_nothing_suspect(actor: Actor, agent: Agent, name: str) -> Iterator[None]:
    """Keep a suspect memory's text out of the refusal of a write.

    A refused write usually quotes the current text, which the writer has not asked for.
    """
    try:
        yield
    except (Stale, NoSuchPassage) as refusal:
        if _is_suspect(actor, agent, name):
            advice = "Nothing was saved. It is marked suspect, so its text is not repeated here."
            raise Refusal(f"{refusal} {advice}") from refusal
        raise


@contextmanager
def _writing(
    caller: Actor, session: str, scope: str, name: str, arguments: object
) -> Iterator[tuple[Actor, Agent]]:
    """Resume the session, and yield the actor and the agent for a write in this scope.

    A retry of a call that has already succeeded raises `AlreadyDone`. If the memory is missing, the
    refusal says whether another scope has one of that name.
    """
    in_session, loaded = replies.resume(caller, session)
    try:
        with transaction.atomic() if scope == personal.SCOPE else nullcontext():
            writer, agent = in_session, loaded
            if scope == personal.SCOPE:
                writer, agent = personal.for_writing(in_session)
            with retries.once(
                writer, agent, noun=Memory.noun, name=name, arguments=arguments
            ) as actor:
                yield actor, agent
    except NoSuchMemory as missing:
        raise NoSuchMemory(f"{missing}{_other_scope_hint(in_session, loaded, name)}") from None


def _other_scope_hint(actor: Actor, loaded: Agent, name: str) -> str:
    """Return a sentence on which other memory that the session reads has this name, or ""."""
    found = (
        reading.among(also_reads.beside(actor, loaded))
        .filter(name=text.one_line(name))
        .order_by("pk")
        .first()
    )
    if found is None:
        return ""
    if found.agent.is_personal:
        return f' Personal memory has one: pass scope "{personal.SCOPE}".'
    return f" {found.agent} has one, which this agent may only read."


def _create(
    actor: Actor, agent: Agent, name: str, revision: int | None, content: Content
) -> tuple[Memory, str]:
    """Create a memory, and return it with a sentence for the reply."""
    if missing := [field for field in _FIELDS if field not in content]:
        raise Invalid(f"To create a memory, also pass: {', '.join(missing)}.")
    draft = Draft(
        name=name,
        type=content["type"],
        description=content["description"],
        when=content.get("when", ""),
        until=content.get("until", ""),
        body=content["body"],
        note=content.get("note", ""),
    )
    with next_call(NameTaken, 'Read it with agent_recall, then use action "edit" or "append".'):
        if "replaces" in content:
            memory, old = replacing.create(actor, agent, replaces=content["replaces"], **draft)
            return memory, f"Created {memory.name} (r{memory.revision}), which replaces {old}."
        memory = writing.create(actor, agent, **draft)
    return memory, f"Created {memory.name} (r{memory.revision})."


def _update(
    actor: Actor, agent: Agent, name: str, revision: int | None, content: Content
) -> tuple[Memory, str]:
    """Replace whole fields of a memory, and return it with a sentence for the reply."""
    if revision is None:
        raise Invalid(
            "An update needs the `revision` that you read. "
            "Get it, with the text, from agent_recall."
        )
    changes = _non_blank(content, (*_FIELDS, "until"))
    if "when" in content:
        changes["when"] = content["when"]
    if not changes:
        raise Invalid("An update needs a new type, description, body, `when` or `until`.")
    try:
        with _quoting_nothing_suspect(actor, agent, name):
            memory = writing.update(
                actor,
                agent,
                name=name,
                base=revision,
                note=content.get("note", ""),
                **changes,
            )
    except Stale as refusal:
        heading = line_of(refusal.current) + recall_tool.when_line(refusal.current)
        raise replies.stale_refusal(refusal, heading=heading, reader="agent_recall") from refusal
    if memory.revision == revision:
        return memory, f"{memory.name} already says that, and stays at r{revision}."
    warning = replies.loss_warning(memory, reader="agent_recall")
    if changes.get("when") == "":
        warning += " It now has no `when`."
    return memory, f"Updated {memory.name} (r{memory.revision}).{warning}"


def _edit(
    actor: Actor, agent: Agent, name: str, revision: int | None, content: Content
) -> tuple[Memory, str]:
    """Replace a passage of a memory, or only its other fields. Return it with the reply."""
    others = _non_blank(content, ("type", "description", "when", "until"))
    note = content.get("note", "")
    if others and not _non_blank(content, ("body", "new")) and not content.get("old"):
        memory = writing.update(actor, agent, name=name, base=None, note=note, **others)
    else:
        edit = replies.edit_arguments(
            content.get("old", ""), content.get("new"), content.get("body", "")
        )
        with replies.showing_nearest("agent_recall"), _quoting_nothing_suspect(actor, agent, name):
            memory = writing.edit(actor, agent, name=name, note=note, **edit, **others)
    reply = f"Edited {memory.name} (r{memory.revision})."
    if "description" not in others and not memory.suspect:
        reply += f" Pass `description` if this is no longer true: “{memory.description}”"
    return memory, reply


def _append(
    actor: Actor, agent: Agent, name: str, revision: int | None, content: Content
) -> tuple[Memory, str]:
    """Add a paragraph to a memory, and return it with a sentence for the reply."""
    if others := _non_blank(content, ("type", "description")):
        current = reading.get(actor, agent, name)
        if any(getattr(current, field) != value for field, value in others.items()):
            raise Invalid(
                "An append takes only a body. "
                'Use action "update" to change the type or description.'
            )
    body = content.get("body", "")
    others = _non_blank(content, ["when", "until"])
    memory = writing.append(
        actor, agent, name=name, body=body, note=content.get("note", ""), **others
    )
    return memory, f"Appended to {memory.name} (r{memory.revision})."


def _non_blank(content: Content, fields: Iterable[str]) -> Content:
    """Return those of the fields that have a value other than blank.

    Models fill optional arguments with "", and that must not wipe a body.
    """
    return {field: content[field] for field in fields if content.get(field, "").strip()}


_ACTIONS = {"create": _create, "update": _update, "append": _append, "edit": _edit}


def forget(
    caller: Actor, session: str, name: str, reason: str, merged_into: str = "", scope: str = ""
) -> str:
    """Move a memory to Recently deleted, and return a reply that says what became of its links."""
    with (
        next_call(NoSuchMemory, "Search with agent_recall. Only its owner can delete a brief."),
        _writing(caller, session, scope, name, ["forget", merged_into]) as (actor, agent),
    ):
        if merged_into.strip():
            memory = trash.merge_away(actor, agent, name=name, into=merged_into, reason=reason)
            about_links = f" Links to it now lead to {merged_into.strip()}."
        else:
            linking = links.Resolver(actor, agent).linking_to(reading.get(actor, agent, name))
            [memory] = trash.delete(actor, agent, names=[name], reason=reason)
            about_links = _broken_links_warning(linking)
    if memory.proposal and memory.proposal.is_waiting:
        return f"Proposed to forget {memory.name}.{replies.waits(memory)}"
    if memory.proposal:
        return f"Withdrew your proposal for {memory.name}."
    period = text.counted(limits.RESTORE_DAYS, "day")
    return f"Forgot {memory.name}. A person can restore it for {period}.{about_links}"


def _broken_links_warning(linking: list[str]) -> str:
    """Return a sentence that names the memories whose links a deletion broke, or ""."""
    if not linking:
        return ""
    named = ", ".join(linking[:_LINKS_NAMED])
    if len(linking) > _LINKS_NAMED:
        named += f" and {len(linking) - _LINKS_NAMED:,} more"
    return f" That broke the links in {named}: edit them."


def _may_write_memory(caller: Actor) -> bool:
    return access.may_come_to_write(caller, Right.EDIT_MEMORY)


TOOLS = (
    Tool(
        "agent_remember",
        "Save something that a later session will need. "
        "create: needs type, description and body; give `when` too. "
        "edit: replaces old with new in the body; use it to correct a part. "
        "append: adds body as a dated paragraph. "
        "update: replaces each whole field you pass, and needs the revision you read.",
        remember,
        (
            SESSION,
            Argument("action", "What to do.", choices=tuple(_ACTIONS)),
            Argument(
                "name",
                f"Lower-case letters, digits and hyphens; at most {limits.NAME_CHARS}. Permanent.",
            ),
            optional(
                "type",
                " ".join(f"{type}: {guide}" for type, guide in TYPE_GUIDES.items()),
                choices=TYPES,
            ),
            optional(
                "description",
                f"One line, at most {limits.DESCRIPTION_CHARS} characters. "
                "The index shows nothing else.",
            ),
            optional(
                "body",
                f"Markdown, at most {limits.BODY_CHARS} characters. Link a memory as [[its-name]].",
            ),
            optional(
                "when",
                f"Up to {limits.WHEN_PHRASES} short phrases for when it will be needed: a task in "
                "a person's words, a command, a line of an error. They bring it back unasked. "
                "[] alone clears it.",
                "array",
                separator="\n",
            ),
            optional(
                "until",
                "For what holds only a while: its last day, YYYY-MM-DD. "
                f'"{expiry.NEVER}" clears it.',
            ),
            optional("replaces", "With create: the outdated memory that this one retires."),
            OLD,
            NEW,
            optional("revision", "For update: the number that you read, 4 for (r4).", "integer"),
            NOTE,
            _SCOPE,
        ),
        destructive=True,
        meta=NEVER_DEFERRED,
        is_offered_to=_may_write_memory,
    ),
    recall_tool.TOOL,
    Tool(
        "agent_forget",
        "Delete a memory that is wrong or outdated. "
        f"A person can restore it for {limits.RESTORE_DAYS} days. "
        "Pinned and Stop first memories cannot be forgotten.",
        forget,
        (
            SESSION,
            Argument("name", "The memory to forget."),
            Argument(
                "reason",
                f"Why, for the person who reviews it; at most {limits.NOTE_CHARS} characters.",
            ),
            optional(
                "merged_into", "The memory that now holds its content. Links will lead there."
            ),
            _SCOPE,
        ),
        destructive=True,
        idempotent=True,
        is_offered_to=_may_write_memory,
    ),
)
