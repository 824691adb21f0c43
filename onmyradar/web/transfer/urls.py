from django.urls import path

from onmyradar.web.shell.routes import AGENT
from onmyradar.web.transfer import exports, views

urlpatterns = [
    path("agents/_import/", views.upload, name="import"),
    path("agents/_import/<id:upload_id>/", views.preview_or_import, name="import-upload"),
    path(f"{AGENT}/export/", exports.export, name="export"),
]
