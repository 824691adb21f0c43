from django.db import models
from django.db.models import Q

from onmyradar.core import limits, rows


class EntryManager(models.Manager["Entry"]):
    def with_key(self, key: str) -> "Entry | None":
        return rows.first(Entry, 'SELECT * FROM search_entry WHERE "key" = %s', key)

    def keys_and_terms(self, ids: list[int]) -> list[tuple[str, str]]:
        return rows.selected(
            f'SELECT "key", terms FROM search_entry WHERE id IN {rows.marks(ids)}', *ids
        )


class Entry(models.Model):
    """The terms of one live document. It is replaced, never updated.

    Each database indexes `terms` with its own engine.
    """

    key = models.CharField(max_length=32, unique=True)
    scope = models.CharField(max_length=32)
    name = models.CharField(max_length=limits.NAME_CHARS)
    length = models.PositiveIntegerField()
    terms = models.TextField(help_text="Each after a space, with its weight: ` deploy_4 friday_1`.")

    objects = EntryManager()

    class Meta:
        verbose_name_plural = "entries"
        indexes = [
            models.Index(
                fields=["scope", "id", "key", "length", "name"], name="search_entry_scope"
            ),
            models.Index(fields=["name", "scope"], name="search_entry_name"),
        ]

    def __str__(self) -> str:
        return self.key


class Embedding(models.Model):
    entry = models.OneToOneField(Entry, models.CASCADE, primary_key=True)
    model = models.CharField(
        max_length=16, blank=True, help_text="The model's fingerprint; blank while pending."
    )
    vectors = models.BinaryField(
        default=b"", help_text="For each passage, a signed byte per dimension."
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


class Lexicon(models.Model):
    """Terms of a scope that start with one character. It may also list some that are gone."""

    scope = models.CharField(max_length=32)
    initial = models.CharField(max_length=1, blank=True)
    terms = models.TextField(help_text="Each between spaces: ` deploy docker `.")

    class Meta:
        indexes = [models.Index(fields=["scope", "initial"], name="search_lexicon_initial")]

    def __str__(self) -> str:
        return f"{self.scope} {self.initial}"


class ChangeNumber(models.Model):
    """See `change_numbers.py`."""

    number = models.BigIntegerField(primary_key=True)
    scope = models.CharField(max_length=32)

    class Meta:
        indexes = [models.Index(fields=["scope", "number"], name="search_change_of_scope")]

    def __str__(self) -> str:
        return f"{self.scope} {self.number}"
