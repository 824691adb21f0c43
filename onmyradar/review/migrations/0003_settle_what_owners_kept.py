from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef


def settle(apps: Any, schema_editor: Any) -> None:
    def rows(app: str, model: str) -> Any:
        return apps.get_model(app, model)._base_manager.using(schema_editor.connection.alias)

    owner = OuterRef("session__agent__owner")
    passed = rows("review", "Bookmark").filter(user=owner, agent=OuterRef("session__agent"), up_to__gte=OuterRef("pk"))
    reviewed = rows("review", "Reviewed").filter(user=owner, change=OuterRef("pk"))
    rows("agents", "SessionChange").filter(Exists(passed) | Exists(reviewed)).update(is_settled=True)


class Migration(migrations.Migration):
    dependencies = [("review", "0002_fill_words"), ("agents", "0008_settled_changes")]

    operations = [migrations.RunPython(settle, migrations.RunPython.noop)]
