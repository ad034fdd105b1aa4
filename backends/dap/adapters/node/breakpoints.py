"""Breakpoints under js-debug."""

from collections.abc import Sequence

from dbgtui.backends.dap.breakpoints import DapBreakpoints
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.reader import DapReader
from dbgtui.session.backend.breakpoints import Binding


class NodeBreakpoints(DapBreakpoints):
    fatal_filters = ("uncaught",)

    def __init__(self, reader: DapReader) -> None:
        super().__init__(reader)
        self._answers: dict[str, Json] = {}
        """This table has js-debug's latest answer for each breakpoint, by what we sent for it."""

    async def send(self, request: str, arguments: Json) -> Sequence[Json]:
        """Send breakpoints, and reuse the last answers if js-debug saw no change and gave none."""
        keys = [
            repr((arguments.get("source"), breakpoint)) for breakpoint in arguments["breakpoints"]
        ]
        answers = await super().send(request, arguments)
        self._answers |= zip(keys, answers, strict=False)
        return answers or [self._answers.get(key, {}) for key in keys]

    def note_change(self, changed: Json) -> None:
        for key, answer in self._answers.items():
            if answer.get("id") == changed.get("id"):
                self._answers[key] = changed

    def binding_of(self, answer: Json) -> Binding:
        binding = super().binding_of(answer)
        # A breakpoint starts out unverified, and is bound when its file is loaded.
        return (
            binding
            if binding.bound
            else Binding(
                False,
                message="its file is not loaded yet, or its condition is malformed",
                is_pending=True,
            )
        )
