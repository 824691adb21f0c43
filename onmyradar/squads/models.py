from django.db import models

from onmyradar.accounts.models import User
from onmyradar.agents.models import Agent
from onmyradar.core import limits
from onmyradar.core.revisions import Revisioned, Revisions
from onmyradar.squads.layer_table import Role


class Company(models.Model):
    name = models.CharField(max_length=limits.NAME_CHARS)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    members = models.ManyToManyField(
        User, related_name="companies", help_text="The owner is one of them."
    )
    former_owners = models.ManyToManyField(
        User, related_name="+", help_text="So that `owner/name` keeps working."
    )

    class Meta:
        verbose_name_plural = "companies"
        constraints = [
            models.UniqueConstraint(fields=["owner", "name"], name="one_company_per_name")
        ]

    def __str__(self) -> str:
        return self.name


class Squad(models.Model):
    company = models.ForeignKey(Company, models.CASCADE, related_name="squads")
    name = models.CharField(max_length=limits.NAME_CHARS)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["company", "name"], name="one_squad_per_name")
        ]

    def __str__(self) -> str:
        return f"{self.company}/{self.name}"


class Seat(models.Model):
    """A seat is an agent's place and role in a squad."""

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="seat")
    squad = models.ForeignKey(Squad, models.CASCADE, related_name="seats")
    role = models.CharField(max_length=12, choices=Role)

    def __str__(self) -> str:
        return f"{self.agent}, {self.role}"


class Layer(Revisioned):
    """A layer is a document that belongs to exactly one company, squad or agent.

    It has no row until it is first written.
    """

    noun = "layer"

    kind = models.CharField(max_length=12)
    company = models.ForeignKey(Company, models.CASCADE, null=True, related_name="+")
    squad = models.ForeignKey(Squad, models.CASCADE, null=True, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")

    history = Revisions(excluded_fields=[])

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=[scope, "kind"], name=f"one_layer_per_{scope}")
            for scope in ("company", "squad", "agent")
        ]

    def __str__(self) -> str:
        return self.kind

    @property
    def holder(self) -> Company | Squad | Agent:
        holder = self.company or self.squad or self.agent
        assert holder is not None
        return holder
