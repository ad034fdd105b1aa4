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
    """The agent has read each program's output up to this position."""
    activity: int = 0
    """The agent has been told of the activity log up to the entry with this number."""
    situation: object = None
    """The agent's last report was about this stop or ending."""
    frame: object = None
    """This key stands for the frame of the last report, and comes from `Stop.activation`."""
    locals: dict[str, str] = field(default_factory=dict)
    unsent: str = ""
    """This text did not fit into the last reply, and the agent can ask for it."""
    handles: Handles = field(default_factory=Handles)
    viewed: Path | None = None
    """dap-mcp's `view_file_around_line` last showed this file."""
    is_waiting: bool = False
    """The program was running at the agent's last reply."""
    launch: asyncio.Task[None] | None = None
    """The agent's launch is kept here until the agent has been told how it went."""
    explaining: asyncio.Task[Explained] | None = None
    """The agent's `explain` is kept here until the agent has got the report."""
    progress: str = "starting"

    def catch_up(self, output: Output) -> range:
        """Mark an output as read, and return the lines that the agent had not read."""
        unread = output.unread(self.read.get(output, OutputPosition()))
        self.read[output] = output.mark
        return unread
