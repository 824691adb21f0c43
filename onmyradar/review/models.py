from django.db import models

from onmyradar.accounts.models import User
from onmyradar.agents.models import Agent, SessionChange


class Bookmark(models.Model):
    """A person has reviewed every change to an agent up to this one. An agent's changes are numbered in order."""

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
    """A change beyond the person's bookmark that they have reviewed."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    change = models.ForeignKey(SessionChange, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "change"], name="reviewed_once")]

    def __str__(self) -> str:
        return str(self.change_id)


class Dismissal(models.Model):
    """Hides a finding from everyone, for as long as its subject is in this state."""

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
    """That one happened, by which every worker knows to drop what it has cached. It holds no text."""

    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Redaction {self.pk}"
