from django.urls import include, path, register_converter
from django.views.generic import RedirectView

from onmyradar.web.shell import errors, liveness, routes

register_converter(routes.NameConverter, "name")
register_converter(routes.IdConverter, "id")

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="agents"), name="home"),
    path("healthz", liveness.healthz, name="healthz"),
    path("", include("onmyradar.web.accounts.urls")),
    path("", include("onmyradar.web.agents.urls")),
    path("", include("onmyradar.web.api.urls")),
    path("", include("onmyradar.web.briefs.urls")),
    path("", include("onmyradar.web.digests.urls")),
    path("", include("onmyradar.web.documents.urls")),
    path("", include("onmyradar.web.folders.urls")),
    path("", include("onmyradar.web.memories.urls")),
    path("", include("onmyradar.web.radars.urls")),
    path("", include("onmyradar.web.repositories.urls")),
    path("", include("onmyradar.web.review.urls")),
    path("", include("onmyradar.web.search.urls")),
    path("", include("onmyradar.web.sharing.urls")),
    path("", include("onmyradar.web.squads.urls")),
    path("", include("onmyradar.web.transfer.urls")),
]

handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = errors.server_error
