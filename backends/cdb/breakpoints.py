"""Keeping cdb's breakpoints and the session's the same, whichever side changes them."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dbgtui.backends.cdb import parsers
from dbgtui.backends.cdb.engine import BusyError, Engine
from dbgtui.backends.cdb.framing import MarkerKind
from dbgtui.backends.cdb.parsers import BreakpointRow
from dbgtui.backends.cdb.variables import CdbVariables, thread_frame_of
from dbgtui.backends.path_map import PathMap
from dbgtui.session.backend.breakpoints import Binding, BreakpointSpec
from dbgtui.session.backend.debuggee import DebuggeeListener
from dbgtui.session.base.errors import DebugError
from dbgtui.session.source.locations import (
    Access,
    Address,
    Data,
    Exceptions,
    Function,
    Group,
    Line,
    Location,
    group_of,
)
from dbgtui.session.windbg.syntax import argument

_FILTERS = {"eh": "sxd", "clr": "sxd", "ld": "sxn"}
"""These events do not stop by default. Each maps to the command that restores its default."""
_WAITING = Binding(False, message="it is set when the target next stops", is_pending=True)
_UNRESOLVED = Binding(False, message="no module with it is loaded yet", is_pending=True)


@dataclass
class Placed:
    """One of the session's breakpoints, with the row that stands for it in cdb's list."""

    location: Location
    row: BreakpointRow
    condition: str | None = None
    is_ours: bool = True


class CdbBreakpoints:
    def __init__(
        self, engine: Engine, variables: CdbVariables, paths: PathMap, listener: DebuggeeListener
    ) -> None:
        self._engine = engine
        self._variables = variables
        self._paths = paths
        self._listener = listener
        self._turn = asyncio.Lock()
        self._waiting: dict[Group, Sequence[BreakpointSpec]] = {}
        self._filters: set[str] = set()
        self._parents: dict[int, int] = {}
        self.placed: dict[int, Placed] = {}
        """The keys are the session's ids for the breakpoints."""

    def filters(self) -> Mapping[str, str]:
        return {"eh": "C++ exceptions", "clr": ".NET exceptions", "ld": "A module is loaded"}

    @property
    def has_own(self) -> bool:
        return bool(self._filters) or any(placed.is_ours for placed in self.placed.values())

    def behind(self, number: int) -> list[int] | None:
        """Return the session's ids for a hit, since cdb names only one breakpoint per address."""
        rows = {key: placed.row for key, placed in self.placed.items()}
        hit = next(
            (row for row in rows.values() if row.number == self._parents.get(number, number)), None
        )
        if hit is None:
            return None
        return [
            key for key, row in rows.items() if row == hit or row.address == (hit.address or -1)
        ]

    async def set(self, group: Group, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        async with self._turn:
            try:
                bindings = await self._apply(group, specs)
            except BusyError:
                self._waiting[group] = specs
                self._engine.break_for_a_moment()
                return [_WAITING] * len(specs)
            self._waiting.pop(group, None)
            return bindings

    async def catch_up(self) -> None:
        """Follow other clients' changes, and then set the breakpoints that waited for a stop."""
        listener = self._listener
        async with self._turn:
            self._follow(await self._listed())
            for group, specs in tuple(self._waiting.items()):
                for spec, binding in zip(specs, await self._apply(group, specs), strict=True):
                    listener.rebound(spec.id, binding)
                del self._waiting[group]

    async def remove_own(self) -> None:
        await self._set_filters([])
        theirs = {placed.row.number for placed in self.placed.values() if not placed.is_ours}
        if numbers := {placed.row.number for placed in self.placed.values()} - theirs:
            await self._engine.ask(f"bc {' '.join(map(str, sorted(numbers)))}", MarkerKind.DO)

    async def _listed(self) -> dict[int, BreakpointRow]:
        rows = parsers.breakpoints(await self._engine.ask("bl"))
        self._parents = {row.number: row.parent for row in rows if row.parent is not None}
        return {row.number: row for row in rows if row.parent is None}

    def _follow(self, rows: dict[int, BreakpointRow]) -> None:
        listener, external = self._listener, self._listener.external_breakpoints
        for key, placed in tuple(self.placed.items()):
            old, row = placed.row, rows.get(placed.row.number)
            if row is None or (old.address and row.address and old.address != row.address):
                del self.placed[key]
                external.removed(key)
                continue
            placed.row = row
            if row.enabled != old.enabled:
                external.switched(key, row.enabled)
            if row.is_resolved != old.is_resolved:
                listener.rebound(key, _binding(row))
        for number in sorted(rows.keys() - {placed.row.number for placed in self.placed.values()}):
            row, names = rows[number], self._names(rows[number])
            key = external.added(names, row.enabled)
            self.placed[key] = Placed(names[0], row, is_ours=False)
            if not row.is_resolved:
                listener.rebound(key, _UNRESOLVED)

    def _names(self, row: BreakpointRow) -> list[Location]:
        if row.access in ("r", "w") and row.address and row.size in (1, 2, 4, 8):
            access = Access.WRITE if row.access == "w" else Access.ANY
            return [Data.at(row.address, row.size, access)]
        path = self._paths.local_file(row.file) if row.file else None
        return [
            *([Line(path, row.line)] if path and row.line else []),
            *([Function(row.site)] if row.site else []),
            *([Address(row.address)] if row.address else []),
            Function(f"WinDbg's breakpoint {row.number}"),
        ]

    async def _apply(self, group: Group, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        if group is Exceptions:
            return await self._set_filters(specs)
        wanted = {spec.id: spec.location for spec in specs}
        external = self._listener.external_breakpoints
        for key, placed in tuple(self.placed.items()):
            # A breakpoint that is replaced keeps its id, but may change its place.
            if key in wanted:
                is_enabled = None if placed.is_ours and placed.location != wanted[key] else True
            elif placed.is_ours and group_of(placed.location) != group:
                continue
            else:
                is_enabled = external.is_enabled(key)
            if is_enabled is None:
                await self._withdraw(key, "bc")
                del self.placed[key]
            elif not is_enabled and placed.row.enabled:
                await self._withdraw(key, "bd")
        return [await self._place(spec) for spec in specs]

    async def _withdraw(self, key: int, command: str) -> None:
        number = self.placed[key].row.number
        if sum(placed.row.number == number for placed in self.placed.values()) == 1:
            await self._change(f"{command} {number}")

    async def _change(self, command: str) -> tuple[str, dict[int, BreakpointRow]]:
        """Run a command, and note its effect so that we do not take it for another client's."""
        answer, rows = await self._engine.ask(command, MarkerKind.DO), await self._listed()
        by_address = {row.address: row for row in rows.values() if row.address}
        for placed in self.placed.values():
            # A second breakpoint at an address takes the place of the first.
            old = placed.row
            placed.row = rows.get(old.number) or by_address.get(old.address or 0, old)
        return answer, rows

    async def _place(self, spec: BreakpointSpec) -> Binding:
        if spec.id not in self.placed:
            try:
                verb, target = await self._command(spec)
            except BusyError:
                raise
            except DebugError as error:
                return Binding(False, message=str(error))
            rows = await self._listed()
            # cdb keeps one breakpoint per address, so two of the session's there must share it.
            address = (
                parsers.evaluated(await self._engine.ask(f"? {target}")) if verb != "ba" else 0
            )
            same = (
                n
                for n, row in rows.items()
                if address and (row.address, row.access) == (address, "")
            )
            if (number := next(same, None)) is None:
                # The session's id is used if it is free, so that `bl` and the pane agree.
                taken = rows.keys() | self._parents.keys()
                number = max(spec.id, 0)  # A temporary breakpoint gets 0, which is no other's id.
                if number in taken:
                    number = max(taken) + 1
                answer, rows = await self._change(f"{verb}{number} {target}")
                if number not in rows:
                    return Binding(False, message=" ".join(answer.split()))
            self.placed[spec.id] = Placed(spec.location, rows[number])
        placed = self.placed[spec.id]
        placed.condition = spec.condition
        if not placed.row.enabled:
            await self._change(f"be {placed.row.number}")
        return _binding(placed.row)

    async def _command(self, spec: BreakpointSpec) -> tuple[str, str]:
        match spec.location:
            case Line(path, line):
                # The PDB has another machine's path, so only the file's name can match.
                return "bu", f"`{argument(path.name).replace('`', '')}:{line}`"
            case Function(name):
                is_plain = re.fullmatch(r"[\w!:+$]+", argument(name))
                if re.match(r"[a-fA-F][0-9a-fA-F]*(?:\+|$)", name):
                    # Without the `!`, cdb would read the name as a hex number.
                    return "bu", f"!{name}"
                return "bu", name if is_plain else f'@!"{name}"'
            case Address(address):
                return "bp", f"{address:#x}"
            case Data(expression, access) if spec.frame:
                variables, thread_frame = self._variables, thread_frame_of(spec.frame)
                address = await variables.address_of(f"&({expression})", thread_frame)
                size = (await variables.evaluate(f"sizeof({expression})", thread_frame)).value
                if access is Access.READ or size.removeprefix("0x") not in ["1", "2", "4", "8"]:
                    raise DebugError(
                        "the processor watches 1, 2, 4 or 8 bytes, with watch: or access:"
                    )
                return "ba", f"{'w' if access is Access.WRITE else 'r'}{size[-1]} {address:#x}"
        raise DebugError("it names data in a stopped program; set it again at a stop")

    async def _set_filters(self, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        names = [spec.location.filter for spec in specs if isinstance(spec.location, Exceptions)]
        wanted = _FILTERS.keys() & names
        for name in sorted(wanted ^ self._filters):
            await self._engine.ask(
                f"{'sxe' if name in wanted else _FILTERS[name]} {name}", MarkerKind.DO
            )
        self._filters = wanted
        choices = f"cdb's filters are {', '.join(_FILTERS)}"
        return [Binding(name in wanted, message=choices) for name in names]


def _binding(row: BreakpointRow) -> Binding:
    return Binding(True, row.line) if row.is_resolved else _UNRESOLVED
