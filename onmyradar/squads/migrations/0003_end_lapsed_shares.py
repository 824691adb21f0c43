from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef, Q


def end_lapsed(apps: Any, schema_editor: Any) -> None:
    """End each share with a company that the agent's owner is not in, and the choices that outlived a share."""
    database = schema_editor.connection.alias
    team_shares = apps.get_model("agents", "TeamShare").objects.using(database)
    of_members = team_shares.filter(company__members=F("agent__owner"))
    team_shares.exclude(company=None).exclude(pk__in=of_members.values("pk")).delete()

    covering = team_shares.filter(Q(company=None) | Q(company__members=OuterRef("user")), agent=OuterRef("agent"))
    lapsed = apps.get_model("agents", "Grant").objects.using(database).filter(~Exists(covering), accepted_at=None)
    apps.get_model("briefs", "FrozenBrief").objects.using(database).filter(grant__in=lapsed).delete()
    lapsed.filter(prompt_access="none").delete()
    lapsed.update(frozen_prompt_revision=None, is_hidden=False)


class Migration(migrations.Migration):
    dependencies = [
        ("squads", "0002_release_0_2"),
        ("agents", "0003_release_0_2"),
        ("briefs", "0002_release_0_2"),
    ]

    operations = [migrations.RunPython(end_lapsed, migrations.RunPython.noop)]
