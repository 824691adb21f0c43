from dataclasses import replace
from typing import Any

from django.http import HttpRequest

from onmyradar.core.actors import Actor
from onmyradar.hooks import answers
from onmyradar.hooks.events import Event
from onmyradar.web.api.bearer import bearer_view


@bearer_view
def answer(request: HttpRequest, caller: Actor) -> dict[str, Any]:
    # A delivery names the conversation's client, and not our command, which only relays the event.
    caller = replace(caller, tool="")
    first, *further = answers.text_for(caller, Event.model_validate_json(request.body)) or [""]
    return {"text": first, "further_parts": further}
