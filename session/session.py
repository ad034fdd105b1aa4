"""The session: a small front over the parts that hold all debugging state."""

import itertools
from pathlib import Path

from dbgtui.session.backend.backend import Debuggers
from dbgtui.session.base.events import Events
from dbgtui.session.base.model import Actor
from dbgtui.session.breakpoints.operations import Breakpoints
from dbgtui.session.execution.control import Control
from dbgtui.session.execution.reloading import Reloading
from dbgtui.session.execution.runs.launcher import Launcher
from dbgtui.session.execution.runs.programs import Programs
from dbgtui.session.execution.state.output import Output
from dbgtui.session.execution.state.parts import SessionParts, StepOptions
from dbgtui.session.execution.state.timeline import Timeline
from dbgtui.session.execution.state.visit import Visit
from dbgtui.session.execution.tracing import Tracer
from dbgtui.session.explaining.explainer import Explainer
from dbgtui.session.gate.activity import Gate
from dbgtui.session.gate.control_mode import ControlMode
from dbgtui.session.inspection.inspector import Inspector
from dbgtui.session.inspection.machine import MachineLevel
from dbgtui.session.inspection.questions import Questions
from dbgtui.session.inspection.raw import RawCommands
from dbgtui.session.pairing import Pairing
from dbgtui.session.past.past import Past
from dbgtui.session.past.travel import Travel
from dbgtui.session.source.locations import Location, parse_location
from dbgtui.session.source.sources import Sources


class Session:
    def __init__(
        self,
        debuggers: Debuggers,
        workspace: Path,
        folder: Path,
        *,
        into_libraries: bool = False,
        control: ControlMode = ControlMode.DRIVE,
    ) -> None:
        self.debuggers = debuggers
        self.events = Events()
        self.gate = Gate(self.events, control)
        self.sources = Sources(workspace, folder)
        self.breakpoints = Breakpoints(self.gate, self.events, self.sources)
        self.timeline = Timeline(self.events, self.sources)
        parts = SessionParts(
            self.events,
            self.gate,
            self.sources,
            Output(self.events),
            self.breakpoints,
            self.timeline,
            Visit(self.events, self.sources),
            StepOptions(into_libraries),
            itertools.count(1),
        )
        self.programs = Programs(parts)
        self.launcher = Launcher(parts, debuggers, self.programs)
        self.travel = Travel(parts, self.programs)
        self.control = Control(parts, self.programs, self.launcher, self.travel)
        self.questions = Questions(self.gate, self.events)
        self.inspector = Inspector(parts, self.control, self.questions)
        self.raw = RawCommands(self.control, self.questions)
        self.tracer = Tracer(parts, self.control)
        self.reloading = Reloading(parts, self.control)
        self.past = Past(parts, self.control, self.travel, debuggers)
        self.explainer = Explainer(parts, self.control, self.travel, debuggers)
        self.pairing = Pairing(parts, self.control, self.inspector)
        self.machine = MachineLevel(parts, self.control, self.inspector, self.questions)

    @property
    def output(self) -> Output:
        """Return the output of the program in focus."""
        return self.programs.output

    def locate(self, actor: Actor, text: str) -> Location:
        return parse_location(text, self.sources, actor.folder)

    async def close(self) -> None:
        await self.launcher.close()
        await self.programs.end()
