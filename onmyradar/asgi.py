"""One ASGI application: `/mcp` goes to the MCP server, the rest to Django."""

import atexit
import os
from functools import cache

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from starlette.types import Receive, Scope, Send

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "onmyradar.settings")

# Django's ASGI handler starts a thread, and so a database connection, for every request.
# As WSGI on a fixed pool, it keeps a few connections open.
_pages = WSGIMiddleware(get_wsgi_application(), workers=8)  # type: ignore[arg-type]

# Models can be imported only once Django is set up.
from onmyradar import jobs  # noqa: E402
from onmyradar.mcp import http  # noqa: E402
from onmyradar.memories import deliveries  # noqa: E402

_mcp = http.Endpoint()


@cache
def _start_jobs() -> None:
    deliveries.save_later()
    atexit.register(deliveries.save)
    jobs.start(in_worker=True)


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    _start_jobs()
    public_host = (b"host", settings.SECURE_SSL_HOST.encode())
    if settings.SECURE_SSL_REDIRECT and public_host in scope.get("headers", ()):
        scope = {**scope, "scheme": "https"}  # That address is reached only through the TLS proxy.
    if scope["type"] == "lifespan" or scope["path"] in (http.PATH, f"{http.PATH}/"):
        await _mcp(scope, receive, send)
    else:
        await _pages(scope, receive, send)  # type: ignore[arg-type]
