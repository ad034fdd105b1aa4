"""The requests that read and write frames and values."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from .errors import Refusal, describe
from .evaluation import Snippet
from .inspection import Inspection, whole_text

_USUAL_SECONDS = 10


def parse(text: str) -> Snippet:
    try:
        return Snippet(text)
    except SyntaxError as error:
        raise Refusal(f"SyntaxError: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise Refusal(describe(error)) from None


class ReadingRequests:
    def __init__(self, inspection: Callable[[], Inspection], options: dict[str, Any]) -> None:
        self._inspection = inspection
        self._options = options

    def handlers(self) -> dict[str, Callable[[dict[str, Any]], Any]]:
        """`tasks` and `wholeValue` are our own."""
        inspection = self._inspection
        return {
            "stackTrace": self._stack_trace,
            "scopes": lambda given: {"scopes": inspection().scopes(given["frameId"])},
            "variables": self._variables,
            "evaluate": self._evaluate,
            "setVariable": self._set_variable,
            "wholeValue": self._whole_value,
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
        stack = self._inspection().stack(given["threadId"])
        wanted = stack[given.get("startFrame", 0) :][: given.get("levels") or None]
        rows = [shown.describe(number) for number, shown in wanted]
        return {"stackFrames": rows, "totalFrames": len(stack)}

    def _source(self, given: dict[str, Any]) -> dict[str, Any]:
        return {"content": self._inspection().frame(given["sourceReference"])[0].source_text()}

    def _variables(self, given: dict[str, Any]) -> dict[str, Any]:
        return self._inspection().variables.page(
            given["variablesReference"], given.get("start", 0), given.get("count", 0)
        )

    def _evaluate(self, given: dict[str, Any]) -> dict[str, Any]:
        inspection = self._inspection()
        value = inspection.evaluate(parse(given["expression"]), given["frameId"], self._seconds)
        if given.get("context") == "clipboard":
            return {"result": inspection.running(lambda: whole_text(value), self._seconds)}
        return inspection.result(value, inspection.frame(given["frameId"])[1])

    def _set_variable(self, given: dict[str, Any]) -> dict[str, Any]:
        inspection, reference = self._inspection(), given["variablesReference"]
        variables = inspection.variables
        member = variables.member(reference, given["name"], given.get("position"))
        frame = given.get("frameId") or inspection.stack(variables.thread_of(reference))[0][0]
        value = inspection.evaluate(parse(f"({given['value']}\n)"), frame, self._seconds)
        inspection.running(lambda: variables.assign(reference, member, value), self._seconds)
        return variables.describe(value, variables.thread_of(reference))

    def _whole_value(self, given: dict[str, Any]) -> dict[str, Any]:
        inspection = self._inspection()
        member = inspection.variables.member(
            given["variablesReference"], given["name"], given.get("position")
        )
        return {"result": inspection.running(lambda: whole_text(member.value), self._seconds)}

    def _completions(self, given: dict[str, Any]) -> dict[str, Any]:
        names = self._inspection().completions(given["frameId"], given["text"])
        return {"targets": [{"label": name} for name in names]}


def _modules(_: object) -> dict[str, Any]:
    modules = [(n, each) for n, each in list(sys.modules.items()) if type(each) is type(sys)]
    return {
        "modules": [
            {"id": name, "name": name, "path": str(vars(module).get("__file__") or "")}
            for name, module in modules
        ]
    }
