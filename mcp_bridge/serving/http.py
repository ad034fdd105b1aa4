"""The HTTP server of a process that hosts a session.

`/mcp` and `/mcp/NAME` speak streamable HTTP, and `/sse` speaks MCP's older transport. All of them
need the token. `/relay` takes the calls that `dbgtui mcp` and `dbgtui call` forward, and `/join`
takes a terminal. Each of those two has a secret of its own.
"""

import asyncio
import contextlib
import dataclasses
import functools
import json
from collections.abc import AsyncIterator, Iterator
from typing import Any, get_args

import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from pydantic import TypeAdapter, ValidationError
from sse_starlette.sse import AppStatus
from starlette.requests import Request as HttpRequest
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route, Router, request_response
from starlette.types import Receive, Scope, Send

from dbgtui.mcp_bridge.finding.endpoint import Endpoint
from dbgtui.mcp_bridge.serving.guard import Guard
from dbgtui.mcp_bridge.serving.host import ToolHost
from dbgtui.mcp_bridge.serving.joining import JoinRoute, Show
from dbgtui.mcp_bridge.serving.server import build_server
from dbgtui.mcp_bridge.tools.offer import Offer, ToolsetName
from dbgtui.mcp_bridge.tools.tool import Reply, Request
from dbgtui.mcp_bridge.toolsets import TOOLSETS
from dbgtui.session.base.model import Actor

REQUEST = TypeAdapter(Request)
REPLY = TypeAdapter(Reply)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.is_over = asyncio.Event()

    async def main_loop(self) -> None:
        await self.is_over.wait()  # uvicorn's own loop would wake ten times a second.

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # dbgtui handles signals itself, so uvicorn must not.


@contextlib.asynccontextmanager
async def serving(
    host: ToolHost, endpoint: Endpoint, offer: Offer, show: Show | None = None
) -> AsyncIterator[None]:
    serve = functools.partial(host.call, directory=endpoint)
    managers = {
        name: StreamableHTTPSessionManager(
            build_server(dataclasses.replace(offer, toolset=name), _direct_client, serve)
        )
        for name in get_args(ToolsetName)
    }
    paths = {"/mcp": offer.toolset} | {f"/mcp/{name}": name for name in managers}
    routes = [
        Route(path, Guard(StreamableHTTPASGIApp(managers[name]), endpoint.token))
        for path, name in paths.items()
    ]
    routes += _event_stream_routes(build_server(offer, _direct_client, serve), endpoint.token)
    relay = request_response(functools.partial(_relayed, host, endpoint))
    routes.append(Route("/relay", Guard(relay, endpoint.record.relay_secret)))
    if show:
        join = request_response(JoinRoute(show).serve)
        routes.append(Route("/join", Guard(join, endpoint.record.join_secret)))

    @contextlib.asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as stack:
            for manager in managers.values():
                await stack.enter_async_context(manager.run())
            yield

    config = uvicorn.Config(
        Router(routes, lifespan=lifespan),
        log_config=None,
        access_log=False,
        ws="none",
        lifespan="on",
        timeout_graceful_shutdown=1,
    )
    server = _Server(config)
    AppStatus.should_exit = False
    running = asyncio.create_task(server.serve([endpoint.socket]))
    try:
        yield
    finally:
        # Without `should_exit`, an older client's open event stream holds up the exit.
        AppStatus.should_exit = True
        server.is_over.set()
        await running


def _event_stream_routes(server: Server[Any], token: str | None) -> list[Route]:
    """Serve SSE at dap-mcp's paths: a client listens at `/sse`, and posts to `/messages/`."""
    transport = SseServerTransport("/messages/")

    async def listen(scope: Scope, receive: Receive, send: Send) -> None:
        async with transport.connect_sse(scope, receive, send) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    return [
        Route("/sse", Guard(listen, token), methods=["GET"]),
        Route("/messages/", Guard(transport.handle_post_message, token), methods=["POST"]),
    ]


def _direct_client(name: str) -> Actor:
    return Actor(f"http:{name}", name)


async def _relayed(host: ToolHost, endpoint: Endpoint, http: HttpRequest) -> Response:
    """Serve a forwarded call (POST), or note that an agent has left (DELETE).

    A call is cancelled if its connection closes. The last line of the response is the reply, and
    each line before it is a JSON list that tells of progress.
    """
    try:
        request = REQUEST.validate_json(await http.body())
    except ValidationError:
        request = None
    if request is None or request.toolset not in TOOLSETS or not request.agent.is_agent:
        return PlainTextResponse("Use the same version of dbgtui on both sides.", 400)
    if http.method == "DELETE":
        host.session.gate.dismiss(request.agent)
        return Response(status_code=204)
    lines: asyncio.Queue[bytes | None] = asyncio.Queue()  # None ends the response.

    async def progress(seconds: float, text: str) -> None:
        lines.put_nowait(json.dumps([seconds, text]).encode())

    async def serve() -> None:
        try:
            reply = await host.call(request, progress, directory=endpoint)
            lines.put_nowait(REPLY.dump_json(reply))
        finally:
            lines.put_nowait(None)

    async def stream() -> AsyncIterator[bytes]:
        call = asyncio.create_task(serve())
        try:
            while line := await lines.get():
                yield line + b"\n"
        finally:
            call.cancel()

    return StreamingResponse(stream(), media_type="application/x-ndjson")
