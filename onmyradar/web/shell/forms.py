"""Read a page's input.

A service decides whether to accept it. When that refuses, the form finds every other wrong field.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import HttpRequest, QueryDict

from onmyradar.core import limits
from onmyradar.core.refusals import Invalid, Refusal, quoted


class Text(forms.Field):
    """Keeps text as it was typed, and checks it with the cleaner that the service uses.

    CharField would strip it and reword a NUL.
    """

    def __init__(self, cleaner: Callable[[str], object] = str) -> None:
        super().__init__(required=False)
        self.cleaner = cleaner

    def validate(self, value: str | None) -> None:
        try:
            self.cleaner(value or "")
        except Invalid as invalid:
            raise ValidationError(str(invalid)) from None


class Form(forms.Form):
    refusal: Refusal | None = None

    @classmethod
    def from_request(cls, request: HttpRequest, **initial: object) -> Self:
        return cls(request.POST if request.method == "POST" else None, initial=initial)

    @property
    def values(self) -> dict[str, Any]:
        """Return what was typed, or else what the form starts with."""
        return {field.name: field.value() or "" for field in self}

    @contextmanager
    def catching(self, kind: type[Refusal] = Invalid) -> Iterator[None]:
        """Catch the refusal of a service called inside, so that the view shows the form again."""
        try:
            yield
        except kind as refusal:
            self.refuse(refusal)

    def refuse(self, refusal: Refusal) -> None:
        self.refusal = refusal
        if not isinstance(refusal, Invalid):  # Correcting a field would not help.
            self.errors.clear()
        self.errors[refusal.field or NON_FIELD_ERRORS] = self.error_class([str(refusal)])


class NameForm(Form):
    name = Text()


class MemberForm(Form):
    username = Text()


def posted(request: HttpRequest, *names: str) -> dict[str, Any]:
    """Read a button or a hidden field, which has no form to show again if it is wrong."""
    return {name: request.POST.get(name, "") for name in names}


def number(values: QueryDict, name: str, default: int | None = None) -> int:
    given = values.get(name, "").strip()
    if not given and default is not None:
        return default
    return whole_number(given, name)


def ids_in(values: QueryDict, name: str = "ids") -> list[int]:
    """Read ids from a field for each, or from one field with spaces between them."""
    given = " ".join(values.getlist(name)).split()
    if len(given) > limits.SELECTED_IDS:
        raise Invalid(f"That is {len(given):,} at once. Select at most {limits.SELECTED_IDS:,}.")
    return [whole_number(each, name.removesuffix("s")) for each in given]


def whole_number(given: str, name: str) -> int:
    if not (given.isascii() and given.isdigit() and len(given) < 16):
        raise Invalid(f"The {name} must be a whole number, not {quoted(given)}.", field=name)
    return int(given)
