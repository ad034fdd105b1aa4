"""Choosing the debugger for a launch.

The backends that few runs need are imported where they are chosen, because importing them is slow.
"""

import asyncio
import dataclasses
from dataclasses import dataclass

from dbgtui.backends.cdb.starting import CDB, HOW_TO_GET, find_debugger
from dbgtui.backends.dap.adapter import Adapter, Installation, MissingAdapterError, find_executable
from dbgtui.backends.dap.adapters.built_in import BUILT_IN
from dbgtui.backends.dap.adapters.gdb.adapter import Gdb
from dbgtui.backends.dap.adapters.lldb.adapter import Lldb
from dbgtui.backends.dap.adapters.own import Own
from dbgtui.backends.dap.backend import DapBackend
from dbgtui.backends.options import ADAPTER_NAMES, Options, OwnAdapter
from dbgtui.backends.python.adapter import PythonEngine
from dbgtui.backends.python.backend import PythonBackend
from dbgtui.backends.python.commands import as_command, as_program
from dbgtui.backends.python.probes import describe_probes
from dbgtui.backends.recording.signature import is_recording
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.targets import attaching
from dbgtui.backends.targets.checks import NOT_RECORDABLE, check_recordable, check_runnable
from dbgtui.backends.targets.dump_formats import read_dump
from dbgtui.backends.targets.dumps import Dump, KernelDump
from dbgtui.backends.targets.minidump.dump import Minidump
from dbgtui.backends.targets.programs import Program, ProgramKind, find_program
from dbgtui.session.backend.backend import Backend
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch

ADAPTERS: dict[str, type[Adapter]] = {PythonEngine.name: PythonEngine, **BUILT_IN}
"""Where several adapters can debug a program, the first is preferred."""


