from django.db import models
from django.utils import timezone

from onmyradar.agents.models import Agent
from onmyradar.core import limits
from onmyradar.repositories import locations


class Repository(models.Model):
    location = models.TextField(
        help_text="A URL or a local path. It may hold credentials: show `address`."
    )
    branch = models.CharField(
        max_length=limits.BRANCH_CHARS, help_text="Blank until a check finds the default one."
    )
    due_at = models.DateTimeField(
        default=timezone.now, help_text="When the next check should start."
    )
    requested_at = models.DateTimeField(default=timezone.now)
    checked_at = models.DateTimeField(null=True, help_text="When the last finished check began.")
    head = models.CharField(max_length=64, blank=True)
    error = models.TextField(blank=True)
    listed_head = models.CharField(
        max_length=64, blank=True, default="", help_text="The commit that `paths` describes."
    )

    class Meta:
        verbose_name_plural = "repositories"

    def __str__(self) -> str:
        last_part = self.address.rstrip("/").rpartition("/")[2].rpartition(":")[2]
        return last_part.removesuffix(".git") or self.address

    @property
    def address(self) -> str:
        """Return the location without credentials, which is safe to show."""
        return locations.without_credentials(self.location)

    @property
    def is_checking(self) -> bool:
        """Say whether a check has been asked for and has not finished yet."""
        return self.checked_at is None or self.checked_at < self.requested_at


class AgentLink(models.Model):
    """A link says that an agent's memories and briefs are about this repository."""

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="repository_link")
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="links")
    checked_head = models.CharField(
        max_length=64, blank=True, help_text="What its memories were last compared with."
    )

    def __str__(self) -> str:
        return f"{self.agent} in {self.repository}"


class Sort(models.TextChoices):
    FILE = "file"
    FOLDER = "folder"
    SYMLINK = "symlink"
    SUBMODULE = "submodule"


class KnownPath(models.Model):
    """This is a file or folder that is on the branch, or once was.

    Pages and tools read these rows, so that none of them waits for git.
    """

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="paths", db_index=False)
    path = models.TextField()
    name = models.CharField(max_length=255)
    sort = models.CharField(max_length=12, choices=Sort)
    leads_to = models.TextField(
        blank=True, help_text="A symlink's target, or where git thinks that this moved."
    )
    now_at = models.TextField(blank=True, help_text="Where it is today, after every move.")
    removed_at = models.DateTimeField(null=True)
    commit = models.CharField(
        max_length=limits.DESCRIPTION_CHARS, blank=True, help_text="Its short id and subject."
    )

    class Meta:
        indexes = [models.Index(fields=["repository", "name"], name="known_path_by_name")]

    def __str__(self) -> str:
        return self.path

    @property
    def fate(self) -> str:
        """Describe what became of a removed path, such as "was removed in" and the commit."""
        if self.now_at:
            return f"moved to {self.now_at} in {self.commit}"
        return f"was removed in {self.commit}"
