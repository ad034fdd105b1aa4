"""The actions that start, move and end the program."""

from functools import partial

from dbgtui.mcp_bridge.replies import formats
from dbgtui.mcp_bridge.replies.reports import situation, unread_output
from dbgtui.mcp_bridge.tools.tool import Call
from dbgtui.mcp_bridge.toolsets.debug.arguments import Debug, listing
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Configured, Launch
from dbgtui.session.base.model import Move
from dbgtui.session.base.text import clip, visible
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.inspection.viewpoint import Viewpoint

_SOURCE_CONTEXT = 3


def _stopped(call: Call, stop: Stop) -> list[str]:
    frame, sources = stop.frame, call.session.sources
    number = call.agent_state.handles.number(Viewpoint.of(stop), stop)
    place = visible(f"{frame.function} at {sources.place_of(frame)}")
    lines = [f"Stopped ({stop.reason}) thread {stop.thread.number} in {place} (frame {number})"]
    if stop.detail:
        lines.append(clip(stop.detail, 1_000))
    if frame.path:
        first, last = frame.line - _SOURCE_CONTEXT, frame.line + _SOURCE_CONTEXT
        lines += formats.source_lines(sources.lines(frame.path), first, last, frame.line)
    if frame.address is not None:
        lines.append(f"Instruction pointer: {frame.address:#x}")
    return lines


def _output_limit(call: Call) -> int:
    """Limit the output to fit the budget, which would otherwise cut the end that matters most."""
    return min(call.preferences.output_per_reply, call.preferences.reply_budget * 3 // 4)


async def outcome(call: Call, seconds: float) -> str:
    control = call.session.control
    if call.is_building:
        return "Program is still building. Use continue to wait, or terminate to give it up."
    await control.wait(seconds)
    ending = control.run.ending if control.run else None
    if control.stop:
        lines = _stopped(call, control.stop)
    elif ending is None:
        lines = [f"Program is still running after {seconds:g}s. Use pause, or continue to wait."]
    elif ending.code is None:
        lines = [ending.text if ending.failed else f"Program terminated ({ending.text})."]
    else:
        lines = [f"Program terminated with exit code {ending.code}."]
    call.agent_state.situation = situation(call.session)
    if output := unread_output(call.session, call.agent_state, _output_limit(call)):
        lines += ["Output:", output]
    if ending and ending.failed:
        raise DebugError("\n".join(lines))
    return "\n".join(lines)


async def _begin(call: Call, given: Debug, wanted: Launch) -> str:
    if call.session.programs.live:
        raise DebugError("A debug session is active already; terminate it first.")
    await call.launch(partial(call.session.launcher.launch, call.agent, wanted), given.seconds)
    is_given = "timeout" in given.model_fields_set
    return await outcome(call, given.seconds if is_given else call.preferences.first_stop_wait)


async def launch(call: Call, given: Debug) -> str:
    fields = given.model_dump(include={"args", "adapter", "cwd", "env", "stop_on_entry"})
    return await _begin(
        call, given, Launch(call.folder, given.needs(given.program, "program"), **fields)
    )


async def attach(call: Call, given: Debug) -> str:
    given.needs(given.pid or given.port or given.adapter, "pid, port or adapter")
    wanted = Launch(
        call.folder,
        given.program,
        pid=given.pid,
        address=f"{given.host or '127.0.0.1'}:{given.port}" if given.port else None,
        cwd=given.cwd,
        adapter=given.adapter,
        stop_on_entry=given.stop_on_entry,
        configured=Configured(attaches=True),
    )
    return await _begin(call, given, wanted)


async def resume(call: Call, given: Debug) -> str:
    control = call.session.control
    if call.has_seen_the_stop:
        await control.resume(call.agent)
    return await outcome(call, await call.collect_launch(given.seconds))


async def step(move: Move, call: Call, given: Debug) -> str:
    await call.session.control.step(call.agent, move)
    return await outcome(call, given.seconds)


async def pause(call: Call, given: Debug) -> str:
    if not call.session.control.stop:
        await call.session.control.pause(call.agent)
    return await outcome(call, given.seconds)


async def terminate(call: Call, _: Debug) -> str:
    if not (call.session.programs.live or call.is_building):
        return "No debug session to terminate."
    await call.session.control.terminate(call.agent)
    call.agent_state.situation = situation(call.session)
    return "Debug session terminated."


async def output(call: Call, _: Debug) -> str:
    log, limit = call.session.output, _output_limit(call)
    call.agent_state.catch_up(log)
    return formats.last_output(log, range(log.end), limit) or "(no output captured)"


async def sessions(call: Call, _: Debug) -> str:
    run = call.session.control.run
    if run is None:
        return "No debug sessions."
    stop, status = run.stop, "terminated" if run.ending else str(run.state)
    facts = {
        "adapter": run.processes[0].debugger if run.processes else None,
        "cwd": run.launch.working_directory,
        "program": run.launch.title,
        "location": stop and call.session.sources.place_of(stop.frame),
        "reason": stop and stop.reason,
    }
    return "\n".join(
        [f"debug-1: {status}", *(f"  {n}={fact}" for n, fact in facts.items() if fact)]
    )


async def adapters(call: Call, _: Debug) -> str:
    found = await call.session.debuggers.describe()
    return listing(
        "Adapters",
        [
            f"{name}: {'available' if is_there else 'missing'} ({text})"
            for name, is_there, text in found
        ],
    )
