"""The probes' classes. Each logs its commonest case itself, and leaves the rest to the writer.

A call of a Python function costs about as much as writing an entry, so the shortcuts make few.
They name a value only as `values[0]`, since a variable would count as one of its holders.
"""

from __future__ import annotations

from _struct import error as StructError  # type: ignore[attr-defined]
from collections.abc import Sequence
from sys import _getframe, exc_info
from types import FunctionType
from typing import Any, ClassVar

from .. import layout
from ..layout import BOOL, DIRECT, INT, IS_UNGUARDED, NONE, OBJECT
from .calls import Call, link_to
from .description import Description
from .entries import pack, pack_mark, pack_with_mark, reraise_if_from_handler
from .uses import use_of
from .writer import Writer

_NO_ROOM = (ValueError, StructError)
"""These errors say that the ring is full, or that an int is too large for an entry."""
_FRAMES_TOO_DEEP_TO_LOG = 8
writer = Writer()
_running, _new_number = writer.calls.running, writer.calls.new_number


class Probe(Description):
    """A constant of recorded code. `probe[values]` logs the values, and gives the first."""

    __slots__ = ()
    reduced: ClassVar[Any] = None

    def __reduce__(self) -> Any:
        return self.reduced[2 if self.operation != layout.ENTER and self.targets else 0]

    def miss(self) -> Call | None:
        """Note a gap if an unrecorded call goes on while the function of `--record-in` waits."""
        if writer.calls.opening and self.operation == layout.VALUES:
            writer.guarded(writer.log_gap, None, None, None)
        return None

    def __getitem__(self, values: Any) -> Any:
        if (
            call := self.function.only_call
            or _running.get(id(_getframe(self.depth)))
            or self.miss()
        ):
            writer.guarded(writer.log_values, self, call, values)
        return values[0] if values else None


class _Generate(Probe):
    __slots__ = ()

    def __getitem__(self, values: Any) -> Any:
        if call := _running.get(id(_getframe(self.depth))):
            writer.guarded(writer.log_generate, self, call, values)
        return values[0]


class _GoOn(Probe):
    __slots__ = ()

    def __getitem__(self, values: Any) -> Any:
        if id(frame := _getframe(self.depth)) in _running:
            writer.guarded(writer.log_go_on, self, frame, values)
        return values[0] if values else None


class _Catch(Probe):
    __slots__ = ()

    def __getitem__(self, values: Any) -> None:
        if call := _running.get(id(_getframe(1))):
            writer.guarded(writer.log_catch, call, None, None)


class _Raise(Probe):
    """The probe for an exception that leaves a call. A RecursionError may have been raised inside a
    probe, whose frames are then cut from the traceback."""

    __slots__ = ()

    def __getitem__(self, values: Any) -> None:
        try:
            kind, link = exc_info()[::2]
            left = _FRAMES_TOO_DEEP_TO_LOG if kind is RecursionError else 0
            while left and link and (inner := link.tb_next):
                code = inner.tb_frame.f_code
                # A call that has failed in its first probe has no line, and had not begun.
                if code.co_filename == __file__ or (inner.tb_lineno or 0) <= 0:
                    link.tb_next = None
                # A lambda has no probe of this class, so its caller's does the work.
                link, left = inner, left - (code.co_name != "<lambda>")
            if call := _running.get(id(_getframe(1))):
                writer.guarded(writer.log_raise, self, call, values)
        except RecursionError:
            return  # The program's own exception is on its way, and must stay the one.


class _Statement(Probe):
    __slots__ = ()

    def __getitem__(self, values: Any) -> None:
        if (
            call := self.function.only_call
            or _running.get(id(_getframe(self.depth)))
            or self.miss()
        ):
            try:
                writer.write(pack_mark(self.then, call.number))
                return
            except ValueError as error:
                reraise_if_from_handler(error)
            writer.guarded(writer.log_values, self, call, values)


