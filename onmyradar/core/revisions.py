"""Keeps the revisions of every kind of document.

A live row carries its revision number, and each revision has a history row.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

from django.conf import settings
from django.contrib.auth import get_user_model
from django.db import models
from django.utils import timezone
from simple_history.models import HistoricalRecords

from onmyradar.core import limits, text
from onmyradar.core.actors import Actor, ActorKind, Writer
from onmyradar.core.refusals import NotFound, Stale


class Version(NamedTuple):
    """The revision and identity of the document that a page showed.

    The number alone cannot tell that document from a newer one of the same name.
    """

    revision: int
    identity: str


Base = int | Version | None


class Revisions(HistoricalRecords):
    """The history table of a document model.

    Declare it as `history`, excluding every field that can change without a new revision.
    """

    def __init__(self, *, excluded_fields: list[str]) -> None:
        super().__init__(
            excluded_fields=excluded_fields,
            cascade_delete_history=True,
            history_id_field=models.BigAutoField(),
            history_change_reason_field=models.TextField(blank=True, default=""),
        )

    def get_meta_options(self, model: type[models.Model]) -> dict[str, Any]:
        one_each = models.UniqueConstraint(
            fields=["id", "revision"], name=f"{model._meta.db_table}_revision"
        )
        return {
            **super().get_meta_options(model),
            "ordering": ("-revision",),
            "constraints": [one_each],
        }


class Revisioned(models.Model):
    """A Markdown document with numbered revisions.

    The author made its current revision. `writer` and the `words_` fields say who wrote the text,
    which is someone else where the author only retyped, copied or restored it.
    """

    noun: ClassVar[str]
    # A revision holds these fields. Each cleaner returns the text to store, or refuses.
    cleaners: ClassVar[dict[str, Callable[[str], str]]] = {"body": text.clean_body}
    content_fields: ClassVar[tuple[str, ...]] = ("body",)
    # A revision that changes only these keeps `changed_at`, which readers take for the text's age.
    undated_fields: ClassVar[frozenset[str]] = frozenset()
    refuses_credentials: ClassVar[bool] = True
    history: ClassVar[Any]
    # This is set on an instance whose text is a proposal's, and not the stored row's.
    proposal: Any = None

    revision = models.PositiveIntegerField(default=0)
    changed_at = models.DateTimeField()
    author_kind = models.CharField(max_length=12, choices=ActorKind)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    writer = models.CharField(max_length=12, choices=Writer)
    tool = models.CharField(max_length=limits.TOOL_NAME_CHARS, blank=True)
    session_id = models.CharField(max_length=32, blank=True)
    words_kind = models.CharField(max_length=12, choices=ActorKind, default=ActorKind.PERSON)
    words_author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    words_tool = models.CharField(max_length=limits.TOOL_NAME_CHARS, blank=True, default="")
    size = models.PositiveIntegerField(default=0, help_text="Of the body, in bytes of UTF-8.")
    body = models.TextField(blank=True)

    class Meta:
        abstract = True

    def __init_subclass__(cls) -> None:
        cls.content_fields = tuple(cls.cleaners)

    @classmethod
    def cleaned(cls, content: Mapping[str, str]) -> dict[str, str]:
        """Return the content with each field passed through its cleaner, which may refuse."""
        return {field: cls.cleaners[field](value) for field, value in content.items()}

    @property
    def content(self) -> dict[str, Any]:
        return {field: getattr(self, field) for field in self.content_fields}

    def changed_fields(self, changes: Mapping[str, str]) -> set[str]:
        return {field for field, value in changes.items() if value != getattr(self, field)}

    def keeps_date(self, changes: Mapping[str, str]) -> bool:
        """Say whether a revision with these changes leaves the document as old as it is."""
        changed = self.changed_fields(changes)
        return bool(self.revision and changed) and changed <= self.undated_fields

    @property
    def is_proposed(self) -> bool:
        return self.proposal is not None

    @property
    def words(self) -> Actor:
        """Return the actor who wrote the text, who need not be the revision's author."""
        if self.words_author_id is None:
            return Actor(
                self.author_id, ActorKind(self.author_kind), self.tool, written_as=self.writer
            )
        return Actor(
            self.words_author_id,
            ActorKind(self.words_kind),
            self.words_tool,
            written_as=self.writer,
        )

    @property
    def identity(self) -> str:
        """Return a value that tells this document from another of the same name."""
        return str(self.pk or 0)

    def require_unchanged(self, base: Base) -> None:
        """Raise `Stale` unless `base`, the version that the writer saw, is current or None."""
        if base is None:
            return
        if not isinstance(base, Version):
            base = Version(base, identity="")
        if base.revision != self.revision or base.identity not in ("", self.identity):
            raise Stale(self, base.revision)

    @property
    def revisions(self) -> "models.QuerySet[Any]":
        """Return the history rows up to this revision, newest first."""
        return self.history.filter(revision__lte=self.revision)

    def at(self, number: int) -> Self:
        """Return this document as it stood at a revision up to this one.

        Never save the result, because that would rewind the row.
        """
        if number == self.revision:
            return self
        record = self.revisions.filter(revision=number).first()
        if record is None:
            raise NotFound(f"This {self.noun} has no revision {number}.")
        return record.instance


def stamp(
    document: Revisioned, actor: Actor, changes: Mapping[str, Any], *, owner_id: int, note: str
) -> None:
    """Turn the instance into its next revision, without saving it."""
    # django-simple-history reads these two when it writes the history row.
    vars(document).update(_history_user=get_user_model()(pk=actor.user_id), _change_reason=note)
    if not document.keeps_date(changes):
        document.changed_at = timezone.now()
    for field, value in changes.items():
        setattr(document, field, value)
    document.revision += 1
    document.author_id = actor.user_id
    document.author_kind = actor.kind
    document.tool = actor.tool
    document.session_id = actor.session_id
    words = actor.words_of or actor
    document.writer = words.written_as or words.writer_for(owner_id)
    document.words_kind = words.kind
    document.words_author_id = words.user_id
    document.words_tool = words.tool
    document.size = text.byte_size(document.body)


def save_all(documents: Sequence[Revisioned]) -> None:
    """Save stamped revisions of one model, each with its row of history."""
    model = type(documents[0])
    manager = model._default_manager
    first = [document for document in documents if document.pk is None]
    later = [document for document in documents if document.pk is not None]
    if first:
        manager.bulk_create(first)
        _history_of(model).bulk_history_create(first)
    if later:
        # An upsert is many times quicker than `bulk_update`, which writes a CASE for each column.
        fields = [field.name for field in model._meta.fields if not field.primary_key]
        manager.bulk_create(
            later, update_conflicts=True, unique_fields=["id"], update_fields=fields
        )
        _history_of(model).bulk_history_create(later, update=True)


@cache
def _history_of(model: Any) -> Any:
    """Return the model's history manager, cached because each access builds a class."""
    return model.history


def clean_note(note: str) -> str:
    return text.clean_line(note, "note", limits.NOTE_CHARS, required=False)


def restoration_note(number: int) -> str:
    return f"Restored r{number}"
