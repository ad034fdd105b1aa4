"""The level below the source. Debuggers differ most here, so each interface is small."""

from collections.abc import Sequence
from typing import Protocol

from dbgtui.session.base.model import Field, Frame, Instruction, Module, Symbol, Variable


class MemoryReader(Protocol):
    async def address_of(self, expression: str, frame: Frame) -> int:
        """Where a pointer points, or where any other value lies."""

    async def read_memory(self, address: int, count: int) -> bytes:
        """As many of these bytes as can be read, from the first on."""


class MemoryWriter(Protocol):
    async def write_memory(self, address: int, data: bytes) -> None: ...


class VectorReader(Protocol):
    async def vector_register(self, name: str, frame: Frame) -> bytes:
        """One such as xmm0, with its lowest byte first."""


class Disassembler(Protocol):
    async def disassemble(self, address: int, count: int) -> Sequence[Instruction]: ...


class ModuleLister(Protocol):
    async def modules(self) -> Sequence[Module]: ...


class SourceLister(Protocol):
    async def loaded_sources(self) -> Sequence[str]: ...


class Symbols(Protocol):
    """The names and the types in a program's binaries."""

    async def matching(self, pattern: str, module: Module) -> Sequence[Symbol]:
        """The symbols whose whole name fits a pattern with `*` and `?`."""

    async def containing(self, address: int) -> Symbol | None: ...

    async def parameters(self, frame: Frame) -> Sequence[str]:
        """Which of a frame's locals it was called with."""

    async def fields(self, type_name: str, frame: Frame) -> Sequence[Field]:
        """The members of a type, named with or without `struct`."""

    async def value_at(self, type_name: str, address: int, frame: Frame) -> Variable: ...
