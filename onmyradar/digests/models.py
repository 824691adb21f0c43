from django.db import models

from onmyradar.agents.models import Agent
from onmyradar.core import limits


class Outcome(models.Model):
    """These fields say how the latest message went."""

    tried_at = models.DateTimeField(null=True)
    failure = models.TextField(blank=True, help_text="Blank if it was sent.")

    class Meta:
        abstract = True


class Destination(Outcome):
    """A destination is a chat or a mailbox that an administrator lets digests go to."""

    name = models.CharField(max_length=limits.NAME_CHARS, unique=True)
    service = models.TextField(help_text="Such as Slack. It is all that is shown of the address.")
    sealed_address = models.TextField(help_text="An Apprise URL, encrypted with the server's key.")

    def __str__(self) -> str:
        return self.name


class Frequency(models.TextChoices):
    DAILY = "daily"
    WEEKLY = "weekly"


class Digest(Outcome):
    """A digest is an owner's choice to have news of an agent sent to a destination."""

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="+")
    destination = models.ForeignKey(Destination, models.CASCADE, related_name="digests")
    frequency = models.CharField(max_length=8, choices=Frequency)
    due_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.frequency} digest of {self.agent}"
