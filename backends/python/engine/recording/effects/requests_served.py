"""What the observers of servers and web frameworks share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from .credentials import decoded, note_headers, without_credentials
from .effects import Effect, begin, current_request, serving

if TYPE_CHECKING:
    from .effects import Observing

_under_way: dict[int, Effect] = {}
_statuses: dict[int, str] = {}


def of_environ(environ: Mapping[str, Any]) -> str:
    """Returns the method and the path of a WSGI request."""
    note_headers(
        (key[5:].replace("_", "-"), it) for key, it in environ.items() if key[:5] == "HTTP_"
    )
    path = environ.get("SCRIPT_NAME", "") + environ.get("PATH_INFO", "")
    path = path.encode("latin-1", "replace").decode(errors="replace")  # As WSGI has bytes.
    return _line(environ["REQUEST_METHOD"], path, environ.get("QUERY_STRING", ""))


def of_scope(scope: Mapping[str, Any]) -> str:
    """Returns the method and the path of an ASGI request."""
    headers = scope.get("headers")
    note_headers(headers if type(headers) is list else ())
    return _line(scope["method"], scope["path"], decoded(scope.get("query_string")))


def _line(method: str, path: str, query: str) -> str:
    return f"{method} {without_credentials(f'{path}?{query}' if query else path)}"


def note_status(status: object) -> None:
    if current_request() in _under_way:
        _statuses[current_request()] = decoded(status)[:3] or str(int(status))  # type: ignore[call-overload]


def served(
    what: str, status_of: Callable[[Any], object] | None = None, *, is_server: bool = False
) -> Observing:
    """A framework that gets the request which its server has begun goes on with that one."""
    outer = _under_way.get(current_request())
    if outer and outer.what == what and not is_server:
        yield None
        return
    effect = begin("request", what)
    _under_way[effect.number], leave = effect, serving(effect)
    try:
        result = yield effect
        if status_of:
            note_status(status_of(result))
        effect.end(_statuses.get(effect.number, ""))
    finally:
        del _under_way[effect.number]
        _statuses.pop(effect.number, None)
        leave()
