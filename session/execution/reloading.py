"""Fixing a mistake and going on: new code for a running program, and a frame run again in it."""

import contextlib
import difflib
from collections.abc import Sequence
from pathlib import Path

from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import SelectionChanged
from dbgtui.session.base.model import Actor, Frame, Move
from dbgtui.session.execution.control import Control
from dbgtui.session.execution.state.parts import SessionParts
from dbgtui.session.execution.state.process import Thread
from dbgtui.session.gate.activity import Effect
from dbgtui.session.source.anchors import Anchor
from dbgtui.session.source.python_headers import edited_headers


class Reloading:
    def __init__(self, parts: SessionParts, control: Control) -> None:
        self._parts = parts
        self._control = control

    async def reload(self, actor: Actor, path: Path) -> list[str]:
        """Reload a file. Return a line about what was replaced, and one for each thing left."""
        processes, name = self._control.live_run().processes, self._parts.sources.name_of(path)
        replaced: dict[str, None] = {}
        left: dict[str, None] = {}
        async with self._parts.gate.admit(actor, Effect.RUNS_CODE, f"reloaded {name}"):
            for process in processes:
                outcome = await process.debuggee.capabilities.require(capabilities.RELOAD).reload(
                    path
                )
                process.note_reload(path)
                replaced |= dict.fromkeys(outcome.replaced)
                left |= dict.fromkeys(outcome.left)
            await self._parts.breakpoints.follow_edits(path)
        if stop := self._control.stop:
            stop.snapshot.forget()
            self._parts.events.emit(SelectionChanged())
        if first := self._control.live_run().first_sources.get(path):
            for edited in edited_headers(first, self._parts.sources.lines(path)):
                left[f"{edited} keeps its old decorators and bases; restart to change them"] = None
        told = f"replaced in {name}: {', '.join(replaced)}"
        return [told if replaced else f"no function of {name} has changed", *left]

    async def run_again(self, actor: Actor, thread: Thread, frame: Frame) -> None:
        """Run a frame again with its file as it is now, reloading the file first if it changed."""
        stop = self._control.current_stop(thread)
        reloader = stop.process.debuggee.capabilities.require(capabilities.RELOAD)
        if frame.path and stop.process.has_outdated(frame.path):
            self._parts.gate.notice("; ".join(await self.reload(actor, frame.path)))
        line = self._line_now(frame)
        target = await stop.snapshot.write(lambda: reloader.rerun_target(frame, line))
        # The module will run with the lines of the new text.
        if frame.function == "<module>" and frame.path:
            self._control.live_run().first_sources.pop(frame.path, None)
        await self._control.step(actor, Move.AGAIN, thread, target=target)

    def _line_now(self, frame: Frame) -> int:
        """Find a frame's line in the file as it is now. The frame counts lines in the old text."""
        with contextlib.suppress(DebugError):
            if frame.path and (source := self._control.live_run().first_sources.get(frame.path)):
                now = self._parts.sources.lines(frame.path)
                added = _added_above(source, now, frame.line)
                return added or Anchor.at(source, frame.line).find(now, frame.line)
        return frame.line


def _added_above(old: Sequence[str], new: Sequence[str], line: int) -> int | None:
    """Return the first new line directly above the top-level statement that holds `line`."""
    starts = (n for n in reversed(range(min(line, len(old)))) if old[n][:1].isalpha())
    start = next(starts, 0)
    for change, first_old, _, first_new, _ in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if first_old == start and change in ("insert", "replace"):
            is_top_level = (n for n in range(first_new, len(new)) if new[n][:1].strip())
            return next(is_top_level, first_new) + 1
    return None
