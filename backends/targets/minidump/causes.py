"""What a minidump's exception means on each system that writes one."""

from dbgtui.session.backend.exception_record import ExceptionRecord

WINDOWS = range(4)
APPLE = (0x8101, 0x8102)

# These are the numbers of the system that crashed, which need not be this one.
_LINUX_SIGNALS = {
    3: "SIGQUIT",
    4: "SIGILL",
    5: "SIGTRAP",
    6: "SIGABRT",
    7: "SIGBUS",
    8: "SIGFPE",
    11: "SIGSEGV",
    15: "SIGTERM",
    24: "SIGXCPU",
    25: "SIGXFSZ",
    31: "SIGSYS",
}
_MACH_EXCEPTIONS = {
    1: "EXC_BAD_ACCESS",
    2: "EXC_BAD_INSTRUCTION",
    3: "EXC_ARITHMETIC",
    4: "EXC_EMULATION",
    5: "EXC_SOFTWARE",
    6: "EXC_BREAKPOINT",
    10: "EXC_CRASH",
    11: "EXC_RESOURCE",
    12: "EXC_GUARD",
    0x43506E78: "An uncaught NSException",
}
_BAD_ACCESSES = {1: "KERN_INVALID_ADDRESS", 2: "KERN_PROTECTION_FAILURE", 10: "KERN_MEMORY_ERROR"}
_ON_REQUEST = (0, 0xFFFFFFFF, 0x43507378)
"""Breakpad and Crashpad mark the dump of a healthy process with one of these codes."""


def cause_of(record: ExceptionRecord, platform: int) -> str:
    """Name a crash as its system would. The text is empty if the process had not crashed."""
    if platform in WINDOWS:
        return str(record)
    if record.code in _ON_REQUEST:
        return ""
    fault = f" (fault address: {record.address:#x})"
    if platform in APPLE:
        name = _MACH_EXCEPTIONS.get(record.code, f"Mach exception {record.code:#x}")
        if name == "EXC_BAD_ACCESS":
            return f"{name} / {_BAD_ACCESSES.get(record.flags, hex(record.flags))}{fault}"
        return name
    name = _LINUX_SIGNALS.get(record.code, f"signal {record.code}")
    # A negative si_code means that another process or raise() sent the signal.
    was_sent = record.flags >= 1 << 31
    return name + fault if name in ("SIGSEGV", "SIGBUS") and not was_sent else name
