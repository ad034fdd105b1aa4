"""The functions that list a stack, and that read or change values in a frame."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

import gdb

from dbgtui.backends.dap.adapters.gdb.scripts.older import time_limit
from dbgtui.backends.dap.adapters.gdb.scripts.symbols import find_type
from dbgtui.backends.dap.adapters.gdb.scripts.values import Json, handles, referent, row

_COUNTED_FRAMES = 5_000
_REGISTER_SCOPE = "Registers"

last_stop: dict[str, Any] = {}


def select_frame(thread: int, index: int) -> Any:
    next(
        known for known in gdb.selected_inferior().threads() if known.global_num == thread
    ).switch()
    frame = next(itertools.islice(_frames(), index, None), None)
    if frame:
        frame.select()
    return frame


def _frames() -> Iterator[Any]:
    frame = gdb.newest_frame()
    with contextlib.suppress(gdb.error):  # A corrupt stack ends where it can no longer be read.
        while frame:
            yield frame
            frame = frame.older()


def _symbols(frame: Any, *, static: bool) -> Iterator[tuple[str, Any]]:
    try:
        block = frame.block()
    except RuntimeError:
        return
    blocks = [block.static_block, block.global_block] if static else [block]
    while not static and not blocks[-1].function and blocks[-1].superblock:
        blocks.append(blocks[-1].superblock)
    seen = set()
    for symbol in itertools.chain(*blocks):
        if (
            symbol.is_variable or symbol.is_argument
        ) and symbol.addr_class != gdb.SYMBOL_LOC_UNRESOLVED:
            name = symbol.print_name
            while name in seen:  # An outer variable that an inner one hides gets a prime.
                name += "′"
            seen.add(name)
            yield name, symbol


def _register(frame: Any, name: str) -> Json:
    value = frame.read_register(name)
    try:
        bits = 8 * value.type.sizeof
        number = int(value.format_string(format="x"), 16)
        return row(name, value, f"{number:#0{bits // 4 + 2}x}")[:4] + [False]  # noqa: RUF005
    except (gdb.error, ValueError):
        return row(name, value)


def vector_register(thread: int, index: int, name: str) -> Json:
    value = select_frame(thread, index).read_register(name)
    size = value.type.sizeof
    return [int(value[f"v{size}_int8"][index]) % 256 for index in range(size)]


def stack(thread: int, start: int, count: int) -> Json:
    select_frame(thread, 0)
    frames = list(itertools.islice(_frames(), start + count + _COUNTED_FRAMES))
    rows = []
    for index, frame in enumerate(frames[start : start + count], start):
        place = frame.find_sal()
        path = place.symtab.fullname() if place.symtab else gdb.solib_name(frame.pc())
        name = frame.name() or "??"
        rows.append([index, name, path or "", place.line if place.symtab else 0, frame.pc()])
    return [rows, len(frames)]


def scope(thread: int, index: int, name: str, start: int, count: int) -> Json:
    """Return a page of a scope's rows, their total, and the line that declares each local."""
    frame = select_frame(thread, index)
    if name == _REGISTER_SCOPE:
        names = [register.name for register in frame.architecture().registers("general")]
        return [
            [_register(frame, register) for register in names[start : start + count]],
            len(names),
            {},
        ]
    symbols = list(_symbols(frame, static=name == "Globals"))
    members = [(own, symbol.value(frame)) for own, symbol in symbols]
    here = frame.find_sal().symtab
    declared = {
        own: symbol.line
        for own, symbol in symbols
        # A macro's variable has its line in another file.
        if here and symbol.symtab and symbol.symtab.filename == here.filename
        if symbol.needs_frame and not symbol.is_argument and not own.startswith("_")
    }
    if name == "Locals" and index == 0 and "finish-value" in last_stop:
        members.append(("(return)", last_stop["finish-value"]))
    return [[row(*member) for member in members[start : start + count]], len(members), declared]


def evaluate(thread: int, index: int, expression: str) -> Json:
    select_frame(thread, index)
    with time_limit():
        value = gdb.parse_and_eval(expression)
    if value.type.code == gdb.TYPE_CODE_VOID:
        return row(expression, value, "")
    if value.type.sizeof <= 4096:
        value.fetch_lazy()  # Reading the value now makes a bad pointer an error.
    return row(expression, value)


def assign(thread: int, index: int, handle: int, expression: str) -> None:
    select_frame(thread, index)
    handles[handle].assign(gdb.parse_and_eval(expression))


def address(thread: int, index: int, expression: str) -> Json:
    select_frame(thread, index)
    value = referent(gdb.parse_and_eval(expression))
    is_pointer = value.type.strip_typedefs().code == gdb.TYPE_CODE_PTR
    return int(value if is_pointer or value.address is None else value.address) % 2**64


def value_at(thread: int, index: int, type_name: str, address: int) -> Json:
    select_frame(thread, index)
    pointer = gdb.Value(address).cast(find_type(type_name).pointer())
    return row(type_name, pointer.dereference())
