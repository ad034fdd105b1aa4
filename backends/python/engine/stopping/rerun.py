"""Running a frame again, in its file's code as it is now.

Python cannot give a running frame other code. So the function is called anew, under the debugger,
from within the stop. The old call is then made to return that result, where it has a line that can.
"""

from __future__ import annotations

import _ast
from collections.abc import Callable
from gc import get_objects
from sys import call_tracing, gettrace, settrace
from types import CodeType, FrameType, FunctionType

from ..base.bytecode import OPTIMIZED, SUSPENDS, first_line_of, plain_returns
from ..base.errors import Refusal, describe
from ..base.files import path_of, without_warnings
from ..base.frames import write_locals
from ..hooks.guards import unguarded
from ..hooks.hooks import IS_TRACING
from .debugger import Debugger
from .reloading import is_superseded, latest
from .stacks import story_of
from .stepping import OUT, Step
from .stops import Position, Thread

_TAKES_MORE, _TAKES_MORE_NAMED = 0x4, 0x8
_FUTURE_ANNOTATIONS = 0x1000000
_ONLY_SHOWN = "its caller will not get this call's result, since the old code has no plain `return`"
_STILL_HERE = "Back in the old call, whose rest runs if you continue."


class Rerun:
    def __init__(
        self, debugger: Debugger, frame: FrameType, position: Position | None, line: int
    ) -> None:
        """`line` is where a module's top level is to go on, in its file as it is now."""
        code = frame.f_code
        is_innermost = position is not None and position.frame is frame and position.may_jump
        self._is_module = not code.co_flags & OPTIMIZED
        if position is None or not (is_innermost or position.error or self._is_module):
            raise Refusal(
                "Only the innermost frame can run again, from a line's start; step there."
            )
        if code.co_flags & SUSPENDS:
            raise Refusal("A generator or a coroutine cannot run again; choose its caller.")
        self._debugger, self._frame, self._position = debugger, frame, position
        self._is_live = is_innermost
        self._call = _rest_of_module(frame, line) if self._is_module else _call_like(frame)

    def run(self, thread: Thread) -> None:
        debugger, frame, position = self._debugger, self._frame, self._position
        is_unedited = not self._is_module and not is_superseded(frame.f_code)
        if self._is_live and is_unedited and self._jump(first_line_of(frame.f_code)):
            debugger.stop(thread, position, "goto")
            return
        if self._is_live and not self._is_module and not any(plain_returns(frame.f_code)):
            debugger.wire.notice(_ONLY_SHOWN)
        has_returned, result = self._call_debugged(thread)
        if not has_returned:
            assert isinstance(result, BaseException)
            failure = Position(position.frame, error=result)
            debugger.stop(thread, failure, "exception", text=story_of(result))
            if self._is_live:
                debugger.stop(thread, position, "step")
            return
        if self._is_module:
            raise SystemExit(0)  # The script has now run to its end, and its old code must not.
        if self._is_live and self._return(result):
            debugger.stops.step = Step(OUT, thread.ident, frame, into_libraries=False, call=None)
            debugger.refresh()
            return
        position.result = frame.f_code.co_name, result
        debugger.stop(thread, position, "step", text=_STILL_HERE if self._is_live else "")

    def _call_debugged(self, thread: Thread) -> tuple[bool, object]:
        debugger = self._debugger
        stops = debugger.stops
        stops.stops_on_entry, thread.is_busy = True, False
        debugger.refresh()

        def call() -> object:
            if IS_TRACING:
                settrace(gettrace())  # Python 3.11 needs this call to resume tracing.
            return self._call()

        try:
            return True, call_tracing(call, ())
        except Exception as error:
            return False, error
        finally:
            stops.stops_on_entry, thread.is_busy, stops.step = False, True, None

    def _return(self, result: object) -> bool:
        for line, name in plain_returns(self._frame.f_code):
            if (name or result is None) and self._jump(line):
                write_locals(self._frame, {name: result} if name else {}, [])
                return True
        return False

    def _jump(self, line: int) -> bool:
        if IS_TRACING and self._frame.f_trace is None:  # Python jumps only in a traced frame.
            self._frame.f_trace = lambda *_: None
        try:
            without_warnings(lambda: setattr(self._frame, "f_lineno", line))
        except ValueError:
            return False
        return True


def _call_like(frame: FrameType) -> Callable[[], object]:
    """Return a call of the frame's function with the values that its parameters have now."""
    code, own = frame.f_code, dict(frame.f_locals)
    names, count = list(code.co_varnames), code.co_argcount
    keywords = names[count : count + code.co_kwonlyargcount]
    rest = iter(names[count + len(keywords) :])
    try:
        positional = [own[name] for name in names[:count]]
        positional += own[next(rest)] if code.co_flags & _TAKES_MORE else ()
        named = {name: own[name] for name in keywords}
        named.update(own[next(rest)] if code.co_flags & _TAKES_MORE_NAMED else {})
    except KeyError as error:
        raise Refusal(f"Its parameter {error} has been deleted; choose its caller.") from None
    function = _function_of(latest(code), own)
    return lambda: function(*positional, **named)


def _function_of(code: CodeType, own: dict[str, object]) -> FunctionType:
    """Return the function of this code. Among closures, pick the one with the frame's variables."""
    for found in get_objects():
        if type(found) is FunctionType and unguarded(found.__code__) is code:
            cells = zip(code.co_freevars, found.__closure__ or ())
            if all(name not in own or own[name] is cell.cell_contents for name, cell in cells):
                return found
    raise Refusal("Its function no longer exists; choose its caller.")


def _rest_of_module(frame: FrameType, line: int) -> Callable[[], object]:
    if frame.f_globals.get("__name__") != "__main__" or frame.f_code.co_name != "<module>":
        raise Refusal("Of top-level code, only the main script's can run again; choose that.")
    filename = frame.f_code.co_filename
    try:
        with open(path_of(filename), "rb") as file:
            tree = compile(file.read(), filename, "exec", _ast.PyCF_ONLY_AST, True)
    except (OSError, SyntaxError, ValueError) as error:
        raise Refusal(f"Nothing was run: {describe(error)}; correct that first.") from None
    assert isinstance(tree, _ast.Module)
    tree.body = [statement for statement in tree.body if (statement.end_lineno or 0) >= line]
    code = compile(tree, filename, "exec", frame.f_code.co_flags & _FUTURE_ANNOTATIONS, True)
    return lambda: exec(code, frame.f_globals)
