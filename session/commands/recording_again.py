"""Running a program again, recorded, as far as it had got."""

from dataclasses import dataclass

from dbgtui.session.base.model import PERSON, Reason
from dbgtui.session.breakpoints.breakpoint import Breakpoint
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.session import Session


@dataclass(frozen=True)
class _Goal:
    """A stop of the old run, which the new run is to reach at the same hit of its breakpoint."""

    stop: Stop
    breakpoint: Breakpoint | None
    hits: int

    def is_met_by(self, stop: Stop) -> bool:
        if self.breakpoint:
            return stop.breakpoint is self.breakpoint and self.breakpoint.hits >= self.hits
        was = self.stop
        return (stop.reason, stop.test, _place_of(stop)) == (was.reason, was.test, _place_of(was))


def _place_of(stop: Stop) -> object:
    return stop.frame.path, stop.frame.line


async def record_again(session: Session) -> bool:
    """Restart the program recorded, and return whether it has got to where the old run was.

    Steps are not taken again. If the person had stepped, the new run stays at the stop from which
    the steps began.
    """
    control, was = session.control, session.inspector.selection
    has_ended = bool(control.run and control.run.ending)
    start = control.run.last_unstepped if was and control.run else None
    goal = start and _Goal(
        start, start.breakpoint, start.breakpoint.hits if start.breakpoint else 0
    )
    await session.launcher.restart(PERSON, None, record=True)
    run = control.run
    while await control.wait(None) and control.run is run and (stop := control.stop):
        if goal and was and goal.is_met_by(stop):
            if goal.stop is was.stop:
                session.inspector.select(await session.inspector.viewpoint(stop.thread, was.index))
            return goal.stop is was.stop
        is_on_the_way = has_ended or (goal and (not stop.is_crash or stop.test))
        if not is_on_the_way or stop.reason is Reason.PAUSE:
            return False
        await control.resume(PERSON)
    return has_ended and control.run is run
