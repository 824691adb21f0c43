"""Creating, revising, renaming and deleting briefs."""

from collections.abc import Iterable

from django.db import transaction

from onmyradar.agents import access, documents, redactions, sessions
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent
from onmyradar.briefs import bindings, brief_reading
from onmyradar.briefs.models import Brief, FormerBriefName
from onmyradar.core import editing, limits, text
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
    if Brief.objects.filter(agent=agent).count() >= limits.BRIEFS_PER_AGENT:
        raise LimitReached(
            f"This agent has {limits.BRIEFS_PER_AGENT} briefs, which is the limit. "
            "Add to one of them, or have the owner delete one first."
        )
    _save(rights, brief, description=description, body=body, base=None, note=note)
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
    rights = _lock(actor, agent)
    brief = _current(rights, name)
    description = brief.description if description is None else description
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
    body = editing.replaced(_current(_lock(actor, agent), name).body, old, new)
    return revise(actor, agent, name=name, base=None, body=body, description=description, note=note)


def restore_revision(actor: Actor, agent: Agent, *, name: str, number: int, base: Base) -> Brief:
    brief = brief_reading.get(actor, agent, name).brief
    return documents.kind_of(brief).restore(actor, brief, number=number, base=base)


@transaction.atomic
def rename(actor: Actor, agent: Agent, *, name: str, new_name: str, base: Base = None) -> str:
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
    brief.name = new_name
    index.replace(brief)
    return new_name


@transaction.atomic
def mark_current(
    actor: Actor, agent: Agent, *, name: str, base: Base = None, commit: str = ""
) -> None:
    """The actor has checked the brief against this commit. A person may leave it out, for the branch's head."""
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
    brief = _current(_lock(actor, agent), name)
    brief.require_unchanged(base)
    sessions.record_vouching(actor, brief, "choose_paths")
    return bindings.choose_paths(brief, paths, actor.session_id)


@transaction.atomic
def delete(actor: Actor, agent: Agent, *, name: str, typed_name: str, base: Base = None) -> None:
    """Erases the brief and every revision, for everyone. There is no undo."""
    brief = _current(access.lock(actor, agent, Right.OWN), name)
    brief.require_unchanged(base)
    if typed_name.strip() != brief.name:
        raise Invalid(f"Type {brief.name} to confirm.", field="typed_name")
    brief.delete()


def _lock(actor: Actor, agent: Agent) -> Access:
    rights = access.lock(actor, agent, Right.EDIT_PROMPT)
    if actor.is_agent and rights.agent.prompt_locked:
        raise Forbidden(
            "The prompt is locked, so no agent can write a brief. Tell the person what should change."
        )
    return rights


def _current(rights: Access, name: str) -> Brief:
    seen = brief_reading.get(rights.actor, rights.agent, name)
    if seen.is_behind:
        raise access.behind_refusal(
            f"the brief {seen.brief.name}", seen.brief.revision, seen.latest
        )
    return seen.brief


def _free_name(rights: Access, name: str) -> str:
    name = text.clean_name(name)
    if Brief.objects.filter(agent=rights.agent, name=name).exists():
        is_seen = any(
            seen.brief.name == name for seen in brief_reading.visible(rights.actor, rights.agent)
        )
        advice = (
            "Revise that one" if is_seen else "It is newer than your share: press Update in the app"
        )
        raise NameTaken(f"A brief named {name} already exists. {advice}, or choose another name.")
    return name


def _save(
    rights: Access, brief: Brief, *, description: str, body: str, base: Base, note: str
) -> None:
    if documents.write(
        rights.actor, brief, {"description": description, "body": body}, base=base, note=note
    ):
        bindings.keep_warning(brief)
        documents.freeze_at_own_save(rights, brief)
