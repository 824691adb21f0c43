"""Carry out what a person chooses to do about health findings.

Each function acts only on findings that are still as the page showed them.
"""

from collections.abc import Collection

from django.db import transaction

from onmyradar.agents import access, documents
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.memories import expiry, links, reading, trash, trusting, writing
from onmyradar.memories.models import Memory
from onmyradar.review import health
from onmyradar.review.health import Finding, Kind

MENDED_BY_DELETING = {
    Kind.SUSPECT,
    Kind.EXPIRED,
    Kind.MISSING_FILE,
    Kind.CODE_CHANGED,
    Kind.FROM_BRANCH,
    Kind.OVER_BUDGET,
    Kind.UNUSED,
}


@transaction.atomic
def delete(actor: Actor, agent: Agent, *, kind: Kind, tokens: Collection[str]) -> list[Memory]:
    """Move the memories of the ticked findings to Recently deleted, and return them."""
    if kind not in MENDED_BY_DELETING:
        raise Invalid("Those findings are not mended by deleting.")
    names = [found.names[0] for found in _lock_findings(actor, agent, kind, tokens)]
    return trash.delete(actor, agent, names=names)


@transaction.atomic
def clear_mark(actor: Actor, agent: Agent, *, token: str) -> str:
    """Clear the suspect mark of the finding's memory, and return the memory's name."""
    [found] = _lock_findings(actor, agent, Kind.SUSPECT, [token])
    trusting.clear_suspect(actor, agent, name=found.names[0], revision=int(found.state))
    return found.names[0]


@transaction.atomic
def extend(actor: Actor, agent: Agent, *, token: str, until: str) -> Memory:
    """Give an expired memory a new last day. With a blank one it holds for good."""
    [found] = _lock_findings(actor, agent, Kind.EXPIRED, [token])
    expiry.require_not_passed(expiry.clean_until(until))
    return writing.update(actor, agent, name=found.names[0], base=None, until=until)


@transaction.atomic
def keep_one(actor: Actor, agent: Agent, *, token: str, name: str) -> Memory:
    """Keep the named one of two near-duplicates. Delete the other and return it.

    Links to the deleted memory then lead to the one that stays.
    """
    [found] = _lock_findings(actor, agent, Kind.DUPLICATE, [token])
    if name not in found.names:
        raise Invalid("Choose one of the two.")
    [other] = set(found.names) - {name}
    return trash.merge_away(actor, agent, name=other, into=name)


@transaction.atomic
def relink(actor: Actor, agent: Agent, *, token: str, key: str, to: str | None) -> Memory:
    """Point a broken link at the memory named `to`. If `to` is None, leave only the link's words.

    The memory keeps its writer.
    """
    [found] = _lock_findings(actor, agent, Kind.BROKEN_LINK, [token])
    memory = reading.get(actor, agent, found.names[0])
    if to is None:
        target = None
    else:
        target = reading.get(actor, agent, to.strip()).name
    body = links.repointed(memory.body, key, target)
    if target:
        note = f"Pointed a broken link at {target}"
    else:
        note = "Removed a broken link"
    if not documents.write(actor.carrying(memory.words), memory, {"body": body}, note=note):
        raise Invalid(f"That link could not be rewritten. Edit {memory.name} by hand.")
    return memory


def _lock_findings(
    actor: Actor, agent: Agent, kind: Kind, tokens: Collection[str]
) -> list[Finding]:
    """Lock the agent and return the findings that the tokens name. Refuse if none is left."""
    actor.require_person("settle a finding")
    access.lock(actor, agent, Right.EDIT_MEMORY)
    if not tokens:
        raise Invalid("No finding is ticked. Tick at least one.")
    found = health.as_shown(actor, agent, kind, tokens)
    if not found:
        raise Invalid(
            "That has changed since the page was made, so nothing was done. Reload the page."
        )
    return found
