"""A Windows exception, as a dump or a debugger records it."""

from collections.abc import Sequence
from dataclasses import dataclass

BREAK_INSTRUCTION = 0x80000003
SINGLE_STEP = 0x80000004
_ACCESS_VIOLATION = 0xC0000005
_IN_PAGE_ERROR = 0xC0000006
_NAMES = {
    0x40010005: "Control-C exception",
    0x80000001: "Guard page violation",
    0x80000002: "Data misaligned",
    BREAK_INSTRUCTION: "Break instruction exception",
    SINGLE_STEP: "Single step exception",
    _ACCESS_VIOLATION: "Access violation",
    _IN_PAGE_ERROR: "In-page I/O error",
    0xC0000008: "Invalid handle",
    0xC000000D: "Invalid parameter",
    0xC0000017: "Out of memory",
    0xC000001D: "Illegal instruction",
    0xC0000025: "Noncontinuable exception",
    0xC000008C: "Array bounds exceeded",
    0xC000008E: "Floating-point division by zero",
    0xC0000090: "Invalid floating-point operation",
    0xC0000091: "Floating-point overflow",
    0xC0000094: "Integer divide-by-zero",
    0xC0000095: "Integer overflow",
    0xC0000096: "Privileged instruction",
    0xC00000FD: "Stack overflow",
    0xC0000135: "DLL not found",
    0xC0000139: "Entry point not found",
    0xC0000374: "Heap corruption",
    0xC0000409: "Security check failure or stack buffer overrun",
    0xC0000417: "Invalid C runtime parameter",
    0xC0000420: "Assertion failure",
    0xC0000602: "Fail-fast exception",
    0xE0434352: "CLR exception",
    0xE06D7363: "C++ EH exception",
}
_ACCESSES = {0: "read from", 1: "write to", 8: "execute"}


@dataclass(frozen=True)
class ExceptionRecord:
    code: int
    address: int
    flags: int = 0
    parameters: Sequence[int] = ()

    @property
    def name(self) -> str:
        return _NAMES.get(self.code, "Unknown exception")

    @property
    def access(self) -> tuple[str, int] | None:
        """Describe a bad use of memory by what was tried, such as `write to`, and the address."""
        if self.code in (_ACCESS_VIOLATION, _IN_PAGE_ERROR) and len(self.parameters) >= 2:
            return _ACCESSES.get(self.parameters[0], "use"), self.parameters[1]
        return None

    def __str__(self) -> str:
        attempt = " (attempt to {} {:#x})".format(*self.access) if self.access else ""
        return f"{self.name} - code {self.code:08x}{attempt}"
