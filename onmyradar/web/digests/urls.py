from django.urls import path

from onmyradar.web.digests import views
from onmyradar.web.shell.routes import AGENT

_ONE = "destinations/<id:destination_id>"

urlpatterns = [
    path("destinations/", views.index, name="destinations"),
    path(f"{_ONE}/address/", views.replace_address, name="destination-address"),
    path(f"{_ONE}/test/", views.try_destination, name="destination-test"),
    path(f"{_ONE}/remove/", views.remove, name="destination-remove"),
    path(f"{AGENT}/settings/digest/", views.choose, name="agent-digest"),
    path(f"{AGENT}/settings/digest/test/", views.try_digest, name="agent-digest-test"),
]
