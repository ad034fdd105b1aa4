"""WinDbg's MASM expressions: numbers are hex, and a name stands for its address."""

import itertools
import operator
import re
from collections.abc import Callable

from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import DebugError
from dbgtui.session.inspection import symbols
from dbgtui.session.windbg import registers
from dbgtui.session.windbg.client import WinDbgClient, if_known

_WRAP = 1 << 64
_MAX_DEPTH = 50
_TOKEN = re.compile(
    r"@?\$?(?:\w*!(?!=))?[\w`$]+(?:::~?[\w$]+|\.[A-Za-z_]\w*)*|\.|>>>|<<|>>|[=!<>]=|\S"
)
_LENGTH = re.compile(r"[lL](?:[?-]\s*|\s+|(?=[(@\d])|(?=[a-fA-F][0-9a-fA-F`]*\b))")
_SHORT_HEX_WORD = re.compile(r"[a-fA-F][0-9a-fA-F]{0,4}\b(?![`!])")
_SOURCE_EXPRESSION = re.compile(r"@@(?:c\+\+)?\(")
_RADIXES = {"0x": 16, "0n": 10, "0t": 8, "0y": 2}
_READERS = {"by": 1, "wo": 2, "dwo": 4, "qwo": 8, "poi": None}


def signed(value: int) -> int:
    return value - _WRAP if value >= _WRAP // 2 else value


def _divide(left: int, right: int) -> int:
    if right == 0:
        raise DebugError("The expression divides by zero; correct it.")
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_UNARY: dict[str, Callable[[int], int]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "not": operator.not_,
    "hi": lambda value: value >> 16 & 0xFFFF,
    "low": lambda value: value & 0xFFFF,
}
_BINARY: list[dict[str, Callable[[int, int], int]]] = [
    dict.fromkeys(("or", "|"), operator.or_),
    dict.fromkeys(("xor", "^"), operator.xor),
    dict.fromkeys(("and", "&"), operator.and_),
    {
        **dict.fromkeys(("=", "=="), operator.eq),
        "!=": operator.ne,
        "<": operator.lt,
        ">": operator.gt,
        "<=": operator.le,
        ">=": operator.ge,
    },
    {
        "<<": lambda left, right: left << right % 64,
        ">>": lambda left, right: left % _WRAP >> right % 64,
        ">>>": lambda left, right: left >> right % 64,
    },
    {"+": operator.add, "-": operator.sub},
    {
        "*": operator.mul,
        "/": _divide,
        **dict.fromkeys(("mod", "%"), lambda left, right: left - _divide(left, right) * right),
    },
]
"""The levels of operators go from the loosest binding to the tightest."""


def number(text: str) -> int | None:
    digits = text.lower().replace("`", "")
    radix = _RADIXES.get(digits[:2])
    digits = digits[2:] if radix else digits.removesuffix("h") if digits[:1].isdigit() else digits
    if not re.fullmatch(r"[0-9a-f]{1,64}", digits):
        return None
    try:
        value = int(digits, radix or 16)
    except ValueError:
        return None
    if value >= _WRAP:
        raise DebugError(f"Overflow error at '{text}'; a number has at most 64 bits.")
    return value


