from collections.abc import Iterator

from django.db import models
from django.db.models import Q

from onmyradar.core import limits


class Entry(models.Model):
    """An entry holds the terms of one live document. It is replaced, never updated."""

    key = models.CharField(max_length=32, unique=True)
    scope = models.CharField(max_length=32)
    name = models.CharField(max_length=limits.NAME_CHARS)
    length = models.PositiveIntegerField()
    terms = models.TextField(help_text="Each after a space, with its weight: ` deploy_4 friday_1`.")

    class Meta:
        verbose_name_plural = "entries"
        indexes = [models.Index(fields=["scope", "id"], name="search_entry_ids")]

    def __str__(self) -> str:
        return self.key

    def weighted_terms(self) -> Iterator[tuple[str, int]]:
        parts = self.terms.replace("_", " ").split()
        return zip(parts[::2], map(int, parts[1::2]), strict=True)


class Embedding(models.Model):
    entry = models.OneToOneField(Entry, models.CASCADE, primary_key=True)
    model = models.CharField(
        max_length=16, blank=True, help_text="The model's fingerprint; blank while pending."
    )
    vectors = models.BinaryField(
        default=b"", help_text="For each passage, a signed byte per dimension."
    )
    phrase_count = models.PositiveSmallIntegerField(
        default=0, help_text="So many of the last passages are the phrases of `when`."
    )
    digests = models.BinaryField(
        null=True, help_text="Of each passage. While pending, both are an earlier text's."
    )

    class Meta:
        indexes = [
            models.Index(fields=["entry"], condition=Q(model=""), name="search_pending_embedding")
        ]

    def __str__(self) -> str:
        return str(self.entry_id)


class SavedSegment(models.Model):
    """This is a scope's inverted index as it was at one change number. See `segments.py`."""

    scope = models.CharField(max_length=32, primary_key=True)
    change_number = models.TextField()
    entries = models.JSONField()
    terms = models.TextField()
    term_starts = models.BinaryField()
    posting_starts = models.BinaryField()
    places = models.BinaryField()
    weights = models.BinaryField()

    def __str__(self) -> str:
        return self.scope


class ChangeNumber(models.Model):
    """See `change_numbers.py`."""

    number = models.BigIntegerField(primary_key=True)
    scope = models.CharField(max_length=32)

    class Meta:
        indexes = [models.Index(fields=["scope", "number"], name="search_change_of_scope")]

    def __str__(self) -> str:
        return f"{self.scope} {self.number}"
