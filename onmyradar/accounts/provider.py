"""Speak OpenID Connect with the single sign-on provider, through mozilla-django-oidc.

The library exchanges the code, finds the signing key and checks the nonce. It has no discovery,
and checks neither a token's issuer nor its audience, so this module adds those.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

import jwt
import requests
from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import SuspiciousOperation
from mozilla_django_oidc.auth import OIDCAuthenticationBackend
from mozilla_django_oidc.utils import generate_code_challenge

from onmyradar.accounts.identities import Person
from onmyradar.core import limits, text
from onmyradar.core.refusals import Forbidden, Refusal, quoted

Claims = dict[str, Any]

_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "ES256", "ES384", "ES512", "EdDSA"]
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")


def sign_in_address(*, redirect_uri: str, state: str, nonce: str, verifier: str) -> str:
    """Return the address of the provider's page on which a person signs in."""
    with _explaining_failures():
        found = _discover()
    scopes = ["openid", "profile", "email"]
    # This scope is no standard, and a provider that does not know it may refuse the request.
    if settings.SSO.groups and "groups" in found.get("scopes_supported", ()):
        scopes.append("groups")
    query = {
        "response_type": "code",
        "client_id": settings.SSO.client_id,
        "redirect_uri": redirect_uri,
        "scope": " ".join(scopes),
        "state": state,
        "nonce": nonce,
        "code_challenge": generate_code_challenge(verifier, "S256"),
        "code_challenge_method": "S256",
    }
    endpoint = found["authorization_endpoint"]
    separator = "&" if "?" in endpoint else "?"
    return endpoint + separator + urlencode(query)


def person_for(code: str, *, redirect_uri: str, nonce: str, verifier: str) -> Person:
    """Exchange the code that the browser brought back, and return who signed in."""
    with _explaining_failures():
        client = _Client(_discover())
        answer = client.get_token(
            {
                "grant_type": "authorization_code",
                "client_id": settings.SSO.client_id,
                "client_secret": settings.SSO.client_secret,
                "code": code,
                "code_verifier": verifier,
                "redirect_uri": redirect_uri,
            }
        )
        claims = client.verify_token(answer["id_token"], nonce=nonce)
        profile = {}
        if client.OIDC_OP_USER_ENDPOINT:  # Some providers give the address and groups only there.
            profile = client.get_userinfo(answer["access_token"], answer["id_token"], claims)
            if profile["sub"] != claims["sub"]:
                raise Forbidden("The provider's profile is of another subject than its token.")
        return _person(claims, profile)


class _Client(OIDCAuthenticationBackend):
    """This is the library's backend, set up from discovery and not from Django's settings."""

    def __init__(self, found: Claims) -> None:
        self.issuer = found["issuer"]
        methods = found.get("token_endpoint_auth_methods_supported", ())
        self.options = {
            "OIDC_OP_TOKEN_ENDPOINT": found["token_endpoint"],
            "OIDC_OP_USER_ENDPOINT": found.get("userinfo_endpoint"),
            "OIDC_OP_JWKS_ENDPOINT": found["jwks_uri"],
            "OIDC_RP_CLIENT_ID": settings.SSO.client_id,
            "OIDC_RP_CLIENT_SECRET": settings.SSO.client_secret,
            # This only makes the library use the published keys. Each key has its own algorithm.
            "OIDC_RP_SIGN_ALGO": "RS256",
            "OIDC_TOKEN_USE_BASIC_AUTH": "client_secret_post" not in methods,
            "OIDC_TIMEOUT": limits.SSO_PROVIDER_SECONDS,
        }
        super().__init__()

    def get_settings(self, name: str, default: object = None) -> object:
        return self.options.get(name, default)

    def get_payload_data(self, token: str, key: jwt.PyJWK) -> Claims:
        claims = jwt.decode(
            token,
            key,
            algorithms=_ALGORITHMS,
            issuer=self.issuer,
            audience=settings.SSO.client_id,
            leeway=limits.SSO_CLOCK_SECONDS,
            options={"require": ["exp", "sub"]},
        )
        # A token for several audiences names the one that asked for it.
        if claims.get("azp", settings.SSO.client_id) != settings.SSO.client_id:
            raise jwt.InvalidAudienceError("Its audience is another client")
        return claims


