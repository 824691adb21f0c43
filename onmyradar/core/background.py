"""Runs work that no request waits for in background threads."""

import logging
import threading
import time
from collections.abc import Callable

from django.db import DatabaseError, InterfaceError, connection

from onmyradar.core import limits

logger = logging.getLogger(__name__)


def start(work: Callable[[], object]) -> threading.Thread:
    """Run `work` in a new daemon thread, and close its database connection afterwards."""

    def run() -> None:
        try:
            work()
        finally:
            connection.close()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def repeat(work: Callable[[], object], *, seconds: float) -> None:
    """Run `work` in a thread for ever, pausing `seconds` between runs.

    An error is logged, and the work is tried again.
    """

    def forever() -> None:
        while True:
            try:
                work()
                time.sleep(seconds)
            except Exception as error:
                if isinstance(error, DatabaseError | InterfaceError):
                    logger.error(
                        "Periodic work met a database error, and will be tried again: %s", error
                    )
                else:
                    logger.exception("Periodic work failed, and will be tried again")
                connection.close()
                time.sleep(limits.JOB_RETRY_SECONDS)

    start(forever)
