"""The probes, and the writer behind them. A process has one writer, so its state is this module's.

`Probe` can log anything. Most values are small integers, so each subclass has a shortcut for one
common operation, which makes no further call and falls back on `_in_full`.
"""

from __future__ import annotations

from _operator import itemgetter
from _struct import Struct, unpack
from _struct import error as StructError  # type: ignore[attr-defined]
from _thread import RLock
from collections.abc import Callable, Sequence
from mmap import mmap
from sys import _getframe, exc_info, getrefcount, version_info
from types import FrameType, FunctionType
from typing import Any

from ...base.errors import describe_bug, drop_first_frame, is_our_bug
from .. import layout
from ..layout import BOOL, DIRECT, INT, IS_ARGUMENT, IS_CALLEE, LEAVE, MARK, NONE, OBJECT
from .calls import Call, Calls, Function
from .entries import Entries, RingClosed, pack
from .values import Values, is_of_module

Target = Any
"""A target is the pair of a value's site and its flags."""
PACKS_VALUES = True
"""Python code can count a value's references only if the value comes in a tuple."""
_ONLY_SOMETIMES = layout.ONLY_CHANGEABLE | layout.ONLY_IF_LENT | layout.ONLY_IF_FILLING
_NOT_FOR_SCALARS = _ONLY_SOMETIMES | layout.IS_SKIPPED
_NEED_CARE = _ONLY_SOMETIMES | layout.IS_LENT | layout.IS_CONSTRUCTED | IS_CALLEE
_SCALARS = set(map(id, (int, str, bool, float, bytes, type(None))))
_CHANGEABLE_IF_LENT = (layout.TYPE, layout.MODULE, layout.C_FUNCTION)
_NO_ROOM = (ValueError, StructError)
"""These errors say that the ring is full, or that an int is too large for an entry."""
_FRAMES_TOO_DEEP_TO_LOG = 8
_LEFT = LEAVE << 8 | MARK
_pack_two = Struct("<IIqII8x").pack
_pack_mark = Struct("<II8x").pack
_THREAD = -1 << 32
"""These bits of a link have the thread's number."""
_calls = Calls()
_claiming = RLock()
_running = _calls.running
_by_frame = _calls.by_frame
_entries: Entries
_values: Values
_write: Callable[[bytes], int] = len
_is_on = False
_reduced: Any = None


def prepare(
    is_gated: bool,
    debuggers_globals: Sequence[object],
    rerun_globals: object,
    reduced: object,
    helpers: object,
) -> None:
    """Set the probes up. Only the compiled ones need `helpers`, which this module imports."""
    global _reduced
    _calls.is_gated, _reduced = is_gated, reduced
    _calls.debuggers_globals = [id(namespace) for namespace in debuggers_globals]
    _calls.rerun_globals = id(rerun_globals)


def open_ring(ring: mmap | None, host: int) -> None:
    """Start writing to a ring, or stop if it is None. A forked process opens its own ring, and goes
    on with the calls that are running."""
    global _entries, _values, _write, _is_on, _claiming
    _claiming = RLock()  # Another thread may have held it at a fork.
    _is_on = ring is not None
    if ring is None:
        _running.clear()
        _write = len  # A function that had an only call goes on writing, to no effect.
        return
    _entries = Entries(ring, host)
    _values, _write = Values(_entries, _calls), ring.write
    for call in _by_frame.values():
        call.looked = 0


def log_text(site: int, data: bytes, subject: int = 0) -> None:
    word = site << 8 | layout.TEXT
    _guarded(lambda: _entries.write(pack(word, subject, _entries.add_text(data))))


def recorded_caller() -> tuple[int, FrameType | None] | None:
    """Return the nearest recorded call's number and frame, or None while nothing is recorded."""
    call, frame, is_debuggers = _calls.caller_of(_getframe(1))
    if not _is_on or is_debuggers or (_calls.is_gated and not _calls.open_count):
        return None
    return call.number if call else 0, frame


def follow_requests(current_request: Callable[[], int]) -> None:
    _calls.current_request = current_request


def around(original: Any, before: Any, /, *given: Any, **named: Any) -> Any:
    """Call a library's function for a tap. `before` may return a function for the outcome."""
    after = before(given, named)
    try:
        result = original(*given, **named)
    except BaseException as error:
        if after:
            after(None, error)
        drop_first_frame(error)
        raise
    if after:
        after(result, None)
    return result


