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
    """Why a dump was written. All is empty for one that was taken of a healthy process."""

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
        """The binary that it came from: the named one if that is the same build, or one found."""


@dataclass(frozen=True)
class KernelDump:
    crash = Crash()
    is_windows = True
    modules = ()

    def program(self, named: Program | None, folders: Sequence[Path]) -> Program | None:
        return named
