from django.db import models

from onmyradar.accounts.models import User
from onmyradar.core import limits
from onmyradar.memories.models import Memory


class Radar(models.Model):
    name = models.CharField(max_length=limits.NAME_CHARS)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    members = models.ManyToManyField(
        User, related_name="radars", help_text="The owner is one of them."
    )

    def __str__(self) -> str:
        return self.name


class Blip(models.Model):
    radar = models.ForeignKey(Radar, models.CASCADE, related_name="blips")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    posted_at = models.DateTimeField(auto_now_add=True)
    edited_at = models.DateTimeField(null=True)
    source = models.TextField(
        blank=True, help_text="The memory that it was copied from, as it was named then."
    )
    source_memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="+")
    body = models.TextField()

    def __str__(self) -> str:
        return f"Blip {self.pk}"


class Tag(models.Model):
    blip = models.ForeignKey(Blip, models.CASCADE, related_name="tags")
    name = models.CharField(max_length=limits.NAME_CHARS, db_index=True)

    def __str__(self) -> str:
        return f"#{self.name}"


class Mention(models.Model):
    """A mention tells someone, in their inbox, that a blip names them."""

    blip = models.ForeignKey(Blip, models.CASCADE, related_name="mentions")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    is_read = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["blip", "user"], name="one_mention_per_blip")
        ]

    def __str__(self) -> str:
        return f"@{self.user}"
