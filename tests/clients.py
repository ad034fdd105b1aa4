"""Real MCP clients."""

import contextlib
import os

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation
from support import DBGTUI


class Client:
    def __init__(self, client):
        self.raw = client

    async def __call__(self, tool, **arguments):
        result = await self.raw.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    async def refused(self, tool, **arguments):
        result = await self.raw.call_tool(tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


@contextlib.asynccontextmanager
async def _connect(target, name, mode):
    info = Implementation(name=name, version="1")
    failure = None
    async with mcp.Client(target, mode=mode, client_info=info) as client:
        try:
            yield Client(client)
        except AssertionError as error:
            failure = error  # Raised outside, where no task group wraps it.
    if failure:
        raise failure


def over_stdio(folder, *args, command=DBGTUI, name="claude", mode="auto", env=None):
    server = mcp.StdioServerParameters(
        command=command, args=list(args), cwd=folder, env={**os.environ, **(env or {})}
    )
    return _connect(server, name, mode)


@contextlib.asynccontextmanager
async def over_http(url, token, *, name="cursor", mode="auto"):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
        _connect(streamable_http_client(url, http_client=http), name, mode) as client,
    ):
        yield client
