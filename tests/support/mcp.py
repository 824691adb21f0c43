"""The official MCP client, over HTTP, made callable from ordinary tests."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from threading import Barrier
from typing import NamedTuple

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from tests.support.server import COMMAND


class Reply(NamedTuple):
    text: str
    is_error: bool


class Connection:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client
        self.session = None

    def result(self, tool, **arguments):
        if self.session and tool not in ("list_agents", "load_agent"):
            arguments = {"session": self.session} | arguments
        return self._portal.call(self.client.call_tool, tool, arguments)

    def attempt(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert result.structured_content is None
        [content] = result.content
        return Reply(content.text, bool(result.is_error))

    def call(self, tool, **arguments):
        reply = self.attempt(tool, **arguments)
        assert not reply.is_error, reply.text
        return reply.text

    def load(self, agent, **arguments):
        """Later calls use the session that this opens."""
        text = self.call("load_agent", agent=str(agent), **arguments)
        self.session = text.partition("\n")[0].removeprefix("session: ")
        return text

    def prompts(self):
        return self._portal.call(self.client.list_prompts).prompts

    def prompt(self, name, **arguments):
        return self._portal.call(self.client.get_prompt, name, arguments).messages[0].content.text

    def tools(self):
        return self._portal.call(self.client.list_tools).tools


@contextmanager
def connect(server, token, *, name="claude-code", mode="auto", path="/mcp", auth=None):
    @asynccontextmanager
    async def client():
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with httpx2.AsyncClient(headers=headers, auth=auth, timeout=120) as http:
            transport = streamable_http_client(server.url + path, http_client=http)
            async with Client(
                transport, client_info=Implementation(name=name, version="1"), mode=mode
            ) as opened:
                yield opened

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client()) as opened:
        yield Connection(portal, opened)


@contextmanager
def over_stdio(env, *, mode="auto"):
    command = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=env)
    client = Client(
        command, client_info=Implementation(name="cursor-vscode", version="1"), mode=mode
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client) as opened:
        yield Connection(portal, opened)


def race(server, token, agent, work, clients=8):
    """Starts `work(client, number)` in every client at once, each in its own session.

    Joins their lists.
    """
    start = Barrier(clients, timeout=60)

    def one(number):
        with connect(server, token) as client:
            client.load(agent)
            start.wait()
            return work(client, number)

    with ThreadPoolExecutor(clients) as pool:
        return [reply for replies in pool.map(one, range(clients)) for reply in replies]
