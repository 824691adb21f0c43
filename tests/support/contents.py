"""Prints every row of the installation that the environment names.

python -m tests.support.contents
"""

import json

from onmyradar.cli.startup import set_up_django

if __name__ == "__main__":
    set_up_django()
    from django.apps import apps

    ours = [
        model
        for model in apps.get_models(include_auto_created=True)
        if model.__module__.startswith(("onmyradar", "oauth2"))
    ]
    rows = {model._meta.label: list(model._base_manager.order_by("pk").values()) for model in ours}
    print(
        json.dumps(
            {label: found for label, found in rows.items() if not label.startswith("search.")},
            default=str,
        )
    )
