from django.db import models

from onmyradar.accounts.models import User
from onmyradar.agents.models import Agent, Grant
from onmyradar.core import limits, text
from onmyradar.core.revisions import Revisioned, Revisions
from onmyradar.repositories.models import Repository


def _clean_body(body: str) -> str:
    body = text.unix_lines(body)
    text.require_storable(body, "body")
    text.require_at_most(text.byte_size(body), limits.BRIEF_BYTES, "body", "bytes")
    return body


class Brief(Revisioned):
    noun = "brief"
    cleaners = {"description": text.clean_description, "body": _clean_body}

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="briefs")
    name = models.CharField(max_length=limits.NAME_CHARS)
    description = models.CharField(max_length=limits.DESCRIPTION_CHARS)

    history = Revisions(excluded_fields=["name"])

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "name"], name="one_brief_per_name")]

    def __str__(self) -> str:
        return self.name


class FormerBriefName(models.Model):
    brief = models.ForeignKey(Brief, models.CASCADE, related_name="former_names")
    name = models.CharField(max_length=limits.NAME_CHARS)

    def __str__(self) -> str:
        return self.name


class FrozenBrief(models.Model):
    """A share that does not follow updates sees this revision of the brief.

    Such a share does not see a brief that has no row here.
    """

    grant = models.ForeignKey(Grant, models.CASCADE, related_name="frozen_briefs")
    brief = models.ForeignKey(Brief, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["grant", "brief"], name="one_frozen_revision")
        ]

    def __str__(self) -> str:
        return f"{self.brief} r{self.revision}"


class State(models.TextChoices):
    UP_TO_DATE = "up-to-date", "up to date"
    BEHIND = "behind", "behind"
    DRIFT = "drift", "drift"
    NOT_CHECKED = "not-checked", "not checked"


class Coverage(models.Model):
    """These fields say what a brief covers in a repository, and when it was last verified."""

    paths = models.JSONField(default=list, help_text="What the brief covers; empty for everything.")
    baseline = models.CharField(
        max_length=64, blank=True, help_text="Blank until a check has taken one."
    )
    takes_named_paths = models.BooleanField(
        default=False, help_text="From the body, until someone chooses others."
    )
    paths_chosen_in = models.CharField(
        max_length=32, blank=True, default="", help_text="The load session, if any."
    )
    former_choice = models.JSONField(
        default=dict, help_text="Of paths, before that session. For undoing it."
    )
    baseline_branch = models.CharField(max_length=limits.BRANCH_CHARS, blank=True, default="")
    awaited = models.CharField(
        max_length=64, blank=True, default="", help_text="The baseline, once the branch has it."
    )
    former_baseline = models.CharField(
        max_length=64, blank=True, default="", help_text="For undoing a session."
    )
    verified_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    verified_with = models.CharField(max_length=limits.TOOL_NAME_CHARS, blank=True, default="")
    verified_in = models.CharField(
        max_length=32, blank=True, default="", help_text="The load session, for an agent."
    )
    verified_at = models.DateTimeField(null=True)
    held_warning = models.JSONField(
        default=dict, help_text="Findings that a change of text or paths must not lift."
    )

    class Meta:
        abstract = True


class Binding(Coverage):
    """A binding ties a brief to a repository, and holds what the last check found."""

    brief = models.OneToOneField(Brief, models.CASCADE, related_name="binding")
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="bindings")
    generation = models.PositiveIntegerField(
        default=0, help_text="Counts the changes that call for a new check."
    )
    is_by_link = models.BooleanField(default=False, help_text="It ends when its agent is unlinked.")

    checked_generation = models.PositiveIntegerField(null=True)
    head = models.CharField(
        max_length=64, blank=True, help_text="The commit that the findings describe."
    )
    state = models.CharField(max_length=12, choices=State, default=State.NOT_CHECKED)
    behind = models.PositiveIntegerField(default=0)
    commits = models.JSONField(default=list)
    rewritten = models.BooleanField(default=False)
    missing_paths = models.JSONField(default=list)
    code_changes = models.JSONField(default=list, help_text="Each is a phrase for the reader.")
    tracks = models.JSONField(default=dict, help_text="The stated values and `Track` of each name.")
    tracks_from = models.CharField(max_length=64, blank=True, default="", help_text="A baseline.")

    def __str__(self) -> str:
        return f"{self.brief} in {self.repository}"


class FormerBinding(Coverage):
    """This keeps what an ended binding knew, so that binding again does not lift its warning."""

    brief = models.ForeignKey(Brief, models.CASCADE, related_name="former_bindings")
    location = models.TextField(help_text="As `locations.identity` gives it, without credentials.")

    def __str__(self) -> str:
        return f"{self.brief}, formerly in {self.location}"
