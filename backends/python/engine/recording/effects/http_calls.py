"""What the observers of all HTTP clients share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .credentials import note_headers, start_of_body, without_credentials
from .effects import Effect, begin


def begin_call(method: str, url: str, headers: Iterable[tuple[Any, Any]], body: Any) -> Effect:
    note_headers(headers)
    effect = begin("http", f"{method} {without_credentials(url)}")
    effect.add("sent", start_of_body(body))
    return effect


def end_call(effect: Effect, status: str, headers: Iterable[tuple[Any, Any]], body: Any) -> None:
    effect.end(status)
    note_headers(headers)
    effect.add("received", start_of_body(body))
