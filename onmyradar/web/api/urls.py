from django.urls import path

from onmyradar.operations.registry import OPERATIONS
from onmyradar.web.api import commands, hook, imports, sign_in

urlpatterns = [
    path("login/approve/", sign_in.approve, name="login-approve"),
    path("api/hook/", hook.answer, name="api-hook"),
    path("api/import/", imports.upload, name="api-import"),
    path("api/login/", sign_in.redeem, name="api-login"),
    path("api/logout/", sign_in.logout, name="api-logout"),
    path("api/whoami/", sign_in.whoami, name="api-whoami"),
    *(
        path(f"api/{route}/", commands.view_of(operation), name=f"api-{route.replace('/', '-')}")
        for route, operation in OPERATIONS.items()
    ),
]
