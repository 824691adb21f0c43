"""This module defines the tools `get_agent_brief` and `save_agent_brief`."""

from collections.abc import Sequence

from onmyradar.agents import access, retries
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.briefs import brief_reading, brief_writing
from onmyradar.briefs.brief_reading import NoSuchBrief, RenamedBrief
from onmyradar.briefs.models import Binding, Brief, State
from onmyradar.context import brief_index
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, Stale
from onmyradar.mcp import replies
from onmyradar.mcp.tool import BODY_OFFSET, NEW, NOTE, OLD, SESSION, Argument, Tool, optional


def get_brief(caller: Actor, session: str, name: str, revision: int = 0, offset: int = 0) -> str:
    """Return a brief's text under a heading that says how fresh it is, or an earlier revision."""
    actor, agent = replies.resume(caller, session)
    seen = brief_reading.get(actor, agent, name)
    if revision not in (0, seen.brief.revision):
        heading = f"- {seen.brief.name}{replies.old_revision_line(seen.brief, revision)}"
        return replies.framed_page(actor, heading, seen.brief.at(revision).body, offset)
    heading = brief_index.index_line(seen)
    if seen.is_behind:
        heading += (
            f"\nr{seen.latest} is newer. "
            "The person gets it by pressing Update on the agent's page; tell them."
        )
    if seen.freshness.state != State.UP_TO_DATE:
        heading += f"\n{seen.freshness.why}"
    if seen.freshness.is_stale and seen.freshness.binding:
        heading += _what_changed(seen.freshness.binding)
    return replies.framed_page(actor, heading, seen.brief.body, offset)


def _what_changed(binding: Binding) -> str:
    """Return the lines that tell a model which commits made a brief stale, and what to do."""
    lines = [
        f"It covers {', '.join(binding.paths) or 'everything'}, and was last verified at "
        f"{binding.baseline[:12]}."
    ]
    for commit in binding.commits[: limits.COMMITS_IN_A_REPLY]:
        changed = text.shorten(text.one_line(", ".join(commit["paths"])), limits.NOTE_CHARS)
        lines.append(f"  > {commit['id']} {commit['subject']} ({changed})")
    if binding.behind > limits.COMMITS_IN_A_REPLY:
        lines.append(
            f"And {text.counted(binding.behind - limits.COMMITS_IN_A_REPLY, 'earlier commit')}."
        )
    if binding.awaited:
        lines.append(
            f"It has been verified at {binding.awaited[:12]}, which counts once that "
            "is on the branch."
        )
    lines.append(
        "Once you have checked it against the code, call save_agent_brief with "
        "verified_at and any edit."
    )
    return "".join(f"\n{line}" for line in lines)


def save_brief(
    caller: Actor,
    session: str,
    name: str,
    body: str = "",
    description: str = "",
    revision: int = 0,
    note: str = "",
    old: str = "",
    new: str | None = None,
    paths: Sequence[str] = (),
    verified_at: str = "",
) -> str:
    """Create, replace or edit a brief, record its paths and verification, and say what was done."""
    caller, agent = replies.resume(caller, session)
    arguments = [body, description, revision, note, old, new, paths, verified_at]
    with retries.once(caller, agent, noun=Brief.noun, name=name, arguments=arguments) as actor:
        done = []
        base: int | None = None
        if old or new:
            edit = replies.edit_arguments(old, new, body)
            with replies.showing_nearest("get_agent_brief"):
                brief = brief_writing.edit(
                    actor, agent, name=name, description=description or None, note=note, **edit
                )
            done.append(f"Edited the brief {brief.name} (r{brief.revision}).")
        elif body.strip() and revision:
            done.append(_revise(actor, agent, name, body, description, revision, note))
        elif body.strip():
            done.append(_create(actor, agent, name, body, description, note))
        elif description.strip() and revision:
            current = brief_reading.get(actor, agent, name).brief
            done.append(_revise(actor, agent, name, current.body, description, revision, note))
        elif description.strip() or not (paths or verified_at.strip()):
            raise Invalid(
                "The body is empty. Pass the brief's whole text, or `old` and `new` to edit it."
            )
        else:
            base = revision or None
        done += _vouch(actor, agent, name, paths, verified_at.strip(), base, has_saved=bool(done))
        return " ".join(done) + replies.waits(brief_reading.get(actor, agent, name).brief)


