"""The tools that start, reload and end a program."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from pydantic import Field, field_validator

from dbgtui.mcp_bridge.replies.reports import report
from dbgtui.mcp_bridge.tools.tool import Call
from dbgtui.mcp_bridge.toolsets.default.breakpoints import LOCATION
from dbgtui.mcp_bridge.toolsets.default.programs import OfProgram
from dbgtui.mcp_bridge.toolsets.default.waiting import Timed, next_report
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import ATTACH_TARGETS, Launch
from dbgtui.session.base.text import visible


class LaunchArguments(Timed):
    program: str | None = Field(None, description="a script, binary or Go folder")
    module: str | None = Field(None, description="or as python -m")
    config: str | None = Field(None, description="or a name in launch.json; program is ${file}")
    inputs: dict[str, str] = Field({}, description="for its ${input:ID}")
    command: list[str] = Field([], description="or any, as typed")
    args: list[str] = []
    cwd: str | None = None
    env: dict[str, str] = {}
    python: str | None = Field(None, description="default: the project's")
    runtime_args: list[str] = Field([], description="for the interpreter, or Go's build")
    adapter: str | None = Field(None, description="default: by the program")
    breakpoints: list[str] = Field([], description=f"each {LOCATION}")
    stop_on_entry: bool | None = Field(None, description="default: if no breakpoint is set")
    record: bool = Field(False, description="Python: for why, history, calls, compare")
    include: list[str] = Field([], description="packages to record")
    record_in: list[str] = Field([], description="only these functions")
    native: bool = Field(False, description="Python with its C")
    follow_fork: Literal["parent", "child"] | None = None
    replace: bool = Field(False, description="end the current program")
    add: bool = Field(False, description="or keep it")

    @field_validator("command", mode="before")
    @classmethod
    def _take_a_line(cls, command: object) -> object:
        return [command] if isinstance(command, str) else command


async def launch(call: Call, arguments: LaunchArguments) -> str:
    """Run a program to its first stop."""
    return await _begin(call, arguments, arguments.breakpoints)


class Attach(Timed):
    pid: int | None = None
    address: str | None = Field(None, description="a debug server's [HOST:]PORT")
    dump: str | None = Field(None, description="a core, .dmp or saved recording")
    connect: str | None = Field(None, description="a WinDbg's tcp:HOST:PORT")
    kernel: str | None = Field(None, description="as kd -k")
    program: str | None = Field(None, description="its executable")
    adapter: str | None = Field(None, description="for an address: debugpy, node, dlv or gdb")
    replace: bool = False
    add: bool = False


async def attach(call: Call, arguments: Attach) -> str:
    """Attach to a program, or open a dump. terminate detaches."""
    if all(getattr(arguments, target) is None for target in ATTACH_TARGETS):
        raise DebugError(f"Say what to attach to, with one of {', '.join(ATTACH_TARGETS)}.")
    return await _begin(call, arguments, ())


async def _begin(
    call: Call, arguments: LaunchArguments | Attach, breakpoints: Sequence[str]
) -> str:
    replace, add = arguments.replace, arguments.add
    given = arguments.model_dump(
        exclude={"timeout", "breakpoints", "replace", "add"}, exclude_unset=True
    )
    wanted = launch_of(call, given)
    launching = partial(
        call.session.launcher.launch, call.agent, wanted, breakpoints, replace=replace, add=add
    )
    return await next_report(call, await call.launch(launching, arguments.timeout))


def launch_of(call: Call, given: dict[str, Any]) -> Launch:
    inputs = given.pop("inputs", {})
    if name := given.pop("config", None):
        program, file = given.pop("program", None), call.configurations()
        file.answers.given |= inputs
        return file.launch(name, call.folder, program and call.folder / program, overrides=given)
    return Launch(call.folder, **given)


class Restart(Timed, OfProgram):
    pass


async def restart(call: Call, arguments: Restart) -> str:
    """Launch the current code, with the same breakpoints."""
    restarting = partial(call.session.launcher.restart, call.agent, arguments.run(call))
    return await next_report(call, await call.launch(restarting, arguments.timeout))


class Reload(Timed):
    path: str
    again: int | None = Field(None, ge=0, description="a frame to run again")


async def reload(call: Call, arguments: Reload) -> str:
    """Python: load a file's edited functions, live."""
    session = call.session
    path = session.sources.find(arguments.path, call.agent.folder)
    lines = list(map(visible, await session.reloading.reload(call.agent, path)))
    if arguments.again is not None:
        at = await session.inspector.viewpoint(None, arguments.again)
        await session.reloading.run_again(call.agent, at.thread, at.frame)
        lines.append(await next_report(call, arguments.timeout))
    return "\n".join(lines)


async def terminate(call: Call, arguments: OfProgram) -> str:
    """End the program and its children, or detach. Breakpoints stay."""
    if work := call.agent_state.explaining:
        call.agent_state.explaining = None
        work.cancel()
        await asyncio.wait([work])
        return "explain has been ended"
    control, named = call.session.control, arguments.run(call)
    control.programs.focus_live_program()
    run = named or control.run
    if not (run and run.ending) or call.session.launcher.is_building:
        await control.terminate(call.agent, named)
    elif run.ending.failed:
        call.agent_state.situation = run.ending
        return "it has ended already"
    else:
        call.session.programs.visit.leave()
    return await report(call.session, call.agent_state)
