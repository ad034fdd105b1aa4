"""The stop where a Go test fails, by t.Error, t.Fatal or their like."""

import contextlib
import itertools
import json
import re
from collections.abc import Sequence

from dbgtui.backends.dap.adapters.dlv.reader import GoReader
from dbgtui.backends.dap.breakpoints import DapBreakpoints
from dbgtui.session.backend.breakpoints import Binding, BreakpointSpec
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.base.model import Frame, Reason
from dbgtui.session.source.locations import Function, Group

_METHOD = "testing.(*common)."
FAIL = f"{_METHOD}Fail"
_OURS = BreakpointSpec(0, Function(FAIL))
"""Our own breakpoint has the id 0, which the session never uses."""
_LOGS_FIRST = ("Error", "Errorf", "Fatal", "Fatalf")
_ENTRY = re.compile(r"^ {4}\S+:\d+: ", re.MULTILINE)
_FRAMES = 6


class GoBreakpoints(DapBreakpoints):
    """The session's breakpoints and, in a test, one of ours on the method that fails it."""

    stops_at_failures = False

    async def set(self, group: Group, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        if not (group is Function and self.stops_at_failures):
            return await super().set(group, specs)
        return (await super().set(group, [*specs, _OURS]))[:-1]


def is_failure(halt: Halt) -> bool:
    return halt.breakpoints == [_OURS.id]


async def failure_of(reader: GoReader, halt: Halt, top: Frame) -> Halt:
    names = [frame.function for frame in (await reader.stack(halt.thread, 1, _FRAMES)).items]
    methods = list(itertools.takewhile(lambda name: name.startswith(_METHOD), names))
    caller = names[len(methods)] if len(methods) < len(names) else ""
    method = methods[-1].removeprefix(_METHOD) if methods else "Fail"
    # Fail is also called for a test's parents, a second time by t.Fatal, and by the runner after a
    # panic. None of those calls is a new failure.
    if FAIL in methods or caller.startswith("testing."):
        return Halt.passing(halt.thread)
    message = await _last_message(reader, top) if method in _LOGS_FIRST else ""
    detail = ": ".join(filter(None, [f"t.{method}", message]))
    return Halt(Reason.EXCEPTION, halt.thread, detail, test=await _text(reader, "c.name", top))


async def _last_message(reader: GoReader, top: Frame) -> str:
    """Return the test's last message. Under -v, Go prints the message and keeps none."""
    log = await _text(reader, "string(c.output)", top)
    return _ENTRY.split(log)[-1].replace("\n        ", "\n").strip()


async def _text(reader: GoReader, expression: str, frame: Frame) -> str:
    with contextlib.suppress(EvaluationError):
        quoted = await reader.whole_result(expression, frame)
        with contextlib.suppress(ValueError):
            return str(json.loads(quoted))
        return quoted[1:-1]
    return ""
