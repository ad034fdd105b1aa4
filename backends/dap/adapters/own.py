"""An adapter that the user describes in the settings, here or on another machine."""

from dbgtui.backends.dap.adapter import Adapter, Installation, MissingAdapterError
from dbgtui.backends.dap.adapters.built_in import BUILT_IN
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.options import Options, OwnAdapter
from dbgtui.backends.path_map import PathMap
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.targets import servers
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.base.launch import Launch
from dbgtui.session.source.locations import Line

_SOCKET, _PROGRAM, _ARGS = "${socket}", "${program}", "${args}"


class Own(Adapter):
    """An adapter of the user's own, which the settings describe."""

    def __init__(self, name: str, own: OwnAdapter, launch: Launch, options: Options) -> None:
        self.name = name
        self._own = own
        super().__init__(launch, options, None, Installation(" ".join(own.command), "unknown"))
        if own.like:
            self.debuggee_type = BUILT_IN[own.like].usual_debuggee_type()
        folders = {
            remote: (options.workspace / expanded(local)).resolve()
            for remote, local in own.path_mappings.items()
        }
        self.path_map = PathMap(folders)
        self.source_folders = [*self.source_folders, *folders.values()]
        # A command that takes a socket, such as rdbg's, starts the program itself and then listens.
        self._starts_program = any(_SOCKET in argument for argument in own.command)
        # Such a debugger would let its program run on when we disconnect.
        self.ends_its_program = not self._starts_program

    @classmethod
    async def locate(cls, options: Options) -> Installation:
        raise MissingAdapterError("Describe the adapter under [adapters] in the settings.")

    async def prepare(self) -> None:
        if bool(self._own.command) == bool(self._own.address):
            raise DebugError(f"Give the adapter {self.name} either a command or an address.")
        # If the debugger starts the program itself, no launch request can ask for a stop on entry.
        if self._starts_program and self.launch.program:
            self.entry = Line((self.launch.folder / self.launch.program).resolve(), 1)

    async def connect(self, host: ProgramHost) -> Link:
        if self._own.address:
            return Link(*await servers.connect(self._own.address))
        launch, socket = self.launch, host.scratch / "dap"
        command = self._command(str(socket))
        if not self._starts_program:
            return await self.start_piped(host, command)
        self.program_process = await host.terminal.spawn(
            host.children, command, launch.working_directory, launch.env
        )
        return await self.reach_socket(socket, self.program_process)

    def _command(self, socket: str) -> list[str]:
        command: list[str] = []
        for argument in self._own.command:
            if argument == _ARGS:
                command += self.launch.args
            elif _PROGRAM in argument and not self.launch.program:
                raise DebugError(f"The adapter {self.name} needs a program's file; name one.")
            else:
                command.append(argument.replace(_SOCKET, socket).replace(_PROGRAM, self._program))
        return command

    @property
    def _program(self) -> str:
        return self.path_map.remote((self.launch.folder / (self.launch.program or "")).resolve())

    async def connect_child(self, host: ProgramHost, configuration: Json) -> Link:
        if self._own.like == "debugpy":
            address = "{host}:{port}".format_map(configuration["connect"])
            return Link(*await servers.connect(address))
        if self._starts_program:
            return await super().connect_child(host, configuration)
        return await self.connect(host)

    def start_arguments(self, *, stop_on_entry: bool) -> Json:
        launch, remote = self.launch, self.path_map.remote
        # debugpy suspends a child until we connect to a further port, which we may not reach.
        target: Json = {"subProcess": False} if self._own.like == "debugpy" else {}
        if launch.program:
            target["program"] = self._program
        if launch.is_attach:
            if launch.pid is not None:
                target |= {"pid": launch.pid, "processId": launch.pid}
            if launch.address:
                target |= zip(("host", "port"), servers.host_and_port(launch.address), strict=True)
            if launch.dump:
                target["coreFile"] = remote(launch.dump_path)
            return {"request": "attach", **target, **self._own.attach}
        if launch.module:
            target["module"] = launch.module
        arguments = self.usual_launch() | target | {"stopOnEntry": stop_on_entry}
        arguments["cwd"] = remote(launch.working_directory.resolve())
        # This launch's args and env override the settings, but only if they are not empty.
        given = {name: arguments.pop(name) for name in ("args", "env")}
        return (
            arguments | self._own.launch | {name: value for name, value in given.items() if value}
        )
