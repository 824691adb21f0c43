from django.urls import path

from onmyradar.web.documents import views
from onmyradar.web.shell.routes import AGENT

urlpatterns = [
    path("preview/", views.plain_preview, name="plain-preview"),
    path(f"{AGENT}/preview/", views.preview, name="preview"),
    path(f"{AGENT}/documents/<slug:noun>/<id:document_id>/", views.history, name="document"),
]
