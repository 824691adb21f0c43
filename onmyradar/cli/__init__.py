"""The `onmyradar` command.

Clients wait for `hook` and `mcp`, so those two start without click where they can.
"""

import gc
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"]:
        from onmyradar.cli.hook import runner

        if options := runner.usual_options(arguments[1:]):
            runner.run(options)
            gc.freeze()  # Python would otherwise look for garbage as it exits.
            return
    if arguments == ["mcp"] and _run_bridge():
        return
    from onmyradar.cli import dispatch

    dispatch.main()


def _run_bridge() -> bool:
    """Run the stdio bridge. Return False if the sign-in is missing or has a fault to report."""
    from onmyradar.cli import bridge, credential, server
    from onmyradar.core.refusals import Refusal

    try:
        signed_in = credential.current()
        if signed_in is None:
            return False
        server.require_usable(signed_in)
    except Refusal:
        return False
    bridge.Bridge(signed_in).run()
    return True
