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
from .. import layout
from ..plain_text import FIELD_END, shown
from ..probes import probes
from ..taps import Tap, partial, set_member, tapped_coroutine

if TYPE_CHECKING:
    Observing = Generator["Effect | None", Any, None]

_LONGEST_TEXT, _LONGEST_BODY = 4_000, 700
_IS_COROUTINE = 0x80
_numbers = count(1)
_request = ContextVar("request", default=0)
_name_of = type.__dict__["__name__"].__get__


def _log(site: int, head: str, text: str, subject: int, longest: int = _LONGEST_TEXT) -> None:
    data = f"{head}{FIELD_END}{text[:longest]}".encode("utf-8", "surrogatepass")
    cut = b"\xfc%d" % (len(head) + 1 + len(text)) if len(text) > longest else b""
    probes.log_text(site, data + cut, subject)


class Effect:
    def __init__(self, kind: str, what: str, caller: int) -> None:
        self.number, self.what, self.has_ended = next(_numbers), what, False
        head = FIELD_END.join([str(self.number), kind, str(_request.get())])
        _log(layout.EFFECT, head, what, caller)
        self._began = perf_counter_ns()

    def add(self, label: str, text: str) -> None:
        longest = _LONGEST_BODY if label in ("sent", "received") else _LONGEST_TEXT
        if text:
            _log(layout.EFFECT_DETAIL, label, text, self.number | layout.IS_OBJECT, longest)

    def end(self, outcome: str = "") -> None:
        self.has_ended = True
        self.add("ended", f"{perf_counter_ns() - self._began}{FIELD_END}{outcome}")

    def fail(self, error: BaseException) -> None:
        """The error's own `__str__` may be the program's, so its first text is taken."""
        texts = [each for each in BaseException.args.__get__(error) if type(each) is str]  # type: ignore[attr-defined]
        message = texts[0].partition("\n")[0] if texts else ""
        self.end(f"raised {_name_of(type(error))}" + (f"({shown(message)})" if message else ""))


def recorded_caller() -> tuple[int, FrameType | None]:
    return probes.recorded_caller() or (0, None)


def begin(kind: str, what: str) -> Effect:
    return Effect(kind, what, recorded_caller()[0])


def current_request() -> int:
    return int(_request.get())


def serving(request: Effect) -> Callable[[], None]:
    """Until the returned function is called, calls and effects belong to the request."""
    probes.follow_requests(_request.get)
    return partial(_request.reset, _request.set(request.number))  # type: ignore[no-any-return]


def watch(owner: Any, name: str, kind: str, observer: Callable[..., Observing]) -> None:
    """A name that this version of the library lacks is left so."""
    original = vars(owner).get(name)
    if original is None or type(original) is Tap:
        return
    before = partial(_before, kind, observer)
    if getattr(getattr(original, "__code__", None), "co_flags", 0) & _IS_COROUTINE:
        set_member(owner, name, tapped_coroutine(original, before))
    else:
        set_member(owner, name, Tap(probes.around, original, before))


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
        begin(kind, f"(not recorded: reading its call raised {_name_of(type(error))})").end()
        return None


def _after(observing: Any, effect: Effect | None, result: Any, error: Any = None) -> None:
    try:
        if error is None:
            observing.send(result)
        else:
            observing.close()
            if effect:
                effect.fail(error)
    except (StopIteration, RecursionError):
        pass
    except Exception as failure:
        if is_raised_by_program(failure):
            raise
        if effect and not effect.has_ended:
            effect.end("(its outcome is not recorded)")
