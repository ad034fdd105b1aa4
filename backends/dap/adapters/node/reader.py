"""Frames and values under js-debug."""

import dataclasses
import re

from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.generic_reader import GenericReader, Handle
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.base.model import Frame, Page, Variable

_MODULE_NAMES = {"exports", "require", "module", "__filename", "__dirname", "this"}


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
        # It names a method by the first line of its object's description.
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
            variable, is_definition=in_scope and bool(is_function or is_boilerplate)
        )

    async def evaluate(self, expression: str, frame: Frame | None) -> Variable:
        try:
            return await super().evaluate(expression, frame)
        except EvaluationError as error:
            raise EvaluationError(str(error).removeprefix("Uncaught ").partition("\n")[0]) from None
