"""What a code object says about its lines, calls and comprehensions."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator
from opcode import opname
from types import CodeType
from typing import Any

from .by_id import keep_until_freed

OPTIMIZED, GENERATOR, COROUTINE, ASYNC_GENERATOR = 0x1, 0x20, 0x80, 0x200
SUSPENDS = GENERATOR | COROUTINE | ASYNC_GENERATOR
COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_CALLS = ("CALL", "CALL_KW", "CALL_METHOD", "CALL_FUNCTION", "CALL_FUNCTION_KW", "CALL_FUNCTION_EX")
_known_lines: dict[int, tuple[frozenset[int], object]] = {}


def line_ranges(code: CodeType) -> Iterator[tuple[int, int, int | None]]:
    """Yield each run of bytecode as its first offset, its end and its line."""
    if sys.version_info >= (3, 10):
        yield from code.co_lines()
        return
    start, line, table = 0, code.co_firstlineno, code.co_lnotab
    for length, lines in zip(table[::2], table[1::2]):
        if length:
            yield start, start + length, line
        start, line = start + length, line + (lines - 256 if lines > 127 else lines)
    yield start, len(code.co_code), line


def lines_of(code: CodeType) -> frozenset[int]:
    """Return a code's lines. They are cached, since every step asks for those of a long module."""
    key = id(code)
    if key not in _known_lines:
        lines = frozenset(line for _, _, line in line_ranges(code) if line)
        keep_until_freed(_known_lines, code, lines)
    return _known_lines[key][0]


def variable_names(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames + code.co_cellvars + code.co_freevars


def line_at(code: CodeType, offset: int) -> int | None:
    return next((line for start, end, line in line_ranges(code) if start <= offset < end), None)


def nested_in(
    code: CodeType, outer: tuple[str, ...] = ()
) -> Iterator[tuple[CodeType, tuple[str, ...]]]:
    """Yield a code object and all those inside it, each with the names that lead to it."""
    yield code, outer
    if code.co_name.startswith("<generic parameters of "):
        outer = outer[:-1]  # Python wraps a generic definition in a scope that nobody names.
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from nested_in(constant, (*outer, constant.co_name))


def line_to_break_at(wanted: int, lines: Collection[int]) -> int | None:
    """Return the first line with code from `wanted` on, or else the last line with code."""
    if wanted in lines:
        return wanted
    return min((line for line in lines if line > wanted), default=max(lines, default=None))


def instruction_at(code: CodeType, offset: int) -> str:
    data = code.co_code
    return opname[data[offset]] if 0 <= offset < len(data) else ""


def _instructions(code: CodeType) -> Iterator[tuple[int, int | None, str, int]]:
    """Yield each instruction's offset, line, name and argument."""
    data, high = code.co_code, 0
    for start, end, line in line_ranges(code):
        for offset in range(start, end, 2):
            name, argument = opname[data[offset]], high | data[offset + 1]
            high = argument << 8 if name == "EXTENDED_ARG" else 0
            if name not in ("EXTENDED_ARG", "CACHE", "NOP"):
                yield offset, line, name, argument


def calls_on_line(code: CodeType, line: int) -> list[int]:
    """Return the offsets of the line's calls, in the order in which they are made."""
    calls = []
    is_operator = False  # The recorder writes `a.b += c` as a call of a constant.
    for offset, number, name, argument in _instructions(code):
        if number == line and name == "LOAD_CONST":
            is_operator |= type(code.co_consts[argument]) is type(id)
        elif number == line and name in _CALLS:
            calls.append(offset)
    return calls[:-1] if is_operator else calls


def has_calls(code: CodeType) -> bool:
    return any(
        name in _CALLS for inner, _ in nested_in(code) for _, _, name, _ in _instructions(inner)
    )


def first_line_of(code: CodeType) -> int:
    return min(lines_of(code) - {code.co_firstlineno}, default=code.co_firstlineno)


def plain_returns(code: CodeType) -> Iterator[tuple[int, str | None]]:
    """Yield each line that only returns a local or None, with the local's name if it has one."""
    by_line: dict[int | None, list[tuple[str, int]]] = {}
    for _, line, name, argument in _instructions(code):
        by_line.setdefault(line, []).append((name, argument))
    for line, ((first, argument), *rest) in by_line.items():
        if line and (first == "RETURN_CONST" or [name for name, _ in rest] == ["RETURN_VALUE"]):
            if first.startswith("LOAD_FAST") and first.count("LOAD") == 1:
                yield line, code.co_varnames[argument]
            elif first.endswith("_CONST") and code.co_consts[argument] is None:
                yield line, None


def start_of_instruction(code: CodeType, offset: int) -> int:
    """During a call, `f_lasti` may point into the cache that follows the instruction."""
    while instruction_at(code, offset) == "CACHE":
        offset -= 2
    return offset


def comprehension_around(code: Any, offset: int) -> int | None:
    """Return the first line of the outermost comprehension around an offset, if there is one.

    From Python 3.12 a comprehension has no frame of its own. Its bytecode starts by putting its
    variables aside, with an instruction that has the position of the whole comprehension.
    """
    if sys.version_info < (3, 12):
        return None
    data, positions = code.co_code, list(code.co_positions())
    line, _, column, _ = positions[offset // 2]
    for start in range(0, offset, 2):
        if opname[data[start]] == "LOAD_FAST_AND_CLEAR":
            first, last, left, right = positions[start // 2]
            if None not in (line, column, left) and (first, left) <= (line, column) < (last, right):
                return int(first)
    return None


def is_first_entry(code: CodeType, offset: int) -> bool:
    """Return whether a trace function's `call` starts a frame, or only resumes a generator."""
    if sys.version_info >= (3, 11):
        return instruction_at(code, offset) == "RESUME" and code.co_code[offset + 1] == 0
    return offset < 0


def way_out(code: CodeType, offset: int) -> str:
    """Return what a trace function's `return` event means: "return", "yield" or "unwind"."""
    name = instruction_at(code, offset)
    if name == "RETURN_VALUE":
        return "return"
    # Until 3.11 an await steps back by one instruction, so that resuming runs it again.
    if name == "YIELD_VALUE" or instruction_at(code, offset + 2) == "YIELD_FROM":
        return "yield"
    return "unwind"


def imported_names(code: CodeType) -> set[str]:
    """Return the names that import statements bind in the code of a module or a class."""
    data, names, argument, is_imported = code.co_code, set(), 0, False
    for opcode, low_byte in zip(data[::2], data[1::2]):
        name, argument = opname[opcode], argument << 8 | low_byte
        if name == "EXTENDED_ARG":
            continue
        if is_imported and name == "STORE_NAME":
            names.add(code.co_names[argument])
        is_imported, argument = name in ("IMPORT_NAME", "IMPORT_FROM"), 0
    return names
