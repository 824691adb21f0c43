"""Serves the commands' operations to someone who is signed in from another machine."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse
from pydantic import TypeAdapter, validate_call

from onmyradar.core.actors import Actor
from onmyradar.operations.registry import Operation
from onmyradar.web.api.bearer import bearer_view

_KEYWORDS = TypeAdapter(dict[str, Any])


def view_of(operation: Operation) -> Callable[[HttpRequest], HttpResponse]:
    def perform(request: HttpRequest, actor: Actor) -> dict[str, Any]:
        return validate_call(partial(operation, actor))(**_KEYWORDS.validate_json(request.body))

    return bearer_view(perform)
