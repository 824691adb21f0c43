"""Shows Markdown in bounded time.

Some short inputs keep the parser or a highlighter busy for minutes, and a thread cannot be stopped.
So conversion runs in a helper process, which is killed at the deadline. The text is then shown as
typed.
"""

import atexit
import hashlib
import html
import json
import queue
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from django.core.cache import cache
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from onmyradar.core import limits

# A chip takes a memory link's target and its label as HTML, and returns the HTML to show.
Chip = Callable[[str, SafeString], str]

_MEMORY_LINK = re.compile(r"""<a data-memory=("[^"]*"|'[^']*')>(.*?)</a>""", re.DOTALL)
_RETRY_SECONDS = 60  # A busy machine can make ordinary text miss the deadline.
_WAIT_SECONDS = 0.1
_IDLE_HELPERS = 2
_TOO_INTRICATE = "this Markdown is too intricate to format quickly."
_NO_TIME = "this page has too much Markdown to format at once. Reload it to format more."


@dataclass
class _Page:
    seconds_left: float


_page = ContextVar[_Page | None]("page", default=None)


class _Helper:
    """A child process that converts Markdown, and can be killed if it takes too long."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", "onmyradar.core.markdown.convert"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdout
        self.process.stdout.readline()  # Its start-up does not count against the first text.

    def convert(self, text: str, seconds: float) -> str | None:
        """Return the text as HTML, or None if that fails or takes longer than `seconds`."""
        assert self.process.stdin and self.process.stdout
        deadline = threading.Timer(seconds, self.process.kill)
        deadline.start()
        try:
            self.process.stdin.write(json.dumps(text).encode() + b"\n")
            self.process.stdin.flush()
            return json.loads(self.process.stdout.readline())
        except (OSError, ValueError):
            self.stop()
            return None
        finally:
            deadline.cancel()

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    def stop(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


_idle = queue.Queue[_Helper](maxsize=_IDLE_HELPERS)


@contextmanager
def _free_helper() -> Iterator[_Helper]:
    """Lend an idle helper process, or start one if none is soon free.

    So there are at most as many helpers as threads that answer requests.
    """
    helper = None
    with suppress(queue.Empty):
        helper = _idle.get(timeout=_WAIT_SECONDS)
    if helper is None or not helper.is_alive:
        helper = _Helper()
    yield helper
    try:
        if helper.is_alive:
            _idle.put_nowait(helper)
    except queue.Full:
        helper.stop()


@atexit.register
def _stop_idle_helpers() -> None:
    while not _idle.empty():
        _idle.get().stop()


@contextmanager
def one_page() -> Iterator[None]:
    """Make everything that is rendered inside the block share one time limit."""
    token = _page.set(_Page(limits.PAGE_RENDER_SECONDS))
    try:
        yield
    finally:
        _page.reset(token)


def render(text: str, chip: Chip | None = None) -> SafeString:
    """Return Markdown as safe HTML, with each link to a memory drawn by `chip`.

    This is the only way by which users' Markdown reaches a page.
    """
    if not text.strip():
        return SafeString()
    key = f"markdown:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"

    def link(found: re.Match[str]) -> str:
        if chip is None:
            return found[2]
        target = html.unescape(found[1][1:-1])
        return chip(target, mark_safe(found[2]))

    return mark_safe(_MEMORY_LINK.sub(link, cache.get(key) or _convert_and_cache(text, key)))


def render_all(texts: Iterable[str]) -> dict[str, SafeString]:
    """Return each text's HTML, keyed by the text.

    The shortest is rendered first, so that a slow text is unlikely to use up the time of the
    others.
    """
    return {text: render(text) for text in sorted(texts, key=len)}


def _convert_and_cache(text: str, key: str) -> str:
    page = _page.get() or _Page(limits.RENDER_SECONDS)
    seconds = min(page.seconds_left, limits.RENDER_SECONDS)
    if seconds <= 0:
        return _as_typed(text, _NO_TIME)
    with _free_helper() as helper:
        started = time.monotonic()
        converted = helper.convert(text, seconds)
        page.seconds_left -= time.monotonic() - started
    if converted is not None:
        cache.set(key, converted, 3_600)
        return converted
    if seconds < limits.RENDER_SECONDS:  # It has not had its full time.
        return _as_typed(text, _NO_TIME)
    typed = _as_typed(text, _TOO_INTRICATE)
    cache.set(key, typed, _RETRY_SECONDS)
    return typed


def _as_typed(text: str, why: str) -> str:
    """Return the text as unformatted HTML, under a notice that gives `why`."""
    return format_html(
        '<p class="notice">Shown as plain text: {}</p><pre class="plain">{}</pre>', why, text
    )
