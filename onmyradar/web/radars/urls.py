from django.urls import path

from onmyradar.web.radars import views
from onmyradar.web.shell.routes import AGENT

urlpatterns = [
    path("inbox/", views.inbox, name="inbox"),
    path("radars/", views.index, name="radars"),
    path(f"{AGENT}/memory/<name:name>/copy/", views.copy_memory, name="memory-copy"),
    path("radars/<id:radar_id>/", views.feed, name="radar"),
    path("radars/<id:radar_id>/members/", views.members, name="radar-members"),
    path(
        "radars/<id:radar_id>/members/<name:username>/remove/",
        views.remove_member,
        name="radar-member-remove",
    ),
    path("radars/<id:radar_id>/rename/", views.rename, name="radar-rename"),
    path("radars/<id:radar_id>/delete/", views.delete, name="radar-delete"),
    path("radars/<id:radar_id>/blips/<id:blip_id>/", views.read_blip, name="blip"),
    path("radars/<id:radar_id>/blips/<id:blip_id>/edit/", views.edit_blip, name="blip-edit"),
    path("radars/<id:radar_id>/blips/<id:blip_id>/delete/", views.delete_blip, name="blip-delete"),
]
