from typing import Any

from onmyradar.briefs import linking
from onmyradar.core.actors import Actor


def list_(actor: Actor) -> dict[str, Any]:
    """List the repositories, each with its linked agents and the state of its last check."""
    rows = [
        {
            "address": repository.address,
            "branch": repository.branch,
            "agents": list(map(str, agents)),
            "is_checking": repository.is_checking,
            "head": repository.head,
            "error": repository.error,
        }
        for repository, agents in linking.overview(actor).items()
    ]
    return {"repositories": rows}
