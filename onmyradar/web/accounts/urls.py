from django.contrib.auth.views import LogoutView
from django.urls import include, path

from onmyradar.web.accounts import connect, single_sign_on, views

urlpatterns = [
    path("login/", views.SignIn.as_view(), name="login"),
    path("login/sso/", single_sign_on.start, name="sso-start"),
    path("login/sso/callback/", single_sign_on.callback, name="sso-callback"),
    path("login/sso/finish/", single_sign_on.finish, name="sso-finish"),
    path("login/link/<slug:secret>/", views.sign_in_by_link, name="login-link"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("join/<slug:secret>/", views.join, name="join"),
    path("account/", views.ChangePassword.as_view(), name="account"),
    path("account/time-zone/", views.set_time_zone, name="account-time-zone"),
    path("people/", views.people, name="people"),
    path("people/<name:username>/active/", views.set_active, name="person-active"),
    path(
        "people/_invitations/<id:invitation_id>/withdraw/",
        views.withdraw_invitation,
        name="invitation-withdraw",
    ),
    path("connect/", connect.connect, name="connect"),
    path("connect/tokens/<id:token_id>/revoke/", connect.revoke, name="token-revoke"),
    path("connect/apps/<id:connection_id>/revoke/", connect.revoke_app, name="app-revoke"),
    path("connect/status/", connect.status, name="connect-status"),
    path("", include("onmyradar.web.accounts.oauth")),
]
