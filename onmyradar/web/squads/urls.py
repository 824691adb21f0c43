from django.urls import URLPattern, path

from onmyradar.web.shell.routes import AGENT
from onmyradar.web.squads import layer_pages, views


def _layer(route: str, name: str) -> list[URLPattern]:
    return [
        path(route, layer_pages.read, name=name),
        path(f"{route}edit/", layer_pages.edit, name=f"{name}-edit"),
        path(f"{route}history/", layer_pages.history, name=f"{name}-history"),
    ]


urlpatterns = [
    path("squads/", views.index, name="squads"),
    path("squads/<id:company_id>/", views.company, name="company"),
    path("squads/<id:company_id>/_members/", views.add_member, name="company-members"),
    path(
        "squads/<id:company_id>/_members/<name:username>/remove/",
        views.remove_member,
        name="company-member-remove",
    ),
    path("squads/<id:company_id>/_export/", views.export, name="company-export"),
    path(
        "squads/<id:company_id>/_export/preview/",
        views.export_preview,
        name="company-export-preview",
    ),
    path("squads/<id:company_id>/_delete/", views.delete, name="company-delete"),
    path("squads/<id:company_id>/<name:squad>/", views.squad_page, name="squad"),
    path("squads/<id:company_id>/<name:squad>/_delete/", views.delete, name="squad-delete"),
    *_layer("squads/<id:company_id>/_layers/<name:kind>/", "company-layer"),
    *_layer("squads/<id:company_id>/<name:squad>/_layers/<name:kind>/", "squad-layer"),
    *_layer(f"{AGENT}/state/", "state"),
]