def log_variable(frame: FrameType, name: str, holder: tuple[Any, ...]) -> None:
    """Log that the debugger has set a variable, or deleted it if `holder` is empty."""

    def log() -> None:
        if call := _calls.at(frame):
            _values.began = _values.looked = _values.clock
            tag, payload = _values.encode(holder[0], layout.LOOK_AGAIN, 1) if holder else (MARK, 0)
            name_tag, place = _values.encode(name, 0, 1)
            if not name:
                return
            _entries.write(
                pack(layout.ASSIGNED_NAME << 8 | name_tag, call.number, place)
                + pack(layout.ASSIGNED << 8 | tag, call.number, payload)
            )

    _guarded(log)


def call_number(frame: FrameType) -> int:
    return _by_frame[id(frame)].number if id(frame) in _by_frame else 0


def _guarded(action: Callable[..., object], *arguments: object) -> None:
    """Run an action that logs. A fault of ours ends the recording, and only the exception of a
    signal's handler reaches the program."""
    if not _is_on:
        return
    try:
        with _entries.lock:
            action(*arguments)
    except RingClosed:
        open_ring(None, 0)
    except RecursionError:
        if version_info < (3, 10):
            raise  # Before 3.10, Python aborts a program that recurses on after this error.
    except Exception as error:
        if not is_our_bug(error):
            raise
        if action is not _log_fault:
            _guarded(_log_fault, describe_bug(error))
        open_ring(None, 0)


def _log_fault(text: str) -> None:
    place = _entries.add_text(text.encode())
    _entries.write(pack(layout.FAULT << 8 | layout.TEXT, layout.DECLARED, place))


class Probe:
    """A constant of recorded code. `probe[values]` logs the values, and gives the first."""

    __slots__ = (
        *("operation", "site", "function", "function_site", "depth", "mode", "then", "targets"),
        "word",
    )

    def __init__(self, first: int, described: Sequence[int], function: Function) -> None:
        """`described` has the numbers that layout.py lists, and its sites count from `first`."""
        self.operation, site, _, depth, self.mode, then, _, *pairs = described
        self.site, self.function, self.depth = first + site, function, depth + 1
        self.then = then and then + (first << 8)
        self.targets = [(first + own, flags) for own, flags in zip(pairs[::2], pairs[1::2])]
        self.function_site = self.site if self.operation == layout.ENTER else 0
        self.word = self.targets[0][0] << 8 | INT if pairs else 0

    def __reduce__(self) -> Any:
        return _reduced[2 if self.operation != layout.ENTER and self.targets else 0]

    def __getitem__(self, values: Any) -> Any:
        return self._in_full(values)

    def _in_full(self, values: Any) -> Any:
        frame = _getframe(self.depth + 1)
        if id(frame) in _running:
            _guarded(_OPERATIONS[self.operation], self, frame, values)
        return values[0] if values else None


class _Raise(Probe):
    """The probe for an exception that leaves a call. A RecursionError may have been raised inside a
    probe, whose frames are then cut from the traceback."""

    __slots__ = ()

    def __getitem__(self, values: Any) -> None:
        try:
            kind, link = exc_info()[::2]
            for _ in range(_FRAMES_TOO_DEEP_TO_LOG if kind is RecursionError else 0):
                if not (link and (inner := link.tb_next)):
                    break
                # A call that has failed in its first probe has no line, and had not begun.
                if inner.tb_frame.f_code.co_filename == __file__ or (inner.tb_lineno or 0) <= 0:
                    link.tb_next = None
                link = inner
            self._in_full(values)
        except RecursionError:
            return  # The program's own exception is on its way, and must stay the one.


class _Statement(Probe):
    __slots__ = ()

    def __getitem__(self, _: Any) -> None:
        if call := self.function.only_call or _running.get(id(_getframe(self.depth))):
            try:
                _write(_pack_mark(self.then, call.number))
            except ValueError as error:
                _raise_if_a_signals(error)
                _guarded(_entries.write, _pack_mark(self.then, call.number))


class _Value(Probe):
    """A probe with a shortcut for one int, truth value or None."""

    __slots__ = ()

    def __getitem__(self, values: Any) -> Any:
        if type(values[0]) is int:
            word, payload = self.word, values[0]
        elif type(values[0]) is bool:
            word, payload = self.word + (BOOL - INT), values[0]
        elif values[0] is None:
            word, payload = self.word + (NONE - INT), 0
        else:
            return self._in_full(values)
        if call := self.function.only_call or _running.get(id(_getframe(self.depth))):
            try:
                if self.then:
                    _write(_pack_two(word, call.number, payload, self.then, call.number))
                else:
                    _write(pack(word, call.number, payload))
                return values[0]
            except _NO_ROOM as error:
                _raise_if_a_signals(error)
        return self._in_full(values)


