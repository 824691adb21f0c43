"""Run Django's synchronous code for the asynchronous MCP server."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import close_old_connections

T = TypeVar("T")

# Each thread keeps one connection, so this also bounds the connections of a worker.
_threads = ThreadPoolExecutor(max_workers=8, thread_name_prefix="mcp")


async def run(work: Callable[[], T]) -> T:
    """Run `work` on a thread that may use the database, and return its result."""

    def with_sound_connection() -> T:
        close_old_connections()
        try:
            return work()
        finally:
            close_old_connections()

    return await asyncio.get_running_loop().run_in_executor(_threads, with_sound_connection)
