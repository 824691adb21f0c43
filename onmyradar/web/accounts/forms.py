from typing import Any, Self

from django import forms
from django.contrib.auth import password_validation
from django.contrib.auth.forms import AuthenticationForm
from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from onmyradar.accounts import users
from onmyradar.accounts.models import Connection, User
from onmyradar.accounts.tokens import Reach
from onmyradar.agents import agents
from onmyradar.agents.models import Agent
from onmyradar.core import text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NotFound
from onmyradar.web.shell.forms import Form, Text


def _check_password(password: str) -> None:
    text.require_storable(password, "password")
    password_validation.validate_password(password)


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "That username and password do not match."
    }

    def clean_username(self) -> str:
        return self.cleaned_data["username"].lower()

    def get_invalid_login_error(self) -> ValidationError:
        if users.is_deactivated(
            username=self.cleaned_data["username"], password=self.cleaned_data["password"]
        ):
            return ValidationError(
                "This account is deactivated. Ask an administrator to reactivate it.", "inactive"
            )
        return super().get_invalid_login_error()


class UsernameForm(Form):
    username = Text(users.clean_username)


class JoinForm(UsernameForm):
    password = Text(_check_password)


class PasswordForm(Form):
    current = Text()
    password = Text(_check_password)

    def __init__(self, user: User, **options: Any) -> None:
        super().__init__(**options)
        self.user = user

    def save(self) -> None:
        users.change_password(self.user, **self.values)


class LabelForm(Form):
    label = Text()


class ReachForm(Form):
    """The limits of a token or an app."""

    reach = Text()
    agents = forms.Field(required=False, widget=forms.MultipleHiddenInput)
    read_only = forms.BooleanField(required=False)

    @classmethod
    def starting_from(cls, earlier: Connection | None, readable: QuerySet[Agent]) -> Self:
        """Start from the earlier approval, so that signing in again does not widen it unnoticed."""
        if earlier is None:
            return cls()
        initial = {
            "reach": "some" if earlier.is_for_some_agents else "all",
            "agents": list(map(str, readable.filter(pk__in=earlier.agents.all()))),
            "read_only": earlier.is_read_only,
        }
        return cls(initial=initial)

    @property
    def is_for_some_agents(self) -> bool:
        choice = self.values["reach"]
        return choice != "all" and bool(choice or self.values["agents"])

    def chosen(self, actor: Actor) -> Reach:
        is_read_only = bool(self.values["read_only"])
        if not self.is_for_some_agents:
            return Reach(None, is_read_only)
        try:
            return Reach(
                frozenset(agents.get(actor, address).pk for address in self.values["agents"]),
                is_read_only,
            )
        except NotFound as unknown:
            raise Invalid(str(unknown), field="agents") from None


class TokenForm(ReachForm):
    label = Text()
    days = Text()


class TimeZoneForm(Form):
    time_zone = Text()
