"""Reads, saves and locks an agent's prompt."""

from django.db import transaction
from django.db.models import QuerySet

from onmyradar.agents import access, documents, freezing
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent, Prompt
from onmyradar.core.actors import Actor
from onmyradar.core.queries import compiled
from onmyradar.core.refusals import Forbidden
from onmyradar.core.revisions import Base


def get(actor: Actor, agent: Agent) -> Prompt:
    """Return the revision of the prompt that this actor runs.

    A share that does not follow updates stays where it was frozen.
    """
    if not freezing.may_be_frozen(access.require(actor, agent)):
        return _latest(agent.pk)[0]
    prompt = freezing.with_seen_revision(actor, Prompt.objects.filter(agent=agent)).get()
    return prompt.at(prompt.seen_revision)


@compiled
def _latest(agent_id: int) -> QuerySet[Prompt]:
    return Prompt.objects.filter(agent=agent_id)


def may_edit(rights: Access) -> bool:
    return rights.is_owner or (rights.edits_prompt and not rights.agent.prompt_locked)


def require_editable(rights: Access) -> None:
    rights.actor.require_person("edit the prompt")
    rights.require(Right.EDIT_PROMPT)
    if not may_edit(rights):
        raise Forbidden(f"The prompt is locked, so only {rights.agent.owner} can edit it.")


@transaction.atomic
def save(actor: Actor, agent: Agent, *, body: str, base: Base, note: str = "") -> Prompt:
    rights = access.lock(actor, agent, Right.EDIT_PROMPT)
    require_editable(rights)
    prompt = Prompt.objects.get(agent=agent)
    running = freezing.seen_revision(actor, prompt)
    if running != prompt.revision:
        raise access.behind_refusal("the prompt", running, prompt.revision)
    documents.write(actor, prompt, {"body": body}, base=base, note=note)
    freezing.freeze_at_own_save(rights, prompt)
    return prompt


def restore_revision(actor: Actor, agent: Agent, *, number: int, base: Base) -> Prompt:
    return documents.kind_of(Prompt).restore(actor, get(actor, agent), number=number, base=base)


@transaction.atomic
def set_locked(actor: Actor, agent: Agent, *, locked: bool) -> None:
    access.lock(actor, agent, Right.OWN)
    Agent.objects.filter(pk=agent.pk).update(prompt_locked=locked)
