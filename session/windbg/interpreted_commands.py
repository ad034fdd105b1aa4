"""The commands that are interpreted where Microsoft's engine is not at hand."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Move
from dbgtui.session.windbg import (
    breakpoints,
    code,
    crashes,
    memory,
    modules,
    running,
    stacks,
    values,
)
from dbgtui.session.windbg.client import WinDbgClient

Handler = Callable[[WinDbgClient, str], Awaitable[list[str]]]

_NAME = re.compile(r"\?\??|l[+-]t|lm|[.!]?[A-Za-z_]+")
_STACK = re.compile(r"[kK]([bcfnvLMpP]*)")
_THREADS = re.compile(r"~\s*([0-9]{1,9}|[*.#])?\s*(?:e\s+)?(.*)")


@dataclass(frozen=True)
class Row:
    """Commands that share one line of help, each with its handler."""

    handlers: dict[str, Handler]
    arguments: str
    help: str

    @property
    def usage(self) -> str:
        return f"{' '.join(self.handlers)} {self.arguments}".strip()


async def _for_threads(client: WinDbgClient, text: str) -> list[str]:
    match = _THREADS.fullmatch(f"~{text}")
    assert match, "every part of the pattern is optional"
    which, command = match[1] or "", match[2]
    if re.match(r"b[pua]\b", command):
        raise DebugError("A breakpoint for one thread needs the real engine; give it a condition.")
    threads = await stacks.threads_named(client, which or ("." if command else ""))
    if command == "s" and which != "*":
        return await stacks.switch_to(client, threads[0])
    lines = []
    for thread in threads:
        if which == "*" or not command:
            lines.append(await stacks.thread_line(client, thread))
        if command:
            handler, arguments = find(command)
            aside = client.aside(await client.session.inspector.viewpoint(thread, 0))
            lines += await handler(aside, arguments)
            if which == "*":
                lines.append("")
    return lines


async def _help(client: WinDbgClient, _: str) -> list[str]:
    return [f"{row.usage}\n    {row.help}" for row in ROWS]


async def _echo(client: WinDbgClient, text: str) -> list[str]:
    return [text.strip('"')]


def _variants(handler: Callable[..., Awaitable[list[str]]], **firsts: object) -> dict[str, Handler]:
    return {name: partial(handler, first) for name, first in firsts.items()}


# fmt: off
ROWS = [
    Row(dict.fromkeys(("g", "gh", "gn"), running.go), "[ADDRESS]", "Go, perhaps to a place"),
    Row(_variants(running.step, p=Move.OVER, t=Move.IN, gu=Move.OUT), "[COUNT]",
        "Step over, into or out; by instruction where there is no source"),
    Row(_variants(running.step_to, pc=running.CALL, pt=running.RETURN), "",
        "Step over instructions to the next call, or the next return"),
    Row({"l+t": partial(running.choose_steps, True), "l-t": partial(running.choose_steps, False)},
        "", "Step by line, or by instruction"),
    Row({".restart": running.restart}, "", "Start the program again"),
    Row(dict.fromkeys(("bp", "bu"), breakpoints.set_on_code),
        '[/w "CONDITION"] [ADDRESS|`FILE:LINE`] [PASSES]', "Set a breakpoint"),
    Row({"bm": breakpoints.set_on_matching}, '[/w "CONDITION"] [MODULE!]PATTERN',
        "Set a breakpoint on each symbol that matches"),
    Row({"ba": breakpoints.set_on_access}, '[/w "CONDITION"] r4|w4|e1 ADDRESS [PASSES]',
        "Break on any access, a write or execution; the size is 1, 2, 4 or 8"),
    Row({"bl": breakpoints.list_breakpoints}, "", "List the breakpoints"),
    Row(_variants(breakpoints.change, bc=None, bd=False, be=True), "1 2-4|*",
        "Clear, disable or enable breakpoints"),
    Row(_variants(stacks.show_stack, k="", kn="n", kp="p", kP="P", kc="c"), "[COUNT]",
        "Show the stack; p adds parameters, c leaves only names, and L drops the source"),
    Row({".frame": stacks.choose_frame}, "[/r] [NUMBER]", "Show or choose the current frame"),
    Row({"dv": values.show_locals}, "[/t] [/i] [/v] [PATTERN]",
        "Show the locals, with types, kinds or addresses"),
    Row({"~": _for_threads}, "[NUMBER|*|.|#][s|COMMAND]",
        "List the threads, switch to one, or run a command in each: ~1s, ~*k"),
    Row({"r": code.show_registers}, "[REGISTER[=VALUE], …]", "Show or set registers"),
    Row(_variants(memory.display, db=1, dw=2, dd=4, dq=8, dp=None), "[RANGE]",
        "Show bytes, words, double words, quad words or pointers"),
    Row({"dc": memory.display_with_characters}, "[RANGE]", "Show double words and characters"),
    Row({"dps": memory.display_pointers}, "[RANGE]", "Show pointers with their symbols"),
    Row(_variants(memory.display_string, da="a", du="u"), "[RANGE]",
        "Show an ASCII or UTF-16 string"),
    Row(_variants(memory.enter, eb="b", ew="w", ed="d", eq="q", ea="a", eu="u"), "ADDRESS VALUE…",
        "Write numbers, or a string in quotes"),
    Row({"s": memory.search}, "[-b|-w|-d|-q|-a|-u] RANGE PATTERN", "Search memory"),
    Row({"u": code.unassemble}, "[RANGE]", "Disassemble"),
    Row({"ub": code.unassemble_back}, "[ADDRESS [L COUNT]]",
        "Disassemble what comes before an address in its function"),
    Row({"uf": code.unassemble_function}, "[ADDRESS]", "Disassemble a function"),
    Row({"x": modules.examine}, "[MODULE!]PATTERN", "Find symbols, with * and ?"),
    Row({"ln": modules.nearest}, "[ADDRESS]", "Name the symbol at an address"),
    Row({"dt": values.show_type}, "[-rDEPTH] VARIABLE|TYPE [ADDRESS]",
        "Show a type's layout, or a value of it"),
    Row({"?": values.evaluate_masm}, "EXPRESSION", "Evaluate in MASM, where a name is its address"),
    Row({".formats": values.formats}, "EXPRESSION", "Show a number in several forms"),
    Row({"??": values.evaluate_source, "dx": values.query}, "EXPRESSION",
        "Evaluate in the program's language"),
    Row({"lm": modules.list_modules}, "[m PATTERN|a ADDRESS]", "List the modules"),
    Row({".lastevent": crashes.last_event}, "", "Tell why the program stopped"),
    Row({".exr": crashes.exception_record}, "-1", "Show the exception or the signal"),
    Row({".ecxr": crashes.exception_context}, "", "Go to the faulting thread's registers"),
    Row({"!analyze": crashes.analyze}, "-v", "Summarise the crash, in dbgtui's own way"),
    Row({".echo": _echo}, "TEXT", "Print the text"),
    Row({".help": _help}, "", "List these commands"),
]
# fmt: on

_HANDLERS = {name: handler for row in ROWS for name, handler in row.handlers.items()}


def find(command: str) -> tuple[Handler, str]:
    """Return the handler of one command, and the command's arguments."""
    match = _NAME.match(command)
    name = match[0] if match else command[0]
    arguments = command[len(name) :].strip()
    if stack := _STACK.fullmatch(name):
        return partial(stacks.show_stack, stack[1]), arguments
    if name.lower() in ("q", "qd", "qq"):
        raise DebugError("The session may be shared, so q does nothing; terminate the program.")
    if name.lower() in ("bp", "bu", "ba") and command[2:3].isdecimal():
        raise DebugError("Breakpoints get their numbers by themselves here; leave that out.")
    if name.lower() not in _HANDLERS:
        raise DebugError(
            f"{command.split()[0]} needs WinDbg's own engine (cdb or kd), if it is a command at "
            "all; .help lists those that work here."
        )
    return _HANDLERS[name.lower()], arguments
