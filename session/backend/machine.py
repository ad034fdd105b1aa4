"""Interfaces for memory, instructions and symbols. Each is small, as debuggers differ most here."""

from collections.abc import Sequence
from typing import Protocol

from dbgtui.session.base.model import Field, Frame, Instruction, Module, Symbol, Variable


class MemoryReader(Protocol):
    async def address_of(self, expression: str, frame: Frame) -> int:
        """Return where a pointer points, or where any other value is stored."""

    async def read_memory(self, address: int, count: int) -> bytes:
        """Read up to `count` bytes, and stop at the first that cannot be read."""


class MemoryWriter(Protocol):
    async def write_memory(self, address: int, data: bytes) -> None: ...


class VectorReader(Protocol):
    async def vector_register(self, name: str, frame: Frame) -> bytes:
        """Read a register such as xmm0, with its lowest byte first."""


class Disassembler(Protocol):
    async def disassemble(self, address: int, count: int) -> Sequence[Instruction]: ...


class ModuleLister(Protocol):
    async def modules(self) -> Sequence[Module]: ...


class SourceLister(Protocol):
    async def loaded_sources(self) -> Sequence[str]: ...


class Symbols(Protocol):
    """The names and the types in a program's binaries."""

    async def matching(self, pattern: str, module: Module) -> Sequence[Symbol]:
        """Return the symbols whose whole name fits a pattern with `*` and `?`."""

    async def containing(self, address: int) -> Symbol | None: ...

    async def parameters(self, frame: Frame) -> Sequence[str]:
        """Return the names of those locals of a frame that are its parameters."""

    async def fields(self, type_name: str, frame: Frame) -> Sequence[Field]:
        """Return the members of a type, which may be named with or without `struct`."""

    async def value_at(self, type_name: str, address: int, frame: Frame) -> Variable: ...
