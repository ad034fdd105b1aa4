"""Each of Windbg-MCP's tools as the line of WinDbg's language that it stands for.

Windbg-MCP takes every argument as a string. The docstring of each public function here is sent to
agents as a tool's description.
"""

import itertools
import re
from typing import Literal

from pydantic import Field

from dbgtui.mcp_bridge.tools.tool import Arguments
from dbgtui.session.base.errors import DebugError
from dbgtui.session.windbg.syntax import argument, quoted

_ADDRESS = "hex, a register such as @rsp, or module!symbol"
_COUNT = "decimal, or hex with 0x"
_FORMATS = {"byte": ("b", 1), "word": ("w", 2), "dword": ("d", 4), "qword": ("q", 8)}
_FORMATS |= {"ascii": ("a", 1), "unicode": ("u", 2)}


def _needed(text: str) -> str:
    if not text.strip():
        raise DebugError("An argument that is needed is empty; give it a value.")
    return argument(text)


def _operand(text: str) -> str:
    """Check an expression, and add parentheses so that it cannot run into what follows it."""
    text = _needed(text)
    depths = list(
        itertools.accumulate((character == "(") - (character == ")") for character in text)
    )
    if min(depths) < 0 or depths[-1]:
        raise DebugError(f"The parentheses in {text!r} do not match; correct them.")
    return text if re.fullmatch(r"[\w@$!`:.+]*[\w`.]", text) else f"({text})"


def _count(text: str, least: int = 1) -> int:
    match = re.fullmatch(r"(?:0n)?([0-9]{1,9})|0x([0-9a-f]{1,8})", text.strip().lower())
    count = match and (int(match[1]) if match[1] else int(match[2], 16))
    if count is None or count < least:
        raise DebugError(f"{text!r} is not a count from {least} up; write, say, 16 or 0x10.")
    return count


def _bytes(text: str) -> str:
    words = re.split(r"[\s,]+", re.sub(r"0[xX]|\\x", " ", text).strip(" ,"))
    if not all(re.fullmatch(r"[0-9a-fA-F]|(?:[0-9a-fA-F]{2})+", word) for word in words):
        raise DebugError(f"{text!r} is not bytes; write them in hex, like 90 90 cc.")
    return " ".join(f"{byte:#04x}" for word in words for byte in bytes.fromhex(word.zfill(2)))


class Exec(Arguments):
    command: str


def run(arguments: Exec) -> str:
    """Run any WinDbg command. Without cdb or kd, .help lists those that work."""
    return arguments.command


def go(_: Arguments) -> str:
    """Run to the next stop (g). If the target is running already, this only waits for it."""
    return "g"


def step_out(_: Arguments) -> str:
    """Run until the current function returns (gu)."""
    return "gu"


class Steps(Arguments):
    count: str = Field("1", description=_COUNT)


def step_into(arguments: Steps) -> str:
    """Step into calls (t)."""
    return f"t {_count(arguments.count):#x}"


def step_over(arguments: Steps) -> str:
    """Step over calls (p)."""
    return f"p {_count(arguments.count):#x}"


class At(Arguments):
    address: str = Field(description=_ADDRESS)


class NewBreakpoint(Arguments):
    address: str = Field(description=f"{_ADDRESS}, or `file.c:12`")
    condition: str = Field("", description="stop only when this C++ expression is true")


def bp_set(arguments: NewBreakpoint) -> str:
    """Set a breakpoint (bp)."""
    place, condition = _needed(arguments.address), argument(arguments.condition, may_quote=True)
    if re.fullmatch(r"[^`]+\.\w+:[0-9]+", place):
        place = f"`{place}`"
    return f"bp /w {quoted(condition)} {place}" if condition else f"bp {place}"


def bp_list(_: Arguments) -> str:
    """List the breakpoints (bl)."""
    return "bl"


class Breakpoints(Arguments):
    id: str = Field(description="as windbg_bp_list shows it, or * for all")


def bp_clear(arguments: Breakpoints) -> str:
    """Remove a breakpoint (bc)."""
    return f"bc {_needed(arguments.id)}"


def bp_enable(arguments: Breakpoints) -> str:
    """Enable a breakpoint (be)."""
    return f"be {_needed(arguments.id)}"


def bp_disable(arguments: Breakpoints) -> str:
    """Disable a breakpoint (bd)."""
    return f"bd {_needed(arguments.id)}"


class Read(At):
    size: str = Field("0x20", description=f"in bytes; {_COUNT}")
    format: Literal["byte", "word", "dword", "qword", "ascii", "unicode"] = "dword"


def mem_read(arguments: Read) -> str:
    """Read memory (db, dw, dd, dq, da, du)."""
    letter, unit = _FORMATS[arguments.format]
    return f"d{letter} {_operand(arguments.address)} L{-(-_count(arguments.size) // unit):#x}"


class Write(At):
    bytes: str = Field(description="in hex, like 90 90 cc")


def mem_write(arguments: Write) -> str:
    """Write bytes to memory (eb)."""
    return f"eb {_operand(arguments.address)} {_bytes(arguments.bytes)}"