def _discover() -> Claims:
    """Return the provider's description of itself. Nothing asks for it until someone signs in."""
    address = f"{settings.SSO.issuer}/.well-known/openid-configuration"
    if found := cache.get(address):
        return found
    response = requests.get(address, timeout=limits.SSO_PROVIDER_SECONDS)
    response.raise_for_status()
    found = response.json()
    if found["issuer"].rstrip("/") != settings.SSO.issuer:
        raise Refusal(
            f"The provider says that its issuer is {quoted(found['issuer'])}. "
            "An administrator must check ONMYRADAR_OIDC_ISSUER."
        )
    schemes = ("https://", settings.SSO.issuer.partition("//")[0])
    for name in _ENDPOINTS:
        if not found[name].startswith(schemes):
            raise Refusal(f"The provider's {name} is not an https address.")
    cache.set(address, found, 60 * limits.SSO_DISCOVERY_MINUTES)
    return found


def _person(claims: Claims, profile: Claims) -> Person:
    subject = claims["sub"]
    if not (0 < len(subject) <= limits.SSO_CLAIM_CHARS and subject.isprintable()):
        raise Forbidden("The provider's token has no usable subject.")
    both = claims | profile
    # An address and its verification must come from the same answer.
    contact = claims
    if "email_verified" in profile or "email" not in claims:
        contact = profile
    groups = both.get("groups")
    if not isinstance(groups, list):
        groups = [groups]
    return Person(
        issuer=settings.SSO.issuer,
        subject=subject,
        name=_line(both.get("preferred_username")),
        address=_line(contact.get("email")).lower(),
        is_verified=contact.get("email_verified") in (True, "true"),
        groups=[group for group in groups if isinstance(group, str)],
    )


def _line(claim: object) -> str:
    """Return a claim that is one short line of text. Any other counts as missing."""
    if isinstance(claim, str) and claim.isprintable() and len(claim) <= limits.SSO_CLAIM_CHARS:
        return claim
    return ""


@contextmanager
def _explaining_failures() -> Iterator[None]:
    """Turn a failure into a refusal that names its cause, and holds no token or secret."""
    provider = f"The provider at {settings.SSO.issuer}"
    try:
        yield
    except requests.HTTPError as error:
        raise Refusal(f"{provider} {_complaint(error.response)}") from None
    except requests.exceptions.SSLError:
        raise Refusal(f"{provider} has a certificate that this server does not trust.") from None
    except (requests.ConnectionError, requests.Timeout):
        raise Refusal(f"{provider} is not answering. Try again shortly.") from None
    except (jwt.PyJWTError, SuspiciousOperation) as error:
        cause = text.shorten(str(error), limits.SSO_CLAIM_CHARS).rstrip(".")
        raise Forbidden(f"The provider's token was refused: {cause}.") from None
    except KeyError as missing:
        raise Refusal(f"{provider} left {missing} out of its answer.") from None
    except (requests.RequestException, ValueError, TypeError, AttributeError):
        raise Refusal(f"{provider} gave an answer that is not OpenID Connect.") from None


def _complaint(response: Any) -> str:
    if "invalid_client" in response.text or "unauthorized_client" in response.text:
        return (
            "does not accept this server. An administrator must check "
            "ONMYRADAR_OIDC_CLIENT_ID and ONMYRADAR_OIDC_CLIENT_SECRET."
        )
    if "invalid_grant" in response.text:
        return "refused the code, which may be used or expired. Try again."
    return f"answered with status {response.status_code}."
