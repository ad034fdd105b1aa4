"""The names that registers and their parts go by, and how `r` lays them out."""

import re
import struct
from dataclasses import dataclass

from dbgtui.session.base.errors import DebugError
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.windbg.client import WinDbgClient

_ALIASES = {
    "$ip": ("rip", "eip", "pc"),
    "$csp": ("rsp", "esp", "sp"),
    "$retreg": ("rax", "eax", "x0"),
    "efl": ("rflags", "eflags"),
    "fp": ("x29",),
    "lr": ("x30",),
    "psr": ("cpsr",),
}
_PARTS = [
    # A row has a name's pattern, the whole registers that may hold it, its shift and its width.
    (r"e(\w\w)", (r"r\1",), 0, 32),
    (r"([abcd]x|[sd]i|[sb]p)", (r"r\1", r"e\1"), 0, 16),
    (r"([abcd])l", (r"r\1x", r"e\1x"), 0, 8),
    (r"([abcd])h", (r"r\1x", r"e\1x"), 8, 8),
    (r"([sd]i|[sb]p)l", (r"r\1",), 0, 8),
    (r"(r\d+)d", (r"\1",), 0, 32),
    (r"(r\d+)w", (r"\1",), 0, 16),
    (r"(r\d+)b", (r"\1",), 0, 8),
    (r"w(\d+)", (r"x\1",), 0, 32),
    *(
        (f"{flag}f", ("rflags", "eflags"), bit, 1)
        for flag, bit in zip("cpazstido", (0, 2, 4, 6, 7, 8, 9, 10, 11), strict=True)
    ),
]
_SEGMENTS = "cs ss ds es fs gs efl"
_ROWS = {
    "rip": [
        *("rax rbx rcx", "rdx rsi rdi", "rip rsp rbp", "r8 r9 r10", "r11 r12 r13", "r14 r15"),
        _SEGMENTS,
    ],
    "eip": ["eax ebx ecx edx esi edi", "eip esp ebp", _SEGMENTS],
    "pc": [
        *(" ".join(f"x{n}" for n in range(first, first + 4)) for first in range(0, 28, 4)),
        *("x28 fp lr sp", "pc psr"),
    ],
}
"""The name of the program counter tells the processor, and so chooses the rows of `r`."""

VECTOR = re.compile(r"@?([xy]mm\d\d?)(?::(u[bwdq]|i[bwdq]|f|d))?", re.IGNORECASE)
_LANES = {"b": "b", "w": "h", "d": "i", "q": "q"}


@dataclass(frozen=True)
class Register:
    """A register, or a range of bits in one, such as `ah` or `zf`."""

    whole: str
    """The debugger knows the whole register by this name."""
    whole_value: int
    shift: int
    bits: int

    @property
    def value(self) -> int:
        return (self.whole_value >> self.shift) % (1 << self.bits)

    def whole_with(self, value: int) -> int:
        return self.whole_value ^ ((self.value ^ value % (1 << self.bits)) << self.shift)

    def __str__(self) -> str:
        return f"{self.value:0{self.bits // 4}x}"


def find(name: str, values: dict[str, int], size: int) -> Register | None:
    name = name.lower().removeprefix("@")
    for whole in (name, *_ALIASES.get(name, ())):
        if whole in values:
            bits = 32 if name in ("efl", "psr") else 16 if name in _SEGMENTS.split() else size * 8
            return Register(whole, values[whole], 0, bits)
    for pattern, wholes, shift, bits in _PARTS:
        if match := re.fullmatch(pattern, name):
            for whole in filter(values.__contains__, map(match.expand, wholes)):
                return Register(whole, values[whole], shift, bits)
    return None


async def named(client: WinDbgClient, name: str) -> Register:
    register = find(name, await client.registers(), await client.pointer_size())
    if register is None:
        raise DebugError(f"Bad register error at '{name}'; r lists the registers.")
    return register


async def listing(client: WinDbgClient, at: Viewpoint | None = None) -> list[str]:
    values, size = await client.registers(at), await client.pointer_size()
    rows = next((rows for counter, rows in _ROWS.items() if counter in values), list(values))
    lines = [
        " ".join(
            f"{name:>3}={register}"
            for name in row.split()
            if (register := find(name, values, size))
        )
        for row in rows
    ]
    return list(filter(None, lines))


async def vector(client: WinDbgClient, name: str, kind: str) -> str:
    """Show a vector register's lanes, highest first, and unsigned ones in hex.

    `kind` is the format after the colon in `r xmm0:ud`.
    """
    data = await client.session.machine.vector_register(await client.frame(0), name)
    if kind in ("f", "d"):
        lanes = [f"{lane:12g}" for (lane,) in struct.iter_unpack(f"<{kind}", data)]
    elif kind[0] == "i":
        lanes = [str(lane) for (lane,) in struct.iter_unpack(f"<{_LANES[kind[1]]}", data)]
    else:
        layout = struct.Struct(f"<{_LANES[kind[1]].upper()}")
        lanes = [f"{lane:0{layout.size * 2}x}" for (lane,) in layout.iter_unpack(data)]
    return f"{name}={' '.join(reversed(lanes))}"
