"""Who may reach the HTTP server. Access to the session is the right to run code."""

import hmac
from urllib.parse import urlsplit

from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_BODY_BYTES = 4 * 1024 * 1024
_LOOPBACK_NAMES = {"127.0.0.1", "localhost", "::1"}


class Guard:
    """ASGI middleware that checks a request's Host, Origin, token and size."""

    def __init__(self, app: ASGIApp, secret: str | None) -> None:
        """Guard an app. Without a secret, any local program gets in, but still no web page."""
        self._app = RequestBodyLimitMiddleware(app, MAX_BODY_BYTES)
        self._secret = secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self._refusal(Headers(scope=scope)) or self._app
        await handler(scope, receive, send)

    def _refusal(self, headers: Headers) -> PlainTextResponse | None:
        # A web page can reach loopback through a name of its own, and then sends that name.
        if not _is_loopback(f"//{headers.get('host', '')}"):
            return PlainTextResponse("This server answers only as 127.0.0.1 or localhost.", 421)
        origin, own = headers.get("origin"), f"http://{headers['host']}"
        if origin not in (None, own) and not (self._secret and _is_loopback(origin or "")):
            return PlainTextResponse("Pages from other origins may not use this server.", 403)
        if self._secret is None:
            return None
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(given.strip().encode("latin-1"), self._secret.encode())
        if scheme.lower() != "bearer" or not is_right:
            return PlainTextResponse(
                "The token is missing or wrong; send the header Authorization: Bearer TOKEN.",
                401,
                {"WWW-Authenticate": "Bearer"},
            )
        return None


def _is_loopback(url: str) -> bool:
    try:
        return urlsplit(url).hostname in _LOOPBACK_NAMES
    except ValueError:
        return False
