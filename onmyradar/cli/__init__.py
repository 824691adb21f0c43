"""The `onmyradar` command."""

import sys
from typing import Any


def main() -> None:
    if sys.argv[1:2] == ["hook"]:
        from onmyradar.cli.hook import running

        if running.try_quickly(sys.argv[2:], _plain_load):
            return
    from onmyradar.cli import dispatch

    dispatch.main()


def _plain_load(*arguments: Any) -> str:
    from onmyradar.cli import agent_side

    return agent_side.load_for_hook(*arguments)
