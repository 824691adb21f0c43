from typing import Any

from django.db import migrations

_ENGINES = {
    "sqlite": [
        """CREATE VIRTUAL TABLE search_terms USING fts5(
            terms, content=search_entry, content_rowid=id, tokenize="ascii tokenchars '_'", detail=none, columnsize=0
        )""",
        """CREATE TRIGGER search_entry_added AFTER INSERT ON search_entry BEGIN
            INSERT INTO search_terms(rowid, terms) VALUES (new.id, new.terms);
        END""",
        """CREATE TRIGGER search_entry_removed AFTER DELETE ON search_entry BEGIN
            INSERT INTO search_terms(search_terms, rowid, terms) VALUES ('delete', old.id, old.terms);
        END""",
    ],
    "postgresql": [
        """ALTER TABLE search_entry ADD COLUMN lexemes tsvector
            GENERATED ALWAYS AS (array_to_tsvector(string_to_array(ltrim(terms), ' '))) STORED""",
        # Every search reads the whole pending list, so it is kept short.
        "CREATE INDEX search_entry_lexemes ON search_entry USING gin (lexemes) WITH (gin_pending_list_limit = 128)",
    ],
}


def create(apps: Any, editor: Any) -> None:
    for statement in _ENGINES[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("search", "0001_initial")]
    operations = [migrations.RunPython(create)]
