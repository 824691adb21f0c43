"""Decide whose account a person from the single sign-on provider has, or may get.

Only the issuer and the subject find an account. A name or an address can keep a stranger out, but
never leads to someone's account.
"""

from dataclasses import dataclass

from django.conf import settings
from django.db import IntegrityError, transaction

from onmyradar.accounts import invitations, users
from onmyradar.accounts.models import Identity, User
from onmyradar.core import audit, limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, Invalid, NotFound

_ADVICE = (
    "If you have an account, sign in another way and link it on the Account page. "
    "Otherwise ask an administrator for an invitation link."
)


@dataclass(frozen=True)
class Person:
    """This is what the provider says of someone who has just signed in there."""

    issuer: str
    subject: str
    name: str
    address: str
    is_verified: bool  # The provider has checked that the address is theirs.
    groups: list[str]

    def __str__(self) -> str:
        return self.address or self.name or self.subject

    @property
    def usernames(self) -> list[str]:
        """Return the usernames that their name and address suggest, the likeliest first."""
        suggested = []
        for given in (self.name, self.address):
            username = given.partition("@")[0].lower()[: limits.USERNAME_CHARS]
            if not users.USERNAME.fullmatch(username):
                username = text.slugify(username)
            if username:
                suggested.append(username)
        return suggested


def user_of(person: Person) -> User | None:
    """Return the person's account, or None if they have none. Refuse a deactivated one."""
    user = User.objects.filter(
        identity__issuer=person.issuer, identity__subject=person.subject
    ).first()
    if user and not user.is_active:
        raise Forbidden(
            f"The account {user} is deactivated. Ask an administrator to reactivate it."
        )
    return user


def linked_to(actor: Actor) -> Identity | None:
    """Return the actor's identity at the provider that the server uses now, if they have one."""
    return Identity.objects.filter(user_id=actor.user_id, issuer=settings.SSO.issuer).first()


def require_welcome(person: Person, *, invitation: str) -> None:
    """Refuse a stranger, unless they hold an invitation or the settings allow them."""
    if invitation:
        invitations.get(invitation)
        return
    if not set(person.groups) & set(settings.SSO.groups):
        _, at_sign, domain = person.address.rpartition("@")
        if not at_sign or domain not in settings.SSO.domains:
            raise Forbidden(f"No account here is linked to {person}. {_ADVICE}")
        if not person.is_verified:
            raise Forbidden(f"The provider has not verified the address {person}. {_ADVICE}")
    # This is probably someone who has not linked their account yet, or who was deactivated.
    has_name = User.objects.filter(username__in=person.usernames).exists()
    has_address = Identity.objects.filter(address=person.address).exclude(address="").exists()
    if has_name or has_address:
        raise Forbidden(
            f"An account here has the name or address of {person}, but is not linked to this "
            f"sign-in. {_ADVICE}"
        )


@transaction.atomic
def join(person: Person, *, username: str, invitation: str) -> User:
    """Create an account without a password, which the person signs in to through the provider."""
    require_welcome(person, invitation=invitation)
    if invitation:
        user = invitations.accept(invitation, username=username, password=None)
    else:
        user = users.create(username=username, password=None, through="single sign-on")
    link(user.actor, person)
    return user


@transaction.atomic
def link(actor: Actor, person: Person) -> None:
    """Let the person sign in to the actor's account. A link to an earlier provider ends."""
    actor.require_person("link an account")
    Identity.objects.filter(user_id=actor.user_id).exclude(issuer=person.issuer).delete()
    advice = "To change a link, ask an administrator to run: onmyradar user unlink NAME"
    if own := Identity.objects.filter(user_id=actor.user_id).first():
        if own.subject == person.subject:
            return
        raise Invalid(f"This account is linked already, to {own}. {advice}")
    try:
        Identity.objects.create(
            user_id=actor.user_id,
            issuer=person.issuer,
            subject=person.subject,
            address=person.address if person.is_verified else "",
        )
    except IntegrityError:
        raise Invalid(f"{person} is linked already, to another account. {advice}") from None
    audit.record("account.linked", actor, issuer=person.issuer, subject=person.subject)


@transaction.atomic
def unlink(user: User) -> None:
    """End the user's link and their browser sessions. Only the command line calls this."""
    deleted, _ = Identity.objects.filter(user=user).delete()
    if not deleted:
        raise NotFound(f"{user} is not linked to a single sign-on provider.")
    users.end_sign_ins(user)
    audit.record("account.unlinked", None, user=user)
