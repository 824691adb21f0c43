from django.db import models
from django.db.models import Q

from onmyradar.core import limits


class Entry(models.Model):
    """The terms of one live document. It is replaced, never updated.

    Each database indexes `terms` with its own engine.
    """

    key = models.CharField(max_length=32, unique=True)
    scope = models.CharField(max_length=32)
    name = models.CharField(max_length=limits.NAME_CHARS)
    length = models.PositiveIntegerField()
    terms = models.TextField(help_text="Each after a space, with its weight: ` deploy_4 friday_1`.")

    class Meta:
        verbose_name_plural = "entries"
        indexes = [models.Index(fields=["scope", "id", "key", "length", "name"], name="search_entry_scope")]

    def __str__(self) -> str:
        return self.key


class Embedding(models.Model):
    entry = models.OneToOneField(Entry, models.CASCADE, primary_key=True)
    model = models.CharField(max_length=16, blank=True, help_text="The model's fingerprint; blank while pending.")
    vectors = models.BinaryField(default=b"", help_text="For each passage, a signed byte per dimension.")

    class Meta:
        indexes = [models.Index(fields=["entry"], condition=Q(model=""), name="search_pending_embedding")]

    def __str__(self) -> str:
        return str(self.entry_id)
