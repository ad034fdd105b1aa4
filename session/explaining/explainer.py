"""The operations that explain a failure: the session's own, or that of a run beside it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from dbgtui.session.backend.backend import Debuggers
from dbgtui.session.base.deferred import deferred
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch, TrialPlan
from dbgtui.session.base.model import Actor, Reason
from dbgtui.session.execution.control import Control
from dbgtui.session.execution.state.parts import SessionParts
from dbgtui.session.explaining.keeping import new_recording_path, remove_old_recordings
from dbgtui.session.gate.activity import Effect
from dbgtui.session.past.travel import Travel
from dbgtui.session.trials.trial import Outcome, Trial

if TYPE_CHECKING:
    from dbgtui.session.explaining import explanation
else:
    explanation = deferred("dbgtui.session.explaining.explanation")


@dataclass(frozen=True)
class Explained:
    reports: "list[explanation.Report]"
    closing_lines: list[str]
    failing: Outcome | None
    path: Path | None = None
    """The recording is saved here, if it is not the session's own."""


class Explainer:
    def __init__(
        self, parts: SessionParts, control: Control, travel: Travel, debuggers: Debuggers
    ) -> None:
        self._parts = parts
        self._control = control
        self._travel = travel
        self._debuggers = debuggers

    async def explain_own(self, actor: Actor, tell: Callable[[str], None]) -> Explained:
        source, run = self._travel.source, self._control.run
        assert run is not None
        await source.catch_up()
        stop, end = run.stop, source.recording.end
        is_hang = run.ending is None and (stop is None or stop.reason is Reason.PAUSE)
        if (run.ending and run.ending.code == 0) or not (
            run.ending or is_hang or (stop and stop.is_crash)
        ):
            raise DebugError("This run has not failed; ask why of a value or a line instead.")
        ending = run.ending or Ending("has failed", code=1)
        first = Outcome(
            run.launch,
            ending,
            source,
            stopped_at=end if is_hang else None,
            is_held_at_error=not (run.ending or is_hang),
        )
        # A saved recording is only read, but the tests of a live run are run again.
        effect = Effect.READS if source.is_saved or is_hang else Effect.RUNS_CODE
        async with self._parts.gate.admit(actor, effect, "asked why the run has failed"):
            return await self._explained(first, tell, 1, None)

    async def explain_run(
        self,
        actor: Actor,
        launch: Launch,
        tell: Callable[[str], None],
        repeat: int,
        timeout: float | None,
    ) -> Explained:
        async with self._parts.gate.admit(
            actor, Effect.RUNS_CODE, f"ran {launch.title}, to explain it"
        ):
            tell(f"running {launch.title}")
            first = await Trial(self._debuggers, launch.changed(trial=TrialPlan())).run(timeout)
            found = await self._explained(first, tell, repeat, timeout)
        if (failing := found.failing) is None:
            return found
        path = new_recording_path()
        await failing.save(path)
        remove_old_recordings(path.parent)
        return replace(found, path=path)

    async def _explained(
        self, first: Outcome, tell: Callable[[str], None], repeat: int, timeout: float | None
    ) -> Explained:
        work = explanation.Explanation(self._debuggers, self._parts.sources, first, tell)
        await work.investigate(repeat, timeout)
        return Explained(await asyncio.to_thread(work.reports), work.closing_lines(), work.failing)
