"""The observers of ASGI requests, at uvicorn and in Starlette, on which FastAPI is built."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..effects import watch
from ..requests_served import note_status, of_scope, served

if TYPE_CHECKING:
    from ..effects import Observing


def adapt_uvicorn(module: Any) -> None:
    watch(module.RequestResponseCycle, "run_asgi", "request", _running)
    watch(module.RequestResponseCycle, "send", "request", _sending)


def _running(cycle: Any, app: Any) -> Observing:
    return served(of_scope(cycle.scope), is_server=True)


def _sending(_: Any, message: Any) -> Observing:
    if message["type"] == "http.response.start":
        note_status(message["status"])
    yield None


def adapt_starlette(module: Any) -> None:
    watch(module.Starlette, "__call__", "request", _in_starlette)


def adapt_responses(module: Any) -> None:
    """Watch each response for its status. Middleware's outermost one is sent last, and so wins."""
    for name in ("Response", "StreamingResponse", "FileResponse", "_StreamingResponse"):
        if name in vars(module):
            watch(vars(module)[name], "__call__", "request", _responding)


def _in_starlette(_: Any, scope: Any, receive: Any, send: Any) -> Observing:
    if scope["type"] == "http":
        yield from served(of_scope(scope))


def _responding(response: Any, scope: Any, receive: Any, send: Any) -> Observing:
    note_status(response.status_code)
    yield None
