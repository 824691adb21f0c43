from django.urls import path

from onmyradar.web.memories import actions, deleted, listing, stopping, views, what_loads
from onmyradar.web.shell.routes import AGENT

urlpatterns = [
    path(f"{AGENT}/memory/", what_loads.show_load, name="memories"),
    path(f"{AGENT}/memory/_rows/", listing.rows, name="memory-rows"),
    path(f"{AGENT}/memory/_completions/", listing.completions, name="memory-completions"),
    path(f"{AGENT}/memory/_new/", views.new, name="memory-new"),
    path(f"{AGENT}/memory/_act/", actions.act, name="memory-act"),
    path(f"{AGENT}/memory/_paths/", views.settle_paths, name="memory-paths"),
    path(f"{AGENT}/memory/_undo/", actions.undo, name="memory-undo"),
    path(f"{AGENT}/memory/_deleted/", deleted.index, name="memory-deleted"),
    path(f"{AGENT}/memory/_deleted/<id:memory_id>/", deleted.restore, name="memory-restore"),
    path(f"{AGENT}/memory/_deleted/<id:memory_id>/erase/", deleted.erase, name="memory-erase"),
    path(f"{AGENT}/memory/<name:name>/", views.read, name="memory"),
    path(f"{AGENT}/memory/<name:name>/edit/", views.edit, name="memory-edit"),
    path(f"{AGENT}/memory/<name:name>/history/", views.history, name="memory-history"),
    path(f"{AGENT}/memory/<name:name>/stop-first/", stopping.edit, name="memory-stop-first"),
]
