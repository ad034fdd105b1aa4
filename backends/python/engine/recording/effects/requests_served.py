"""What the observers of servers and web frameworks share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .credentials import decoded, note_headers, unquoted, without_credentials
from .effects import Effect, current_request, recorded_caller, serving

if TYPE_CHECKING:
    from .effects import Observing

_under_way: dict[int, Effect] = {}


def of_environ(environ: Mapping[str, Any]) -> str:
    """Return the method and the path of a WSGI request."""
    note_headers(
        (key[5:].replace("_", "-"), value) for key, value in environ.items() if key[:5] == "HTTP_"
    )
    path = environ.get("SCRIPT_NAME", "") + environ.get("PATH_INFO", "")
    path = path.encode("latin-1", "replace").decode(errors="replace")  # WSGI has bytes as Latin-1.
    return _line(environ["REQUEST_METHOD"], path, environ.get("QUERY_STRING", ""))


def of_scope(scope: Mapping[str, Any]) -> str:
    """Return the method and the path of an ASGI request."""
    headers = scope.get("headers")
    note_headers(headers if type(headers) is list else ())
    return _line(scope["method"], scope["path"], decoded(scope.get("query_string")))


def of_message(method: str, target: str, headers: Iterable[tuple[Any, Any]]) -> str:
    """Return the method and the path of a request as it was sent."""
    note_headers(headers)
    path, _, query = target.partition("?")
    return _line(method, unquoted(path), query)


def _line(method: str, path: str, query: str) -> str:
    return f"{method} {without_credentials(f'{path}?{query}' if query else path)}"


def note_status(status: object) -> None:
    if request := _under_way.get(current_request()):
        request.status = decoded(status)[:3] or str(int(status))  # type: ignore[call-overload]


def _is_same_request(outer: str, inner: str) -> bool:
    """Compare two requests. A mounted or proxied application sees the path with another prefix."""
    (method, _, path), (own_method, _, own) = outer.partition(" "), inner.partition(" ")
    return method == own_method and (path.endswith(own) or own.endswith(path))


def served(
    what: str, status_of: Callable[[Any], object] | None = None, *, is_server: bool = False
) -> Observing:
    """Observe a request. A framework goes on with the request that its server has begun."""
    outer = _under_way.get(current_request())
    if outer and not is_server and _is_same_request(outer.what, what):
        result = yield None
        if status_of:
            note_status(status_of(result))
        return
    # A connection that is kept alive may still have the context of its last request.
    effect = Effect("request", what, recorded_caller()[0], is_root=is_server)
    _under_way[effect.number], leave = effect, serving(effect)
    try:
        result = yield effect
        if status_of:
            note_status(status_of(result))
        effect.end(effect.status)
    finally:
        del _under_way[effect.number]
        leave()
