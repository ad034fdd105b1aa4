"""Keeping every process of the program supplied with the table's breakpoints."""

import asyncio
import contextlib
import dataclasses
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from dbgtui.session.backend import capabilities
from dbgtui.session.backend.breakpoints import (
    Binding,
    BreakpointChanger,
    BreakpointSetter,
    BreakpointSpec,
)
from dbgtui.session.backend.capabilities import Capability
from dbgtui.session.backend.debuggee import Debuggee
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.tasks import Tasks
from dbgtui.session.breakpoints.breakpoint import (
    FOR_ANOTHER_PROGRAM,
    Breakpoint,
    TemporaryBreakpoint,
    relevance,
)
from dbgtui.session.breakpoints.breakpoint_table import BreakpointTable
from dbgtui.session.gate.activity import Gate
from dbgtui.session.source.locations import (
    Address,
    Data,
    Exceptions,
    Function,
    Group,
    Line,
    Location,
    group_of,
)
from dbgtui.session.source.suffixes import is_foreign

_CAPABILITY_OF_GROUP: dict[Group, Capability[Any]] = {
    Function: capabilities.FUNCTION_BREAKPOINTS,
    Address: capabilities.INSTRUCTION_BREAKPOINTS,
    Data: capabilities.DATA_BREAKPOINTS,
    Exceptions: capabilities.EXCEPTION_BREAKPOINTS,
}


