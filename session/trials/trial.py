"""One recorded run that never stops."""

from __future__ import annotations

import asyncio
import contextlib
import re
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch, new_seed

if TYPE_CHECKING:  # These are slow to import, and the program is to start first.
    from dbgtui.session.backend.backend import Debuggers, TrialBackend
    from dbgtui.session.backend.recording import RecordingSource
    from dbgtui.session.recording.run.recording import Recording
    from dbgtui.session.recording.run.tests import Test

_KEPT_OUTPUT = 20_000
_SECONDS_TO_LEAVE = 2
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True)
class Outcome:
    launch: Launch
    ending: Ending
    source: RecordingSource
    output: str = ""
    """Only the end of the output is kept, and none if the run has had our own terminal."""
    seconds: float = 0
    stopped_at: int | None = None
    """The run was broken off at this position. It is None if the run has ended by itself."""
    is_held_at_error: bool = False
    """The run has not ended, but is stopped at an exception that a framework will catch."""

    @property
    def recording(self) -> Recording:
        return self.source.recording

    @property
    def plain_output(self) -> str:
        return _COLOUR.sub("", self.output).replace("\r\n", "\n")

    @property
    def has_failed(self) -> bool:
        return self.ending.code != 0 or self.stopped_at is not None

    @property
    def tests(self) -> list[Test]:
        from dbgtui.session.recording.run.tests import tests_in

        return [test for process in self.recording.processes for test in tests_in(process)]

    async def save(self, path: Path) -> None:
        await asyncio.to_thread(self.source.save, path, self.launch, self.ending)

    def test_named(self, name: str) -> Test | None:
        """pytest-xdist adds a test's group to its id."""
        ids = name, name.rpartition("@")[0]
        return next((test for test in reversed(self.tests) if test.id in ids), None)


class Trial:
    """A trial is its run's listener."""

    def __init__(
        self,
        debuggers: Debuggers,
        launch: Launch,
        given: bytes = b"",
        keeper: contextlib.ExitStack | None = None,
    ) -> None:
        """The program reads `given` as its input, unless it runs on our own terminal."""
        self.keeper = keeper
        self._debuggers = debuggers
        self._given = given
        self._launch = launch.changed(record=True, seed=launch.seed or new_seed())
        self._source: RecordingSource | None = None
        self._output = ""
        self._backend: TrialBackend | None = None
        self._is_broken_off = asyncio.Event()
        self._is_gentle = True

    def press_ctrl_c(self) -> None:
        if self._backend:
            with contextlib.suppress(DebugError):  # The program may have ended just now.
                self._backend.terminal.send_input("\x03")

    def break_off(self, *, is_gentle: bool) -> None:
        """End the program. If that is to be gentle, it first gets Ctrl-C and some time to leave."""
        self._is_gentle = is_gentle
        self._is_broken_off.set()

    async def run(self, timeout: float | None = None) -> Outcome:
        launch = await self._debuggers.build(self._launch, self.printed)
        with tempfile.TemporaryFile() as stdin:
            stdin.write(self._given)
            stdin.seek(0)
            launch = launch if launch.saved_as else launch.changed(stdin=stdin.fileno())
            backend, began = await self._debuggers.prepare_trial(launch), time.monotonic()
            self._backend = backend
            running = asyncio.ensure_future(backend.run(self))
            try:
                stopped_at = await self._await_end(running, timeout)
                if self._is_gentle and not running.done():
                    self.press_ctrl_c()
                    await asyncio.wait([running], timeout=_SECONDS_TO_LEAVE)
            finally:
                running.cancel()
                await asyncio.wait([running])
        ending = (
            Ending("ended by dbgtui", is_ours=True) if running.cancelled() else running.result()
        )
        if self._source is None:
            raise DebugError(ending.text)
        seconds = time.monotonic() - began
        return Outcome(self._launch, ending, self._source, self._output, seconds, stopped_at)

    async def _await_end(
        self, running: asyncio.Future[Ending], timeout: float | None
    ) -> int | None:
        """Return the position that the run has reached, if it has not ended by itself."""
        interrupted = asyncio.ensure_future(self._is_broken_off.wait())
        try:
            either: list[asyncio.Future[Any]] = [running, interrupted]
            await asyncio.wait(either, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        finally:
            interrupted.cancel()
        if running.done() or self._source is None:
            return None
        await self._source.catch_up()
        return self._source.recording.end

    def recording(self, source: RecordingSource) -> None:
        self._source = source

    def printed(self, text: str) -> None:
        self._output = (self._output + text)[-_KEPT_OUTPUT:]
