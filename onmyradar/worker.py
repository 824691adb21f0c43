"""The application as `serve` runs it.

A worker ends when its server does, even if that was killed.
"""

import gc
import logging
import multiprocessing
import signal

from django.conf import settings

from onmyradar.asgi import application
from onmyradar.core import audit, background

__all__ = ["application"]


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():  # A single worker is the server itself.
        server.join()
        signal.raise_signal(signal.SIGTERM)


if settings.AUDIT_LOG != "off":
    audit.logger.setLevel(logging.INFO)
background.start(_end_with_the_server)
# What start-up has made stays for good, so no collection during a request need go through it.
gc.freeze()
# By default Python collects several times in each request, and finds almost nothing.
gc.set_threshold(20_000)
