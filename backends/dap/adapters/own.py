"""An adapter that the user describes in the settings, here or on another machine."""

from dbgtui.backends.dap.adapter import Adapter, Installation, MissingAdapterError
from dbgtui.backends.dap.adapters.built_in import BUILT_IN
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.options import Options, OwnAdapter
from dbgtui.backends.path_map import PathMap
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.targets import attaching
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.base.model import Launch


class Own(Adapter):
    def __init__(self, name: str, own: OwnAdapter, launch: Launch, options: Options) -> None:
        self.name = name
        self._own = own
        super().__init__(launch, options, None, Installation(" ".join(own.command), "unknown"))
        self.debuggee_type = BUILT_IN[own.like].debuggee_type if own.like else DapDebuggee
        folders = {
            remote: (options.workspace / expanded(local)).resolve()
            for remote, local in own.path_mappings.items()
        }
        self.path_map = PathMap(folders)
        self.source_folders = [*self.source_folders, *folders.values()]

    @classmethod
    async def locate(cls, options: Options) -> Installation:
        raise MissingAdapterError("Describe the adapter under [adapters] in the settings.")

    async def prepare(self) -> None:
        if bool(self._own.command) == bool(self._own.address):
            raise DebugError(f"Give the adapter {self.name} either a command or an address.")

    async def connect(self, host: ProgramHost) -> Link:
        if self._own.address:
            return Link(*await attaching.connect(self._own.address))
        return await self.start_piped(host, self._own.command)

    def start_arguments(self, *, stop_on_entry: bool) -> Json:
        launch, remote = self.launch, self.path_map.remote
        target: Json = {}
        if launch.program:
            target["program"] = remote((launch.folder / launch.program).resolve())
        if launch.is_attach:
            if launch.pid is not None:
                target |= {"pid": launch.pid, "processId": launch.pid}
            if launch.address:
                target |= zip(
                    ("host", "port"), attaching.parse_address(launch.address), strict=True
                )
            if launch.dump:
                target["coreFile"] = remote(launch.dump_path)
            return {"request": "attach", **target, **self._own.attach}
        if launch.module:
            target["module"] = launch.module
        arguments = self.usual_launch() | target | {"stopOnEntry": stop_on_entry}
        arguments["cwd"] = remote(launch.working_directory.resolve())
        # What was given for this launch beats the settings, and what was not given is left out.
        given = {name: arguments.pop(name) for name in ("args", "env")}
        return (
            arguments | self._own.launch | {name: value for name, value in given.items() if value}
        )
