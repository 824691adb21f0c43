from django.apps import AppConfig
from django.db.models.signals import post_delete, post_migrate


class SearchConfig(AppConfig):
    name = "onmyradar.search"

    def ready(self) -> None:
        from onmyradar.search import change_numbers, index  # They need the models.

        for kind in index.searched_kinds():
            post_delete.connect(index.forget, sender=kind.model)
        post_migrate.connect(change_numbers.install_triggers, sender=self)
