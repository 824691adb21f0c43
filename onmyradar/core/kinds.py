"""Defines and registers the kinds of document, such as memories and briefs.

Each app registers its own in `kind.py`. Search, review and the rest loop over them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.utils.module_loading import autodiscover_modules

from onmyradar.core.actors import Actor
from onmyradar.core.refusals import NotFound, quoted
from onmyradar.core.revisions import Base, Revisioned, restoration_note


class Kind(ABC):
    """The operations that shared code needs from one kind of document.

    The model declares the fields and their cleaners. `agents.documents.DocumentKind` fills in who
    may do what.
    """

    model: Any
    is_searched = True
    has_name = True
    is_link_target = False
    # If this is set, a deleted document can be restored until the purge erases it.
    is_purged = False

    @property
    def noun(self) -> str:
        return self.model.noun

    @abstractmethod
    def address(self, document: Any) -> str:
        """Return the path of the page where a person reads the document."""

    @abstractmethod
    def readable(self, actor: Actor) -> QuerySet[Any]:
        """Return the documents of which the actor may read some revision.

        Each has the number of that revision as `seen_revision`.
        """

    @abstractmethod
    def may_edit(self, rights: Any, document: Any) -> bool: ...

    @abstractmethod
    def save(
        self, actor: Actor, document: Any, changes: Mapping[str, str], *, base: Base, note: str = ""
    ) -> Any:
        """Check access, write the next revision, and return the document as it is then."""

    def restore(
        self,
        actor: Actor,
        document: Any,
        *,
        number: int,
        base: Base,
        note: str = "",
        content: Mapping[str, str] | None = None,
    ) -> Any:
        """Save an old revision's text, or `content` in its place, as a new revision.

        The text stays credited to the old revision's writer.
        """
        actor.require_person("restore a revision")
        old = document.at(number)
        note = note or restoration_note(number)
        return self.save(
            actor.carrying(old.words), document, content or old.content, base=base, note=note
        )

    def live(self) -> QuerySet[Any]:
        """Return every document of this kind that is not deleted, without checking access."""
        return self.model.objects.all()

    def is_deleted(self, document: Any) -> bool:
        return False

    @abstractmethod
    def search_scope(self, document: Any) -> str:
        """Return the name of the part of the search index that holds the document.

        A search reads only its own parts, however large the others are.
        """

    def search_description(self, document: Any) -> str:
        return document.content.get("description", "")

    def search_phrases(self, document: Any) -> str:
        """Return the phrases that say when the document will be needed, one to a line."""
        return ""


@dataclass(frozen=True)
class Beside:
    """A table that keeps text beside documents, where Redact must look too."""

    document: type[Revisioned]
    table: type[Model]
    # This is the ORM lookup from a row to its document.
    link: str
    # These fields hold text.
    texts: tuple[str, ...] = ()
    # This field holds another name of the document. A row whose name is redacted is deleted.
    other_name: str = ""
    # This is called with a redacted row, and a function that says whether a name holds the text.
    after_redaction: Callable[[Any, Callable[[str], bool]], None] | None = None


_by_noun: dict[str, Kind] = {}
_beside: list[Beside] = []

Registered = TypeVar("Registered", bound=type[Kind])


def register(kind: Registered) -> Registered:
    _by_noun[kind.model.noun] = kind()
    return kind


def register_beside(*tables: Beside) -> None:
    """Register tables that keep text beside documents, so that Redact searches them."""
    _beside.extend(tables)


def every() -> list[Kind]:
    """Return every registered kind of document."""
    return list(_registered().values())


def named(noun: str) -> Kind:
    """Return the kind of document that has this noun, such as "memory", or refuse."""
    if noun not in _registered():
        raise NotFound(f"There is no kind of document called {quoted(noun)}.")
    return _registered()[noun]


def kind_of(document: Revisioned | type[Revisioned]) -> Kind:
    return named(document.noun)


def address_of(document: Revisioned) -> str:
    return kind_of(document).address(document)


def beside(kind: Kind) -> list[Beside]:
    """Return the tables that keep text beside documents of this kind."""
    return [table for table in _beside if table.document is kind.model]


@cache
def _registered() -> dict[str, Kind]:
    autodiscover_modules("kind")
    return _by_noun
