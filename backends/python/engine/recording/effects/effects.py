"""Logging an effect and its details.

An effect's text has its number, its kind, its request's number and what it does. A detail has
its effect's number as its subject, and a label and the detail as its text.
"""

from __future__ import annotations

from _contextvars import ContextVar
from collections.abc import Callable, Generator
from itertools import count
from time import perf_counter_ns
from types import FrameType
from typing import TYPE_CHECKING, Any

from ...base.files import is_raised_by_program
from ...base.names import name_of
from .. import layout
from ..plain_text import FIELD_END
from ..probes import probes
from ..taps import Tap, partial, set_member, tap_for

if TYPE_CHECKING:
    Observing = Generator["Effect | Callable[[], Effect] | None", Any, None]
    """An observer that yields a function has an effect only if the call fails."""

_LONGEST_TEXT, _LONGEST_BODY = 4_000, 700
_numbers = count(1)
_request = ContextVar("request", default=0)
_waiting = ContextVar("waiting", default=(0, False))
_arguments_of = BaseException.__dict__["args"].__get__


def _log(site: int, head: str, text: str, subject: int, longest: int = _LONGEST_TEXT) -> None:
    data = f"{head}{FIELD_END}{text[:longest]}".encode("utf-8", "surrogatepass")
    cut = b"\xfc%d" % (len(head) + 1 + len(text)) if len(text) > longest else b""
    probes.log_text(site, data + cut, subject)


class Effect:
    """One thing that the program does to the world. Making the object logs its beginning."""

    def __init__(self, kind: str, what: str, caller: int, *, is_root: bool = False) -> None:
        """A root, such as a request that a server has received, belongs to no other request."""
        self.number, self.what, self.has_ended = next(_numbers), what, False
        head = FIELD_END.join(
            [str(self.number), kind, str(self.number if is_root else _request.get())]
        )
        _log(layout.EFFECT, head, what, caller)
        self.status = ""
        """A request keeps the status that it was answered with, even if it then fails."""
        self._began = perf_counter_ns()

    def add(self, label: str, text: str) -> None:
        longest = _LONGEST_BODY if label in ("sent", "received") else _LONGEST_TEXT
        if text:
            _log(layout.EFFECT_DETAIL, label, text, self.number | layout.IS_OBJECT, longest)

    def end(self, outcome: str = "") -> None:
        self.has_ended = True
        self.add("ended", f"{perf_counter_ns() - self._began}{FIELD_END}{outcome}")

    def fail(self, error: BaseException) -> None:
        """End the effect with an error. Its `__str__` may be the program's code, so the message is
        its first text argument, or that of the error which it wraps."""
        given = _arguments_of(error)
        if given and issubclass(type(given[0]), BaseException):
            given = _arguments_of(given[0])
        texts = [argument for argument in given if type(argument) is str]
        message = texts[0].partition("\n")[0] if texts else ""
        raised = f"raised {name_of(type(error))}" + (f"({message!r})" if message else "")
        self.end(f"{self.status}, {raised}" if self.status else raised)


def recorded_caller() -> tuple[int, FrameType | None]:
    return probes.recorded_caller() or (0, None)


def causing_call() -> int:
    caller, (waiting, is_nearest) = recorded_caller()[0], _waiting.get()
    return waiting if waiting and (is_nearest or not caller) else caller


def begin(kind: str, what: str) -> Effect:
    return Effect(kind, what, causing_call())


def on_behalf_of_caller(is_nearest: bool) -> Callable[[], None]:
    """Make the present caller the cause of effects that have no other, or of all effects with
    `is_nearest`. Return the function that ends this."""
    return partial(_leave, _waiting.set((recorded_caller()[0], is_nearest)))  # type: ignore[no-any-return]


def current_request() -> int:
    return int(_request.get())


def serving(request: Effect) -> Callable[[], None]:
    """Make calls and effects belong to a request. Return the function that ends this."""
    probes.follow_requests(_request.get)
    return partial(_leave, _request.set(request.number))  # type: ignore[no-any-return]


def _leave(token: Any) -> None:
    """Reset a context variable, which fails if an unfinished task is collected elsewhere."""
    try:
        token.var.reset(token)
    except ValueError:
        return


def watch(owner: Any, name: str, kind: str, observer: Callable[..., Observing]) -> None:
    _tap(owner, name, partial(_before, kind, observer))


def watch_arguments(owner: Any, name: str, note: Callable[..., None]) -> None:
    """Show a function's arguments to `note`, even while nothing is recorded. A password, for one,
    may turn up in a later copy."""
    _tap(owner, name, partial(_noting, note))


def _noting(note: Callable[..., None], given: Any, named: Any = None) -> None:
    try:
        note(*given, **named or {})
    except Exception as error:
        if is_raised_by_program(error):
            raise


def _tap(owner: Any, name: str, before: Callable[..., Any]) -> None:
    """Put a tap in a function's place, unless this version of the library lacks the function."""
    original = vars(owner).get(name)
    if original is not None and type(original) is not Tap:
        set_member(owner, name, tap_for(probes.around, original, before))


def watch_decorated(owner: Any, name: str, kind: str, observer: Callable[..., Observing]) -> None:
    """Watch the function inside a decorator. A plain wrapper around a coroutine function would
    return before anything has happened."""
    wrapper = vars(owner).get(name)
    if wrapper is not None:
        [cell] = (cell for cell in wrapper.__closure__ if cell.cell_contents is wrapper.__wrapped__)
        before = partial(_before, kind, observer)
        cell.cell_contents = tap_for(probes.around, wrapper.__wrapped__, before)


def _before(kind: str, observer: Any, given: Any, named: Any = None) -> Any:
    try:
        if probes.recorded_caller() is None:
            return None
        observing = observer(*given, **named or {})
        return partial(_after, observing, next(observing))
    except (StopIteration, RecursionError):
        return None
    except Exception as error:
        if is_raised_by_program(error):
            raise
        begin(kind, f"(not recorded: reading its call raised {name_of(type(error))})").end()
        return None


def _after(observing: Any, effect: Any, result: Any, error: Any = None) -> None:
    try:
        if error is None:
            observing.send(result)
        else:
            observing.close()
            if effect:
                (effect if type(effect) is Effect else effect()).fail(error)
    except (StopIteration, RecursionError):
        pass
    except Exception as failure:
        if is_raised_by_program(failure):
            raise
        if type(effect) is Effect and not effect.has_ended:
            effect.end("(its outcome is not recorded)")
