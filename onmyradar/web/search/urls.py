from django.urls import path

from onmyradar.web.search import jump, views

urlpatterns = [
    path("search/", views.everywhere, name="search"),
    path("search/places/", jump.places, name="jump"),
]