class _Callee(Probe):
    """A probe with a shortcut for a known, recorded function that is passed no local objects."""

    __slots__ = ("bit", "passed")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.word += OBJECT - INT
        self.bit = _bit_of_nesting(self.targets[0][1])
        self.passed = tuple(range(1, len(self.targets)))

    def __getitem__(self, values: Any) -> Any:
        call = self.function.only_call or _running.get(id(_getframe(self.depth)))
        if (
            call
            and type(values[0]) is FunctionType
            and (known := _values.objects.get(id(values[0])))
        ):
            for index in self.passed:
                if type(values[index]) is not int:
                    return self._in_full(values)
            if (
                known.is_recorded
                and known.fingerprint == id(values[0].__code__)
                and known.epoch == _entries.epoch
            ):
                try:
                    _write(pack(self.word, call.number, known.number))
                    known.seen = call.looked = _values.clock = _values.clock + 1
                    call.recorded_callees |= self.bit
                    return values[0]
                except ValueError as error:
                    _raise_if_a_signals(error)
        return self._in_full(values)


class _Return(Probe):
    __slots__ = ()

    def __getitem__(self, values: Any) -> Any:
        function = self.function
        call = function.only_call or _running.get(id(_getframe(1)))
        if call and type(values[0]) is int and not (call.constructed or call.mode):
            try:
                _write(_pack_two(self.word, call.number, values[0], _LEFT, call.number))
                _running.pop(call.address, None)
                function.only_call = None
                return values[0]
            except _NO_ROOM as error:
                _raise_if_a_signals(error)
        return self._in_full(values)


class _Enter(Probe):
    """A probe with a shortcut for a plain function that a plain one calls with only integers."""

    __slots__ = ("arrange", "indexes", "pack_all", "words")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        count = len(self.targets)
        self.indexes = tuple(range(count))
        self.words = (
            self.site << 8 | DIRECT,
            self.then,
            *(site << 8 | INT for site, _ in self.targets),
        )
        # The fields are picked from the call's number, its link, the words and then the values.
        parameters = (field for n in range(count) for field in (4 + n, 0, 4 + count + n))
        self.arrange = itemgetter(2, 0, 1, *parameters, *((3, 0) if self.then else ()))
        self.pack_all = Struct("<" + "IIq" * (1 + count) + ("II8x" if self.then else "")).pack

    def __getitem__(self, values: Any) -> None:
        frame, function = _getframe(1), self.function
        address, caller = id(frame), _running.get(id(frame.f_back))
        call = None
        if caller and not (self.mode or caller.mode):
            for index in self.indexes:
                if type(values[index]) is not int:
                    break
            else:
                number, link = _calls.new_number(), caller.link & _THREAD | caller.number
                try:
                    _write(
                        self.pack_all(*self.arrange((number, link, *self.words, *(values or ()))))
                    )
                except _NO_ROOM as error:
                    _raise_if_a_signals(error)
                else:
                    call = Call(number, 0, 0, _values.clock)
                    _by_frame[address] = _running[address] = call
                    call.address, call.link = address, link
        if not call:
            _running.pop(address, None)
            _guarded(_log_enter, self, frame, values)
            call = _running.get(address)
        if not function.has_had_several:
            with _claiming:
                # Another thread skips the lock once the flag is set, so the flag is set last.
                is_only = call and not (function.only_call or function.has_had_several)
                function.only_call = call if is_only else None
                function.has_had_several = not is_only


def _raise_if_a_signals(error: Exception) -> None:
    """Raise an error again if it comes from a signal's handler, as its deeper traceback shows."""
    if error.__traceback__ and error.__traceback__.tb_next:
        raise error


def new_probes(first: int, description: bytes, opening: list[int]) -> list[Probe]:
    """Make a file's probes. `opening` has the indexes of those whose calls open the recording."""
    numbers, start = unpack(f"{len(description) // 4}I", description), 0
    functions: dict[int, Function] = {}
    probes = []
    while start < len(numbers):
        end = start + layout.FIRST_TARGET + 2 * numbers[start + layout.VALUE_COUNT]
        described, start = numbers[start:end], end
        function = functions.setdefault(described[layout.FUNCTION_SITE], Function())
        probes.append(_class_for(described)(first, described, function))
    for index in opening:
        probes[index].mode |= layout.OPENS_RECORDING
    return probes


