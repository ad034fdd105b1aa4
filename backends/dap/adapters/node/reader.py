"""Frames and values under js-debug."""

import contextlib
import dataclasses
import re

from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.generic_reader import GenericReader, Handle
from dbgtui.backends.dap.reader import cut_short
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.base.model import Frame, Page, Variable

_MODULE_NAMES = {"exports", "require", "module", "__filename", "__dirname", "this"}
_LONGEST_LISTED, _LONGEST_IN_REPL = 990, 99_990
"""js-debug takes the middle out of a string that is a little longer than these limits."""
_PLAIN_PATH = re.compile(r"[\w$]+(?:\.#?[\w$]+|\[\d+\])*")


class NodeReader(GenericReader):
    library_paths = re.compile(r"^<node_internals>|^node:|/node_modules/|/time_limits\.cjs$")
    hidden_names = frozenset({"[[Prototype]]"})

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        # Past the first label come the frames that scheduled this one, which are long gone.
        rows, _ = await self.stack_rows(thread, 0, 0)
        labels = (i for i, row in enumerate(rows) if row.get("presentationHint") == "label")
        live = rows[: next(labels, len(rows))]
        return Page(
            [self.frame_of(row, thread) for row in live[start : start + count]], start, len(live)
        )

    def frame_of(self, row: Json, thread: int) -> Frame:
        frame = super().frame_of(row, thread)
        # js-debug names a method by the first line of its object's description.
        function = re.sub(r"^(\w+) [{(\[].*\.", r"\1.", frame.function)
        return dataclasses.replace(frame, function=re.sub(r"^(global|Object)\.", "", function))

    def is_local(self, scope: Json) -> bool:
        return str(scope["name"]).startswith(("Local", "Block", "Catch", "With"))

    def variable_of(self, handle: Handle) -> Variable:
        variable = super().variable_of(handle)
        in_scope = handle.container is not None and handle.container.is_scope
        is_function = re.match(rf"(ƒ|class) {re.escape(variable.name)}\b", variable.value)
        is_boilerplate = variable.name in _MODULE_NAMES and (
            variable.name != "this" or variable.value in ("undefined", "global", "Object")
        )
        return dataclasses.replace(
            variable,
            is_definition=in_scope and bool(is_function or is_boilerplate),
            is_cut=_is_cut(variable, _LONGEST_IN_REPL if in_scope else _LONGEST_LISTED),
        )

    async def run_expression(self, expression: str, frame: Frame | None, context: str) -> Json:
        try:
            return await super().run_expression(expression, frame, context)
        except EvaluationError as error:
            raise EvaluationError(str(error).removeprefix("Uncaught ").partition("\n")[0]) from None

    async def whole_text(self, variable: Variable, frame: Frame) -> str:
        assert isinstance(variable.handle, Handle)
        if not variable.is_cut:
            return _with_cuts_named(variable)
        row = variable.handle.row
        # Any other expression may have effects, which must not happen twice.
        if name := row.get("evaluateName") or (_PLAIN_PATH.fullmatch(row["name"]) and row["name"]):
            with contextlib.suppress(EvaluationError):
                # The name leads elsewhere if an inner variable hides its first part.
                if (await self.evaluate(name, frame)).value == variable.value:
                    return await self.whole_result(name, frame)
        return cut_short(variable.value)

    async def whole_result(self, expression: str, frame: Frame) -> str:
        """Evaluate in `repl`. `clipboard` has no limit, but hides the program's `o` and `s`."""
        body = await self.run_expression(expression, frame, "repl")
        result = Variable(expression, body.get("result", ""), body.get("type", ""))
        return _with_cuts_named(result)


def _is_cut(variable: Variable, longest: int) -> bool:
    return variable.type == "string" and "…" in variable.value and len(variable.value) > longest


def _with_cuts_named(variable: Variable) -> str:
    is_summary = variable.type != "string" and "…" in variable.value
    is_cut = is_summary or _is_cut(variable, _LONGEST_IN_REPL)
    return cut_short(variable.value) if is_cut else variable.value