@dataclass(frozen=True)
class Chooser:
    """Chooses the debugger for a launch that has been checked, and makes its backend."""

    options: Options

    async def backend_for(self, launch: Launch) -> Backend:
        if launch.dump and is_recording(launch.dump_path):
            from dbgtui.backends.recording.backend import SavedRecording

            return await asyncio.to_thread(SavedRecording, launch.dump_path)
        if launch.native:
            return await self._mixed(launch)
        if own := self._own_adapter(launch):
            adapter: Adapter = own
            await adapter.prepare()
        else:
            dump = read_dump(launch.dump_path) if launch.dump else None
            launch = as_program(launch, self.options.workspace)
            program = self._program(launch, dump)
            launch = as_command(launch, program, self.options.workspace)
            program = None if launch.command else program
            if launch.record and program:
                check_recordable(launch, program)
            if self._is_for_cdb(launch, program, dump) and not launch.record:
                from dbgtui.backends.cdb.backend import CdbBackend

                return CdbBackend(launch, self.options, program, dump)
            adapter = await self._built_in(launch, program, dump)
        if launch.record and (launch.is_attach or not isinstance(adapter, PythonEngine)):
            raise DebugError(NOT_RECORDABLE)
        if not isinstance(adapter, PythonEngine):
            return DapBackend(adapter, ProgramHost(launch))
        if launch.record is None and self.options.record and not launch.is_attach:
            adapter.launch = launch.changed(record=True)
        return PythonBackend(adapter, ProgramHost(launch))

    async def _mixed(self, launch: Launch) -> Backend:
        from dbgtui.backends.mixed.backend import MixedBackend, native_launch

        program = None if launch.is_attach else self._program(launch, None)
        if launch.is_attach or launch.command or (program and program.kind != ProgramKind.PYTHON):
            raise DebugError("native is for a Python script or module to launch; leave it out.")
        chosen = None if launch.adapter == PythonEngine.name else launch.adapter
        if chosen not in (None, Gdb.name, Lldb.name):
            raise DebugError(f"native takes the adapter {Gdb.name} or {Lldb.name}; name one.")
        engine = PythonEngine(
            launch, self.options, program, await PythonEngine.locate(self.options)
        )
        await engine.prepare()
        below = native_launch(engine, chosen)
        native = await self._built_in(below, self._program(below, None), None)
        return MixedBackend(engine, native, ProgramHost(launch))

    def _own_adapter(self, launch: Launch) -> Own | None:
        adapters, name = self.options.adapters, launch.adapter
        if name is None and launch.program:
            ending = launch.program.endswith
            name = next((n for n, own in adapters.items() if ending(tuple(own.extensions))), None)
        if name is None:
            return None
        own = adapters.get(name)
        if (command := launch.configured.adapter_command) and (own or name not in ADAPTER_NAMES):
            own = dataclasses.replace(own or OwnAdapter(), command=list(command), address=None)
        return Own(name, own, launch, self.options) if own else None

    def _is_for_cdb(self, launch: Launch, program: Program | None, dump: Dump | None) -> bool:
        if launch.connect or launch.kernel or isinstance(dump, KernelDump):
            if launch.adapter not in (None, CDB):
                raise DebugError(f"Only {CDB} can debug {launch.title}; leave out the adapter.")
            return True
        if launch.adapter:
            return launch.adapter == CDB
        is_native = program and program.kind is ProgramKind.NATIVE
        is_windows = dump.is_windows if dump else is_native and program and program.is_windows
        return bool(is_windows and find_debugger(self.options, for_kernel=False))

    async def _built_in(
        self, launch: Launch, program: Program | None, dump: Dump | None
    ) -> Adapter:
        kind = program.kind if program else ProgramKind.PYTHON
        if isinstance(dump, Minidump):
            if launch.adapter not in (None, Lldb.name):
                raise DebugError(f"{launch.adapter} cannot open a minidump; leave out the adapter.")
            candidates: list[type[Adapter]] = [Lldb]
        elif launch.adapter:
            candidates = [ADAPTERS[launch.adapter]]
        else:
            candidates = [adapter for adapter in ADAPTERS.values() if kind in adapter.kinds]
            is_native = not dump and kind is ProgramKind.NATIVE
            # gdb goes first, since LLDB misreads some Rust enums, and 19 cannot unwind Python.
            if program and is_native and (launch.native or program.executable.is_rust):
                candidates.reverse()
        if program and not launch.is_attach:
            check_runnable(launch, program, has_adapter=bool(candidates))
        missing = []
        for candidate in candidates:
            try:
                command = launch.configured.adapter_command
                is_given = command and candidate.takes_command
                found = await (
                    _identify(command[0]) if is_given else candidate.locate(self.options)
                )
                adapter = candidate(launch, self.options, program, found)
                if command and not is_given:
                    adapter.warnings.append(f"not honoured: {command[0]}; {found.path} is used")
                if dump:
                    adapter.take_dump(dump)
                await adapter.prepare()
                return adapter
            except MissingAdapterError as error:
                missing.append(str(error))
        raise DebugError(" Or: ".join(missing) or f"Name an adapter for {launch.title}.")

    def _program(self, launch: Launch, dump: Dump | None) -> Program | None:
        named = launch.program and find_program(launch.program, launch, self.options.workspace)
        if launch.pid is not None:
            running = attaching.program_of(launch.pid)
            return named or running
        if dump:
            folders = [launch.dump_path.parent, *self.options.folders_in(self.options.symbol_path)]
            return dump.program(named or None, folders)
        return named or None

    async def describe(self) -> list[tuple[str, bool, str]]:
        async def look_for(adapter: type[Adapter]) -> tuple[str, bool, str]:
            try:
                found = await adapter.locate(self.options)
            except DebugError as error:
                return adapter.name, False, str(error)
            more = f"; {await describe_probes(self.options)}" if adapter is PythonEngine else ""
            return adapter.name, True, f"{found.version}  {found.path}{more}"

        cdb = find_debugger(self.options, for_kernel=False)
        return [
            *await asyncio.gather(*map(look_for, ADAPTERS.values())),
            (CDB, bool(cdb), cdb or f"cdb is not installed; {HOW_TO_GET}."),
            *(
                (name, True, f"from the settings: {own.address or ' '.join(own.command)}")
                for name, own in self.options.adapters.items()
            ),
        ]


async def _identify(command: str) -> Installation:
    found = await find_executable([command], "--version")
    if found is None:
        raise DebugError(f"There is no debugger at {command}; correct the configuration's path.")
    return found
