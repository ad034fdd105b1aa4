"""Faults in a launch that can be named before any debugger is asked."""

import sys

from dbgtui.backends.targets.programs import Program, ProgramKind
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import ATTACH_TARGETS, Launch, function_named

_COMPILERS = {
    ".c": "cc -g",
    **dict.fromkeys((".cc", ".cpp", ".cxx"), "c++ -g"),
    ".rs": "rustc -g",
    ".swift": "swiftc -g",
    ".f90": "gfortran -g",
}
NOT_RECORDABLE = (
    "Only a Python program that the adapter python launches can be recorded; "
    "launch this one without record."
)


def check_launch(launch: Launch, *, records_by_default: bool) -> None:
    if launch.is_attach:
        if sum(getattr(launch, target) is not None for target in (*ATTACH_TARGETS, "module")) > 1:
            raise DebugError(f"Name just one of {', '.join(ATTACH_TARGETS)}.")
    else:
        named = sum(map(bool, (launch.program, launch.module, launch.code, launch.command)))
        if named > 1 or not (named or launch.configured.arguments):
            raise DebugError("Name either a program or a module to launch.")
    texts = [launch.title, launch.cwd or "", *launch.args, *launch.env, *launch.env.values()]
    if any("\0" in text for text in texts) or any("=" in name or not name for name in launch.env):
        raise DebugError("A NUL, or a variable's name with = in it, cannot be passed; remove it.")
    if launch.command and launch.adapter not in (None, "python"):
        raise DebugError("A command's Python is debugged by the adapter python; leave out adapter.")
    if launch.record and launch.native:
        raise DebugError("A native run cannot be recorded; leave out record, or native.")
    is_recorded = records_by_default if launch.record is None else launch.record
    if launch.include and not is_recorded:
        raise DebugError("include names packages to record; add record, or leave it out.")
    if launch.record_in and not is_recorded:
        raise DebugError("record_in names functions to record; add record, or leave it out.")
    for name in launch.record_in:
        if not all(part.isidentifier() for part in function_named(name).split(".")):
            raise DebugError(f"{name!r} is no function; give a name such as handle or Order.add.")
    for name in launch.include:
        if not all(part.isidentifier() for part in name.split(".")):
            raise DebugError(f"{name!r} is no package; give the name that you would import.")
    if not launch.working_directory.is_dir():
        raise DebugError(f"There is no folder {launch.cwd} to run in; check the path.")


def check_recordable(launch: Launch, program: Program) -> None:
    if program.kind is not ProgramKind.PYTHON:
        raise DebugError(
            f"{launch.program} is no Python program, so it cannot be recorded. If it "
            "starts one, write run before it; otherwise launch it without record."
        )


def check_runnable(launch: Launch, program: Program, *, has_adapter: bool) -> None:
    name = launch.program
    if compiler := _COMPILERS.get(program.path.suffix):
        binary = program.path.stem
        raise DebugError(
            f"{name} is a source file; build it ({compiler} {name} -o {binary}) and debug that."
        )
    if program.is_windows and sys.platform != "win32":
        raise DebugError(f"{name} is a Windows program; debug it there, or open a dump of it.")
    if program.path.is_dir() and program.kind is not ProgramKind.GO:
        raise DebugError(f"{name} is a folder; name a file in it, or a module with -m.")
    if not has_adapter:
        raise DebugError(
            f"{name} is no kind of program that dbgtui knows; give a Python, JavaScript or Go file "
            "or a binary, or name an adapter."
        )
