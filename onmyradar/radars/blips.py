"""Read and write blips, which are the posts on a radar, with their tags and mentions."""

import re
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone

from onmyradar.agents import redactions
from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.matching import holds
from onmyradar.core.refusals import Forbidden, Invalid, NotFound
from onmyradar.memories import reading
from onmyradar.radars import radars, tags
from onmyradar.radars.models import Blip, Mention, Tag

_MENTION = re.compile(
    r"(?<![a-z0-9@.\\])@([a-z0-9](?:[a-z0-9._-]*[a-z0-9])?)(?![a-z0-9]|/[a-z0-9])",
    re.IGNORECASE | re.ASCII,
)
_TAGS_LISTED = 20


def feed(actor: Actor, radar_id: int, *, query: str = "") -> QuerySet[Blip]:
    """Return the radar's blips that match the query, newest first.

    A `#tag` in the query filters by that tag. Any other word must be in the blip's text.
    """
    text.require_at_most(len(query), limits.QUERY_CHARS, "query")
    blips = radars.get(actor, radar_id).blips.all()
    for word in text.one_line(query).split()[: limits.QUERY_WORDS]:
        if tags.is_tag(word):
            blips = blips.filter(pk__in=Tag.objects.filter(name=word[1:].lower()).values("blip"))
        else:
            blips = blips.filter(holds("body", word))
    return blips.select_related("author").prefetch_related("tags").order_by("-pk")


def common_tags(actor: Actor, radar_id: int) -> list[str]:
    """Return the names of the radar's most used tags."""
    on_radar = Tag.objects.filter(blip__radar=radars.get(actor, radar_id))
    used = on_radar.values("name").annotate(uses=Count("pk"))
    return [tag["name"] for tag in used.order_by("-uses", "name")[:_TAGS_LISTED]]


def get(actor: Actor, radar_id: int, blip_id: int) -> Blip:
    blip = feed(actor, radar_id).filter(pk=blip_id).first()
    if blip is None:
        raise NotFound("That blip has been deleted.")
    return blip


def get_own(actor: Actor, radar_id: int, blip_id: int) -> Blip:
    """Return the blip, and refuse unless the actor posted it."""
    blip = get(actor, radar_id, blip_id)
    if blip.author_id != actor.user_id:
        raise Forbidden(f"Only {blip.author}, who posted this blip, can change it.")
    return blip


@transaction.atomic
def post(actor: Actor, radar_id: int, *, body: str) -> Blip:
    return _save(Blip(radar=radars.lock(actor, radar_id), author_id=actor.user_id), body)


@transaction.atomic
def copy_memory(
    actor: Actor, agent: Agent, *, name: str, body: str, radar_id: int | None, new_radar: str = ""
) -> Blip:
    """Post a person's own wording of a memory, on one of their radars or on a new one.

    A `#word` in a memory was not written as a tag, so only those that the person adds become tags.
    """
    memory = reading.get(actor, agent, name)
    redactions.banned_in(agent).checked(
        actor, "body", body, before=f"{memory.description}\n{memory.body}"
    )
    if radar_id:
        radar = radars.lock(actor, radar_id)
    else:
        radar = radars.create(actor, name=new_radar)
    source = f"{agent} · {memory.name} (r{memory.revision})"
    blip = Blip(radar=radar, author_id=actor.user_id, source=source, source_memory=memory)
    return _save(blip, body, copied=tags.hash_words(f"{memory.description}\n\n{memory.body}"))


@transaction.atomic
def edit(actor: Actor, radar_id: int, blip_id: int, *, body: str) -> Blip:
    """Replace the text of the actor's own blip. A `#word` that was not a tag stays that way."""
    radars.lock(actor, radar_id)
    blip = get_own(actor, radar_id, blip_id)
    blip.edited_at = timezone.now()
    filed = {tag.name for tag in blip.tags.all()}
    copied = [word for word in tags.hash_words(blip.body) if word.name not in filed]
    return _save(blip, body, copied=copied)


@transaction.atomic
def delete(actor: Actor, radar_id: int, blip_id: int) -> None:
    radars.lock(actor, radar_id)
    get_own(actor, radar_id, blip_id).delete()


def mentions(actor: Actor) -> QuerySet[Mention]:
    """Return the mentions of the actor on radars that they still belong to, newest first."""
    mine = Mention.objects.filter(user_id=actor.user_id, blip__radar__members=actor.user_id)
    return mine.select_related("blip__author", "blip__radar").order_by("-pk")


def mark_read(actor: Actor, *, blip_id: int | None = None) -> None:
    """Mark the actor's mention in one blip as read, or all their mentions if no blip is named."""
    unread = mentions(actor).filter(is_read=False)
    if blip_id:
        unread = unread.filter(blip_id=blip_id)
    unread.update(is_read=True)


def not_members(blip: Blip) -> list[str]:
    """Return the names that the blip mentions but that belong to no member of its radar."""
    members = set(blip.radar.members.values_list("username", flat=True))
    return sorted(_mentioned(blip.body) - members)


def _save(blip: Blip, body: str, copied: Sequence[tags.HashWord] = ()) -> Blip:
    """Save the blip with this body, and bring its tags and mentions up to date.

    `copied` has the `#words` that came with a memory's text, which do not become tags.
    """
    blip.body = text.clean_body(body)
    if not blip.body.strip():
        raise Invalid("The blip is empty. Write something first.", field="body")
    blip.save()
    Tag.objects.filter(blip=blip).delete()
    Tag.objects.bulk_create(Tag(blip=blip, name=name) for name in tags.typed_in(blip.body, copied))
    named = _mentioned(blip.body)
    others = blip.radar.members.exclude(pk=blip.author_id)
    notified = [user for user in others if user.username in named]
    # Someone who was mentioned before an edit is not told again.
    Mention.objects.filter(blip=blip).exclude(user__in=notified).delete()
    Mention.objects.bulk_create(
        (Mention(blip=blip, user=user) for user in notified), ignore_conflicts=True
    )
    return blip


def _mentioned(body: str) -> set[str]:
    """Return the usernames that the text mentions with @, outside code and web addresses."""
    return {name.lower() for name in _MENTION.findall(tags.prose(body))}
