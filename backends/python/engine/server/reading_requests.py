"""The requests that read and write frames and values."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..base.errors import Refusal, describe
from ..base.names import module_of
from ..base.patches import Patches
from ..base.wire import Wire
from ..inspection.inspection import Inspection, whole_text
from ..stopping.unblocking import Unblocking
from ..values.evaluation import NO_VALUE, Snippet
from ..values.queries import WouldQuery, not_loaded, without_queries

_USUAL_SECONDS = 10


def parse(text: str, frame: FrameType) -> Snippet:
    try:
        return Snippet(text, frame.f_code)
    except SyntaxError as error:
        raise Refusal(f"SyntaxError: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise Refusal(describe(error)) from None


class ReadingRequests:
    def __init__(
        self,
        inspection: Callable[[], Inspection],
        options: dict[str, Any],
        wire: Wire,
        unblocking: Unblocking,
    ) -> None:
        self._unblocking = unblocking
        self._wire = wire
        self._inspection = inspection
        self._options = options

    def handlers(self) -> dict[str, Callable[[dict[str, Any]], Any]]:
        """`tasks`, `wholeValue`, `keepResult` and `table` are our own."""
        inspection = self._inspection
        return {
            "stackTrace": self._stack_trace,
            "scopes": lambda given: {"scopes": inspection().scopes(given["frameId"])},
            "variables": self._variables,
            "evaluate": self._evaluate,
            "setVariable": self._set_variable,
            "wholeValue": self._whole_value,
            "keepResult": self._keep_result,
            "table": self._table,
            "completions": self._completions,
            "stepInTargets": lambda given: {
                "targets": inspection().step_in_targets(given["frameId"])
            },
            "tasks": lambda _: {"tasks": inspection().tasks()},
            "source": self._source,
            "modules": _modules,
        }

    @property
    def _seconds(self) -> float:
        return float(self._options.get("evaluateTimeout", _USUAL_SECONDS))

    def _stack_trace(self, given: dict[str, Any]) -> dict[str, Any]:
        inspection = self._inspection()
        stack = inspection.stack(given["threadId"])
        wanted = stack[given.get("startFrame", 0) :][: given.get("levels") or None]
        rows = [inspection.describe(number, shown) for number, shown in wanted]
        return {"stackFrames": rows, "totalFrames": len(stack)}

    def _source(self, given: dict[str, Any]) -> dict[str, Any]:
        return {"content": self._inspection().frame(given["sourceReference"])[0].source_text()}

    def _variables(self, given: dict[str, Any]) -> dict[str, Any]:
        return self._inspection().variables.page(
            given["variablesReference"], given.get("start", 0), given.get("count", 0)
        )

    def _evaluate(self, given: dict[str, Any]) -> dict[str, Any]:
        inspection = self._inspection()
        with_output = Patches()
        for stream in (sys.stdout, sys.stderr):
            if _is_captured(stream):
                with_output.wrap(stream, "write", self._write_to_us)
        try:
            value = self._value_of(given["expression"], given["frameId"])
        finally:
            with_output.undo()
        inspection.results[given["expression"]] = value
        if given.get("context") == "clipboard":
            return {"result": inspection.running(lambda: whole_text(value), self._seconds)}
        return inspection.result(value, inspection.frame(given["frameId"])[1])

    def _value_of(self, text: str, frame: int) -> object:
        inspection = self._inspection()
        snippet = parse(text, inspection.frame(frame)[0].frame)
        return self._unblocking.during(lambda: inspection.evaluate(snippet, frame, self._seconds))

    def _write_to_us(self, _: object, text: str) -> int:
        self._wire.event("output", category="stdout", output=text)
        return len(text)

    def _keep_result(self, given: dict[str, Any]) -> None:
        inspection = self._inspection()
        if (value := inspection.results.get(given["expression"])) is not None:
            inspection.last_result = inspection.last_result if value is NO_VALUE else value

    def _table(self, given: dict[str, Any]) -> Any:
        inspection = self._inspection()
        table = inspection.variables.table(given["variablesReference"])
        read = table.summarize if "column" in given else table.page
        return inspection.running(lambda: without_queries(lambda: read(given)), self._seconds)

    def _set_variable(self, given: dict[str, Any]) -> dict[str, Any]:
        inspection, reference = self._inspection(), given["variablesReference"]
        variables = inspection.variables
        member = variables.member(reference, given["name"], given.get("position"))
        frame = given.get("frameId") or inspection.stack(variables.thread_of(reference))[0][0]
        value = self._value_of(f"({given['value']}\n)", frame)
        inspection.running(lambda: variables.assign(reference, member, value), self._seconds)
        return variables.describe(value, variables.thread_of(reference))

    def _whole_value(self, given: dict[str, Any]) -> dict[str, Any]:
        inspection = self._inspection()
        member = inspection.variables.member(
            given["variablesReference"], given["name"], given.get("position")
        )
        return {"result": inspection.running(lambda: _looked_at(member.value), self._seconds)}

    def _completions(self, given: dict[str, Any]) -> dict[str, Any]:
        names = self._inspection().completions(given["frameId"], given["text"])
        return {"targets": [{"label": name} for name in names]}


def _is_captured(stream: Any) -> bool:
    """Return whether pytest captures a stream, so the user would not see what is printed to it."""
    return stream not in (sys.__stdout__, sys.__stderr__) and "_pytest" in module_of(type(stream))


def _looked_at(value: object) -> str:
    try:
        return str(without_queries(lambda: whole_text(value)))
    except WouldQuery:
        return not_loaded(value)


def _modules(_: object) -> dict[str, Any]:
    modules = [(n, module) for n, module in list(sys.modules.items()) if type(module) is type(sys)]
    return {
        "modules": [
            {"id": name, "name": name, "path": str(vars(module).get("__file__") or "")}
            for name, module in modules
        ]
    }
