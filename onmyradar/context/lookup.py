"""One search over everything that a person may read, for the sidebar and the command line."""

from typing import Any

from django.db.models import Q
from django.db.models.functions import Length

from onmyradar.agents import documents
from onmyradar.core.actors import Actor
from onmyradar.search import index, ranking
from onmyradar.search.corpus import Corpus


def everywhere(actor: Actor, query: str, *, limit: int, type: str = "") -> list[Any]:
    """`type` is a memory's type, or the noun of a kind of document."""
    scopes: dict[documents.DocumentKind, list[str]] = {}
    listed: list[Any] = []
    for kind in documents.kinds():
        if (whole := kind.whole_scopes(actor)) is not None:
            scopes[kind] = whole
        elif kind.is_searched:
            listed += kind.searchable(actor)
    current, older = documents.current_and_older(listed)
    corpus = Corpus(
        scopes=[scope for each in scopes.values() for scope in each], documents=current, older=older
    )
    keys = ranking.rank(query, corpus)
    if type:
        wanted = _keys_of_type(actor, type)
        keys = [key for key in keys if key in wanted]
    keys = keys[:limit]
    fetched = [
        hit
        for kind in scopes
        for hit in kind.searchable(actor).filter(pk__in=index.ids_in(keys, kind.noun))
    ]
    by_key = {index.key_of(hit): hit for hit in [*current, *older, *fetched]}
    return [by_key[key] for key in keys if key in by_key]


def by_name(actor: Actor, words: list[str], *, limit: int) -> list[Any]:
    """The documents whose names hold every word, the shortest names first."""
    holds_words = Q(*(Q(name__icontains=word) for word in words))
    found: list[Any] = []
    for kind in documents.kinds():
        if kind.has_name:
            named = (
                kind.readable(actor)
                .filter(holds_words, pk__in=kind.live())
                .select_related("agent__owner")
            )
            found += named.defer("body").order_by(Length("name"), "name", "pk")[:limit]
    return sorted(found, key=lambda document: len(document.name))[:limit]


def _keys_of_type(actor: Actor, type: str) -> set[str]:
    keys: set[str] = set()
    for kind in documents.kinds():
        if kind.noun == type or "type" in kind.model.content_fields:
            of_type = kind.readable(actor).filter(Q() if kind.noun == type else Q(type=type))
            keys.update(map(index.key_of, of_type.only("pk")))
    return keys
