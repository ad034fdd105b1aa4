"""Python's objects in memory. Only the built-in types have a layout that can be relied on."""

import struct
from collections.abc import Sequence

from dbgtui.backends.mixed.cpython.layouts import Layout
from dbgtui.backends.mixed.cpython.memory import WORD, Memory, UnreadableError
from dbgtui.session.base.python_text import container_text, cut_text

_TYPE, _SIZE, _CONTENT = 8, 16, 24
_TYPE_NAME, _TYPE_FLAGS = 24, 168
_IS_HEAP_TYPE = 1 << 9
_STRING_STATE = _BYTES_CONTENT = _DICT_KEYS = 32
_DICT_VALUES = 40
_DIGIT_BITS = 30

_CONTAINERS = ("list", "tuple", "dict")
_SHOWN_ITEMS = 12
_SHOWN_CHARACTERS = 1_000
_MOST_DIGITS = 400
_LARGEST = 10_000_000


class Objects:
    def __init__(self, memory: Memory, layout: Layout) -> None:
        self._memory = memory
        self._layout = layout

    def type_name(self, address: int) -> str:
        name = self._memory.word(self._memory.word(address + _TYPE) + _TYPE_NAME)
        return self._memory.read(name, 80).partition(b"\0")[0].decode(errors="replace")

    def built_in_type(self, address: int) -> str:
        """Return a built-in type's name, or "" for a class, which may be called `list` too."""
        flags = self._memory.word(self._memory.word(address + _TYPE) + _TYPE_FLAGS)
        return "" if flags & _IS_HEAP_TYPE else self.type_name(address)

    def is_object(self, address: int) -> bool:
        """Return whether a pointer from C code, which may be anything, leads to an object."""
        try:
            kind = self._memory.word(address + _TYPE)
            return self.built_in_type(self._memory.word(kind + _TYPE)) == "type"
        except UnreadableError:
            return False

    def length(self, address: int) -> int:
        return self._memory.number("q", address + _SIZE)

    def _bounded(self, count: int) -> int:
        if not 0 <= count <= _LARGEST:
            raise UnreadableError
        return count

    def string(self, address: int, most: int = _LARGEST) -> str:
        state = self._memory.number("I", address + _STRING_STATE)
        width, is_compact, is_ascii = state >> 2 & 7, state >> 5 & 1, state >> 6 & 1
        if not is_compact or width not in (1, 2, 4):
            raise UnreadableError
        start = address + (self._layout.ascii_text if is_ascii else self._layout.other_text)
        data = self._memory.read(start, self._bounded(min(self.length(address), most)) * width)
        codes = struct.unpack(f"{len(data) // width}{' BH I'[width]}", data)
        return "".join(chr(min(code, 0x10FFFF)) for code in codes)

    def bytes_of(self, address: int, most: int = _LARGEST) -> bytes:
        count = self._bounded(min(self.length(address), most))
        return self._memory.read(address + _BYTES_CONTENT, count)

    def _integer(self, address: int) -> int | None:
        size = self.length(address)
        if self._layout.version >= (3, 12):
            size = (size >> 3) * (1 - (size & 3))
        if abs(size) > _MOST_DIGITS:
            return None
        digits = memoryview(self._memory.read(address + _CONTENT, 4 * abs(size))).cast("I")
        magnitude = sum(digit << _DIGIT_BITS * place for place, digit in enumerate(digits))
        return -magnitude if size < 0 else magnitude

    def content_of_cell(self, address: int) -> int:
        return self._memory.word(address + _SIZE)

    def items(self, address: int, start: int = 0, count: int = _LARGEST) -> list[int]:
        """Return the addresses of the items of a list or a tuple."""
        if self.built_in_type(address) == "list":
            first = self._memory.word(address + _CONTENT)
        else:
            first = address + self._layout.tuple_items
        count = self._bounded(max(0, min(count, self.length(address) - start)))
        return self._memory.words(first + start * WORD, count)

    def entries(self, address: int) -> list[tuple[int, int]]:
        """Return the addresses of a dictionary's keys and values."""
        memory = self._memory
        keys = memory.word(address + _DICT_KEYS)
        if self._layout.version >= (3, 11):
            index_bytes, has_hashes = (
                memory.read(keys + 9, 1)[0],
                memory.read(keys + 10, 1) == b"\0",
            )
            count, first = memory.word(keys + 24), keys + 32 + (1 << index_bytes)
        else:
            slots, has_hashes = memory.word(keys + 8), True
            width = 1 if slots <= 0xFF else 2 if slots <= 0xFFFF else 4
            count, first = memory.word(keys + 32), keys + 40 + slots * width
        stride = 3 if has_hashes else 2
        words = memory.words(first, self._bounded(count * stride))
        pairs = zip(words[stride - 2 :: stride], words[stride - 1 :: stride], strict=True)
        return [(key, value) for key, value in pairs if value]

    def has_members(self, address: int) -> bool:
        kind = self.built_in_type(address)
        # An instance's dictionary keeps its values apart, in a way that each version changes.
        is_split = kind == "dict" and self._memory.word(address + _DICT_VALUES)
        return kind in _CONTAINERS and not is_split

    def members(self, address: int, start: int, count: int) -> Sequence[tuple[str, int]]:
        if self.built_in_type(address) == "dict":
            entries = self.entries(address)[start : start + count]
            return [(f"[{self.text(key, 1)}]", value) for key, value in entries]
        return [(f"[{n}]", item) for n, item in enumerate(self.items(address, start, count), start)]

    def text(self, address: int, depth: int = 3) -> str:
        """Return the `repr` of a common built-in value, or else the type and the address."""
        if not address:
            return "<not set>"  # C code is still filling this item's container.
        match kind := self.built_in_type(address):
            case "NoneType":
                return "None"
            case "bool" | "int" if (number := self._integer(address)) is not None:
                return repr(bool(number) if kind == "bool" else number)
            case "float":
                return repr(struct.unpack("d", self._memory.read(address + _SIZE, 8))[0])
            case "str" | "bytes":
                read = self.string if kind == "str" else self.bytes_of
                missing = self.length(address) - _SHOWN_CHARACTERS
                return cut_text(repr(read(address, _SHOWN_CHARACTERS)), missing)
            case _ if self.has_members(address):
                return self._container_text(address, kind, depth)
        return f"<{self.type_name(address)} at {address:#x}>"

    def _container_text(self, address: int, kind: str, depth: int) -> str:
        texts = [
            (f"{name[1:-1]}: " if kind == "dict" else "") + self.text(value, depth - 1)
            for name, value in self.members(address, 0, _SHOWN_ITEMS if depth else 0)
        ]
        return container_text(kind, texts, self.length(address))
