"""The observers of urllib. A response's body is recorded when the program reads it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..credentials import start_of_body
from ..effects import Effect, watch
from ..http_calls import begin_call, end_call

if TYPE_CHECKING:
    from ..effects import Observing

_MOST_UNREAD = 100
_unread: dict[int, Effect] = {}
"""Each unread response's call is kept by the response's address."""


def adapt(module: Any) -> None:
    watch(module.AbstractHTTPHandler, "do_open", "http", _opening)
    response = module.http.client.HTTPResponse
    watch(response, "__init__", "http", _making)
    for name in ("read", "read1", "readline"):
        watch(response, name, "http", _reading)


def _opening(_: Any, http_class: Any, req: Any, **options: Any) -> Observing:
    effect = begin_call(req.get_method(), req.full_url, req.header_items(), req.data)
    response = yield effect
    end_call(effect, str(response.status), response.headers.raw_items(), None)
    if len(_unread) >= _MOST_UNREAD:
        del _unread[next(iter(_unread))]
    _unread[id(response)] = effect


def _making(response: Any, /, *given: Any, **named: Any) -> Observing:
    """Forget an unread response whose address a new response has taken."""
    _unread.pop(id(response), None)
    yield None


def _reading(response: Any, /, *given: Any, **named: Any) -> Observing:
    if effect := _unread.pop(id(response), None):
        effect.add("received", start_of_body((yield None)))
