"""Create, revise, rename, verify and delete briefs."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from onmyradar.agents import access, documents, freezing, proposals, redactions, sessions
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent, Proposal
from onmyradar.briefs import bindings, brief_reading
from onmyradar.briefs.models import Brief, FormerBriefName
from onmyradar.core import credential_guard, editing, limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, Invalid, LimitReached, NameTaken
from onmyradar.core.revisions import Base
from onmyradar.search import index


@transaction.atomic
def create(
    actor: Actor, agent: Agent, *, name: str, description: str, body: str, note: str = ""
) -> Brief:
    rights = _lock(actor, agent)
    brief = Brief(agent=agent, name=_free_name(rights, name))
    proposed = proposals.waiting().filter(agent=agent, subject=Brief.noun, subject_id=None)
    if Brief.objects.filter(agent=agent).count() + proposed.count() >= limits.BRIEFS_PER_AGENT:
        raise LimitReached(
            f"This agent has {limits.BRIEFS_PER_AGENT} briefs, which is the limit. "
            "Add to one of them, or have the owner delete one first."
        )
    _save(rights, brief, description=description, body=body, base=None, note=note)
    if not brief.is_proposed:
        bindings.bind_by_link(brief)
    return brief


@transaction.atomic
def revise(
    actor: Actor,
    agent: Agent,
    *,
    name: str,
    base: Base,
    body: str,
    description: str | None = None,
    note: str = "",
) -> Brief:
    """Save a new body for the brief. A `description` of None keeps the present one."""
    rights = _lock(actor, agent)
    brief = _current(rights, name)
    if description is None:
        description = brief.description
    _save(rights, brief, description=description, body=body, base=base, note=note)
    return brief


@transaction.atomic
def edit(
    actor: Actor,
    agent: Agent,
    *,
    name: str,
    old: str,
    new: str,
    description: str | None = None,
    note: str = "",
) -> Brief:
    """Replace the passage `old` with `new` in the brief's body."""
    body = editing.replaced(_current(_lock(actor, agent), name).body, old, new)
    return revise(actor, agent, name=name, base=None, body=body, description=description, note=note)


def restore_revision(actor: Actor, agent: Agent, *, name: str, number: int, base: Base) -> Brief:
    brief = brief_reading.get(actor, agent, name).brief
    return documents.kind_of(brief).restore(actor, brief, number=number, base=base)


@transaction.atomic
def rename(actor: Actor, agent: Agent, *, name: str, new_name: str, base: Base = None) -> str:
    """Rename the brief and return its new name. The old name is remembered."""
    actor.require_person("rename a brief")
    rights = _lock(actor, agent)
    brief = _current(rights, name)
    brief.require_unchanged(base)
    if new_name.strip() == brief.name:
        return brief.name
    new_name = _free_name(rights, new_name)
    redactions.banned_in(agent).require_clean_name(new_name)
    FormerBriefName.objects.create(brief=brief, name=brief.name)
    Brief.objects.filter(pk=brief.pk).update(name=new_name)
    Proposal.objects.filter(subject=Brief.noun, subject_id=brief.pk).update(name=new_name)
    brief.name = new_name
    index.replace(brief)
    return new_name


@transaction.atomic
def mark_current(
    actor: Actor, agent: Agent, *, name: str, base: Base = None, commit: str = ""
) -> None:
    """Record that the actor has checked the brief against this commit.

    A person may leave the commit out, which means the branch's head.
    """
    if not commit.strip():
        actor.require_person("mark a brief as current without naming a commit")
    brief = _current(_lock(actor, agent), name)
    brief.require_unchanged(base)
    bindings.verify(actor, brief, commit)
    sessions.record_vouching(actor, brief, "verify")


@transaction.atomic
def choose_paths(
    actor: Actor, agent: Agent, *, name: str, paths: Iterable[str], base: Base = None
) -> list[str]:
    """Set the paths that the brief covers, and return them as they were stored."""
    brief = _current(_lock(actor, agent), name)
    brief.require_unchanged(base)
    sessions.record_vouching(actor, brief, "choose_paths")
    return bindings.choose_paths(brief, paths, actor.session_id)


@transaction.atomic
def propose_vouching(
    actor: Actor, agent: Agent, *, name: str, paths: Sequence[str], commit: str, base: Base = None
) -> bool:
    """Add the paths and the commit to the actor's proposal, if its changes must wait. Say whether.

    They describe the proposed text, so the approved text must not pass as verified meanwhile.
    """
    brief = _current(_lock(actor, agent), name)
    if not proposals.must_wait(actor, brief):
        return False
    brief.require_unchanged(base)
    wishes = {}
    if paths:
        listed = text.clean_body("\n".join(map(text.one_line, paths)))
        listed = redactions.banned_in(agent).checked(actor, "paths", listed)
        wishes["paths"] = credential_guard.without_credentials(actor, "paths", listed)
    if commit:
        wishes["verified_at"] = bindings.clean_commit(commit)
    documents.propose(actor, brief, "verify" if commit else "choose_paths", **wishes)
    return True


@transaction.atomic
def delete(actor: Actor, agent: Agent, *, name: str, typed_name: str, base: Base = None) -> None:
    """Erase the brief and all its revisions, for everyone. There is no undo."""
    brief = _current(access.lock(actor, agent, Right.OWN), name)
    brief.require_unchanged(base)
    if typed_name.strip() != brief.name:
        raise Invalid(f"Type {brief.name} to confirm.", field="typed_name")
    proposals.end_with_document(actor, Brief.noun, [brief.pk])
    brief.delete()


def _lock(actor: Actor, agent: Agent) -> Access:
    """Lock the agent for writing a brief. While its prompt is locked, only people may write."""
    rights = access.lock(actor, agent, Right.EDIT_PROMPT)
    if actor.is_agent and rights.agent.prompt_locked:
        raise Forbidden(
            "The prompt is locked, so no agent can write a brief. "
            "Tell the person what should change."
        )
    return rights


def _current(rights: Access, name: str) -> Brief:
    """Return the named brief, and refuse if the actor's share is frozen at an older revision."""
    seen = brief_reading.get(rights.actor, rights.agent, name)
    if seen.is_behind:
        raise access.behind_refusal(
            f"the brief {seen.brief.name}", seen.brief.revision, seen.latest
        )
    return seen.brief


def _free_name(rights: Access, name: str) -> str:
    """Return the cleaned name, and refuse if another brief of the agent has it."""
    name = text.clean_name(name)
    is_proposed = name in proposals.own(rights.actor, rights.agent, Brief.noun)
    if is_proposed or Brief.objects.filter(agent=rights.agent, name=name).exists():
        briefs = brief_reading.visible(rights.actor, rights.agent)
        if any(seen.brief.name == name for seen in briefs):
            advice = "Revise that one"
        else:
            advice = "It is newer than your share: press Update in the app"
        raise NameTaken(f"A brief named {name} already exists. {advice}, or choose another name.")
    return name


def _save(
    rights: Access, brief: Brief, *, description: str, body: str, base: Base, note: str
) -> None:
    """Write a revision if the text has changed, and move the writer's frozen share to it."""
    content = {"description": description, "body": body}
    if (
        documents.write(rights.actor, brief, content, base=base, note=note)
        and not brief.is_proposed
    ):
        bindings.keep_warning(brief)
        freezing.freeze_at_own_save(rights, brief)
