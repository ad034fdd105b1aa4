"""Values that a web framework has taken from the request that it is serving."""

import itertools

from dbgtui.session.recording.flow.steps import Step
from dbgtui.session.recording.run.effects import request_begun_by
from dbgtui.session.recording.run.events import Event, Moment
from dbgtui.session.recording.run.sites import RESULTS
from dbgtui.session.recording.run.values import plain
from dbgtui.session.recording.state.copies import copy_of, names_of_class
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use

_MOST_DEPENDENCIES = 50
_REQUESTS = {"HttpRequest", "HTTPConnection"}
"""Django's and Starlette's requests have these base classes."""


def given_for_request(parameter: Event) -> Source | Step | None:
    """Return where a handler's parameter came from: a dependency, or else the request.

    FastAPI passes what a dependency has returned, and only an equal value tells which one it was.
    """
    request, value = request_begun_by(parameter.call), parameter.value
    if request is None:
        return None
    for call in itertools.islice(request.calls_served(), _MOST_DEPENDENCIES):
        result = call.last(call.sites(*RESULTS), parameter.place)
        if result and value and value.is_same(result.value) and not value.is_same(plain(None)):
            return Source.written(result).inferred()
    return Step(effects=[request])


def behind_proxy(use: Use) -> Step | None:
    """Return the step from Flask's `request` proxy to the request that is being served."""
    if not _is_proxy(use):
        return None
    frames = Moment(use.call, use.end).stack()
    request = next(filter(None, (request_begun_by(frame.call) for frame in frames)), None)
    return request and Step(effects=[request])


def _is_proxy(use: Use) -> bool:
    birth = copy_of(use.process, use.value, use.end + 1) if use.site.name == "request" else None
    return birth is not None and birth.kind.name == "LocalProxy"


def is_read_from_request(use: Use) -> bool:
    """Tell whether a read is like `request.GET["n"]`, which a framework parses on demand."""
    inner = use.operand("owner") or use.operand("callee")
    if inner is None:
        return False
    birth = copy_of(use.process, inner.value, use.end)
    is_request = birth is not None and not _REQUESTS.isdisjoint(names_of_class(birth))
    return is_request or _is_proxy(inner) or is_read_from_request(inner)