def _class_for(described: Sequence[int]) -> type[Probe]:
    operation, flags = described[layout.OPERATION], described[layout.FIRST_TARGET + 1 :: 2]
    if operation == layout.RETURN and len(flags) == 1:
        return _Return
    if operation != layout.VALUES:
        return {layout.ENTER: _Enter, layout.RAISE: _Raise}.get(operation, Probe)
    if not flags:
        return _Statement
    if flags[0] & IS_CALLEE:
        return _Callee
    return _Value if len(flags) == 1 and not flags[0] & _NOT_FOR_SCALARS else Probe


def _log_values(probe: Probe, frame: FrameType, values: Any, is_direct: bool = True) -> None:
    call = _by_frame[id(frame)]
    began, due = _values.clock, None
    for index, (site, flags) in enumerate(probe.targets):
        if id(type(values[index])) in _SCALARS:
            if not flags & _NOT_FOR_SCALARS:
                tag, payload = _values.encode(values[index], 0, 0)
                _entries.write(pack(site << 8 | tag, call.number, payload))
        elif flags & layout.HOLDS_CELLS:
            for cell in values[index].__closure__:
                _entries.write(pack(site << 8 | layout.CELL, call.number, id(cell)))
        else:
            if not is_direct and flags & IS_ARGUMENT:
                flags ^= IS_ARGUMENT | layout.LOOK_AGAIN
            _values.began, _values.looked, _values.statement = began, call.looked, probe.site
            _values.is_due, holders = False, getrefcount(values[index]) - 2
            _log_value(call, site, flags, values[index], holders)
            due = index if _values.is_due else due
    if due is not None:
        _values.encode(values[due], 0, 1)
    if _values.clock != began:
        call.looked = _values.clock
    if probe.then:
        _entries.write(_pack_mark(probe.then, call.number))


def _log_value(call: Call, site: int, flags: int, value: Any, holders: int) -> None:
    if not flags & _NEED_CARE:
        tag, payload = _values.encode(value, flags, holders)
        _entries.write(pack(site << 8 | tag, call.number, payload))
        return
    if flags & layout.IS_LENT and call.recorded_callees & _bit_of_nesting(flags):
        flags ^= layout.IS_LENT | layout.IS_PASSED
    if flags & _ONLY_SOMETIMES and not _is_wanted(flags, value):
        return
    known = _values.objects.get(id(value))
    if flags & layout.IS_CONSTRUCTED and not (known and known.is_constructed):
        call.constructed = id(value)
    tag, payload = _values.encode(value, flags, holders)
    data = pack(site << 8 | tag, call.number, payload)
    is_looked_at_again = known and flags & layout.ONLY_IF_TABLE == layout.ONLY_IF_LENT
    if is_looked_at_again and _values.objects[id(value)].copied <= _values.began:
        return  # The object was too large to be copied again.
    if flags & IS_CALLEE:
        call.recorded_callees &= ~_bit_of_nesting(flags)
        if tag in (OBJECT, layout.METHOD) and _values.is_recorded:
            call.recorded_callees |= _bit_of_nesting(flags)
    if flags & IS_CALLEE and (tag == layout.METHOD or tag == layout.BUILTIN):
        data = _receiver_entry(call, value, tag, is_called=True) + data
    elif flags & layout.IS_LENT and tag == layout.BUILTIN:
        data = _receiver_entry(call, value, tag, is_called=False) + data
    _entries.write(data)


def _bit_of_nesting(flags: int) -> int:
    """Return the bit for a call's depth of nesting. A call too deep has none, so is unrecorded."""
    nesting = flags // layout.NESTING % (layout.DEEPEST_NESTING + 1)
    return 1 << nesting if nesting < layout.DEEPEST_NESTING else 0


def _is_wanted(flags: int, value: Any) -> bool:
    kind = _values.class_of(type(value))
    if flags & layout.ONLY_IF_FILLING:
        return bool(kind.is_filling)
    if flags & layout.ONLY_IF_TABLE == layout.ONLY_IF_TABLE:
        return bool(kind.shape == layout.TABLE)
    if kind.shape == layout.TABLE:
        is_changed = flags & layout.IF_LENT_OR_TABLE == layout.IF_LENT_OR_TABLE
        return is_changed or bool(flags & layout.ONLY_CHANGEABLE)
    if flags & layout.ONLY_CHANGEABLE:
        is_lent = flags & layout.IS_LENT and kind.shape in _CHANGEABLE_IF_LENT
        return bool(kind.shape <= layout.DEQUE or is_lent)
    known = _values.objects.get(id(value))
    return kind.is_changeable and known is not None and known.is_lent


