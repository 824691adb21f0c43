from typing import Any

from django.contrib.auth import password_validation
from django.contrib.auth.forms import AuthenticationForm
from django.core.exceptions import ValidationError

from onmyradar.accounts import users
from onmyradar.accounts.models import User
from onmyradar.core import text
from onmyradar.web.shell.forms import Form, Text


def _check_password(password: str) -> None:
    text.require_storable(password, "password")
    password_validation.validate_password(password)


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "That username and password do not match."}

    def clean_username(self) -> str:
        return self.cleaned_data["username"].lower()

    def get_invalid_login_error(self) -> ValidationError:
        if users.is_deactivated(username=self.cleaned_data["username"], password=self.cleaned_data["password"]):
            return ValidationError("This account is deactivated. Ask an administrator to reactivate it.", "inactive")
        return super().get_invalid_login_error()


class JoinForm(Form):
    username = Text(users.clean_username)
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


class TimeZoneForm(Form):
    time_zone = Text()
