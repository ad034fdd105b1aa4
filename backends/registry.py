"""Choosing the debugger for a launch."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dbgtui.backends import attaching
from dbgtui.backends.dap.adapter import Adapter, MissingAdapterError
from dbgtui.backends.dap.adapters import BUILT_IN
from dbgtui.backends.dap.adapters.own import Own
from dbgtui.backends.dap.backend import DapBackend
from dbgtui.backends.options import Options
from dbgtui.backends.programs import Kind, Program, find_program
from dbgtui.session.backend import Backend
from dbgtui.session.errors import DebugError
from dbgtui.session.model import Launch

if TYPE_CHECKING:
    from dbgtui.backends.elf import Core

_COMPILERS = {
    ".c": "cc -g",
    **dict.fromkeys((".cc", ".cpp", ".cxx"), "c++ -g"),
    ".rs": "rustc -g",
    ".swift": "swiftc -g",
    ".f90": "gfortran -g",
}


@dataclass(frozen=True)
class Registry:
    options: Options

    async def prepare(self, launch: Launch) -> Backend:
        _check(launch)
        if own := self._own_adapter(launch):
            adapter: Adapter = Own(own, launch, self.options)
        else:
            adapter = await self._built_in(launch)
        await adapter.prepare()
        return DapBackend(adapter)

    def _own_adapter(self, launch: Launch) -> str | None:
        adapters = self.options.adapters
        if launch.adapter or not launch.program:
            return launch.adapter if launch.adapter in adapters else None
        ending = launch.program.endswith
        return next((name for name, own in adapters.items() if ending(tuple(own.extensions))), None)

    async def _built_in(self, launch: Launch) -> Adapter:
        if launch.adapter and launch.adapter not in BUILT_IN:
            known = ", ".join([*BUILT_IN, *self.options.adapters])
            raise DebugError(f"There is no adapter {launch.adapter}; choose from {known}.")
        core = _read_core(launch)
        program = self._program(launch, core)
        kind = program.kind if program else Kind.PYTHON
        if launch.adapter:
            candidates = [BUILT_IN[launch.adapter]]
        else:
            candidates = [each for each in BUILT_IN.values() if kind in each.kinds]
            if program and not core and kind is Kind.NATIVE and program.executable.is_rust:
                candidates.reverse()  # gdb first, since LLDB misreads some of Rust's enums.
        if program and not launch.is_attach:
            _check_runnable(launch, program, candidates)
        missing = []
        for candidate in candidates:
            try:
                adapter = candidate(
                    launch, self.options, program, await candidate.locate(self.options)
                )
                adapter.cause_of_dump = core.signal if core else ""
                return adapter
            except MissingAdapterError as error:
                missing.append(str(error))
        raise DebugError(" Or: ".join(missing) or f"Name an adapter for {launch.title}.")

    def _program(self, launch: Launch, core: "Core | None") -> Program | None:
        named = launch.program and find_program(launch.program, launch, self.options.workspace)
        if launch.pid is not None:
            running = attaching.program_of(launch.pid)
            return named or running
        if core:
            return _program_of_core(core, launch.dump_path, named or None)
        return named or None

    async def describe(self) -> list[tuple[str, bool, str]]:
        """Each adapter's name, whether it is there, and where it is or how to get it."""

        async def look_for(adapter: type[Adapter]) -> tuple[str, bool, str]:
            try:
                found = await adapter.locate(self.options)
            except DebugError as error:
                return adapter.name, False, str(error)
            return adapter.name, True, f"{found.version}  {found.path}"

        return [
            *await asyncio.gather(*map(look_for, BUILT_IN.values())),
            *(
                (name, True, f"from the settings: {own.address or ' '.join(own.command)}")
                for name, own in self.options.adapters.items()
            ),
        ]


def _check(launch: Launch) -> None:
    if launch.is_attach:
        targets = (launch.pid, launch.address, launch.dump, launch.module)
        if sum(each is not None for each in targets) > 1:
            raise DebugError("Name just one of a process id, an address and a dump.")
    elif bool(launch.program) == bool(launch.module):
        raise DebugError("Name either a program or a module to launch.")
    texts = [launch.title, launch.cwd or "", *launch.args, *launch.env, *launch.env.values()]
    if any("\0" in text for text in texts) or any("=" in name or not name for name in launch.env):
        raise DebugError("A NUL, or a variable's name with = in it, cannot be passed; remove it.")
    if not launch.working_directory.is_dir():
        raise DebugError(f"There is no folder {launch.cwd} to run in; check the path.")


def _check_runnable(launch: Launch, program: Program, adapters: list[type[Adapter]]) -> None:
    name = launch.program
    if compiler := _COMPILERS.get(program.path.suffix):
        binary = program.path.stem
        raise DebugError(
            f"{name} is a source file; build it ({compiler} {name} -o {binary}) and debug that."
        )
    if program.path.is_dir() and program.kind is not Kind.GO:
        raise DebugError(f"{name} is a folder; name a file in it, or a module with -m.")
    if not adapters:
        raise DebugError(
            f"{name} is no kind of program that dbgtui knows; give a Python, JavaScript or Go file "
            "or a binary, or name an adapter."
        )


def _read_core(launch: Launch) -> "Core | None":
    if not launch.dump:
        return None
    from dbgtui.backends.elf import read_core  # Slow to import, and seldom needed.

    return read_core(launch.dump_path)


def _program_of_core(core: "Core", path: Path, named: Program | None) -> Program:
    if named is None:
        if core.program is None or not core.program.is_file():
            whose = (
                f"came from {core.program}, which is not here" if core.program else "is nameless"
            )
            raise DebugError(f"{path.name} {whose}; name its program after it.")
        named = Program.at(core.program)
    if not named.is_binary or not named.head.startswith(core.header):
        raise DebugError(
            f"{path.name} is not a core of this build of {named.path.name}; it came from "
            f"{core.program}, so name the very binary that crashed."
        )
    return named
