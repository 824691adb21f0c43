from django.urls import path

from onmyradar.web.sharing import ownership, views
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
    path(f"{AGENT}/sharing/hide/", views.hide, name="share-hide"),
    path(f"{AGENT}/sharing/teams/", views.share_with_team, name="share-team"),
    path(f"{AGENT}/sharing/teams/revoke/", views.unshare_with_team, name="share-team-revoke"),
    path("agents/_share/", views.share_several, name="share-several"),
    path(f"{AGENT}/sharing/transfer/", ownership.transfer_agent, name="agent-transfer"),
    path("squads/<id:company_id>/_transfer/", ownership.transfer_company, name="company-transfer"),
    path("radars/<id:radar_id>/transfer/", ownership.transfer_radar, name="radar-transfer"),
    path("people/<name:username>/hand-over/", ownership.hand_over, name="person-hand-over"),
]
