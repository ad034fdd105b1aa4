"""What one agent has been told so far, so that its next reply need hold only the news."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

from dbgtui.mcp_bridge.tools.handles import Handles
from dbgtui.session.base.model import Actor
from dbgtui.session.execution.state.output import Output, OutputPosition
from dbgtui.session.explaining.explainer import Explained
from dbgtui.session.windbg.interpreter import WinDbg


@dataclass
class AgentState:
    agent: Actor
    windbg: WinDbg
    read: WeakKeyDictionary[Output, OutputPosition] = field(default_factory=WeakKeyDictionary)
    """How far it has read each program's output."""
    activity: int = 0
    """The number of the last entry of the activity log that it was told of."""
    situation: object = None
    """The stop or the ending of its last report."""
    frame: object = None
    """What tells the frame of its last report from other frames."""
    locals: dict[str, str] = field(default_factory=dict)
    unsent: str = ""
    """The rest of the last answer that was too long for one reply."""
    handles: Handles = field(default_factory=Handles)
    viewed: Path | None = None
    """The file that dap-mcp's view_file_around_line last showed."""
    is_waiting: bool = False
    """The program was running at its last reply."""
    launch: asyncio.Task[None] | None = None
    """Its launch, until it has been told how that went."""
    explaining: asyncio.Task[Explained] | None = None
    """Its call of `explain`, until it has got the report."""
    progress: str = "starting"

    def catch_up(self, output: Output) -> range:
        """Returns the lines that it had not read."""
        unread = output.unread(self.read.get(output, OutputPosition()))
        self.read[output] = output.mark
        return unread
