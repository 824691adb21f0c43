from django.urls import path

from onmyradar.web.search import views

urlpatterns = [
    path("search/", views.everywhere, name="search"),
]
