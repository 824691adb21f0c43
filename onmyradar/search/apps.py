from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_delete, post_migrate


class SearchConfig(AppConfig):
    name = "onmyradar.search"

    def ready(self) -> None:
        from onmyradar.search import change_numbers, engines, index  # They need the models.

        def forget(instance: Any, **_: object) -> None:
            index.remove([instance])

        for kind in index.searched_kinds():
            post_delete.connect(forget, sender=kind.model, weak=False)
        post_migrate.connect(engines.restore_triggers, sender=self)
        post_migrate.connect(change_numbers.install_triggers, sender=self)
