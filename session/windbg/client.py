"""The state of one user of WinDbg's language, and the reads that many commands share."""

import dataclasses
import fnmatch
import re
from collections.abc import Awaitable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from dbgtui.session.backend import capabilities
from dbgtui.session.backend.capabilities import Capability
from dbgtui.session.base.errors import DebugError, StaleStopError
from dbgtui.session.base.model import DEBUGGER, Actor, Module
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.execution.state.snapshot import Value
from dbgtui.session.inspection import symbols
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.session import Session
from dbgtui.session.windbg.syntax import in_plain_c

T = TypeVar("T")


@dataclass
class WinDbgClient:
    """One user's current thread and frame, and the reads that are made for that user.

    Reads are made in the debugger's name. Otherwise the activity log would show every read that a
    command makes, beside the command itself.
    """

    session: Session
    actor: Actor
    follows_panes: bool
    """The person's current thread and frame are those of the panes. An agent has its own."""
    timeout: float | None = None
    """A command waits this many seconds for a move to end."""
    steps_by_line: bool = True
    next_address: dict[str, int] = field(default_factory=dict)
    """Given no address, `u` and `d` go on from here."""
    _chosen: Viewpoint | None = None
    _chosen_at: Stop | None = None

    async def viewpoint(self) -> Viewpoint:
        if self.follows_panes:
            return self.session.inspector.selected()
        return self._still_chosen or await self.session.inspector.viewpoint(index=0)

    @property
    def _still_chosen(self) -> Viewpoint | None:
        """Return the chosen frame, which may be in any process, until a new stop has the focus."""
        is_valid = self._chosen and self._chosen.stop.is_current and not self.follows_panes
        return self._chosen if is_valid and self._chosen_at is self.session.control.stop else None

    def choose(self, viewpoint: Viewpoint) -> None:
        if self.follows_panes:
            self.session.inspector.select(viewpoint)
        self._chosen, self._chosen_at = viewpoint, self.session.control.stop

    def aside(self, viewpoint: Viewpoint) -> "WinDbgClient":
        """Return a client at another thread or frame, and leave this client where it is."""
        other = dataclasses.replace(self, follows_panes=False)
        other.choose(viewpoint)
        return other

    async def frame(self, index: int) -> Viewpoint:
        return await self.session.inspector.viewpoint((await self.viewpoint()).thread, index)

    def offers(self, capability: Capability[Any]) -> bool:
        stop = chosen.stop if (chosen := self._still_chosen) else self.session.control.stop
        return stop is not None and stop.process.offers(capability)

    async def registers(self, at: Viewpoint | None = None) -> dict[str, int]:
        """Return the registers at `at`, or as WinDbg does, those of the thread's top frame."""
        values = await self.session.machine.registers(at or await self.frame(0))
        return {name.lower(): int(text, 16) for name, text in values.items()}

    async def pointer_size(self) -> int:
        if not self.offers(capabilities.REGISTERS):
            return 8
        values = await self.session.machine.registers(await self.frame(0))
        counter = next((values[name] for name in ("eip", "pc") if name in values), "")
        return 4 if len(counter) == len("0x12345678") else 8

    async def modules(self, pattern: str = "*") -> list[Module]:
        """Return the modules whose name matches, as `lm` shows it or up to its first dot."""
        modules = await self.session.machine.modules(DEBUGGER, await self.viewpoint(), "")
        return [
            module
            for module in modules
            if any(
                fnmatch.fnmatchcase(name.lower(), pattern.lower())
                for name in (module_name(module), _file_name(module).partition(".")[0])
            )
        ]

    async def module_at(self, address: int) -> Module | None:
        modules = await self.modules() if self.offers(capabilities.MODULES) else []
        containing = (
            m for m in modules if m.start is not None and m.start <= address < (m.end or 0)
        )
        return next(containing, None)

    async def name_of(self, address: int) -> str:
        """Name an address as `module!symbol+0x10` or `module+0x1010`, if a module holds it."""
        at, module = await self.viewpoint(), await self.module_at(address)
        if module is None or module.start is None:
            return ""
        symbol = await symbols.containing(at, address) if symbols.are_known(at) else None
        if symbol is None:
            return with_offset(module_name(module), address - module.start)
        return with_offset(f"{module_name(module)}!{symbol.name}", address - symbol.address)

    async def evaluate(self, expression: str) -> Value:
        """Evaluate an expression in the program's own language."""
        at = await self.viewpoint()
        expression = in_plain_c(expression) if symbols.are_known(at) else expression
        return await self.session.inspector.evaluate(self.actor, at, expression)

    async def read(self, address: int, count: int) -> bytes:
        """Read up to `count` bytes, and return none if the address is unreadable."""
        at = await self.viewpoint()
        at.process.require(capabilities.READ_MEMORY)
        return await if_known(self.session.machine.read(DEBUGGER, at, address, count), b"")


async def if_known(question: Awaitable[T], otherwise: T) -> T:
    """Return `otherwise` if the debugger cannot answer. A stop that is over is still an error."""
    try:
        return await question
    except StaleStopError:
        raise
    except DebugError:
        return otherwise


def _file_name(module: Module) -> str:
    return re.split(r"[\\/]", module.name)[-1]


def module_name(module: Module) -> str:
    """Name a module as WinDbg does: `ntdll` for ntdll.dll, and `libc_so` for libc.so.6."""
    name = _file_name(module)
    return re.sub(r"\W", "_", name.rpartition(".")[0] or name)


def with_offset(name: str, offset: int) -> str:
    return f"{name}+{offset:#x}" if offset else name


def shown(address: int, size: int) -> str:
    """Write a number of `size` bytes in hex, with WinDbg's backtick in the middle of eight."""
    digits = f"{address:0{size * 2}x}"
    return f"{digits[:8]}`{digits[8:]}" if size == 8 else digits