class Installer:
    def __init__(self, table: BreakpointTable, gate: Gate) -> None:
        self._table = table
        self._gate = gate
        self._debuggees: list[Debuggee] = []
        self._sending = asyncio.Lock()
        self._tasks = Tasks()

    async def install(self, debuggee: Debuggee) -> None:
        """Give a new process every breakpoint, now and from now on."""
        troubles = {breakpoint: breakpoint.trouble for breakpoint in self._table}
        async with self._sending:
            self._debuggees.append(debuggee)
            own = (breakpoint for breakpoint in self._table.active() if breakpoint.is_for(debuggee))
            for group in {group_of(member.location) for member in own}:
                await self._send(debuggee, group)
        for breakpoint, before in troubles.items():
            is_pending = breakpoint.binding and breakpoint.binding.is_pending
            is_news = breakpoint.trouble not in ("", before)
            if is_news and not is_pending and not breakpoint.is_restored:
                self._gate.notice(self._table.describe(breakpoint))
        self._table.announce_change()

    def uninstall(self, debuggee: Debuggee) -> None:
        with contextlib.suppress(ValueError):
            self._debuggees.remove(debuggee)
        for breakpoint in self._table:
            # The most relevant binding is kept, so that the run's end can tell why there was no
            # hit.
            others = [
                binding for owner, binding in breakpoint.bindings.items() if owner is not debuggee
            ]
            own = breakpoint.bindings.get(debuggee)
            if own and any(relevance(binding) >= relevance(own) for binding in others):
                breakpoint.bindings.pop(debuggee, None)

    def forget_ended(self) -> None:
        """Drop what ended processes made of the breakpoints, while others live on."""
        for breakpoint in self._table:
            live = {
                debuggee: own
                for debuggee, own in breakpoint.bindings.items()
                if debuggee in self._debuggees
            }
            breakpoint.bindings = live
            if not any(binding.bound for binding in live.values()):
                breakpoint.spec = dataclasses.replace(breakpoint.spec, frame=None)

    def uninstall_all(self) -> None:
        self._debuggees.clear()

    def rebind(self, debuggee: Debuggee, breakpoint_id: int, binding: Binding) -> None:
        """Take a debugger's new answer for a breakpoint, as it gives after loading a library."""
        breakpoint = self._table.get(breakpoint_id)
        if breakpoint is None or isinstance(breakpoint, TemporaryBreakpoint):
            return
        before = breakpoint.trouble
        breakpoint.bindings[debuggee] = binding
        self._table.note_place(breakpoint)
        if binding.bound and breakpoint.trouble not in ("", before):
            self._gate.notice(self._table.describe(breakpoint))
        if breakpoint.trouble != before:
            self._table.announce_change()

    async def update(self, *changed: Breakpoint) -> None:
        """Tell every process that these breakpoints have changed, even if the caller is cancelled.

        The call also waits for earlier changes, so a move that follows cannot overtake them.
        """
        groups: dict[Group, list[Breakpoint]] = {}
        for breakpoint in changed:
            groups.setdefault(group_of(breakpoint.location), []).append(breakpoint)

        async def send_to_all() -> None:
            async with self._sending:
                for debuggee in tuple(self._debuggees):
                    changer = debuggee.capabilities.get(capabilities.CHANGE_BREAKPOINTS)
                    for group, members in groups.items():
                        if not any(member.is_for(debuggee) for member in members):
                            continue
                        if changer and group is not Exceptions:
                            await self._send_changes(debuggee, changer, members)
                        else:
                            await self._send(debuggee, group)
            self._table.announce_change()

        if changed:
            await self._tasks.finish(send_to_all())
        else:
            async with self._sending:
                pass

    async def _send(self, debuggee: Debuggee, group: Group) -> None:
        """Replace a whole group."""
        capability = _CAPABILITY_OF_GROUP.get(group, capabilities.LINE_BREAKPOINTS)

        async def replace(specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
            setter: BreakpointSetter = debuggee.capabilities.require(capability)
            return await setter.set(group, specs)

        in_group = (
            breakpoint
            for breakpoint in self._table.active()
            if group_of(breakpoint.location) == group
        )
        members = [member for member in in_group if member.is_for(debuggee)]
        await self._bind(debuggee, members, replace)
        if crowded := self._crowded_out(debuggee, members):
            await self._bind(
                debuggee, [member for member in members if member not in crowded], replace
            )

    async def _send_changes(
        self, debuggee: Debuggee, changer: BreakpointChanger, changed: list[Breakpoint]
    ) -> None:
        """Send the changed breakpoints, and any that lost its line to one and may now get it."""
        near = self._table.active_near({breakpoint.location for breakpoint in changed})
        members = [member for member in near if member.is_for(debuggee)]
        removed = {breakpoint.id for breakpoint in changed} - {member.id for member in members}
        await self._bind(debuggee, members, lambda specs: changer.change(specs, list(removed)))
        neighbours = self._table.active_near({member.location for member in members})
        if crowded := self._crowded_out(debuggee, neighbours):
            await self._bind(
                debuggee, [], lambda _: changer.change([], [member.id for member in crowded])
            )

    async def _bind(
        self,
        debuggee: Debuggee,
        members: list[Breakpoint],
        send: Callable[[Sequence[BreakpointSpec]], Awaitable[Sequence[Binding]]],
    ) -> None:
        try:
            bindings = await send([member.spec for member in members])
        except DebugError as error:
            bindings = [Binding(False, message=str(error))] * len(members)
        for member, binding in zip(members, bindings, strict=False):
            is_misplaced = _is_for_another(debuggee, member, binding)
            member.bindings[debuggee] = FOR_ANOTHER_PROGRAM if is_misplaced else binding
            self._table.note_place(member)

    def _crowded_out(self, debuggee: Debuggee, members: list[Breakpoint]) -> set[Breakpoint]:
        """Return the breakpoints that lose their line to another, since a line takes only one.

        A debugger may move a breakpoint, so this is known only once they are bound.
        """
        first_at_place: dict[Location, Breakpoint] = {}
        for member in members:
            first = first_at_place.setdefault(member.location, member)
            if first is not member and not isinstance(first, TemporaryBreakpoint):
                reason = f"it would land on the line of breakpoint {first.id}"
                member.bindings = {debuggee: Binding(False, message=reason)}
        return set(members) - set(first_at_place.values())


def _is_for_another(debuggee: Debuggee, breakpoint: Breakpoint, binding: Binding) -> bool:
    """Say whether a breakpoint was refused because its file is in another language.

    The debugger's own reason for such a refusal would only mislead.
    """
    place = breakpoint.spec.location
    if binding.bound or binding.is_pending or not isinstance(place, Line):
        return False
    return is_foreign(place.path, to_python=debuggee.language.is_python)