def _vouch(
    actor: Actor,
    agent: Agent,
    name: str,
    paths: Sequence[str],
    commit: str,
    base: int | None,
    *,
    has_saved: bool,
) -> list[str]:
    """Record the paths that the brief covers and the commit that it was checked against.

    Return sentences for the reply on how the brief now stands.
    """
    freshness = brief_reading.get(actor, agent, name).freshness
    if (
        (paths or commit)
        and freshness.is_bound
        and brief_writing.propose_vouching(
            actor, agent, name=name, paths=paths, commit=commit, base=base
        )
    ):
        return ["Its paths and verification count from its approval."]
    if has_saved and not freshness.is_bound:
        if paths or commit:
            return ["It has no repository, so `paths` and `verified_at` do not apply."]
        return []
    said = []
    if paths:
        covered = brief_writing.choose_paths(actor, agent, name=name, paths=paths, base=base)
        said.append(f"It covers {', '.join(covered) or 'everything'}.")
    if commit:
        brief_writing.mark_current(actor, agent, name=name, commit=commit, base=base)
        said.append("Its verification counts once the branch has that commit, or its content.")
    elif freshness.is_stale:
        said.append(
            f"It is still marked {freshness.label}. "
            "If you have checked all of it, pass verified_at."
        )
    return said


def _create(actor: Actor, agent: Agent, name: str, body: str, description: str, note: str) -> str:
    """Create the brief and return a sentence for the reply."""
    _require_new(actor, agent, name)
    brief = brief_writing.create(
        actor, agent, name=name, description=description, body=body, note=note
    )
    return f"Created the brief {brief.name} (r{brief.revision})."


def _revise(
    actor: Actor, agent: Agent, name: str, body: str, description: str, revision: int, note: str
) -> str:
    """Replace the body of the brief at `revision`, and return a sentence for the reply."""
    try:
        brief = brief_writing.revise(
            actor,
            agent,
            name=name,
            base=revision,
            body=body,
            description=description or None,
            note=note,
        )
    except Stale as refusal:
        heading = (
            f"- {name} (r{refusal.current.revision}) — {refusal.current.content['description']}"
        )
        raise replies.stale_refusal(refusal, heading=heading, reader="get_agent_brief") from refusal
    if brief.revision == revision:
        return f"The brief {brief.name} already says that, and stays at r{revision}."
    warning = replies.loss_warning(brief, reader="get_agent_brief")
    return f"Saved the brief {brief.name} (r{brief.revision}).{warning}"


def _require_new(actor: Actor, agent: Agent, name: str) -> None:
    """Refuse if a brief has this name, or had it before a rename.

    An agent that uses a brief's old name means that brief, and should not fork it.
    """
    try:
        brief_reading.get(actor, agent, name)
    except RenamedBrief:
        raise
    except NoSuchBrief:
        return
    raise Invalid(
        f"The brief {name} already exists. Read it with get_agent_brief, then pass its `revision`."
    )


TOOLS = (
    Tool(
        "get_agent_brief",
        "Read a brief, a document on running, testing or changing the product, with its "
        "revision and freshness.",
        get_brief,
        (
            SESSION,
            Argument("name", "The brief, as the load lists it."),
            optional("revision", "An earlier one.", "integer"),
            BODY_OFFSET,
        ),
        read_only=True,
        idempotent=True,
    ),
    Tool(
        "save_agent_brief",
        "Create a brief, or correct one that your change outdates: "
        "with old and new, or with body and revision. "
        f"At most {limits.BRIEFS_PER_AGENT} briefs.",
        save_brief,
        (
            SESSION,
            Argument("name", f"Kebab-case, at most {limits.NAME_CHARS} characters."),
            optional(
                "description",
                f"One line, at most {limits.DESCRIPTION_CHARS} characters. Needed to create.",
            ),
            optional(
                "body",
                f"The whole text in Markdown, at most {limits.BRIEF_BYTES} bytes. "
                "Put paths in backticks.",
            ),
            OLD,
            NEW,
            optional("revision", "To replace the body: the number that you read.", "integer"),
            optional("paths", 'The files, folders or globs that it covers; "." for all.', "array"),
            optional(
                "verified_at", "The commit id against which you checked it. Needs no other change."
            ),
            NOTE,
        ),
        destructive=True,
        idempotent=True,
        is_offered_to=lambda caller: access.may_come_to_write(caller, Right.EDIT_PROMPT),
    ),
)
