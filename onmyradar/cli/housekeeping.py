"""The periodic work. Every step is safe to run twice, or on several hosts at once."""

import logging
import threading
import time
from collections.abc import Callable

from django.core.management import call_command
from django.db import connection

from onmyradar.accounts import invitations
from onmyradar.agents import services as agents
from onmyradar.core import text
from onmyradar.memories import trash

logger = logging.getLogger(__name__)


def purge() -> str:
    invitations.purge()
    call_command("clearsessions")
    return f"Erased {text.counted(trash.purge(), 'memory', 'memories')} and {text.counted(agents.purge(), 'agent')}."


def start() -> None:
    _repeat(purge, seconds=3_600)


def _repeat(work: Callable[[], object], *, seconds: float) -> None:
    def loop() -> None:
        while True:
            try:
                work()
            except Exception:  # The database may be back by the next round.
                logger.exception("Periodic work failed")
                connection.close()
            connection.close_if_unusable_or_obsolete()
            time.sleep(seconds)

    threading.Thread(target=loop, name=work.__name__, daemon=True).start()
