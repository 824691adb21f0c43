import re
from collections import defaultdict
from typing import Any

from django.db import migrations

# The index is divided by scope, as FTS5's is. Without a pending list, which each token sought would read again.
_POSTGRESQL = [
    "ALTER TABLE search_entry DROP COLUMN lexemes",
    """CREATE FUNCTION search_tokens(scope text, terms text) RETURNS text[] LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN
        RETURN ARRAY(
            SELECT scope || '_' || split_part(term, '_', 1) FROM unnest(string_to_array(ltrim(terms), ' ')) term
        );
    END $$""",
    """CREATE INDEX search_entry_tokens ON search_entry USING gin ((search_tokens(scope, terms) COLLATE "C"))
        WITH (fastupdate = off)""",
    # As FTS5 answers: `scope_term_weight`, and its entries. Any plan but the index would work out every row's tokens.
    """CREATE FUNCTION search_postings(tokens text[]) RETURNS TABLE (weighted text, entries text) LANGUAGE plpgsql STABLE
    SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
    DECLARE token text; before_weight text;
    BEGIN
        FOREACH token IN ARRAY tokens LOOP
            before_weight := ' ' || split_part(token, '_', 2) || '_';
            RETURN QUERY SELECT token || '_' || held.weight, string_agg(held.id::text, ',') FROM (
                SELECT id, split_part(split_part(terms, before_weight, 2), ' ', 1) COLLATE "C" AS weight
                FROM search_entry WHERE search_tokens(scope, terms) COLLATE "C" @> ARRAY[token]
            ) held GROUP BY held.weight;
        END LOOP;
    END $$""",
]


def index_by_scope(apps: Any, editor: Any) -> None:
    for statement in _POSTGRESQL if editor.connection.vendor == "postgresql" else ["DROP TABLE search_vocabulary"]:
        editor.execute(statement)


def fill_lexicon(apps: Any, editor: Any) -> None:
    entries = apps.get_model("search", "Entry").objects.using(editor.connection.alias)
    lexicon = apps.get_model("search", "Lexicon")
    for scope in set(entries.values_list("scope", flat=True)):
        by_initial = defaultdict[str, set[str]](set)
        for listed in entries.filter(scope=scope).values_list("terms", flat=True).iterator(100):
            for term in re.findall(r" ([a-z0-9]+)_", listed):
                by_initial[term[0]].add(term)
        lexicon.objects.using(editor.connection.alias).bulk_create(
            lexicon(scope=scope, initial=initial, terms=f" {' '.join(terms)} ") for initial, terms in by_initial.items()
        )


class Migration(migrations.Migration):
    dependencies = [("search", "0003_release_0_2")]
    operations = [migrations.RunPython(index_by_scope), migrations.RunPython(fill_lexicon)]
