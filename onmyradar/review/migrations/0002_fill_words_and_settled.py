from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef

DOCUMENTS = [("agents", "Prompt"), ("briefs", "Brief"), ("memories", "Memory"), ("squads", "Layer")]


def fill_words(apps: Any, schema_editor: Any) -> None:
    def rows(app: str, model: str) -> Any:
        return apps.get_model(app, model)._base_manager.using(schema_editor.connection.alias)

    for app, model in DOCUMENTS:
        for name in (model, f"Historical{model}"):
            rows(app, name).update(words_kind=F("author_kind"), words_author=F("author"), words_tool=F("tool"))
    revisions = rows("memories", "HistoricalMemory")
    by_owner = revisions.filter(id=OuterRef("id"), revision__lte=OuterRef("revision"), writer__in=["owner", "imported"])
    in_owners_group = rows("memories", "Memory").filter(from_owner=True).values("pk")
    revisions.filter(Exists(by_owner), id__in=in_owners_group).update(from_owner=True)


def settle(apps: Any, schema_editor: Any) -> None:
    """What an owner has kept leaves everyone's queue."""

    def rows(app: str, model: str) -> Any:
        return apps.get_model(app, model)._base_manager.using(schema_editor.connection.alias)

    owner = OuterRef("session__agent__owner")
    passed = rows("review", "Bookmark").filter(user=owner, agent=OuterRef("session__agent"), up_to__gte=OuterRef("pk"))
    reviewed = rows("review", "Reviewed").filter(user=owner, change=OuterRef("pk"))
    rows("agents", "SessionChange").filter(Exists(passed) | Exists(reviewed)).update(is_settled=True)


class Migration(migrations.Migration):
    """Apart from the migrations that add the columns, because PostgreSQL cannot do both in one transaction."""

    dependencies = [
        ("review", "0001_initial"),
        ("agents", "0003_release_0_2"),
        ("briefs", "0002_release_0_2"),
        ("memories", "0003_release_0_2"),
        ("squads", "0002_release_0_2"),
    ]

    operations = [
        migrations.RunPython(fill_words, migrations.RunPython.noop),
        migrations.RunPython(settle, migrations.RunPython.noop),
    ]
