from typing import Any

from django.db import migrations

_TOKENS = "replace({0}.terms, ' ', ' ' || {0}.scope || '_')"
_ENGINES = {
    "sqlite": [
        """CREATE VIRTUAL TABLE search_terms USING fts5(
            tokens, content='', tokenize="ascii tokenchars '_'", detail=none, columnsize=0
        )""",
        "CREATE VIRTUAL TABLE search_postings USING fts5vocab(search_terms, instance)",
        "CREATE VIRTUAL TABLE search_vocabulary USING fts5vocab(search_terms, row)",
        f"""CREATE TRIGGER search_entry_added AFTER INSERT ON search_entry BEGIN
            INSERT INTO search_terms(rowid, tokens) VALUES (new.id, {_TOKENS.format("new")});
        END""",
        f"""CREATE TRIGGER search_entry_removed AFTER DELETE ON search_entry BEGIN
            INSERT INTO search_terms(search_terms, rowid, tokens) VALUES ('delete', old.id, {_TOKENS.format("old")});
        END""",
    ],
    "postgresql": [
        """ALTER TABLE search_entry ADD COLUMN lexemes tsvector GENERATED ALWAYS AS (
            array_to_tsvector(string_to_array(ltrim(regexp_replace(terms, '_[0-9]+', '', 'g')), ' '))
        ) STORED""",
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