def _receiver_entry(call: Call, method: Any, tag: int, *, is_called: bool) -> bytes:
    """Return the entry for a method's receiver. The receiver counts as lent, unless the method is
    recorded or dbgtui knows what it does, as for all methods of built-in containers but `sort`."""
    site, flags = layout.RECEIVER, layout.IS_LENT
    if tag == layout.METHOD:
        if _values.is_recorded:
            site, flags = layout.SELF, 0
    elif len(_values.class_of(type(method)).slots) < 2 or is_of_module(method):
        return b""
    elif is_called:
        shape = _values.class_of(type(method.__self__)).shape
        if layout.LIST <= shape <= layout.DEQUE and method.__name__ != "sort":
            flags = layout.WILL_CHANGE
    holder = (method.__self__,)
    holders = getrefcount(holder[0]) - 3
    tag, payload = _values.encode(holder[0], flags, holders)
    return pack(site << 8 | tag, call.number, payload)


def _log_enter(probe: Probe, frame: FrameType, values: Any) -> None:
    address, code = id(frame), id(frame.f_code)
    _by_frame.pop(address, None)
    unstarted = _calls.unstarted.pop(address, None)
    opens = probe.mode & layout.OPENS_RECORDING
    is_shut = _calls.is_gated and not _calls.open_count
    if is_shut and not (opens or (frame.f_back and _calls.at(frame.f_back))):
        return
    caller, callers_frame, is_debuggers = _calls.caller_of(frame)
    if is_debuggers:
        return
    if is_shut and opens:
        _values.objects.clear()
        _entries.write(pack(layout.GAP << 8 | MARK, 0, 0))
    _calls.open_count += bool(opens)
    is_paired = probe.mode & layout.SUSPENDS and unstarted and unstarted.code == code
    number = unstarted.number if unstarted and is_paired else _calls.new_number()
    call = Call(number, probe.mode, code, _values.clock)
    is_direct = caller is not None and callers_frame is frame.f_back
    if not is_direct and (request := _calls.current_request()):
        _entries.write(pack(layout.SERVING << 8 | INT, 0, request | number << 32))
    _begin(call, probe.site, address, caller, is_direct)
    _log_values(probe, frame, values, is_direct or bool(is_paired))


def _begin(call: Call, site: int, address: int, caller: Call | None, is_direct: bool) -> None:
    word = site << 8 | (DIRECT if is_direct else layout.INDIRECT)
    _entries.write(pack(word, call.number, _calls.link(call, caller)))
    _by_frame[address] = _running[address] = call
    call.address = address


def _log_generate(probe: Probe, frame: FrameType, values: Any) -> None:
    """Log the start of a generator expression's call, which has no statement to do that itself."""
    own = getattr(values[0], _values.class_of(type(values[0])).slots[0])
    call = Call(_calls.new_number(), probe.mode, id(own.f_code), _values.clock)
    _begin(call, probe.site, id(own), _by_frame[id(frame)], True)
    _log_values(probe, frame, values)


def _log_go_on(probe: Probe, frame: FrameType, values: Any) -> None:
    """Log the new caller of a generator that resumes, and of each coroutine that awaits it."""
    current: FrameType | None = frame
    call = _calls.at(frame)
    while call and current and call.mode & layout.SUSPENDS:
        caller, callers_frame, _ = _calls.caller_of(current)
        before = call.link
        if (link := _calls.link(call, caller)) != before:
            _entries.write(pack(layout.RESUME << 8 | layout.INDIRECT, call.number, link))
        call, current = caller, callers_frame
    _log_values(probe, frame, values)


def _log_end(probe: Probe, frame: FrameType, _: Any) -> None:
    call = _by_frame[id(frame)]
    del _running[id(frame)]
    probe.function.only_call = None
    _calls.open_count -= bool(call.mode & layout.OPENS_RECORDING)
    if known := _values.objects.get(call.constructed):
        _values.clock += 1
        known.seen, known.is_constructed, known.is_handed = _values.clock, False, True
    _entries.write(pack(_LEFT, call.number, 0))


def _log_return(probe: Probe, frame: FrameType, values: Any) -> None:
    _log_values(probe, frame, values)
    _log_end(probe, frame, values)


def _log_raise(probe: Probe, frame: FrameType, values: Any) -> None:
    _values.began = _values.looked = _values.clock
    _log_value(_by_frame[id(frame)], layout.UNWIND, 0, exc_info()[1], 1)
    _log_end(probe, frame, values)


_OPERATIONS = {
    layout.VALUES: _log_values,
    layout.RETURN: _log_return,
    layout.END: _log_end,
    layout.RAISE: _log_raise,
    layout.GO_ON: _log_go_on,
    layout.GENERATE: _log_generate,
}
