"""Reading what cdb prints. No I/O.

All go by tokens, since columns differ among versions, and pass over the lines that they do not
know: warnings about symbols come in the midst of anything.
"""

import re
from dataclasses import dataclass

from dbgtui.session.backend.exception_record import ExceptionRecord
from dbgtui.session.base.model import Instruction, Module

ADDRESS = r"[0-9a-f]{8}(?:`?[0-9a-f]{8})?"
_SOURCE = r"\[(?P<file>[^\[\]]+(?:\[[^\[\]]*\][^\[\]]*)*) @ (?P<line>\d+)\]"
_ARCHITECTURE = r"(?:X86|x86|AMD64|ARM64EC|ARM64|ARM|CHPE)"
"""A column of its own where a process mixes two."""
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
    """None for a function that was inlined."""
    site: str
    file: str
    line: int

    @property
    def function(self) -> str:
        """`module!name`. Without a name, the offset is all that tells one from another."""
        return _OFFSET.sub("", self.site) if "!" in self.site else self.site


def stack(text: str) -> list[StackRow]:
    """`k` and its kin, and `.frame`."""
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
    """`r`: each value in hex, as wide as it came."""
    return {name: f"0x{digits}" for name, digits in _REGISTER.findall(text)}


def program_counter(text: str) -> int | None:
    values = registers(text)
    return next((int(values[name], 16) for name in ("rip", "eip", "pc") if name in values), None)


def memory(text: str, address: int) -> bytes:
    """`db`: the bytes from an address on, as far as they could be read."""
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
    """`u`. The bytes of an ARM64 instruction come as one number, so they are left out."""
    listing, symbol, line = [], "", None
    for row in text.splitlines():
        if match := _INSTRUCTION.fullmatch(row):
            listing.append(Instruction(number(match[1]), " ".join(match[3].split()), symbol, line))
            symbol = ""
        elif label := _LABEL.fullmatch(row):
            symbol, line = label["symbol"], int(label["line"]) if label["line"] else None
    return listing


def modules(text: str) -> list[Module]:
    """`lm`, without the modules that are no longer loaded."""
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
    """`~`, in user mode."""
    return [
        ThreadRow(int(row[1]), number(row[2]), number(row[3]), row[4] or "")
        for row in _matches(_THREAD, text)
    ]


def processors(text: str) -> int | None:
    """`vertarget`, for a kernel."""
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
    """A function with several bodies has one breakpoint that stands for one at each."""


def breakpoints(text: str) -> list[BreakpointRow]:
    """`bl`."""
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
    """With the text, this tells one event from the next."""
    breakpoint: int | None = None
    exit_code: int | None = None
    exception_code: int | None = None

    @property
    def is_second_chance(self) -> bool:
        return "second chance" in self.text


def last_event(text: str) -> LastEvent:
    """`.lastevent`."""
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
    """`.exr`."""
    fields = dict(re.findall(rf"Exception(Address|Code|Flags): ({ADDRESS})", text))
    if len(fields) < 3:
        return None
    parameters = tuple(map(number, re.findall(rf"Parameter\[\d+\]: ({ADDRESS})", text)))
    code, address, flags = (number(fields[name]) for name in ("Code", "Address", "Flags"))
    return ExceptionRecord(code, address, flags, parameters)


def bug_check(text: str) -> str:
    """`.bugcheck`, as one line; empty if the kernel has not crashed."""
    match = re.search(r"Bugcheck code ([0-9a-fA-F]+)\s+Arguments (.*\S)", text)
    return f"Bug check {number(match[1]):#x} ({match[2]})" if match and number(match[1]) else ""


def evaluated(text: str) -> int | None:
    """`?`."""
    match = re.search(rf"Evaluate expression: -?\d+ = ({ADDRESS})", text)
    return number(match[1]) if match else None


def symbols(text: str) -> dict[str, int]:
    """`x`: the address of each `module!name`."""
    rows = re.findall(
        rf"^(?:\w+ \w+ +)?({ADDRESS}) (?:[^!\n]* )?([^\s!]+![^\s(]+)(?: [=(]|$)", text, re.M
    )
    return {name: number(address) for address, name in reversed(rows)}
