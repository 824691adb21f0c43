"""Every operation, by its route under /api/."""

from collections.abc import Callable
from typing import Any

from onmyradar.operations import agent

Operation = Callable[..., dict[str, Any]]

OPERATIONS: dict[str, Operation] = {
    "agent/create": agent.create,
    "agent/list": agent.list_,
}
