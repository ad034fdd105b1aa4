"""Parsers for what cdb prints, which do no I/O.

The parsers go by tokens, since columns differ among versions. They skip the lines that they do not
know, because warnings about symbols can come in the midst of any answer.
"""

import re
from dataclasses import dataclass

from dbgtui.session.backend.exception_record import ExceptionRecord
from dbgtui.session.base.model import Instruction, Module

ADDRESS = r"[0-9a-f]{8}(?:`?[0-9a-f]{8})?"
_SOURCE = r"\[(?P<file>[^\[\]]+(?:\[[^\[\]]*\][^\[\]]*)*) @ (?P<line>\d+)\]"
_ARCHITECTURE = r"(?:X86|x86|AMD64|ARM64EC|ARM64|ARM|CHPE)"
"""A stack has a column for the architecture when a process mixes two."""
_WARNING = re.compile(
    rf"\*\*\* (?:WARNING|ERROR): .*\n(?P<row>(?= *(?:[0-9a-f]{{2,}}[ `]|{_ARCHITECTURE} )))?"
)
_FRAME = re.compile(
    rf"""\s* (?:(?P<number>[0-9a-f]{{2,5}})\s+)? (?:{_ARCHITECTURE}\s+)?
    (?: \(Inline(?:[ ]Function)?\) \s+ [-`]+
      | (?P<first>{ADDRESS}) (?:\s+(?P<second>{ADDRESS})|(?=\s+:)) )
    (?: [\s:.]+ (?:{ADDRESS}|[-`]{{8,}})(?=[\s.]) )* [\s:]+
    (?P<site> 0x[0-9a-f`]+ | [^\s!:()]+ (?:!.+?|\+0x[0-9a-f`]+) )
    (?: \s+\((?:FPO|CONV|TrapFrame):?[ ].*?\) )* (?: \s+ (?-x:{_SOURCE}) )? \s*""",
    re.VERBOSE,
)
_OFFSET = re.compile(r"\+(?:0x)?[0-9a-f`]+$")
_REGISTER = re.compile(r"(?<!\S)([a-z][a-z0-9]{1,5})=([0-9a-f]{4,16})(?!\S)")
_BYTES = re.compile(rf"\s*({ADDRESS})  ((?:(?:[0-9a-f]{{2}}|\?\?)[ -]){{1,16}})")
_INSTRUCTION = re.compile(rf"\s*(?:\d+\s+)?({ADDRESS}) ((?:[0-9a-f]{{2}})+) +([a-z].*)")
_LABEL = re.compile(rf"(?P<symbol>[^\s!]+[!+].*?)(?: {_SOURCE})?:\s*")
_MODULE = re.compile(rf"({ADDRESS}) +({ADDRESS}) +(\S+)(?: +[A-Z#]+)? +\((.*?)\).*")
_THREAD = re.compile(r'[ .#]*(\d+) +Id: ([0-9a-f]+)\.([0-9a-f]+) Suspend: [^"]*(?:"(.*)")?\s*')
_BREAKPOINT = re.compile(
    rf"""\s* (?P<number>\d+) \s+ (?P<state>[ed]) \s*(?P<unresolved>u)? \s+
    (?: (?:Disable|Enable) \s+ Clear \s+ )? (?: u \s+ )?
    (?: (?P<address>{ADDRESS}) | <.*?> )? \s* (?-x:{_SOURCE})? \s*
    (?: (?P<access>[rwei]) \s+ (?P<size>\d) \s+ )?
    [0-9a-f]{{4,}} \s+ \([0-9a-f]{{4,}}\) \s+ (?: \d+:\S+ \s+ )?
    (?P<site> .*? ) (?: \s+ (?:/w\s+)? ".*" )? \s*""",
    re.VERBOSE,
)


def number(digits: str) -> int:
    return int(digits.replace("`", ""), 16)


