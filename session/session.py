"""The session: a small front over the parts that hold all debugging state."""

import itertools
from pathlib import Path

from dbgtui.session.activity import Gate
from dbgtui.session.backend import Debuggers
from dbgtui.session.breakpoints import Breakpoints
from dbgtui.session.control import Control
from dbgtui.session.events import Events
from dbgtui.session.history import History
from dbgtui.session.inspector import Inspector
from dbgtui.session.locations import Location, parse_location
from dbgtui.session.machine import MachineLevel
from dbgtui.session.model import Actor
from dbgtui.session.output import Output
from dbgtui.session.pairing import Pairing
from dbgtui.session.permissions import ControlMode
from dbgtui.session.run import Shared
from dbgtui.session.sources import Sources
from dbgtui.session.tracing import Tracer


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
        self.output = Output(self.events)
        self.breakpoints = Breakpoints(self.gate, self.events, self.sources)
        self.history = History(self.events, self.sources)
        shared = Shared(
            self.events,
            self.gate,
            self.sources,
            self.output,
            self.breakpoints,
            self.history,
            itertools.count(1),
        )
        self.control = Control(shared, debuggers, into_libraries=into_libraries)
        self.inspector = Inspector(shared, self.control)
        self.tracer = Tracer(shared, self.control)
        self.pairing = Pairing(shared, self.control, self.inspector)
        self.machine = MachineLevel(shared, self.inspector)

    def locate(self, actor: Actor, text: str) -> Location:
        return parse_location(text, self.sources, actor.folder)

    async def close(self) -> None:
        await self.control.close()