class _Value(Probe):
    """A probe with a shortcut for one int, truth value or None."""

    __slots__ = ()

    def __getitem__(self, values: Any) -> Any:
        if (
            call := self.function.only_call
            or _running.get(id(_getframe(self.depth)))
            or self.miss()
        ):
            kind = type(values[0])
            if kind is int:
                word, payload = self.word, values[0]
            elif kind is bool:
                word, payload = self.word + (BOOL - INT), values[0]
            elif values[0] is None:
                word, payload = self.word + (NONE - INT), 0
            else:
                writer.guarded(writer.log_values, self, call, values)
                return values[0]
            try:
                if self.then:
                    writer.write(pack_with_mark(word, call.number, payload, self.then, call.number))
                else:
                    writer.write(pack(word, call.number, payload))
                if self.ends_call:
                    writer.end(self.function, call)
                return values[0]
            except _NO_ROOM as error:
                reraise_if_from_handler(error)
            writer.guarded(writer.log_values, self, call, values)
        return values[0]


class _Callee(Probe):
    """A probe with a shortcut for a known, recorded function that is passed no local objects."""

    __slots__ = ("bit", "passed")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.word += OBJECT - INT
        self.bit = self.targets[0][2].bit_of_nesting
        self.passed = tuple(range(1, len(self.targets)))

    def __getitem__(self, values: Any) -> Any:
        call = self.function.only_call or _running.get(id(_getframe(self.depth))) or self.miss()
        if not call:
            return values[0]
        seen = writer.values
        known = type(values[0]) is FunctionType and seen.objects.get(id(values[0]))
        if known and known.is_recorded and known.fingerprint == id(values[0].__code__):
            for index in self.passed:
                if type(values[index]) is not int:
                    break
            else:
                try:
                    if known.epoch == writer.entries.epoch:
                        writer.write(pack(self.word, call.number, known.number))
                        known.seen = call.looked = seen.clock = seen.clock + 1
                        call.recorded_callees |= self.bit
                        return values[0]
                except ValueError as error:
                    reraise_if_from_handler(error)
        writer.guarded(writer.log_values, self, call, values)
        return values[0]


class _End(Probe):
    """The probe at a body's end. It may stand in a `finally`, and so run after its call's end."""

    __slots__ = ()

    def __getitem__(self, values: Any) -> None:
        if call := _running.get(id(_getframe(1))):
            writer.guarded(writer.log_values, self, call, values)


class _Enter(Probe):
    """A probe with a shortcut for a plain function that recorded code calls directly."""

    __slots__ = ()

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.function_site, self.word = self.site, self.site << 8 | DIRECT
        self.function.only_call = Call()
        self.function.spare.append(self.function.only_call)

    def __getitem__(self, values: Any) -> None:
        frame = _getframe(1)
        caller = _running.get(id(frame.f_back))
        if caller and not (self.mode or caller.mode & IS_UNGUARDED):
            number, link = _new_number(), link_to(caller)
            try:
                start, rest, are_all_ints = pack(self.word, number, link), b"", True
                for index, word, _ in self.targets:
                    if type(values[index]) is not int:
                        rest, are_all_ints = b"", False
                        break
                    rest += pack(word + INT, number, values[index])
                if are_all_ints and self.then:
                    rest += pack_mark(self.then, number)
                writer.write(start + rest)
            except _NO_ROOM as error:
                reraise_if_from_handler(error)
            else:
                call = writer.begin(self.function, id(frame), number, link)
                if not are_all_ints:
                    writer.guarded(writer.log_values, self, call, values)
                return
        _running.pop(id(frame), None)
        writer.calls.numbers.pop(id(frame), None)
        writer.guarded(writer.log_enter, self, frame, values)
        if id(frame) not in _running:
            self.function.only_call = None


def class_for(described: Sequence[int]) -> type[Probe]:
    operation, flags = described[layout.OPERATION], described[layout.FIRST_TARGET + 1 :: 2]
    if operation in _CLASSES:
        return _CLASSES[operation]
    if not flags:
        return _Statement
    if use_of(flags[0]).is_callee:
        return _Callee
    return _Value if len(flags) == 1 and use_of(flags[0]).logs_scalars else Probe


_CLASSES: dict[int, type[Probe]] = {
    layout.ENTER: _Enter,
    layout.END: _End,
    layout.RAISE: _Raise,
    layout.CATCH: _Catch,
    layout.GO_ON: _GoOn,
    layout.GENERATE: _Generate,
}