def _matches(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    # A warning comes when cdb loads symbols, which may be halfway through a row.
    text = _WARNING.sub(lambda warning: "" if warning["row"] is None else "\n", f"{text}\n")
    return list(filter(None, map(pattern.fullmatch, text.splitlines())))


@dataclass(frozen=True)
class StackRow:
    number: int | None
    return_address: int | None
    """A function that was inlined has no return address."""
    site: str
    file: str
    line: int

    @property
    def function(self) -> str:
        """Return `module!name`. A frame without a name keeps its offset, to tell it from others."""
        return _OFFSET.sub("", self.site) if "!" in self.site else self.site


def stack(text: str) -> list[StackRow]:
    """Parse the answer to `.frame`, or to any form of `k`."""
    return [
        StackRow(
            number(row["number"]) if row["number"] else None,
            number(row["second"] or row["first"]) if row["first"] else None,
            row["site"],
            row["file"] or "",
            int(row["line"] or 0),
        )
        for row in _matches(_FRAME, text)
    ]


def registers(text: str) -> dict[str, str]:
    """Parse the answer to `r`. Each value stays in hex, as wide as cdb printed it."""
    return {name: f"0x{digits}" for name, digits in _REGISTER.findall(text)}


def program_counter(text: str) -> int | None:
    values = registers(text)
    return next((int(values[name], 16) for name in ("rip", "eip", "pc") if name in values), None)


def memory(text: str, address: int) -> bytes:
    """Parse the answer to `db`, from an address up to the first unreadable byte."""
    data = bytearray()
    for row in filter(None, map(_BYTES.match, text.splitlines())):
        if number(row[1]) != address + len(data):
            break
        readable, unreadable, _ = row[2].replace("-", " ").partition("??")
        data += bytes.fromhex(readable)
        if unreadable:
            break
    return bytes(data)


def instructions(text: str) -> list[Instruction]:
    """Parse the answer to `u`, without the code's bytes, which on ARM64 come as one number."""
    listing, symbol, line = [], "", None
    for row in text.splitlines():
        if match := _INSTRUCTION.fullmatch(row):
            listing.append(Instruction(number(match[1]), " ".join(match[3].split()), symbol, line))
            symbol = ""
        elif label := _LABEL.fullmatch(row):
            symbol, line = label["symbol"], int(label["line"]) if label["line"] else None
    return listing


def modules(text: str) -> list[Module]:
    """Parse the answer to `lm`, without the modules that are no longer loaded."""
    return [
        Module(row[3], "", number(row[1]), number(row[2]), row[4])
        for row in _matches(_MODULE, text.partition("Unloaded modules:")[0])
    ]


@dataclass(frozen=True)
class ThreadRow:
    number: int
    process_id: int
    thread_id: int
    name: str


def threads(text: str) -> list[ThreadRow]:
    """Parse the answer to `~` in user mode."""
    return [
        ThreadRow(int(row[1]), number(row[2]), number(row[3]), row[4] or "")
        for row in _matches(_THREAD, text)
    ]


def processors(text: str) -> int | None:
    """Return how many processors a kernel has, from the answer to `vertarget`."""
    match = re.search(r"Kernel Version .*? (?:MP \((\d+) procs\)|UP) ", text)
    return int(match[1] or 1) if match else None


@dataclass(frozen=True)
class BreakpointRow:
    number: int
    enabled: bool
    is_resolved: bool
    address: int | None
    site: str
    file: str = ""
    line: int | None = None
    access: str = ""
    size: int = 0
    parent: int | None = None
    """A function with several bodies gets a breakpoint at each, and one parent for them all."""


def breakpoints(text: str) -> list[BreakpointRow]:
    """Parse the answer to `bl`."""
    rows, parent, parent_column = [], None, 0
    for row in _matches(_BREAKPOINT, text):
        if row.end("number") <= parent_column:
            parent = None
        rows.append(
            BreakpointRow(
                int(row["number"]),
                row["state"] == "e",
                bool(row["address"]) or row["site"].startswith("{"),
                number(row["address"]) if row["address"] else None,
                row["site"][1:-1] if row["site"].startswith(("{", "(")) else row["site"],
                row["file"] or "",
                int(row["line"]) if row["line"] else None,
                row["access"] or "",
                int(row["size"] or 0),
                parent,
            )
        )
        if row["site"].startswith("{"):
            parent, parent_column = rows[-1].number, row.end("number")
    return rows


@dataclass(frozen=True)
class LastEvent:
    text: str = ""
    time: str = ""
    """The time and the text together tell one event from the next."""
    breakpoint: int | None = None
    exit_code: int | None = None
    exception_code: int | None = None

    @property
    def is_second_chance(self) -> bool:
        return "second chance" in self.text


def last_event(text: str) -> LastEvent:
    """Parse the answer to `.lastevent`."""
    event = re.search(r"Last event: (?:[0-9a-f]+\.[0-9a-f]+: )?(?!<no event>)(.*\S)", text)
    if event is None:
        return LastEvent()
    time = re.search(r"debugger time: (.*)", text)
    hit = re.match(r"Hit breakpoint (\d+)", event[1])
    ended = re.match(r"Exit process \S+, code ([0-9a-f]+)", event[1])
    thrown = re.search(r" - code ([0-9a-f]{8})", event[1])
    return LastEvent(
        event[1],
        time[1] if time else "",
        int(hit[1]) if hit else None,
        number(ended[1]) if ended else None,
        number(thrown[1]) if thrown else None,
    )


def exception_record(text: str) -> ExceptionRecord | None:
    """Parse the answer to `.exr`."""
    fields = dict(re.findall(rf"Exception(Address|Code|Flags): ({ADDRESS})", text))
    if len(fields) < 3:
        return None
    parameters = tuple(map(number, re.findall(rf"Parameter\[\d+\]: ({ADDRESS})", text)))
    code, address, flags = (number(fields[name]) for name in ("Code", "Address", "Flags"))
    return ExceptionRecord(code, address, flags, parameters)


def bug_check(text: str) -> str:
    """Return the answer to `.bugcheck` as one line, or nothing if the kernel has not crashed."""
    match = re.search(r"Bugcheck code ([0-9a-fA-F]+)\s+Arguments (.*\S)", text)
    return f"Bug check {number(match[1]):#x} ({match[2]})" if match and number(match[1]) else ""


def evaluated(text: str) -> int | None:
    """Parse the answer to `?`."""
    match = re.search(rf"Evaluate expression: -?\d+ = ({ADDRESS})", text)
    return number(match[1]) if match else None


def symbols(text: str) -> dict[str, int]:
    """Parse the answer to `x` into the address of each `module!name`."""
    rows = re.findall(
        rf"^(?:\w+ \w+ +)?({ADDRESS}) (?:[^!\n]* )?([^\s!]+![^\s(]+)(?: [=(]|$)", text, re.M
    )
    return {name: number(address) for address, name in reversed(rows)}
