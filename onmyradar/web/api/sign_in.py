"""The server's side of `onmyradar login` and `logout`."""

from importlib.metadata import version
from typing import Any

from csp.decorators import csp_update
from django import forms
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from pydantic import BaseModel

from onmyradar.accounts import approvals, tokens
from onmyradar.accounts.models import User
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.web.api.bearer import bearer_view, json_view, secret_of

# This is kept in a cookie, since someone without an account comes back by an invitation link.
_WAITING = "onmyradar_approval"


class _ApprovalForm(forms.Form):
    port = forms.IntegerField(min_value=1_024, max_value=65_535)
    challenge = forms.RegexField("^[0-9a-f]{64}$")
    state = forms.SlugField(max_length=64)
    machine = forms.CharField(max_length=limits.TOKEN_LABEL_CHARS)


class _Approval(BaseModel):
    code: str
    verifier: str


@login_not_required
# A browser applies form-action to the redirect after a form too.
@csp_update({"form-action": "http://127.0.0.1:*"})
def approve(request: HttpRequest) -> HttpResponse:
    form = _ApprovalForm(request.POST or request.GET)
    if not request.user.is_authenticated:
        return _sign_in_first(form)
    if not form.is_valid():
        raise Invalid(
            "This link is incomplete. Copy all of it from the terminal, "
            "or run `onmyradar login` again."
        )
    asked = form.cleaned_data
    machine = text.clean_line(asked["machine"], "machine's name", limits.TOKEN_LABEL_CHARS)
    if request.method != "POST":
        response = render(request, "accounts/approve.html", {"asked": asked, "machine": machine})
        response.delete_cookie(_WAITING)
        return response
    answer = {"state": asked["state"]}
    if "allow" in request.POST:
        answer["code"] = approvals.approve(
            request.user.actor, challenge=asked["challenge"], label=machine
        )
    # The code goes only to the browser's own machine, so whoever sent the link gains nothing.
    return redirect(f"http://127.0.0.1:{asked['port']}/?{urlencode(answer)}")


def waiting_approval(request: HttpRequest) -> str:
    """Return the address of the approval page that this browser was sent away from, or ""."""
    query = request.COOKIES.get(_WAITING)
    if not query:
        return ""
    return f"{reverse('login-approve')}?{query}"


def _sign_in_first(form: _ApprovalForm) -> HttpResponse:
    query = urlencode(form.cleaned_data) if form.is_valid() else ""
    response = redirect_to_login(f"{reverse('login-approve')}?{query}")
    response.set_cookie(
        _WAITING, query, max_age=60 * limits.LOGIN_WAIT_MINUTES, httponly=True, samesite="Lax"
    )
    return response


@json_view
def redeem(request: HttpRequest) -> dict[str, Any]:
    approval = _Approval.model_validate_json(request.body)
    return {"token": approvals.redeem(code=approval.code, verifier=approval.verifier)}


@bearer_view
def whoami(request: HttpRequest, actor: Actor) -> dict[str, Any]:
    return {
        "username": User.objects.get(pk=actor.user_id).username,
        "version": version("onmyradar"),
    }


@bearer_view
def logout(request: HttpRequest, actor: Actor) -> dict[str, Any]:
    tokens.give_up(secret_of(request))
    return {}
