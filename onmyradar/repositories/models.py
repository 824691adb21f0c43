from django.db import models
from django.utils import timezone

from onmyradar.core import limits
from onmyradar.repositories import locations


class Repository(models.Model):
    location = models.TextField(help_text="A URL or a local path. It may hold credentials: show `address`.")
    branch = models.CharField(max_length=limits.BRANCH_CHARS)
    due_at = models.DateTimeField(default=timezone.now, help_text="When the next check should start.")
    requested_at = models.DateTimeField(default=timezone.now)
    checked_at = models.DateTimeField(null=True, help_text="When the last finished check began.")
    head = models.CharField(max_length=64, blank=True)
    error = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "repositories"

    def __str__(self) -> str:
        return self.address.rstrip("/").rpartition("/")[2].rpartition(":")[2].removesuffix(".git") or self.address

    @property
    def address(self) -> str:
        return locations.without_credentials(self.location)

    @property
    def is_checking(self) -> bool:
        return self.checked_at is None or self.checked_at < self.requested_at
