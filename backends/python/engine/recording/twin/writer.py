"""The writer, which can log whatever a probe meets. The probes' shortcuts fall back on it."""

from __future__ import annotations

from _thread import RLock
from collections.abc import Callable
from mmap import mmap
from sys import exc_info, getrefcount, version_info
from types import FrameType, MethodType
from typing import Any

from ...base.errors import describe_bug, is_our_bug
from .. import layout
from ..layout import BUILTIN, DIRECT, INDIRECT, INT, METHOD, OBJECT
from .calls import Call, Calls, Function, link_to
from .description import Description
from .entries import Entries, RingClosed, pack, pack_mark
from .objects import Class
from .uses import Use, use_of
from .values import AGAIN, PLAIN, Values, is_of_module

_LENT, _WILL_CHANGE = use_of(layout.IS_LENT), use_of(layout.WILL_CHANGE)
_WANTED_IF_LENT = (layout.TUPLE, layout.TYPE, layout.MODULE, layout.FUNCTION, layout.C_FUNCTION)
_LOWEST, _HIGHEST = -(1 << 63), (1 << 63) - 1


class Writer:
    """A process has one writer. Its methods that log are called with its lock held."""

    __slots__ = (
        "_after_gap",
        "calls",
        "entries",
        "environment",
        "is_on",
        "lock",
        "values",
        "write",
    )

    entries: Entries
    environment: dict[str, str]
    values: Values

    def __init__(self) -> None:
        self.calls = Calls()
        self.lock = RLock()
        self.is_on, self._after_gap = False, 0
        self.write: Callable[[bytes], int] = len
        """A shortcut writes through this, with no lock. It raises a ValueError if the ring is
        full."""

    def open_ring(self, ring: mmap | None, host: int) -> None:
        """Start writing to a ring, or stop if it is None. A forked process opens its own ring, and
        goes on with the calls that are running."""
        self.lock = RLock()  # Another thread may have held it at a fork.
        self.is_on = ring is not None
        if ring is None:
            self.calls.running.clear()
            self.write = len  # A function that had an only call goes on writing, to no effect.
            return
        self.entries = Entries(ring, host)
        self.values, self.write = Values(self.entries, self.calls, self.environment), ring.write
        for call in list(self.calls.running.values()):
            call.looked = call.lending_began = 0

    def guarded(
        self, log: Callable[..., None], first: object, second: object, third: object
    ) -> None:
        """Call a `log_` method with the lock held. Each has three arguments, since `*` is slow.

        A fault of ours ends the recording, and only a signal's handler may raise into the program.
        """
        try:
            with self.lock:
                if self.is_on:
                    log(first, second, third)
        except RingClosed:
            self.open_ring(None, 0)
        except RecursionError:
            if version_info < (3, 10):
                raise  # Before 3.10, Python aborts a program that recurses on after this error.
        except Exception as error:
            if not is_our_bug(error):
                raise
            with self.lock:
                self._log_fault(error)
            self.open_ring(None, 0)

    def _log_fault(self, error: Exception) -> None:
        try:
            self.log_text(layout.FAULT, describe_bug(error).encode(), layout.DECLARED)
        except RingClosed:
            return

    def log_text(self, site: int, data: bytes, subject: int) -> None:
        self.entries.write(pack(site << 8 | layout.TEXT, subject, self.entries.add_text(data)))

    def log_gap(self, *_: None) -> None:
        if self.entries.ring.tell() != self._after_gap:
            self.entries.write(pack_mark(layout.GAP << 8 | layout.MARK, 0))
            self._after_gap = self.entries.ring.tell()

    def log_variable(self, frame: FrameType, name: str, holder: tuple[Any, ...]) -> None:
        call, values = self.calls.at(frame), self.values
        if not call:
            return
        values.began = values.looked = values.clock
        tag, payload = values.encode(holder[0], AGAIN, 1) if holder else (layout.MARK, 0)
        name_tag, place = values.encode(name, PLAIN, 1)
        if name:
            self.entries.write(
                pack(layout.ASSIGNED_NAME << 8 | name_tag, call.number, place)
                + pack(layout.ASSIGNED << 8 | tag, call.number, payload)
            )

    def log_values(
        self, probe: Description, call: Call, given: Any, is_direct: bool = True
    ) -> None:
        """Log a probe's values, and then the word that it ends with."""
        values, number, data, due = self.values, call.number, b"", None
        began = values.clock
        for index, word, use in probe.targets:
            own = type(given[index])
            if own is int and _LOWEST <= given[index] <= _HIGHEST:
                if use.logs_scalars:
                    data += pack(word + INT, number, given[index])
                continue
            kind = values.class_of(own)
            if kind.is_scalar:
                if use.logs_scalars:
                    tag, payload = values.encode(given[index], use, 0)
                    data += pack(word + tag, number, payload)
                continue
            if use.holds_cells:
                for cell in given[index].__closure__:
                    data += pack(word + layout.CELL, number, id(cell))
                continue
            if use.is_callee:
                call.recorded_callees &= ~use.bit_of_nesting
                if call.recorded_callees & (around := use.bit_of_nesting - 1) == around:
                    call.lending_began = values.clock
            elif use.is_lent and call.recorded_callees & use.bit_of_nesting:
                use = use.if_passed
            elif not is_direct:
                use = use.if_indirect
            if use.only_sometimes and not self._is_wanted(use, given[index], kind):
                continue
            if data:  # A copy must not come before the values that stand in front of its object.
                self.entries.write(data)
            values.began, values.looked, values.statement = began, call.looked, probe.site
            values.lending_began = call.lending_began
            if not kind.has_numbers:
                data = self._unnumbered_entries(call, word, use, given[index], kind)
                continue
            if use.is_constructed:
                self._note_construction(call, id(given[index]))
            holders = getrefcount(given[index]) - 2
            known = values.sight(given[index], kind, use, holders)
            data = pack(word + OBJECT, number, known.payload)
            if use.is_callee and known.is_recorded:
                call.recorded_callees |= use.bit_of_nesting
            elif use.has_changed and known.has_changed_often(known.length):
                due = index
            elif use.only_if_lent and not use.has_changed and known.copied <= began:
                data = b""  # The object was too large to be copied again.
        if due is not None:
            self.entries.write(data)
            data = b""
            values.encode(given[due], PLAIN, 1)
        if values.clock != began:
            call.looked = values.clock
        self.entries.write(data + pack_mark(probe.then, number) if probe.then else data)
        if probe.ends_call:
            self.end(probe.function, call)

    def _note_construction(self, call: Call, address: int) -> None:
        known = self.values.objects.get(address)
        if not (known and known.is_constructed):
            call.constructed = address

    def _is_wanted(self, use: Use, value: Any, kind: Class) -> bool:
        if use.only_if_filling:
            return bool(kind.is_filling)
        if use.only_if_lent and use.has_changed:
            return kind.is_table
        if kind.is_table:
            return use.only_changeable or (use.only_if_lent and use.looks_again)
        if use.only_changeable:
            return kind.shape <= layout.DEQUE or (use.is_lent and kind.shape in _WANTED_IF_LENT)
        known = self.values.objects.get(id(value))
        return kind.is_changeable and known is not None and known.is_lent

    def _unnumbered_entries(
        self, call: Call, word: int, use: Use, value: Any, kind: Class
    ) -> bytes:
        """Return the entries for a value that is no scalar and gets no number. A method's receiver
        is logged too, if the method is called, or is written in C and is lent.

        The receiver counts as lent, unless the method is recorded or dbgtui knows what it does, as
        for all methods of built-in containers but `sort`.
        """
        values, site, receivers_use = self.values, layout.RECEIVER, _LENT
        tag, payload = values.encode_unnumbered(value, kind, 0)
        own = pack(word + tag, call.number, payload)
        if tag == METHOD and use.is_callee:
            if self._is_recorded(value):
                call.recorded_callees |= use.bit_of_nesting
                site, receivers_use = layout.SELF, PLAIN
        elif (
            tag != BUILTIN
            or not (use.is_callee or use.is_lent)
            or len(kind.slots) < 2
            or is_of_module(value)
        ):
            return own
        elif use.is_callee:
            shape = values.class_of(type(value.__self__)).shape
            if layout.LIST <= shape <= layout.DEQUE and value.__name__ != "sort":
                receivers_use = _WILL_CHANGE
        holders = getrefcount(value.__self__) - 2
        tag, payload = values.encode(value.__self__, receivers_use, holders)
        return pack(site << 8 | tag, call.number, payload) + own

    def _is_recorded(self, method: Any) -> bool:
        while type(method) is MethodType:
            method = method.__func__
        known = self.values.objects.get(id(method))
        return known is not None and known.is_recorded

    def begin(self, function: Function, address: int, number: int, link: int) -> Call:
        """Note that a call runs in the frame at an address. This needs no lock."""
        try:
            call: Call | None = function.spare.pop()
        except IndexError:
            call = function.only_call = None
        call = call or Call()
        call.number, call.link, call.address = number, link, address
        call.mode = call.constructed = call.recorded_callees = call.lending_began = 0
        call.looked = self.values.clock
        self.calls.running[address], self.calls.numbers[address] = call, number
        return call

    def end(self, function: Function, call: Call) -> None:
        """Note that a call has ended. This needs no lock either."""
        if call.constructed and (known := self.values.objects.get(call.constructed)):
            self.values.clock += 1
            known.seen, known.is_constructed, known.is_handed = self.values.clock, False, True
        if call.mode:
            self.calls.opening.discard(call.number)
        if self.calls.running.pop(call.address, None):
            function.spare.append(call)

    def log_enter(self, probe: Description, frame: FrameType, given: Any) -> None:
        calls, opens = self.calls, bool(probe.mode & layout.OPENS_RECORDING)
        given_number = calls.take_number_given_to(frame) if probe.mode & layout.SUSPENDS else 0
        is_shut = calls.is_shut
        if is_shut and not (opens or (frame.f_back and calls.at(frame.f_back))):
            return
        caller, callers_frame, is_debuggers = calls.caller_of(frame)
        if is_debuggers:
            return
        if is_shut and opens:
            self.values.objects.clear()
            self.entries.write(pack_mark(layout.GAP << 8 | layout.MARK, 0))
        number = given_number or calls.new_number()
        if opens:
            calls.opening.add(number)
        is_direct = caller is not None and callers_frame is frame.f_back
        if not is_direct and (request := calls.current_request()):
            self.entries.write(pack(layout.SERVING << 8 | INT, 0, request | number << 32))
        call = self._log_start(probe, probe.function, frame, number, caller, is_direct)
        self.log_values(probe, call, given, is_direct or bool(given_number))

    def _log_start(
        self,
        probe: Description,
        function: Function,
        frame: FrameType,
        number: int,
        caller: Call | None,
        is_direct: bool,
    ) -> Call:
        link = link_to(caller)
        self.entries.write(
            pack(probe.site << 8 | (DIRECT if is_direct else INDIRECT), number, link)
        )
        call = self.begin(function, id(frame), number, link)
        call.mode, call.code = probe.mode, id(frame.f_code)
        return call

    def log_generate(self, probe: Description, maker: Call, given: Any) -> None:
        """Log the start of a generator expression's call, which has no statement to do that."""
        own = getattr(given[0], self.values.class_of(type(given[0])).slots[0])
        self._log_start(probe, Function(), own, self.calls.new_number(), maker, True)
        self.log_values(probe, maker, given)

    def log_go_on(self, probe: Description, frame: FrameType, given: Any) -> None:
        """Log the new caller of a generator that resumes, and of each coroutine that awaits it."""
        current: FrameType | None = frame
        call = self.calls.at(frame)
        while call and current and call.mode & layout.SUSPENDS:
            caller, current, _ = self.calls.caller_of(current)
            if (link := link_to(caller)) != call.link:
                call.link = link
                self.entries.write(pack(layout.RESUME << 8 | INDIRECT, call.number, link))
            call = caller
        self.log_values(probe, self.calls.running[id(frame)], given)

    def log_catch(self, call: Call, *_: None) -> None:
        self._log_exception(call, layout.CAUGHT, exc_info()[0])

    def log_raise(self, probe: Description, call: Call, given: Any) -> None:
        self._log_exception(call, layout.UNWIND, exc_info()[1])
        self.log_values(probe, call, given)

    def _log_exception(self, call: Call, site: int, value: object) -> None:
        """Log the line at which the exception that is being handled came up, and then a value."""
        link, values = exc_info()[2], self.values
        if link and id(link.tb_frame) == call.address and (link.tb_lineno or 0) > 0:
            self.entries.write(pack(layout.RAISED_AT << 8 | INT, call.number, link.tb_lineno))
        values.began = values.looked = values.clock
        tag, payload = values.encode(value, PLAIN, 1)
        self.entries.write(pack(site << 8 | tag, call.number, payload))
