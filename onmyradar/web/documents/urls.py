from django.urls import path

from onmyradar.web.documents import editing
from onmyradar.web.shell.routes import AGENT

urlpatterns = [
    path("preview/", editing.plain_preview, name="plain-preview"),
    path(f"{AGENT}/preview/", editing.preview, name="preview"),
]
