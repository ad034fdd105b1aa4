"""The observers of WSGI requests, in wsgiref, Werkzeug, Flask and Django."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..effects import watch
from ..requests_served import note_status, of_environ, of_message, of_scope, served

if TYPE_CHECKING:
    from ..effects import Observing


def adapt_wsgiref(module: Any) -> None:
    watch(module.BaseHandler, "run", "request", _running)
    watch(module.BaseHandler, "start_response", "request", _responding)


def _running(handler: Any, application: Any) -> Observing:
    if environ := getattr(handler, "base_env", None):
        yield from served(of_environ(environ), is_server=True)


def _responding(_: Any, status: Any, *given: Any, **named: Any) -> Observing:
    note_status(status)
    yield None


def adapt_werkzeug(module: Any) -> None:
    """Watch the server, since a streamed response is made after Flask has returned."""
    watch(module.WSGIRequestHandler, "run_wsgi", "request", _in_werkzeug)
    watch(module.WSGIRequestHandler, "log_request", "request", _logging)


def _in_werkzeug(handler: Any) -> Observing:
    what = of_message(handler.command, handler.path, handler.headers.raw_items())
    return served(what, is_server=True)


def _logging(_: Any, code: Any = "-", size: Any = "-") -> Observing:
    note_status(code)
    yield None


def adapt_flask(module: Any) -> None:
    watch(module.Flask, "wsgi_app", "request", _in_flask)
    watch(module.Flask, "finalize_request", "request", _finalizing)


def _in_flask(_: Any, environ: Any, start_response: Any) -> Observing:
    return served(of_environ(environ))


def _finalizing(*given: Any, **named: Any) -> Observing:
    note_status((yield None).status_code)


def adapt_django(module: Any) -> None:
    """Watch Django's handler, which its test client uses too. Django's signals have no status."""
    for name in ("get_response", "get_response_async"):
        watch(module.BaseHandler, name, "request", _in_django)


def _in_django(_: Any, request: Any) -> Observing:
    what = of_scope(request.scope) if "scope" in vars(request) else of_environ(request.META)
    return served(what, lambda response: response.status_code)
