"""The observers of httpx and httpx2, whose own hooks serve one client and see no body."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..credentials import note_headers, without_credentials
from ..effects import watch
from ..http_calls import begin_call, end_call

if TYPE_CHECKING:
    from ..effects import Observing


def adapt(module: Any) -> None:
    watch(module.Client, "send", "http", _sending)
    watch(module.AsyncClient, "send", "http", _sending)


def _sending(_: Any, request: Any, **options: Any) -> Observing:
    body = vars(request).get("_content")
    effect = begin_call(request.method, str(request.url), request.headers.raw, body)
    try:
        response = yield effect
    finally:  # The client adds its `auth` to the request's headers on the way.
        note_headers(request.headers.raw)
    status = str(response.status_code)
    status += f" from {without_credentials(str(response.url))}" if response.history else ""
    hops = [*response.history, response]
    headers = [header for hop in hops for header in (*hop.request.headers.raw, *hop.headers.raw)]
    end_call(effect, status, headers, vars(response).get("_content"))
