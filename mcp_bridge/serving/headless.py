"""The ways to serve agents without a TUI."""

import asyncio
import functools
import os

import httpx2

from dbgtui.mcp_bridge.finding.endpoint import Endpoint
from dbgtui.mcp_bridge.serving.host import ToolHost
from dbgtui.mcp_bridge.serving.http import serving
from dbgtui.mcp_bridge.serving.joining import Show
from dbgtui.mcp_bridge.serving.relay import Relay
from dbgtui.mcp_bridge.serving.server import build_server, serve_stdio
from dbgtui.mcp_bridge.tools.offer import Offer
from dbgtui.session.base.model import Actor
from dbgtui.session.session import Session


async def serve_http(session: Session, endpoint: Endpoint, offer: Offer, show: Show | None) -> None:
    """Serve until cancelled."""
    async with serving(ToolHost(session), endpoint, offer, show):
        await asyncio.Future()


async def serve_own_stdio(
    session: Session, endpoint: Endpoint, offer: Offer, show: Show | None
) -> None:
    """Serve one client on stdio, always from our own session."""
    host = ToolHost(session)
    serve = functools.partial(host.call, directory=endpoint)
    async with serving(host, endpoint, offer, show):
        await serve_stdio(build_server(offer, _stdio_client(session), serve))


async def serve_relay(
    session: Session, endpoint: Endpoint, offer: Offer, show: Show | None
) -> None:
    """Serve one client on stdio, from this workspace's TUI whenever there is one."""
    host = ToolHost(session)
    # No proxy may see the secret, and plain loopback needs no certificates loaded.
    async with (
        serving(host, endpoint, offer, show),
        httpx2.AsyncClient(trust_env=False, verify=False) as client,
    ):
        relay = Relay(host, endpoint.record.id, client)
        await serve_stdio(build_server(offer, _stdio_client(session), relay.call))
        await relay.say_farewell()


def _stdio_client(session: Session) -> functools.partial[Actor]:
    return functools.partial(Actor, f"stdio:{os.getpid()}", folder=session.sources.folder)
