"""Making the handlers that the rewriter adds leave a frame at the instruction that has raised.

An exception passes through such a handler, which has no line. The frame's `f_lineno` would then be
None, and code that reports errors fails on that. A `with` has the same problem, and Python solves
it by having RERAISE restore the instruction. No syntax asks for that, so the bytecode is changed.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from opcode import opmap
from types import CodeType
from typing import Any

_PLAIN_RERAISE = bytes([opmap.get("RERAISE", 0), 0])
_PUSHES_INSTRUCTION, _ONE_DEEPER = 1, 2
"""An entry of the exception table has this flag, and above it the depth of the stack."""
_BITS, _GOES_ON, _STARTS_ENTRY = 6, 0x40, 0x80


class _Entry:
    """A stretch of instructions, and the handler that an exception among them goes to."""

    def __init__(self, start: int, length: int, handler: int, stack: int) -> None:
        self.covered = range(start, start + length)
        self.handler = handler
        self.stack = stack


def keeping_raising_line(code: Any) -> Any:
    """Return the code, and all that is nested in it, with the added handlers changed."""
    if sys.version_info < (3, 10):
        return code
    data = bytearray(code.co_code)
    lines = [line for start, end, line in code.co_lines() for _ in range(start, end, 2)]
    without_line = {index for index, line in enumerate(lines) if line is None}
    reraises = [it for it in without_line if data[2 * it : 2 * it + 2] == _PLAIN_RERAISE]
    if sys.version_info < (3, 11):
        for index in reraises:
            data[2 * index + 1] = 1
        # A lambda that we have added may start on line -1, which `replace` refuses.
        changes = {"co_firstlineno": max(code.co_firstlineno, 0)}
    else:
        entries = list(_entries_of(code.co_exceptiontable))
        for index in reraises:
            own = _entries_of_handler(index, entries)
            starts_handler = own and data[2 * own[0].covered.start] == opmap["PUSH_EXC_INFO"]
            if starts_handler and all(without_line.issuperset(it.covered) for it in own):
                _push_instruction_for(own, entries)
                data[2 * index + 1] = 2  # The instruction lies below the earlier exception.
        table = b"".join(map(_encoded, entries))
        changes = {"co_exceptiontable": table, "co_stacksize": code.co_stacksize + 1}
    constants = (keeping_raising_line(it) if type(it) is CodeType else it for it in code.co_consts)
    return code.replace(co_code=bytes(data), co_consts=tuple(constants), **changes)


def _entries_of_handler(instruction: int, entries: list[_Entry]) -> list[_Entry]:
    """Return the entries that cover the handler around an instruction. They share one cleanup."""
    cleanup = next((entry.handler for entry in entries if instruction in entry.covered), None)
    return [entry for entry in entries if entry.handler == cleanup]


def _push_instruction_for(handler: list[_Entry], entries: list[_Entry]) -> None:
    for entry in entries:
        if entry.handler == handler[0].covered.start:
            entry.stack |= _PUSHES_INSTRUCTION
    for entry in handler:
        entry.stack += _ONE_DEEPER


def _entries_of(table: bytes) -> Iterator[_Entry]:
    """Read an exception table. Each number has six bits in a byte, the highest first."""
    numbers, number = [], 0
    for byte in table:
        number = number << _BITS | byte % _GOES_ON
        if not byte & _GOES_ON:
            numbers.append(number)
            number = 0
    return (_Entry(*numbers[first : first + 4]) for first in range(0, len(numbers), 4))


def _encoded(entry: _Entry) -> bytes:
    data = bytearray()
    for number in (entry.covered.start, len(entry.covered), entry.handler, entry.stack):
        shifts = range(max(number.bit_length() - 1, 0) // _BITS * _BITS, -1, -_BITS)
        data += bytes((number >> shift) % _GOES_ON | _GOES_ON * bool(shift) for shift in shifts)
    data[0] |= _STARTS_ENTRY
    return bytes(data)