class Reader:
    """Takes expressions from the front of a command's arguments, one after another."""

    def __init__(self, client: WinDbgClient, text: str) -> None:
        self._client = client
        self._depth = 0
        self.rest = text.strip()

    def finish(self) -> None:
        if self.rest:
            raise DebugError(f"Syntax error at '{self.rest}'; .help shows each command's form.")

    async def only(self) -> int:
        value = await self.value()
        self.finish()
        return value

    async def span(self, unit: int, default_count: int | None) -> tuple[int, int]:
        """Read `START`, `START END` or `START LCOUNT`, and return the start and the count."""
        start = await self.address()
        if length := _LENGTH.match(self.rest):
            self.rest = self.rest[length.end() :]
            count = await self.value()
            return (start - count * unit if "-" in length[0] else start) % _WRAP, count
        if not self.rest and default_count:
            return start, default_count
        end = await self.value()
        if end < start:
            raise DebugError("Range error: it ends before it starts; write a count as L10.")
        return start, (end - start) // unit + 1

    async def address(self) -> int:
        await self._prefer_name()
        return await self.value()

    async def _prefer_name(self) -> None:
        """Read a word such as `acc` as a name if there is one. As hex it is too low an address."""
        word = self.rest.lstrip("( ")
        if (short := _SHORT_HEX_WORD.match(word)) and await self._address_of(f"!{short[0]}"):
            self.rest = f"{self.rest.removesuffix(word)}!{word}"

    async def value(self, level: int = 0) -> int:
        if level == len(_BINARY):
            return await self._operand() % _WRAP
        left = await self.value(level + 1)
        while combine := _BINARY[level].get(self._peek().lower()):
            self._take()
            left = combine(signed(left), signed(await self.value(level + 1))) % _WRAP
        return left

    def _peek(self) -> str:
        token = _TOKEN.match(self.rest)
        return token[0] if token else ""

    def _take(self) -> str:
        token = self._peek()
        if not token:
            raise DebugError("Syntax error: a value is missing; .help shows each command's form.")
        self.rest = self.rest[len(token) :].lstrip()
        return token

    async def _operand(self) -> int:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise DebugError("The expression is nested too deeply; simplify it.")
        if source := _SOURCE_EXPRESSION.match(self.rest):
            self._depth -= 1
            return await self._source_value(source.end())
        token = self._take()
        if token == "(":
            value = await self.value()
            if self._peek() != ")":
                raise DebugError(f"Syntax error at '{self.rest}'; close the parenthesis.")
            self._take()
        elif token.lower() in _UNARY:
            value = _UNARY[token.lower()](await self._operand())
        elif token.lower() in _READERS:
            await self._prefer_name()
            value = await self._read(await self._operand() % _WRAP, _READERS[token.lower()])
        else:
            value = await self._atom(token)
        self._depth -= 1
        return value

    async def _source_value(self, start: int) -> int:
        """Evaluate `@@c++(…)`, whose inner text begins at `start`."""
        depths = itertools.accumulate((char == "(") - (char == ")") for char in self.rest)
        end = next((n for n, depth in enumerate(depths) if n >= start and not depth), None)
        if end is None:
            raise DebugError(f"Syntax error at '{self.rest}'; close the parenthesis.")
        expression, self.rest = self.rest[start:end], self.rest[end + 1 :].lstrip()
        text = (await self._client.evaluate(expression)).variable.value
        if re.fullmatch(r"'.+'|true|false", text):
            text = (await self._client.evaluate(f"({expression}) + 0")).variable.value
        digits = re.match(r"(?:\(.*?\) )?(0x[0-9a-fA-F]+|-?[0-9]+)(?![.\w])", text)
        if digits is None:
            raise DebugError(f"{expression} is {text}, no whole number; use ?? for it.")
        return int(digits[1], 0)

    async def _read(self, address: int, size: int | None) -> int:
        size = size or await self._client.pointer_size()
        data = await self._client.read(address, size)
        if len(data) < size:
            raise DebugError(f"Memory access error at {address:#x}; check the address.")
        return int.from_bytes(data, "little")

    async def _atom(self, token: str) -> int:
        client = self._client
        if (literal := number(token)) is not None:
            return literal
        if not re.match(r"[\w.!$]|@[\w$]", token):
            raise DebugError(f"Syntax error at '{token}{self.rest}'; for C, use ?? instead.")
        if token.lower().removeprefix("@") == "$ptrsize":
            return await client.pointer_size()
        if token.lower().removeprefix("@") == "$ra":
            return (await client.frame(1)).frame.address or 0
        if token == "." or token[0] in "@$":
            return (await registers.named(client, "$ip" if token == "." else token)).value
        if (address := await self._address_of(token)) is None:
            raise DebugError(f"Couldn't resolve error at '{token}'; look with x, or use ??.")
        return address

    async def _address_of(self, token: str) -> int | None:
        client, at = self._client, await self._client.viewpoint()
        if not client.offers(capabilities.READ_MEMORY):
            return None
        owner, bang, name = token.rpartition("!")
        if not bang:
            size = await client.pointer_size()
            if register := registers.find(name, await if_known(client.registers(), {}), size):
                return register.value
            for module in await if_known(client.modules(name), []):
                return module.start
        if not owner and (address := await if_known(symbols.address_of(at, name), None)):
            return address
        for module in await client.modules(owner or "*") if symbols.are_known(at) else ():
            for symbol in await symbols.matching(at, name, module):
                return symbol.address
        # LLDB's list of symbols lacks a PDB's variables, which only an expression can find.
        address = await if_known(symbols.address_of(at, name), None) if owner else None
        container = await client.module_at(address) if address else None
        return address if container and container in await client.modules(owner) else None


async def address_in(client: WinDbgClient, text: str) -> int:
    reader = Reader(client, text)
    address = await reader.address()
    reader.finish()
    return address


async def evaluate(client: WinDbgClient, text: str) -> int:
    return await Reader(client, text).only()
