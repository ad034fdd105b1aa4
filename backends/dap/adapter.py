"""What a debug adapter's own file has to provide."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.processes import Children
from dbgtui.session.errors import DebugError
from dbgtui.session.model import Launch


@dataclass(frozen=True)
class Options:
    """The settings that concern backends."""

    workspace: Path
    python: str | None = None
    evaluate_timeout: float = 10


class Adapter(ABC):
    """One adapter, set up for one launch. Its quirks at a stop go into its `debuggee_type`."""

    name: ClassVar[str]
    debuggee_type: ClassVar[type[DapDebuggee]]
    ends_with_terminal: ClassVar[bool] = False
    """The process on the terminal knows how the program ended, better than the adapter does."""

    def __init__(self, launch: Launch, options: Options) -> None:
        self.launch = launch
        self.options = options
        self.source_folders: Sequence[Path] = ()
        self.prefers_entry_stop = True
        self.complaints = b""
        """The last of what the adapter wrote to stderr, to explain its death."""

    @abstractmethod
    async def prepare(self) -> None:
        """Check the launch, raising a DebugError that says what to do about any fault."""

    @abstractmethod
    def command(self) -> Sequence[str]:
        """What starts the adapter, speaking on its standard input and output."""

    @abstractmethod
    def start_arguments(self, *, stop_on_entry: bool) -> Json:
        """The arguments of the first request, with `request` naming it."""

    def terminal_command(self, command: Sequence[str]) -> Sequence[str]:
        """What to run when the adapter asks for a command to be run in a terminal."""
        return command

    async def connect_child(self, configuration: Json) -> Link:
        raise DebugError(f"{self.name} cannot follow child processes.")

    async def connect(self, children: Children) -> Link:
        process = await children.spawn(self.command())
        assert process.stdin and process.stdout and process.stderr
        self._hearing = asyncio.create_task(self._hear_complaints(process.stderr))
        return Link(process.stdout, process.stdin)

    async def _hear_complaints(self, stderr: asyncio.StreamReader) -> None:
        while data := await stderr.read(4096):
            self.complaints = (self.complaints + data)[-4096:]
