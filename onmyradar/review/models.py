from django.db import models

from onmyradar.accounts.models import User
from onmyradar.agents.models import Agent, SessionChange


class Bookmark(models.Model):
    """A person has reviewed every change to an agent up to the one whose id is `up_to`.

    An agent's changes are numbered in order.
    """

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    up_to = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "agent"], name="one_bookmark_per_person")
        ]

    def __str__(self) -> str:
        return f"Up to {self.up_to}"


class Reviewed(models.Model):
    """A row says that a person has reviewed one change that lies beyond their bookmark."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    change = models.ForeignKey(SessionChange, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "change"], name="reviewed_once")]

    def __str__(self) -> str:
        return str(self.change_id)


class Dismissal(models.Model):
    """A dismissal hides a finding from everyone, for as long as its subject is in this state."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=16)
    subject = models.CharField(max_length=48)
    state = models.CharField(max_length=80)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "kind", "subject"], name="dismissed_once")
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.subject}"


class Redaction(models.Model):
    """A row records that a redaction happened, and holds none of its text.

    A worker that sees a new row drops what it has cached.
    """

    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Redaction {self.pk}"
