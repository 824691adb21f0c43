"""Lines in a person's inbox that need no answer."""

from django.db.models import QuerySet

from onmyradar.accounts.models import Notice, User
from onmyradar.core.actors import Actor


def send(person: User, text: str, *, address: str) -> None:
    Notice.objects.create(user=person, text=text, address=address)


def unread(actor: Actor) -> QuerySet[Notice]:
    return Notice.objects.filter(user_id=actor.user_id).order_by("-pk")


def mark_read(actor: Actor) -> None:
    """A notice that has been read is not shown again, so it is not kept."""
    unread(actor).delete()
