from django.urls import path

from onmyradar.web.briefs import views
from onmyradar.web.shell.routes import AGENT

urlpatterns = [
    path(f"{AGENT}/briefs/", views.index, name="briefs"),
    path(f"{AGENT}/briefs/_rows/", views.rows, name="brief-rows"),
    path(f"{AGENT}/briefs/_new/", views.new, name="brief-new"),
    path(f"{AGENT}/briefs/<name:name>/", views.read, name="brief"),
    path(f"{AGENT}/briefs/<name:name>/edit/", views.edit, name="brief-edit"),
    path(f"{AGENT}/briefs/<name:name>/history/", views.history, name="brief-history"),
    path(f"{AGENT}/briefs/<name:name>/rename/", views.rename, name="brief-rename"),
    path(f"{AGENT}/briefs/<name:name>/delete/", views.delete, name="brief-delete"),
    path(f"{AGENT}/briefs/<name:name>/paths/", views.paths, name="brief-paths"),
    path(f"{AGENT}/briefs/<name:name>/freshness/", views.freshness, name="brief-freshness"),
]
