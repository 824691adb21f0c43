"""Searches everything that a person may read, for the sidebar and the command line."""

from typing import Any

from django.db.models import Q
from django.db.models.functions import Length

from onmyradar.agents import documents, freezing
from onmyradar.core.actors import Actor
from onmyradar.search import index, ranking
from onmyradar.search.corpus import Corpus


def everywhere(actor: Actor, query: str, *, limit: int, type: str = "") -> list[Any]:
    """Return the documents of any kind that best match the query, best first.

    `type` narrows them to a type of memory, or to the kind of document with that noun.
    """
    scoped_kinds = []
    scopes: list[str] = []
    listed: list[Any] = []
    for kind in documents.kinds():
        if (whole := kind.whole_scopes(actor)) is not None:
            scoped_kinds.append(kind)
            scopes += whole
        elif kind.is_searched:
            listed += kind.searchable(actor)
    current, older = freezing.current_and_older(listed)
    corpus = Corpus(scopes=scopes, documents=current, older=older)
    keys = ranking.rank(query, corpus)
    if type:
        wanted = _keys_of_type(actor, type)
        keys = [key for key in keys if key in wanted]
    keys = keys[:limit]
    fetched: list[Any] = []
    for kind in scoped_kinds:
        fetched += kind.searchable(actor).filter(pk__in=index.ids_in(keys, kind.noun))
    by_key = {index.key_of(hit): hit for hit in [*current, *older, *fetched]}
    return [by_key[key] for key in keys if key in by_key]


def by_name(actor: Actor, words: list[str], *, limit: int) -> list[Any]:
    """Return the documents whose names hold every word, the shortest names first."""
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
    """Return the index keys of the readable documents of this kind or memory type."""
    keys: set[str] = set()
    for kind in documents.kinds():
        if kind.noun == type:
            of_type = kind.readable(actor)
        elif "type" in kind.model.content_fields:
            of_type = kind.readable(actor).filter(type=type)
        else:
            continue
        keys.update(map(index.key_of, of_type.only("pk")))
    return keys
