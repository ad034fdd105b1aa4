"""Telling why cdb has stopped."""

from dbgtui.backends.cdb import parsers
from dbgtui.backends.cdb.engine import Engine
from dbgtui.backends.cdb.parsers import LastEvent
from dbgtui.backends.targets.dumps import Crash
from dbgtui.session.backend.exception_record import BREAK_INSTRUCTION, SINGLE_STEP
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.model import Reason

WOW64_BREAK = 0x4000001F
BREAKS = (BREAK_INSTRUCTION, WOW64_BREAK)
_STEPS = (SINGLE_STEP, 0x4000001E)
_MAINS = ("main", "wmain", "WinMain", "wWinMain")


async def halt_for(event: LastEvent, engine: Engine) -> Halt:
    """Return the halt for any event other than a breakpoint's hit."""
    thread = engine.framer.thread
    if event.exception_code in _STEPS or not event.text:
        return Halt(Reason.STEP, thread)
    if event.exception_code in BREAKS:
        # A kernel that crashes comes to us by a break instruction too.
        crash = parsers.bug_check(await engine.ask(".bugcheck")) if engine.framer.is_kernel else ""
        return Halt(Reason.EXCEPTION if crash else Reason.PAUSE, thread, crash)
    if event.exception_code is None:
        return Halt(Reason.PAUSE, thread, event.text)
    record = parsers.exception_record(await engine.ask(".exr -1"))
    attempt = ", attempt to {} {:#x}".format(*record.access) if record and record.access else ""
    return Halt(Reason.EXCEPTION, thread, event.text + attempt, record=record)


async def halt_of_dump(crash: Crash, engine: Engine) -> Halt:
    cause = (
        parsers.bug_check(await engine.ask(".bugcheck")) if engine.framer.is_kernel else crash.cause
    )
    return Halt(Reason.DUMP, engine.framer.thread, cause, record=crash.record)


async def find_main(engine: Engine) -> int | None:
    """Return the address of the program's main function, if its symbols have one."""
    # The pseudo-register holds the program's entry point, and so names its module.
    modules = parsers.modules(await engine.ask("lm a @$exentry"))
    if not modules:
        return None
    found = parsers.symbols(await engine.ask(f"x {modules[0].name}!*main"))
    names = (f"{modules[0].name}!{main}" for main in _MAINS)
    return next((found[name] for name in names if name in found), None)