class Search(Arguments):
    start: str = Field(description=_ADDRESS)
    end: str = Field(description="the last address, or a length such as L100")
    pattern: str = Field(description='bytes in hex, or "text" in double quotes')


def mem_search(arguments: Search) -> str:
    """Search memory (s)."""
    is_length = re.fullmatch(r"[lL]\??(?:0[xn])?[0-9a-fA-F]+", arguments.end)
    span = f"{_operand(arguments.start)} {arguments.end if is_length else _operand(arguments.end)}"
    if text := re.fullmatch(r'"(.+)"', arguments.pattern.strip()):
        return f"s -b {span} {_bytes(text[1].encode().hex())}"
    return f"s -b {span} {_bytes(arguments.pattern)}"


def _register(name: str) -> str:
    if not re.fullmatch(r"@?\$?\w+", name.strip()):
        raise DebugError(f"{name!r} is not a register's name; give one, such as rax.")
    return name.strip()


class ReadRegister(Arguments):
    reg: str = Field("", description="default: all")


def reg_read(arguments: ReadRegister) -> str:
    """Read the registers, or one of them (r)."""
    return f"r {_register(arguments.reg)}" if arguments.reg.strip() else "r"


class WriteRegister(Arguments):
    reg: str
    value: str = Field(description="hex, or decimal with 0n")


def reg_write(arguments: WriteRegister) -> str:
    """Set a register (r)."""
    name = _register(arguments.reg)
    return f"r {name}={_operand(arguments.value)}; r {name}"


class Disassemble(At):
    count: str = Field("8", description=f"instructions; {_COUNT}")


def disasm(arguments: Disassemble) -> str:
    """Disassemble (u)."""
    return f"u {_operand(arguments.address)} L{_count(arguments.count):#x}"


class Stack(Arguments):
    count: str = Field("20", description=f"frames; {_COUNT}")
    params: str = Field("true", description="true to show each frame's parameters")


def stack(arguments: Stack) -> str:
    """Show the call stack (kpn, kn). Its frame numbers are in hex."""
    wants_parameters = arguments.params.strip().lower() not in ("false", "0", "no", "")
    return f"{'kpn' if wants_parameters else 'kn'} {_count(arguments.count):#x}"


class InFrame(Arguments):
    frame: str = Field(description="in hex, as the stack shows it, like 0a; or 0n10")


def stack_frame(arguments: InFrame) -> str:
    """Choose a frame and show its variables (.frame, dv)."""
    text = arguments.frame.strip().lower()
    is_bare_hex = re.fullmatch(r"[0-9a-f]+", text)
    return f".frame {_count(f'0x{text}' if is_bare_hex else text, least=0):#x}; dv /t /i"


class Lookup(Arguments):
    pattern: str = Field(description="module!name, with * and ?")
    type: str = Field("function", description="`type` for a type; else all symbols are searched")


def sym_lookup(arguments: Lookup) -> str:
    """Find symbols (x); for `type`, show a type of that name (dt)."""
    return f"{'dt' if arguments.type == 'type' else 'x'} {_needed(arguments.pattern)}"


def sym_name(arguments: At) -> str:
    """Name the symbol at an address (ln)."""
    return f"ln {_operand(arguments.address)}"


class Typed(Arguments):
    type: str = Field(description="a type, or a variable")
    address: str = Field("", description=f"{_ADDRESS}; without one, a type's layout")
    depth: str = Field("1", description="levels of members")


def dt(arguments: Typed) -> str:
    """Show a type, or a value of it (dt)."""
    address = f" {_operand(arguments.address)}" if arguments.address.strip() else ""
    deeper = _count(arguments.depth, least=0)
    return f"dt {f'-r{deeper} ' if deeper else ''}{_needed(arguments.type)}{address}"


class Evaluate(Arguments):
    expression: str = Field(description="MASM, where a name is its address; for C++, start with ??")


def evaluate(arguments: Evaluate) -> str:
    """Evaluate an expression (? or ??)."""
    text = argument(arguments.expression, may_quote=True)
    is_source = text.startswith("??") or re.search(r'\[|->|"|\bsizeof\b|[\w)]\.[A-Za-z_]', text)
    return f"{'??' if is_source and '@@' not in text else '?'} {text.lstrip('? ') or _needed('')}"


def process_list(_: Arguments) -> str:
    """List a kernel's processes (!process 0 0). It needs kd."""
    return "!process 0 0"


def process_info(arguments: At) -> str:
    """Show one of a kernel's processes in full (!process). It needs kd."""
    return f"!process {_operand(arguments.address)} 7"


def module_list(_: Arguments) -> str:
    """List the loaded modules (lm)."""
    return "lm"


def status(_: Arguments) -> str:
    """Tell whether the target is running, or why it stopped (.lastevent)."""
    return ".lastevent"


def analyze(_: Arguments) -> str:
    """Analyse the crash (!analyze -v)."""
    return "!analyze -v"


def bugcheck(_: Arguments) -> str:
    """Show a kernel's bug check code and its arguments (.bugcheck). It needs kd."""
    return ".bugcheck"
