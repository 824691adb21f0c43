"""Signing in and joining, one's own password, and the administrator's People page."""

from typing import Any

from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.accounts import invitations, users
from onmyradar.core import limits
from onmyradar.core.refusals import Invalid
from onmyradar.web.shell.pages import Request, absolute, done, posted, show


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "That username and password do not match."}

    def clean_username(self) -> str:
        return self.cleaned_data["username"].lower()

    def get_invalid_login_error(self) -> ValidationError:
        if users.is_deactivated(username=self.cleaned_data["username"], password=self.cleaned_data["password"]):
            return ValidationError("This account is deactivated. Ask an administrator to reactivate it.", "inactive")
        return super().get_invalid_login_error()


class SignIn(LoginView):
    template_name = "accounts/login.html"
    authentication_form = SignInForm
    redirect_authenticated_user = True

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"is_first_run": not users.admins().exists()}


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    pause = f"Too many failed attempts. Try again in {limits.SIGN_IN_PAUSE_MINUTES} minutes."
    return render(request, "accounts/login.html", {"locked_out": pause}, status=429)


@login_not_required
def join(request: Request, secret: str) -> HttpResponse:
    context: dict[str, Any] = {"invitation": invitations.get(secret)}
    if request.method != "POST":
        return render(request, "accounts/join.html", context)
    try:
        user = invitations.accept(secret, **posted(request, "username", "password"))
    except Invalid as refusal:
        return render(request, "accounts/join.html", context | {"refusal": refusal}, status=422)
    auth.login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    return done(request, reverse("agents"), f"Welcome, {user}.")


def account(request: Request) -> HttpResponse:
    if request.method != "POST":
        return show(request, "accounts/account.html", {})
    try:
        users.change_password(request.user, **posted(request, "current", "password"))
    except Invalid as refusal:
        return show(request, "accounts/account.html", {}, refusal=refusal)
    auth.update_session_auth_hash(request, request.user)
    return done(request, reverse("account"), "Password changed. Your other browsers are signed out.")


def people(request: Request) -> HttpResponse:
    actor = request.user.actor
    context: dict[str, Any] = {"people": users.everyone(actor), "invitations": invitations.pending(actor)}
    if request.method == "POST":
        try:
            secret = invitations.issue(actor, makes_admin="admin" in request.POST, **posted(request, "label"))
        except Invalid as refusal:
            return show(request, "accounts/people.html", context, refusal=refusal)
        context["link"] = absolute(request, reverse("join", args=[secret]))
    return show(request, "accounts/people.html", context)


@require_POST
def set_active(request: Request, username: str) -> HttpResponse:
    user = users.set_active(request.user.actor, username=username, active=request.POST.get("active") == "1")
    return done(request, reverse("people"), f"{'Reactivated' if user.is_active else 'Deactivated'} {user}.")


@require_POST
def withdraw_invitation(request: Request, invitation_id: int) -> HttpResponse:
    invitations.withdraw(request.user.actor, invitation_id=invitation_id)
    return done(request, reverse("people"), "Invitation withdrawn.")
