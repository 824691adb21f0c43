"""The pages of single sign-on.

`start` sends the browser to the provider, and `callback` takes it back. Someone who is not known
yet goes on to `finish`, whose form creates or links the account. So no link alone can do either.
"""

import secrets
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme, urlencode
from django.views.decorators.http import require_GET

from onmyradar.accounts import identities
from onmyradar.accounts.identities import Person
from onmyradar.core import limits
from onmyradar.core.refusals import Forbidden, Refusal, quoted
from onmyradar.web.accounts.forms import UsernameForm
from onmyradar.web.accounts.signing_in import note_failure, sign_in
from onmyradar.web.api.sign_in import waiting_approval
from onmyradar.web.shell.forms import Form
from onmyradar.web.shell.pages import Request, absolute, done, show

_METHOD = "single sign-on"
# The session keeps each attempt under its state, so that several tabs can sign in at once.
_ATTEMPTS = "sso_attempts"
# The session keeps here the attempt that waits for `finish`, with the person whom it brought.
_UNFINISHED = "sso_unfinished"

Attempt = dict[str, Any]


def _needs_provider(view: Callable[[Request], HttpResponse]) -> Callable[..., HttpResponse]:
    """Lead to the ordinary sign-in page on a server that has no provider."""

    @wraps(view)
    def guarded(request: Request) -> HttpResponse:
        if not settings.SSO.issuer:
            return redirect("login")
        return view(request)

    return guarded


@login_not_required
@_needs_provider
@require_GET
def start(request: Request) -> HttpResponse:
    from onmyradar.accounts import provider  # A server without a provider never imports this.

    state = secrets.token_urlsafe(32)
    proofs = {
        "redirect_uri": absolute(request, reverse("sso-callback")),
        "nonce": secrets.token_urlsafe(32),
        "verifier": secrets.token_urlsafe(48),
    }
    attempt = {
        "proofs": proofs,
        "started": time.time(),
        "next": _next_page(request),
        "invitation": request.GET.get("invitation", ""),
        "links_user": request.user.pk if "link" in request.GET else None,
    }
    try:
        address = provider.sign_in_address(state=state, **proofs)
    except Refusal as refusal:
        return _failed(request, refusal, attempt)
    attempts = request.session.get(_ATTEMPTS, {}) | {state: attempt}
    request.session[_ATTEMPTS] = dict(list(attempts.items())[-limits.SSO_ATTEMPTS_AT_ONCE :])
    return redirect(address)


@login_not_required
@_needs_provider
@require_GET
def callback(request: Request) -> HttpResponse:
    from onmyradar.accounts import provider

    attempt = request.session.get(_ATTEMPTS, {}).pop(request.GET.get("state"), {})
    request.session.modified = bool(attempt)
    try:
        if "code" not in request.GET:  # Some providers send no state with an error.
            answer = quoted(request.GET.get("error", "no code"))
            # Without a known state, anyone's link could put these words on our page.
            if attempt and (reason := request.GET.get("error_description")):
                answer += f": {quoted(reason)}"
            raise Forbidden(f"The provider did not sign you in. It answered {answer}.")
        _require_fresh(attempt)
        person = provider.person_for(request.GET["code"], **attempt["proofs"])
        if not attempt["links_user"]:
            if user := identities.user_of(person):
                sign_in(request, user, method=_METHOD)
                return redirect(attempt["next"])
            identities.require_welcome(person, invitation=attempt["invitation"])
    except Refusal as refusal:
        return _failed(request, refusal, attempt)
    request.session[_UNFINISHED] = attempt | {"person": asdict(person)}
    return redirect("sso-finish")


@login_not_required
@_needs_provider
def finish(request: Request) -> HttpResponse:
    attempt = request.session.get(_UNFINISHED, {})
    try:
        _require_fresh(attempt)
        person = Person(**attempt["person"])
        # Another tab may have brought someone else since this form was drawn.
        if request.method == "POST" and request.POST.get("subject") != person.subject:
            raise Forbidden("Another sign-in has started in this browser since. Try again.")
        if attempt["links_user"]:
            return _link(request, person, attempt)
        return _join(request, person, attempt)
    except Refusal as refusal:
        return _failed(request, refusal, attempt)


def _link(request: Request, person: Person, attempt: Attempt) -> HttpResponse:
    if request.user.pk != attempt["links_user"]:
        raise Forbidden("You are no longer signed in to the account that you began to link.")
    form = Form.from_request(request)
    if form.is_bound:
        with form.catching():
            identities.link(request.user.actor, person)
            del request.session[_UNFINISHED]
            return done(request, reverse("account"), f"Linked. You can sign in as {person}.")
    return show(request, "accounts/sso_link.html", {"person": person}, form=form)


def _join(request: Request, person: Person, attempt: Attempt) -> HttpResponse:
    form = UsernameForm.from_request(request, username=next(iter(person.usernames), ""))
    if form.is_bound:
        with form.catching():
            user = identities.join(person, invitation=attempt["invitation"], **form.values)
            del request.session[_UNFINISHED]
            sign_in(request, user, method=_METHOD)
            return done(request, attempt["next"], f"Welcome, {user}.")
    return show(request, "accounts/sso_join.html", {"person": person}, form=form)


def _require_fresh(attempt: Attempt) -> None:
    if not attempt:
        raise Forbidden(
            "This browser has no such sign-in in progress: its state is unknown. "
            "It may have been used already, or begun at another address."
        )
    if time.time() - attempt["started"] > 60 * limits.SSO_ATTEMPT_MINUTES:
        raise Forbidden(f"This sign-in began over {limits.SSO_ATTEMPT_MINUTES} minutes ago.")


def _next_page(request: Request) -> str:
    wanted = request.GET.get("next", "")
    if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None):
        return wanted
    return waiting_approval(request) or reverse("agents")


def _failed(request: Request, refusal: Refusal, attempt: Attempt) -> HttpResponse:
    """Show the cause, with a way back to the page on which the attempt began."""
    note_failure(request, method=_METHOD, cause=refusal)
    if attempt.get("links_user"):
        back = reverse("account")
    else:
        back = f"{reverse('login')}?{urlencode({'next': attempt.get('next', '')})}"
    context = {"cause": str(refusal), "back": back, "is_invited": attempt.get("invitation")}
    return render(request, "accounts/sso_failed.html", context, status=403)
