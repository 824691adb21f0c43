"""Lists every operation under its route. Each also gets the address /api/ROUTE/."""

from collections.abc import Callable
from typing import Any

from onmyradar.operations import agent, citations, files, memory, repository

Operation = Callable[..., dict[str, Any]]

OPERATIONS: dict[str, Operation] = {
    "agent/add-remote": agent.add_remote,
    "agent/citations": citations.list_,
    "agent/create": agent.create,
    "agent/find": agent.find,
    "agent/list": agent.list_,
    "export": files.export,
    "memory/list": memory.list_,
    "memory/query": memory.query,
    "memory/read": memory.read,
    "memory/write": memory.write,
    "repository/list": repository.list_,
}
