"""The functions for stops, exits, watchpoints, our own breakpoints and gdb's settings."""

import contextlib
import re
from typing import Any

import gdb

from dbgtui.backends.dap.adapters.gdb.scripts.forks import watch_forks
from dbgtui.backends.dap.adapters.gdb.scripts.frames import last_stop, select_frame
from dbgtui.backends.dap.adapters.gdb.scripts.older import modernise
from dbgtui.backends.dap.adapters.gdb.scripts.values import Json, handles

_HAS_EFFECTS = re.compile(r"\w\s*\(|\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=")

_traps: list[Any] = []


def _stopped(event: Any) -> None:
    last_stop.clear()
    last_stop.update(getattr(event, "details", {}))
    last_stop["signal-name"] = getattr(event, "stop_signal", "")
    last_stop["conditions"] = [point.condition for point in getattr(event, "breakpoints", ())]


def stop() -> Json:
    handles.clear()
    facts: Json = {key: str(value) for key, value in last_stop.items() if key.startswith("signal")}
    facts["pid"] = gdb.selected_inferior().pid
    if facts.get("signal-name") in ("SIGSEGV", "SIGBUS"):
        # Only Linux gives the address, and only for a fault that no process has sent.
        with contextlib.suppress(gdb.error):
            if int(gdb.parse_and_eval("$_siginfo.si_code")) > 0:
                address = gdb.parse_and_eval("$_siginfo._sifields._sigfault.si_addr")
                facts["fault-address"] = hex(int(address))
    # gdb stops for a condition that fails, but tells only its own stderr. A condition without
    # effects is evaluated again, to get the error.
    for condition in filter(None, last_stop.get("conditions", ())):
        try:
            if not _HAS_EFFECTS.search(condition):
                bool(gdb.parse_and_eval(condition))
        except gdb.error as error:
            facts["condition-error"] = str(error)
    return facts


def watch(thread: int, index: int, command: str, expression: str, condition: str | None) -> Json:
    if "\n" in f"{expression}{condition}":  # gdb would run a second line as a command.
        raise ValueError("it must be all on one line")
    select_frame(thread, index)
    terms = f" if {condition}" if condition else ""
    gdb.execute(f"{command} -location {expression}{terms}", to_string=True)
    return max(point.number for point in gdb.breakpoints())


def switch(number: int, enabled: bool) -> None:
    for point in gdb.breakpoints():
        if point.number == number:
            point.enabled = enabled


def set_traps(addresses: list[int]) -> None:
    while _traps:
        _traps.pop().delete()
    _traps.extend(gdb.Breakpoint(f"*{address:#x}", internal=True) for address in addresses)


def call_in_c(thread: int, expression: str) -> int:
    """Evaluate a call as C, with breakpoints off, since a hit would leave the call half done."""
    select_frame(thread, 0)
    enabled = [point for point in gdb.breakpoints() if point.enabled]
    try:
        for point in enabled:
            point.enabled = False
        with gdb.with_parameter("language", "c"):
            return int(gdb.parse_and_eval(expression))
    finally:
        for point in enabled:
            point.enabled = True


def drop_python_printers() -> None:
    """Switch off CPython's printers. Those of another version show a number as nothing."""

    def drop(_: object) -> None:
        for owner in (gdb, *gdb.objfiles()):
            for printer in owner.pretty_printers:
                if getattr(printer, "__name__", "") == "pretty_printer_lookup":
                    printer.enabled = False

    gdb.events.stop.connect(drop)


def select(thread: int, index: int) -> None:
    select_frame(thread, index)


def selected_thread() -> int:
    if gdb.selected_thread() is None:
        raise ValueError("it finds no threads in the file")
    return int(gdb.selected_thread().global_num)


def system_ids(thread: int) -> Json:
    select_frame(thread, 0)
    return gdb.selected_thread().ptid[:2]


def is_recording() -> Json:
    return gdb.current_recording() is not None


def exit_status() -> Json:
    """Return the exit code and the fatal signal. A program that has ended has one of the two."""
    numbers = map(gdb.convenience_variable, ("_exitcode", "_exitsignal"))
    return [None if number is None else int(number) for number in numbers]


def configure(seconds: int) -> None:
    gdb.events.stop.connect(_stopped)
    watch_forks()
    modernise(seconds)
    for setting in (
        "confirm off",
        "width 0",
        "height 0",
        "print thread-events off",
        "disassembly-flavor intel",
        "unwindonsignal on",
        "unwind-on-timeout on",
        f"direct-call-timeout {seconds}",
    ):
        with contextlib.suppress(gdb.error):  # Some versions and processors lack a setting.
            gdb.execute(f"set {setting}", to_string=True)
