"""Send and read notices, which are lines in a person's inbox that need no answer."""

from django.db.models import QuerySet

from onmyradar.accounts.models import Notice, User
from onmyradar.core.actors import Actor


def send(person: User, text: str, *, address: str) -> None:
    Notice.objects.create(user=person, text=text, address=address)


def unread(actor: Actor) -> QuerySet[Notice]:
    return Notice.objects.filter(user_id=actor.user_id).order_by("-pk")


def mark_read(actor: Actor) -> None:
    """Delete the actor's notices, since one that has been read is never shown again."""
    unread(actor).delete()
