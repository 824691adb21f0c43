from django.urls import path

from onmyradar.web.sharing import views
from onmyradar.web.shell.routes import AGENT

urlpatterns = [
    path("inbox/invitations/<id:grant_id>/", views.invitation, name="invitation"),
    path(f"{AGENT}/sharing/", views.tab, name="sharing"),
    path(f"{AGENT}/sharing/invite/", views.invite, name="share-invite"),
    path(f"{AGENT}/sharing/people/<name:username>/", views.change, name="share-change"),
    path(f"{AGENT}/sharing/people/<name:username>/revoke/", views.revoke, name="share-revoke"),
    path(f"{AGENT}/sharing/follow/", views.follow, name="share-follow"),
    path(f"{AGENT}/sharing/updates/", views.review, name="share-updates"),
    path(f"{AGENT}/sharing/leave/", views.leave, name="share-leave"),
]
