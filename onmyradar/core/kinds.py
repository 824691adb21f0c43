"""What a kind of document is. Each app registers its own in `kind.py`; search, review and the rest loop over them."""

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
    """The model declares the fields and their cleaners. `agents.documents.DocumentKind` fills in who may do what."""

    model: Any
    is_searched = True
    has_name = True
    is_link_target = False
    is_purged = False  # A deleted one can be restored, until the purge erases it.

    @property
    def noun(self) -> str:
        return self.model.noun

    @abstractmethod
    def address(self, document: Any) -> str:
        """Where a person reads it."""

    @abstractmethod
    def readable(self, actor: Actor) -> QuerySet[Any]:
        """The documents of which the actor may read some revision, each with the number of it as `seen_revision`."""

    @abstractmethod
    def may_edit(self, rights: Any, document: Any) -> bool: ...

    @abstractmethod
    def save(
        self, actor: Actor, document: Any, changes: Mapping[str, str], *, base: Base, note: str = ""
    ) -> Any:
        """Checks access, writes the next revision and returns the document as it is then."""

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
        """Writes a revision's words anew, or `content` in their place. They keep their writer."""
        actor.require_person("restore a revision")
        old = document.at(number)
        note = note or restoration_note(number)
        return self.save(
            actor.carrying(old.words), document, content or old.content, base=base, note=note
        )

    def live(self) -> QuerySet[Any]:
        return self.model.objects.all()

    def is_deleted(self, document: Any) -> bool:
        return False

    @abstractmethod
    def search_scope(self, document: Any) -> str:
        """The part of the index that holds it. A search reads only its own parts, however large the others are."""

    def search_description(self, document: Any) -> str:
        return document.content.get("description", "")


@dataclass(frozen=True)
class Beside:
    """A table that keeps text beside documents, where Redact must look too."""

    document: type[Revisioned]
    table: type[Model]
    link: str  # The lookup from a row to its document.
    texts: tuple[str, ...] = ()
    other_name: str = (
        ""  # A field with another name of the document. A row whose name holds the text is deleted.
    )
    after_redaction: Callable[[Any, Callable[[str], bool]], None] | None = (
        None  # Given the row, and a test of names.
    )


_by_noun: dict[str, Kind] = {}
_beside: list[Beside] = []

Registered = TypeVar("Registered", bound=type[Kind])


def register(kind: Registered) -> Registered:
    _by_noun[kind.model.noun] = kind()
    return kind


def register_beside(*tables: Beside) -> None:
    _beside.extend(tables)


def every() -> list[Kind]:
    return list(_registered().values())


def named(noun: str) -> Kind:
    if noun not in _registered():
        raise NotFound(f"There is no kind of document called {quoted(noun)}.")
    return _registered()[noun]


def kind_of(document: Revisioned | type[Revisioned]) -> Kind:
    return named(document.noun)


def address_of(document: Revisioned) -> str:
    return kind_of(document).address(document)


def beside(kind: Kind) -> list[Beside]:
    return [table for table in _beside if table.document is kind.model]


@cache
def _registered() -> dict[str, Kind]:
    autodiscover_modules("kind")
    return _by_noun
