"""An interpreter's threads, their frames, and each frame's variables."""

import contextlib
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.backends.mixed.cpython.layouts import Layout
from dbgtui.backends.mixed.cpython.line_tables import line_at
from dbgtui.backends.mixed.cpython.memory import Memory, UnreadableError
from dbgtui.backends.mixed.cpython.objects import Objects

_EARLIER_THREAD, _LATER_THREAD = 0, 8
_IS_ENTRY_IN_3_11 = 68
_OWNED_BY_C = 3
"""From 3.12 on, a frame with this owner or a higher one only marks a call from C."""
_TAGS = 3
"""3.14 keeps flags in the low bits of a frame's pointers."""
_NAMES, _KINDS = 96, 104
_IS_IN_CELL = 0xC0
_OLD_NAMES = {72: False, 88: True, 80: True}
"""Before 3.11, a code object has three tuples of names, and two of them are of cells."""
_MOST_LINKS = 20_000


@dataclass(frozen=True)
class PythonFrame:
    address: int
    function: str
    filename: str
    line: int
    identity: int
    """The identity is the `id` of the frame object, which exists once the engine has seen it."""


class RemoteInterpreter:
    def __init__(self, memory: Memory, layout: Layout, thread_state: int, main_thread: int) -> None:
        """`thread_state` is the address of a thread state that lasts, and leads to the others."""
        self.objects = Objects(memory, layout)
        self._memory = memory
        self._layout = layout
        self._known_state = thread_state
        # A thread's ident points to the C library's record, which has the system's id somewhere.
        self._id_offset = memory.read(main_thread, 1024).find(struct.pack("i", memory.pid))

    def _chain(self, address: int, link: int) -> Iterator[int]:
        for _ in range(_MOST_LINKS):
            if not address:
                return
            yield address
            address = self._memory.word(address + link)

    def _thread_states(self) -> dict[int, int]:
        *_, first = self._chain(self._known_state, _EARLIER_THREAD)
        states = self._chain(first, _LATER_THREAD)
        return {self._memory.word(state + self._layout.thread_id): state for state in states}

    def threads(self) -> dict[int, int]:
        """Return Python's ident for each thread, by the operating system's id."""
        with contextlib.suppress(UnreadableError):
            idents = filter(None, self._thread_states())
            return {self._memory.number("i", ident + self._id_offset): ident for ident in idents}
        return {}

    def evaluations(self, ident: int) -> list[list[PythonFrame]]:
        """Return a thread's frames, innermost first, in a list for each run of Python's loop."""
        layout, lists = self._layout, list[list[PythonFrame]]([[]])
        # The stack ends where its memory has been overwritten.
        with contextlib.suppress(UnreadableError, KeyError):
            top = self._thread_states()[ident]
            for offset in layout.current_frame:
                top = self._memory.word(top + offset)
            for address in self._chain(top, layout.previous):
                is_mark = self._is_mark(address)
                if not is_mark:
                    lists[-1].append(self._frame_at(address))
                if is_mark or self._was_called_from_c(address):
                    lists.append([])
        return lists if lists[-1] else lists[:-1]

    def _is_mark(self, frame: int) -> bool:
        has_marks = self._layout.version >= (3, 12)
        return has_marks and self._memory.number("B", frame + self._layout.owner) >= _OWNED_BY_C

    def _was_called_from_c(self, frame: int) -> bool:
        if self._layout.version == (3, 11):
            return bool(self._memory.number("B", frame + _IS_ENTRY_IN_3_11))
        return self._layout.version < (3, 11)

    def _code_of(self, frame: int) -> int:
        return self._memory.word(frame + self._layout.code) & ~_TAGS

    def _frame_at(self, address: int) -> PythonFrame:
        memory, layout, code = self._memory, self._layout, self._code_of(address)
        if layout.version >= (3, 11):
            offset = memory.word(address + layout.instruction) - code - layout.bytecode
            identity = memory.word(address + layout.frame_object)
        else:
            unit = 2 if layout.version == (3, 10) else 1
            offset, identity = memory.number("i", address + layout.instruction) * unit, address
        table = self.objects.bytes_of(memory.word(code + layout.line_table))
        return PythonFrame(
            address,
            self.objects.string(memory.word(code + layout.name)),
            self.objects.string(memory.word(code + layout.filename)),
            line_at(table, memory.number("i", code + layout.first_line), offset, layout.version),
            identity,
        )

    def globals_of(self, frame: PythonFrame) -> dict[str, int]:
        entries = self.objects.entries(self._memory.word(frame.address + self._layout.globals))
        return {self.objects.string(key): value for key, value in entries}

    def locals_of(self, frame: PythonFrame) -> dict[str, int]:
        names = self._local_names(self._code_of(frame.address))
        slots = self._memory.words(frame.address + self._layout.locals, len(names))
        values = {}
        for (name, is_in_cell), slot in zip(names, slots, strict=True):
            value = slot & ~_TAGS
            if value and is_in_cell and self.objects.built_in_type(value) == "cell":
                value = self.objects.content_of_cell(value)
            if value:
                values[self.objects.string(name)] = value
        return (self.globals_of(frame) if frame.function == "<module>" else {}) | values

    def _local_names(self, code: int) -> list[tuple[int, bool]]:
        items, word = self.objects.items, self._memory.word
        if self._layout.version < (3, 11):
            return [
                (name, cell) for at, cell in _OLD_NAMES.items() for name in items(word(code + at))
            ]
        kinds = self.objects.bytes_of(word(code + _KINDS))
        names = items(word(code + _NAMES))
        return [(name, bool(kind & _IS_IN_CELL)) for name, kind in zip(names, kinds, strict=False)]
