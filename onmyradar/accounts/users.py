"""Create and manage accounts.

Functions that take no actor check no access. The command line, whose user already holds the
database, calls them directly.
"""

import re

from django.conf import settings
from django.contrib.auth import SESSION_KEY, password_validation
from django.contrib.auth.backends import AllowAllUsersModelBackend
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from onmyradar.accounts.models import Invitation, User
from onmyradar.core import audit, limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, Invalid, NameTaken, NotFound, quoted

USERNAME = re.compile(r"[a-z0-9](?:[a-z0-9._-]*[a-z0-9])?")


def create(
    *, username: str, password: str | None, is_admin: bool = False, through: str = "command line"
) -> User:
    """Create an account, which may have no password. `through` tells the audit log how."""
    user = User(username=clean_username(username), is_admin=is_admin)
    if password is None:
        user.set_unusable_password()
    else:
        _assign_password(user, password)
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError:
        raise NameTaken(
            f"The username {user.username} is taken. Choose another.", field="username"
        ) from None
    audit.record("account.created", None, user=user, is_admin=is_admin, through=through)
    return user


def get_active(username: str) -> User:
    username = username.strip().lower()
    found = (
        USERNAME.fullmatch(username)
        and User.objects.filter(username=username, is_active=True).first()
    )
    if not found:
        raise NotFound(f"There is no active user named {quoted(username)}.", field="username")
    return found


def to_add(username: str) -> User:
    """Return the active user whom someone named in a form, to share with or to add to a group."""
    try:
        return get_active(username.strip().removeprefix("@"))
    except NotFound as unknown:
        advice = "Check the spelling, or ask an administrator to invite them."
        raise Invalid(f"{unknown} {advice}", field="username") from None


def active_usernames(actor: Actor) -> list[str]:
    """Return the usernames of all other active people, for a form to suggest."""
    actor.require_person("list people")
    others = User.objects.filter(is_active=True).exclude(pk=actor.user_id)
    return list(others.order_by("username").values_list("username", flat=True))


def get(actor: Actor, username: str) -> User:
    """Return the named user, active or not. Only an administrator may ask."""
    user = everyone(actor).filter(username=username).first()
    if user is None:
        raise NotFound(f"There is no user named {quoted(username)}.")
    return user


def require_passwords() -> None:
    if not settings.PASSWORDS:
        raise Forbidden(
            "Passwords are switched off on this server. Use single sign-on, or have an "
            "administrator run: onmyradar user sign-in-link NAME"
        )


def set_password(user: User, *, password: str, by: Actor | None = None) -> None:
    _assign_password(user, password)
    user.save(update_fields=["password"])
    audit.record("account.password_changed", by, user=user)


def change_password(user: User, *, current: str, password: str) -> None:
    require_passwords()
    if not user.check_password(current):
        raise Invalid("The current password is not right.", field="current")
    set_password(user, password=password, by=user.actor)


def is_deactivated(*, username: str, password: str) -> bool:
    """Say whether the password is right and its account is deactivated.

    A wrong password learns nothing, and the check takes as long for any username.
    """
    user = AllowAllUsersModelBackend().authenticate(None, username=username, password=password)
    return user is not None and not user.is_active


def is_admin(actor: Actor) -> bool:
    """Say whether the actor is an administrator acting in person. An agent never is."""
    return not actor.is_agent and admins().filter(pk=actor.user_id).exists()


def require_admin(actor: Actor) -> None:
    if not is_admin(actor):
        raise NotFound("There is no such page.")


def admins() -> QuerySet[User]:
    return User.objects.filter(is_admin=True, is_active=True)


def everyone(actor: Actor) -> QuerySet[User]:
    """Return all users, the active ones first. Only an administrator may ask."""
    require_admin(actor)
    return User.objects.order_by("-is_active", "username")


@transaction.atomic
def set_active(actor: Actor, *, username: str, active: bool) -> User:
    """Activate or deactivate a user, and return them.

    A deactivated user cannot sign in or use a token, and their invitation links are deleted. All
    that they wrote stays.
    """
    # With every administrator locked, two of them cannot deactivate each other at once.
    list(admins().order_by("pk").select_for_update(no_key=True))
    user = get(actor, username)
    if user.pk == actor.user_id:
        raise Invalid("You cannot deactivate yourself. Ask another administrator.")
    if user.is_active == active:
        return user
    user.is_active = active
    user.save(update_fields=["is_active"])
    if not active:
        Invitation.objects.filter(issued_by=user).delete()
        end_sign_ins(user)
    audit.record("account.reactivated" if active else "account.deactivated", actor, user=user)
    return user


def end_sign_ins(user: User) -> None:
    """Delete the user's browser sessions, which would otherwise work again on reactivation."""
    theirs = []
    for session in Session.objects.all():
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            theirs.append(session.pk)
    Session.objects.filter(pk__in=theirs).delete()


def clean_username(username: str) -> str:
    username = text.clean_line(username, "username", limits.USERNAME_CHARS).lower()
    if not USERNAME.fullmatch(username):
        rule = "A username has letters and digits, with dots, hyphens or underscores between them."
        raise Invalid(rule, field="username")
    return username


def _assign_password(user: User, password: str) -> None:
    """Check the password against the rules and set it on the user, without saving."""
    require_passwords()
    text.require_storable(password, "password")
    try:
        password_validation.validate_password(password, user)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages), field="password") from None
    user.set_password(password)
