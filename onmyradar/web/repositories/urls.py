from django.urls import path

from onmyradar.web.repositories import views

urlpatterns = [
    path("repositories/", views.index, name="repositories"),
    path("repositories/<id:repository_id>/", views.detail, name="repository"),
    path("repositories/<id:repository_id>/link/", views.link, name="repository-link"),
    path("repositories/<id:repository_id>/bind/", views.bind, name="repository-bind"),
    path(
        "repositories/<id:repository_id>/unbind/<id:brief_id>/",
        views.unbind,
        name="repository-unbind",
    ),
    path("repositories/<id:repository_id>/check/", views.check, name="repository-check"),
    path("repositories/<id:repository_id>/remove/", views.remove, name="repository-remove"),
]
