from django.urls import path

from onmyradar.web.folders import views

urlpatterns = [
    path("folders/", views.index, name="folders"),
    path("folders/<slug:key>/", views.overview, name="folder"),
    path("folders/<slug:key>/rows/", views.rows, name="folder-rows"),
    path("folders/<slug:key>/new/", views.new, name="folder-new"),
    path("folders/<slug:key>/reveal/", views.reveal, name="folder-reveal"),
    path("folders/<slug:key>/import/", views.import_folder, name="folder-import"),
    path("folders/<slug:key>/files/<path:name>/", views.edit, name="folder-file"),
    path("folders/<slug:key>/delete/<path:name>/", views.delete, name="folder-delete"),
]
