"""Shows Markdown in bounded time.

Some short inputs keep the parser or a highlighter busy for minutes, and a thread cannot be stopped.
So conversion runs in a helper process, which is killed at the deadline; the text is then shown as typed.
"""

import atexit
import hashlib
import html
import json
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from django.core.cache import cache
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from onmyradar.core import limits

# Given a link's target and its label as HTML, returns the HTML to show.
Chip = Callable[[str, SafeString], str]

_MEMORY_LINK = re.compile(r"""<a data-memory=("[^"]*"|'[^']*')>(.*?)</a>""", re.DOTALL)
_RETRY_SECONDS = 60  # A busy machine can make ordinary text miss the deadline.


class _Converter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def convert(self, text: str) -> str | None:
        with self._lock:
            process = self._running()
            assert process.stdin and process.stdout
            deadline = threading.Timer(limits.RENDER_SECONDS, process.kill)
            deadline.start()
            try:
                process.stdin.write(json.dumps(text).encode() + b"\n")
                process.stdin.flush()
                return json.loads(process.stdout.readline())
            except (OSError, ValueError):
                self._stop()
                return None
            finally:
                deadline.cancel()

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            command = [sys.executable, "-P", "-m", "onmyradar.core.markdown.convert"]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            assert self._process.stdout
            self._process.stdout.readline()  # Its start-up does not count against the first text.
        return self._process

    def _stop(self) -> None:
        if self._process:
            with suppress(OSError), self._process:
                self._process.kill()
            self._process = None


_converter = _Converter()


def render(text: str, chip: Chip | None = None) -> SafeString:
    """The only way by which users' Markdown reaches a page."""
    if not text.strip():
        return SafeString()
    key = f"markdown:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
    page = cache.get(key)
    if page is None:
        converted = _converter.convert(text)
        page = _as_typed(text) if converted is None else converted
        cache.set(key, page, _RETRY_SECONDS if converted is None else 3_600)

    def link(found: re.Match[str]) -> str:
        return chip(html.unescape(found[1][1:-1]), mark_safe(found[2])) if chip else found[2]

    return mark_safe(_MEMORY_LINK.sub(link, page))


def _as_typed(text: str) -> str:
    return format_html(
        '<p class="notice">Shown as plain text: this Markdown is too intricate to format quickly.</p>'
        '<pre class="plain">{}</pre>',
        text,
    )
