"""Writes the minidumps of made-up Windows programs, in the layouts of minidumpapiset.h.

The writer shares no code or numbers with dbgtui's reader, and LLDB reads its files too.
"""

import struct
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Processor:
    architecture: int
    word: str
    """The `struct` format of a pointer."""
    context_size: int
    flags: tuple[int, int]
    """Where a CONTEXT says which registers it has, and the value for all the general ones."""
    registers: tuple[int, int, int]
    """Where a CONTEXT has the instruction, the stack and the frame pointer."""


X86 = Processor(0, "I", 0x2CC, (0x00, 0x10007), (0xB8, 0xC4, 0xB4))
X64 = Processor(9, "Q", 0x4D0, (0x30, 0x100007), (0xF8, 0x98, 0xA0))


@dataclass
class Thread:
    id: int
    pc: int
    sp: int
    fp: int
    stack: list[int]
    """The words from `sp` upward."""
    name: str = ""


@dataclass
class Fault:
    thread: Thread
    """The thread as it was at the fault. The list of threads may show it in a handler by now."""
    code: int
    address: int
    parameters: list[int] = field(default_factory=list)


class _File:
    def __init__(self):
        self.data = bytearray(32)
        self.directory = []

    def add(self, data):
        """Append some bytes, and return their size and offset."""
        self.data += bytes(-len(self.data) % 4) + data
        return len(data), len(self.data) - len(data)

    def add_text(self, text):
        encoded = text.encode("utf-16-le")
        return self.add(struct.pack("<I", len(encoded)) + encoded + b"\0\0")[1]

    def add_stream(self, kind, data):
        self.directory.append(struct.pack("<III", kind, *self.add(data)))

    def add_list(self, kind, rows):
        self.add_stream(kind, struct.pack("<I", len(rows)) + b"".join(rows))

    def finished(self):
        _, directory = self.add(b"".join(self.directory))
        struct.pack_into("<4sIII", self.data, 0, b"MDMP", 0xA793, len(self.directory), directory)
        return bytes(self.data)


def _context(processor, thread):
    context = bytearray(processor.context_size)
    struct.pack_into("<I", context, *processor.flags)
    for offset, value in zip(processor.registers, (thread.pc, thread.sp, thread.fp), strict=True):
        struct.pack_into(f"<{processor.word}", context, offset, value)
    return context


def minidump(processor, process_id, modules, threads, fault):
    """Return a dump's bytes. `modules` has paths, starts and sizes, the program's first."""
    file = _File()
    windows_10 = struct.pack("<4I", 10, 0, 19045, 2)
    system = struct.pack("<H6x16sI28x", processor.architecture, windows_10, file.add_text(""))
    file.add_stream(7, system)
    file.add_stream(15, struct.pack("<III12x", 24, 1, process_id))

    rows = [
        struct.pack("<QI8xI84x", start, size, file.add_text(path)) for path, start, size in modules
    ]
    file.add_list(4, rows)

    stacks, rows = [], []
    for thread in threads:
        words = struct.pack(f"<{len(thread.stack)}{processor.word}", *thread.stack)
        stacks.append(struct.pack("<QII", thread.sp, *file.add(words)))
        context = file.add(_context(processor, thread))
        rows.append(struct.pack("<I20x16sII", thread.id, stacks[-1], *context))
    file.add_list(3, rows)
    file.add_list(5, stacks)
    named = [thread for thread in threads if thread.name]
    file.add_list(24, [struct.pack("<IQ", one.id, file.add_text(one.name)) for one in named])

    parameters = struct.pack(f"<{len(fault.parameters)}Q", *fault.parameters)
    record = struct.pack(
        "<I12xQI4x120s", fault.code, fault.address, len(fault.parameters), parameters
    )
    context = file.add(_context(processor, fault.thread))
    file.add_stream(6, struct.pack("<I4x152sII", fault.thread.id, record, *context))
    return file.finished()


def x86_access_violation():
    """kiln.exe has written through a bad pointer, four linked frames deep."""
    modules = [
        (r"E:\pottery\kiln.exe", 0xA10000, 0x27000),
        (r"E:\pottery\glaze.dll", 0x6B200000, 0x19000),
        (r"C:\Windows\SysWOW64\kernel32.dll", 0x75D30000, 0xF0000),
    ]
    stack = [
        *(0, 0x6B201111, 0x1C),  # One local looks like a return address, and is none.
        *(0x4FF6C0, 0xA11592, 0, 0),
        *(0x4FF6CC, 0x6B204A07, 0),
        *(0x4FF6D4, 0x75D4FCC9),
        *(0, 0),
    ]
    crashed = Thread(0x1E04, 0xA1143D, 0x4FF6A4, 0x4FF6B0, stack)
    idle = Thread(0x22B0, 0x75D52C10, 0x8FFA00, 0x8FFA00, [0, 0])
    # Windows extends the sign of a 32-bit address.
    fault = Fault(crashed, 0xC0000005, crashed.pc, [1, 0xFFFFFFFF_8000001C])
    return minidump(X86, 0x7C8, modules, [crashed, idle], fault)


def x64_invalid_parameter():
    """orchard.exe has written its own dump, from a handler. Its frames have no links."""
    orchard, ntdll = 0x7FF7_3B4A0000, 0x7FFB_D8E10000
    modules = [
        (r"E:\fruit\orchard.exe", orchard, 0x1F000),
        (r"C:\Windows\System32\ntdll.dll", ntdll, 0x1F8000),
    ]
    handler, top = [ntdll + 0x777, 0], 0xB2_6D1FF580
    # A module's own address, a number and a pointer to the heap are no return addresses.
    stack = [0, orchard + 0x1C19, orchard, 42, orchard + 0x1761, 0x1D4_52C07B60, ntdll + 0x526B1]
    threads = [
        Thread(0x1B7C, ntdll + 0xA0F14, top - 8 * len(handler), 0, handler + stack),
        Thread(0x9A4, ntdll + 0x9D5E4, 0xB2_6D2FFB18, 0, [orchard + 0x1E8E, 0], "picker"),
        Thread(0xD30, ntdll + 0x9D5E4, 0xB2_6D3FFC08, 0, [0, 0]),
    ]
    fault = Fault(Thread(0x1B7C, orchard + 0x1A52, top, 0, stack), 0xC000000D, 0)
    return minidump(X64, 0x2E10, modules, threads, fault)
