import pytest

from onmyradar.agents import personal
from onmyradar.mcp import registry
from tests.support import build


@pytest.fixture
def mine(owner):
    """The owner's personal memory, with one memory in it."""
    held_by = personal.holder(owner.actor)
    build.memory(
        owner.actor,
        held_by,
        "kotlin",
        type="user",
        description="New to Kotlin",
        body="Explain coroutines.",
    )
    return held_by


@pytest.fixture
def tools():
    """Calls tools in an actor's session."""
    return lambda actor: (
        lambda tool, **given: registry.call(actor, tool, {"session": actor.session_id} | given)
    )
