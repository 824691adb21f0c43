"""Signing in and joining, one's own password, and the administrator's People page."""

from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, PasswordChangeView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse, reverse_lazy
from django.utils.functional import SimpleLazyObject
from django.views.decorators.http import require_POST

from onmyradar.accounts import identities, invitations, sign_in_links, time_zones, users
from onmyradar.accounts.models import User
from onmyradar.core import limits
from onmyradar.core.refusals import Refusal
from onmyradar.sharing import ownership
from onmyradar.squads import companies
from onmyradar.web.accounts.forms import JoinForm, LabelForm, PasswordForm, SignInForm, TimeZoneForm
from onmyradar.web.accounts.signing_in import note_failure, sign_in
from onmyradar.web.api.sign_in import waiting_approval
from onmyradar.web.shell.forms import Form, number
from onmyradar.web.shell.pages import Request, absolute, done, show


class SignIn(LoginView):
    template_name = "accounts/login.html"
    authentication_form = SignInForm
    redirect_authenticated_user = True

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = {"is_first_run": not users.admins().exists(), **_ways_in()}
        return super().get_context_data(**kwargs) | context

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not settings.PASSWORDS:
            self._note_failure("Passwords are switched off.")
        users.require_passwords()
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        sign_in(self.request, form.get_user(), method="password")
        return redirect(self.get_success_url())

    def form_invalid(self, form: Any) -> HttpResponse:
        if getattr(self.request, "axes_locked_out", False):
            self._note_failure("Too many failed attempts.")
        else:
            self._note_failure(" ".join(form.non_field_errors()) or "The form is incomplete.")
        return super().form_invalid(form)

    def _note_failure(self, cause: str) -> None:
        """Log the username only if it is an account's, since people type passwords there too."""
        typed = self.request.POST.get("username", "").strip().lower()
        user = None
        if users.USERNAME.fullmatch(typed):
            user = User.objects.filter(username=typed).first()
        note_failure(self.request, method="password", cause=cause, user=user)


def _ways_in() -> dict[str, bool]:
    return {"has_sso": bool(settings.SSO.issuer), "has_passwords": settings.PASSWORDS}


@login_not_required
def sign_in_by_link(request: Request, secret: str) -> HttpResponse:
    """Ask before using the link up, since a chat program fetches a link to show its preview."""
    if request.method != "POST":
        context = {"person": sign_in_links.user_of(secret)}
        return render(request, "accounts/sign_in_link.html", context)
    try:
        user = sign_in_links.redeem(secret)
    except Refusal as refusal:
        note_failure(request, method="link", cause=refusal)
        raise
    sign_in(request, user, method="link")
    return redirect("account")


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    pause = f"Too many failed attempts. Try again in {limits.SIGN_IN_PAUSE_MINUTES} minutes."
    context = {"locked_out": pause, "next": request.GET.get("next", ""), **_ways_in()}
    return render(request, "accounts/login.html", context, status=429)


@login_not_required
def join(request: Request, secret: str) -> HttpResponse:
    invitation = invitations.get(secret)
    form = JoinForm.from_request(request)
    if form.is_bound:
        with form.catching():
            user = invitations.accept(secret, **form.values)
            sign_in(request, user, method="invitation")
            return done(
                request, waiting_approval(request) or reverse("agents"), f"Welcome, {user}."
            )
    context = {"invitation": invitation, "secret": secret, **_ways_in()}
    return show(request, "accounts/join.html", context, form=form)


class ChangePassword(PasswordChangeView):
    form_class = PasswordForm
    success_url = reverse_lazy("account")
    http_method_names = ("get", "head", "post")

    def get(self, request: Any) -> HttpResponse:
        return _show_account(request)

    def post(self, request: Any) -> HttpResponse:
        form = self.get_form()
        with form.catching():
            self.form_valid(form)  # Saves it, and keeps this browser signed in.
            return done(
                request,
                self.get_success_url(),
                "Password changed. Your other browsers are signed out.",
            )
        return _show_account(request, form)


@require_POST
def set_time_zone(request: Request) -> HttpResponse:
    form = TimeZoneForm.from_request(request)
    with form.catching():
        time_zones.choose(request.user.actor, **form.values)
        return done(
            request,
            reverse("account"),
            f"Saved. Your day is now {time_zones.today(request.user.actor)}.",
        )
    return _show_account(request, form)


def _show_account(request: Request, form: Form | None = None) -> HttpResponse:
    context = {
        "time_zones": sorted(time_zones.names()),
        "servers_time_zone": settings.MACHINE_TIME_ZONE,
        "identity": SimpleLazyObject(lambda: identities.linked_to(request.user.actor)),
        **_ways_in(),
    }
    return show(request, "accounts/account.html", context, form=form)


def people(request: Request) -> HttpResponse:
    actor = request.user.actor
    context: dict[str, Any] = {
        "people": users.everyone(actor).select_related("identity"),
        "issuer": settings.SSO.issuer,
        "owners": ownership.owner_ids_of_shared(actor),
        "invitations": invitations.pending(actor),
        "own_companies": companies.companies(actor).filter(owner=request.user),
    }
    form = LabelForm.from_request(request)
    if form.is_bound:
        with form.catching():
            company_id = number(request.POST, "company", 0)
            context["uses"] = number(request.POST, "uses", 1)
            secret = invitations.issue(
                actor,
                makes_admin="admin" in request.POST,
                uses=context["uses"],
                company=companies.get(actor, company_id) if company_id else None,
                **form.values,
            )
            context["link"] = absolute(request, reverse("join", args=[secret]))
    return show(request, "accounts/people.html", context, form=form)


@require_POST
def set_active(request: Request, username: str) -> HttpResponse:
    user = users.set_active(
        request.user.actor, username=username, active=request.POST.get("active") == "1"
    )
    return done(
        request, reverse("people"), f"{'Reactivated' if user.is_active else 'Deactivated'} {user}."
    )


@require_POST
def withdraw_invitation(request: Request, invitation_id: int) -> HttpResponse:
    invitations.withdraw(request.user.actor, invitation_id=invitation_id)
    return done(request, reverse("people"), "Invitation withdrawn.")
