"""One search over everything that a person may read, for the sidebar and the command line."""

from typing import Any

from onmyradar.agents import documents
from onmyradar.core.actors import Actor
from onmyradar.search import index, ranking
from onmyradar.search.corpus import Corpus


def everywhere(actor: Actor, query: str, *, limit: int) -> list[Any]:
    scopes: dict[documents.DocumentKind, list[str]] = {}
    listed: list[Any] = []
    for kind in documents.kinds():
        if (whole := kind.whole_scopes(actor)) is not None:
            scopes[kind] = whole
        elif kind.is_searched:
            listed += kind.searchable(actor)
    current, older = documents.current_and_older(listed)
    corpus = Corpus(scopes=[scope for each in scopes.values() for scope in each], documents=current, older=older)
    keys = ranking.rank(query, corpus)[:limit]
    fetched = [hit for kind in scopes for hit in kind.searchable(actor).filter(pk__in=index.ids_in(keys, kind.noun))]
    by_key = {index.key_of(hit): hit for hit in [*current, *older, *fetched]}
    return [by_key[key] for key in keys if key in by_key]
