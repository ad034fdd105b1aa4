"""The operations that ask a recording. They work at a stop, while the program runs, and after."""

import asyncio
import contextlib
from collections.abc import Callable

from dbgtui.session.backend.recording import RecordedEvents
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Actor
from dbgtui.session.execution.control import Control
from dbgtui.session.execution.parts import SessionParts
from dbgtui.session.gate.activity import Effect
from dbgtui.session.inspection.paths import walk
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.past.calls import CallFilter, CallTree
from dbgtui.session.past.compare import compare
from dbgtui.session.past.frames import last_to_write, live_frame, moment_of
from dbgtui.session.past.history import history
from dbgtui.session.past.recording import Recording
from dbgtui.session.past.rows import Rows, short
from dbgtui.session.past.variables import Moment, writes_to
from dbgtui.session.past.why import origins, why

_FULL = "(the recording is full, so all that happened after @{} is unknown)"


class Past:
    def __init__(self, parts: SessionParts, control: Control) -> None:
        self._parts = parts
        self._control = control
        self._loaded: dict[RecordedEvents, Recording] = {}
        self._turn = asyncio.Lock()

    @property
    def is_recorded(self) -> bool:
        return bool(self._control.run and self._control.run.launch.record)

    async def history(self, actor: Actor, at: Viewpoint | None, path: str) -> list[str]:
        where, now = await live_frame(at), await _present_value(at, path)

        def ask(recording: Recording, rows: Rows) -> None:
            moment = moment_of(recording, where) if where else None
            history(recording, moment, path, rows)
            _check_against_present(recording, moment, path, now, rows)

        return await self._ask(actor, f"asked for the history of {path}", ask)

    async def why(self, actor: Actor, at: Viewpoint | None, path: str) -> list[str]:
        where, now = await live_frame(at), await _present_value(at, path)

        def ask(recording: Recording, rows: Rows) -> None:
            moment = moment_of(recording, where) if where else last_to_write(recording, path)
            if moment is None:
                raise DebugError(f"The recording has no {path} here; choose a frame of your code.")
            why(recording, moment, path, rows)
            _check_against_present(recording, moment, path, now, rows)

        return await self._ask(actor, f"asked why {path}", ask)

    async def origins(self, at: Viewpoint) -> list[str]:
        """Where the values on a frame's line came from. Empty if that is not known."""
        where = await live_frame(at)

        def ask(recording: Recording, rows: Rows) -> None:
            moment = moment_of(recording, where) if where and not recording.is_full else None
            if moment and (statement := recording.statement_at(moment.call, moment.position)):
                origins(recording, statement.site, moment, rows)

        with contextlib.suppress(DebugError):
            return await self._answer(ask)
        return []

    async def calls(self, actor: Actor, wanted: CallFilter) -> list[str]:
        def ask(recording: Recording, rows: Rows) -> None:
            CallTree(recording, wanted, rows).tell()

        return await self._ask(actor, "asked for the calls", ask)

    async def compare(self, actor: Actor) -> list[str]:
        def ask(recording: Recording, rows: Rows) -> None:
            earlier = self._control.recordings[:-1]
            compare(recording, self._load(earlier[-1]) if earlier else None, rows)

        return await self._ask(actor, "compared runs", ask)

    async def _ask(
        self, actor: Actor, text: str, ask: Callable[[Recording, Rows], None]
    ) -> list[str]:
        async with self._parts.gate.admit(actor, Effect.READS, text):
            return await self._answer(ask)

    async def _answer(self, ask: Callable[[Recording, Rows], None]) -> list[str]:
        if not (self.is_recorded and self._control.recordings):
            raise DebugError(
                "This run is not recorded; start a Python program with --record, "
                "or launch it with record=true."
            )
        source, rows = self._control.recordings[-1], Rows(self._parts.sources)

        def answer() -> None:
            recording = self._load(source)
            ask(recording, rows)
            if recording.is_full:
                rows.say(_FULL.format(len(recording.events) - 1))

        async with self._turn:
            await asyncio.to_thread(answer)  # A long recording takes seconds to read.
        return rows.lines

    def _load(self, source: RecordedEvents) -> Recording:
        self._loaded = {it: self._loaded.get(it) or Recording() for it in self._control.recordings}
        recording = self._loaded[source]
        for chunk in source.new_chunks():
            recording.add(chunk)
        return recording


async def _present_value(at: Viewpoint | None, path: str) -> str | None:
    with contextlib.suppress(DebugError):
        return (await walk(await at.scopes(), path)).variable.value if at else None
    return None


def _check_against_present(
    recording: Recording, at: Moment | None, path: str, now: str | None, rows: Rows
) -> None:
    writes = writes_to(recording, at, path) if at and now else []
    if writes and writes[0].value.is_scalar and str(writes[0].value) != now:
        rows.say(f"(it is now {short(now)}, so code that is not recorded has changed it since)")
