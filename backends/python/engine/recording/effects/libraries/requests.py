"""The observer of requests. Each redirect is logged as a call of its own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..effects import watch
from ..http_calls import begin_call, end_call

if TYPE_CHECKING:
    from ..effects import Observing


def adapt(module: Any) -> None:
    watch(module.Session, "send", "http", _sending)


def _sending(_: Any, request: Any, **options: Any) -> Observing:
    effect = begin_call(request.method, request.url, request.headers.items(), request.body)
    last = yield effect
    response = last.history[0] if last.history else last
    # The property `content` would read a streamed body.
    body = vars(response).get("_content")
    end_call(effect, str(response.status_code), response.headers.items(), body)
