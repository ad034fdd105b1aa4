"""What a core file or a minidump says about itself, before any debugger opens it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from dbgtui.backends.targets.programs import Program
from dbgtui.session.backend.exception_record import ExceptionRecord
from dbgtui.session.base.model import Module

CANNOT_RUN = "A dump cannot run; look at its stacks and values, or launch anew."


@dataclass(frozen=True)
class Crash:
    """The reason for a dump. The cause is empty for a dump of a healthy process."""

    cause: str = ""
    record: ExceptionRecord | None = None
    thread: int | None = None


class Dump(Protocol):
    @property
    def crash(self) -> Crash: ...

    @property
    def is_windows(self) -> bool: ...

    @property
    def modules(self) -> Sequence[Module]: ...

    def program(self, named: Program | None, folders: Sequence[Path]) -> Program | None:
        """Return `named`, which must be the build that was dumped, or else look for that build."""


@dataclass(frozen=True)
class KernelDump:
    """A Windows kernel dump, which only kd can read."""

    crash = Crash()
    is_windows = True
    modules = ()

    def program(self, named: Program | None, folders: Sequence[Path]) -> Program | None:
        return named
