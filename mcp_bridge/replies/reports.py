"""Telling an agent where the program is, and what others did since its last reply."""

import itertools
import textwrap
from collections.abc import Sequence

from dbgtui.mcp_bridge.replies import formats
from dbgtui.mcp_bridge.tools.agent_state import AgentState
from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import DebugError, StaleStopError
from dbgtui.session.base.masking import masked
from dbgtui.session.base.model import DEBUGGER, Move, Page, Reason
from dbgtui.session.base.text import clip, plural, visible
from dbgtui.session.execution.runs.run import Run
from dbgtui.session.execution.state.output import Output
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.execution.state.snapshot import Value
from dbgtui.session.execution.state.states import STILL_BUILDING
from dbgtui.session.gate.activity import Activity, Effect
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.session import Session
from dbgtui.session.source.sources import absence_of

_SOURCE_CONTEXT = 2
_STACK_TOP = 4
_LOCALS = 40
_OUTPUT_HEAD, _OUTPUT_TAIL = 8, 20
_MEANWHILE = 8
_LONGEST_ACTION = 400
_AROUND_A_MESSAGE = 100
_OUTDATED = "(this file has changed since launch, so its lines may be off; {})"


async def report(session: Session, agent_state: AgentState) -> str:
    """Report the state of the program, and what it has printed since the last reply."""
    return "\n".join([*await state_lines(session, agent_state), *new_output(session, agent_state)])


async def state_lines(
    session: Session, agent_state: AgentState, *, whole: bool = False
) -> list[str]:
    """Describe the state of the program. Within one frame, tell only the changes unless `whole`.

    A tool with more to say puts that before the new output, since the budget cuts from the end.
    """
    if agent_state.launch and session.launcher.is_building:
        return [STILL_BUILDING]
    while stop := session.control.stop:
        try:
            lines = await _stop_report(session, agent_state, stop, whole)
            break
        except StaleStopError:
            await session.control.wait(1)  # Someone has moved the program, so report its next stop.
    else:
        lines = [_state_line(session, agent_state)]
    return [*lines, *_programs(session)]


def _programs(session: Session) -> list[str]:
    programs = session.programs
    states = [
        f"{visible(run.name)} {run.ending.text if run.ending else _state_of(run)}"
        for run in programs.runs
    ]
    return formats.labelled("programs", states if programs.are_several else [])


def _state_of(run: Run) -> str:
    return "stopped" if any(process.stop for process in run.processes) else run.state


def _state_line(session: Session, agent_state: AgentState) -> str:
    run = session.control.run
    if run is None:
        return "no program; launch one"
    if run.is_building:
        return STILL_BUILDING
    if run.ending is None:
        return f"still {run.state}; wait for it, pause it, or send_input if it is asking"
    agent_state.situation = run.ending
    if run.ending.failed:
        raise DebugError("\n".join([run.ending.text, *new_output(session, agent_state)]))
    return run.ending.text


async def _stop_report(
    session: Session, agent_state: AgentState, stop: Stop, whole: bool
) -> list[str]:
    identity = stop.activation
    is_new_frame = whole or stop.is_crash or identity != agent_state.frame
    try:
        page = await Viewpoint.of(stop).locals()
        variables = _all_locals(page) if is_new_frame else _changed_locals(page, agent_state)
    except StaleStopError:
        raise
    except DebugError as error:
        page, variables, identity = Page([], 0, 0), [f"locals: {error}"], None
    lines = [
        await _headline(session, stop),
        *([clip(stop.detail, 1_000)] if stop.detail else []),
        *_outdated(stop),
        *await _code(session, stop, _SOURCE_CONTEXT if is_new_frame else 0),
        *(_stack(session, stop) if is_new_frame else []),
        *variables,
        *await _causes(session, stop),
        *(await formats.lock_lines(stop) if _tells_of_locks(session, stop) else []),
        *formats.labelled("not hit so far", _breakpoints_not_hit(session, stop)),
        *formats.labelled("watches", await _watches(session, stop)),
        *formats.labelled("also stopped", _waiting_stops(session, stop)),
    ]
    agent_state.situation, agent_state.frame = stop, identity
    agent_state.locals = {value.variable.name: value.variable.value for value in page.items}
    return lines


def _outdated(stop: Stop) -> list[str]:
    advice = "reload it or restart" if stop.process.offers(capabilities.RELOAD) else "restart"
    return [_OUTDATED.format(advice)] if stop.process.has_outdated(stop.frame.path) else []


async def _headline(session: Session, stop: Stop) -> str:
    parts = [f"stop {stop.number}", stop.cause, formats.frame_line(session, stop.frame)]
    if stop.index:
        parts[-1] += f" (frame {stop.index})"
    if stop.test:
        parts.append(visible(stop.failed_case))
    if stop.position is not None:
        parts.insert(1, f"the past, @{stop.position}")
    process = stop.process
    if stop.thread.number != 1:
        name = (await process.threads()).get(stop.thread, "")
        parts.append(visible(f"thread {stop.thread.number} {name}".strip()))
    if session.programs.names_processes:
        parts.append(process.name)
    return " · ".join(parts)


async def _code(session: Session, stop: Stop, context: int) -> list[str]:
    """Show the source at a stop, and instructions if it has no source or was stepped by one."""
    frame, at = stop.frame, Viewpoint.of(stop)
    lines: list[str] = []
    try:
        if frame.path:
            lines = _source(session.sources.lines(frame.path), frame.line, context)
        elif frame.has_text:
            lines = _source(await at.source_lines(), frame.line, context)
        if absence := absence_of(frame):
            lines.append(visible(f"({absence})"))
        wants_instructions = stop.move is Move.INSTRUCTION or not frame.has_source
        if wants_instructions and stop.process.offers(capabilities.DISASSEMBLE):
            listing = await session.machine.disassemble(DEBUGGER, at, None, 1 + context)
            lines += formats.instruction_lines(listing, frame.address)
    except StaleStopError:
        raise
    except DebugError as error:
        lines.append(str(error) if frame.has_source else "(its code cannot be read)")
    return lines


def _source(text: Sequence[str], line: int, context: int) -> list[str]:
    lines = formats.source_lines(text, line - context, line + context, line)
    # Indentation that all the lines share says nothing.
    gutter = len(f"→ {min(line + context, len(text))} ")
    code = textwrap.dedent("\n".join(line[gutter:] for line in lines)).split("\n")
    return [f"{line[:gutter]}  {text}".rstrip() for line, text in zip(lines, code, strict=False)]


def _stack(session: Session, stop: Stop) -> list[str]:
    if stop.stack.total < 2:
        return []
    top = stop.stack.total if stop.stack.total <= _STACK_TOP + 2 else _STACK_TOP
    shown = sorted({*range(min(top, len(stop.stack.items))), stop.index})
    lines = [f"#{i} {formats.frame_line(session, stop.stack.items[i])}" for i in shown]
    if stop.stack.total > len(shown):
        lines.append(f"… {plural(stop.stack.total - len(shown), 'more frame')}")
    return formats.labelled("stack", lines)


def _all_locals(page: Page[Value]) -> list[str]:
    values = [value for value in page.items if not value.variable.is_definition]
    lines = [formats.assignment(value) for value in values[:_LOCALS]]
    if len(values) > _LOCALS or page.remaining:
        lines.append(f"… more: variables(start={len(lines)})")
    return formats.labelled("locals", lines)


def _changed_locals(page: Page[Value], agent_state: AgentState) -> list[str]:
    now = {value.variable.name: value for value in page.items}
    changed = [
        _change(value, agent_state.locals.get(name, ""))
        for name, value in now.items()
        if agent_state.locals.get(name) != value.variable.value and not value.variable.is_definition
    ]
    if len(changed) > _LOCALS or page.remaining:
        changed[_LOCALS:] = ["… more may have changed: see variables"]
    gone = [] if page.remaining else [name for name in agent_state.locals if name not in now]
    return formats.labelled("changed", changed) + formats.labelled("gone", gone[:_LOCALS])


def _change(value: Value, before: str) -> str:
    """Write a changed value. A long one is shown from where it starts to differ."""
    now = value.variable.value
    same = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(now, before)))  # noqa: B905
    # A credential is recognised by its start, so a piece from its middle would go unmasked.
    if same < formats.SHORT_VALUE or masked(now) != now:
        return formats.assignment(value)
    tail = clip(now[same - 40 :], formats.SHORT_VALUE)
    return visible(f"{value.variable.name} = …{tail}{value.variable.caveat}")


def _breakpoints_not_hit(session: Session, stop: Stop) -> list[str]:
    """List unhit breakpoints at an exception, so that an agent does not take it for a hit."""
    waiting = [
        visible(f"breakpoint {breakpoint.id} at {session.breakpoints.place_of(breakpoint)}")
        for breakpoint in session.breakpoints
        if breakpoint.enabled and not (breakpoint.hits or breakpoint.is_restored)
    ]
    return waiting[:_MEANWHILE] if stop.reason is Reason.EXCEPTION and stop.position is None else []


def _tells_of_locks(session: Session, stop: Stop) -> bool:
    """Say whether the report lists lock waits. A recorded run tells of them among its causes."""
    return stop.reason in (Reason.PAUSE, Reason.DUMP) and not session.past.recording


async def _causes(session: Session, stop: Stop) -> list[str]:
    is_wanted = (stop.is_crash or stop.reason is Reason.PAUSE) and session.past.recording
    rows = await session.past.causes(Viewpoint.of(stop)) if is_wanted else []
    return list(map(str, rows))


async def _watches(session: Session, stop: Stop) -> list[str]:
    results = await session.inspector.watched(Viewpoint.of(stop))
    return [formats.assignment(result) for result in results.values() if isinstance(result, Value)]


def _waiting_stops(session: Session, focus: Stop) -> list[str]:
    processes = session.programs.processes if focus.position is None else []
    return [
        f"thread {stop.thread.number} in {process.name} ({stop.cause})"
        for process in processes
        if (stop := process.stop) and stop is not focus
    ]


def unread_output(session: Session, agent_state: AgentState, limit: int) -> str:
    """Return what the program has printed since this agent's last reply, or the end of it."""
    return formats.last_output(session.output, agent_state.catch_up(session.output), limit)


def new_output(session: Session, agent_state: AgentState) -> list[str]:
    programs = session.programs
    if not programs.are_several:
        return _under("output", session.output, agent_state.catch_up(session.output))
    return [
        line
        for number, run in enumerate(programs.runs, 1)
        for line in _under(
            f"output of {visible(run.name)}",
            run.output,
            agent_state.catch_up(run.output),
            f', program="{number}"',
        )
    ]


def _under(heading: str, output: Output, unread: range, whose: str = "") -> list[str]:
    kept = range(max(unread.start, output.first), unread.stop)
    if len(unread) <= _OUTPUT_HEAD + _OUTPUT_TAIL + 1:
        lines = formats.output_lines(output, kept)
    else:
        head = kept[:_OUTPUT_HEAD] if kept.start == unread.start else kept[:0]
        left_out = plural(len(unread) - len(head) - _OUTPUT_TAIL, "line")
        lines = [
            *formats.output_lines(output, head),
            f"… {left_out} left out: output(since={kept.start + len(head)}{whose})",
            *formats.output_lines(output, kept[-_OUTPUT_TAIL:]),
        ]
    if len(lines) > 1:
        return [f"{heading}:", *(f"  {line}" for line in lines)]
    return [f"{heading}: {line}" for line in lines]


def situation(session: Session) -> object:
    """Return the current stop or the run's ending, if there is one."""
    run = session.control.run
    return run and (session.control.stop or run.ending)


def messages(session: Session, agent_state: AgentState, room: int | None) -> list[str]:
    """Deliver the person's next message. If the budget would cut it, it waits for a later reply."""
    message = session.pairing.next_for(agent_state.agent)
    if message is None:
        return []
    if room is not None and len(message.text + message.context) + _AROUND_A_MESSAGE > room:
        return ["(the person has a long message for you, which comes with the next short reply)"]
    session.pairing.deliver_next(agent_state.agent)
    lines = [f"the person says: {message.text}"]
    if message.context:
        lines.append(f"  (looking at {message.context})")
    if session.pairing.has_message_for(agent_state.agent):
        lines.append("  (and more: call wait)")
    return lines


async def news(session: Session, agent_state: AgentState, room: int) -> list[str]:
    """Tell what others did since this agent's last reply, and of any stop that it has missed."""
    entries = session.gate.since(agent_state.activity)
    agent_state.activity = entries[-1].number if entries else agent_state.activity
    said = {id(message.entry) for message in session.pairing.messages}
    entries = [entry for entry in entries if id(entry) not in said]
    theirs = [
        entry
        for entry in entries
        if entry.actor != agent_state.agent and entry.effect is not Effect.READS
    ]
    actions = [
        _retell(list(run), min(_LONGEST_ACTION, room // 3))
        for _, run in itertools.groupby(theirs, key=lambda entry: (entry.actor, entry.text))
    ]
    # The actions take at most half of the room, so that the stop's first line is never cut off.
    lines = actions[-_MEANWHILE:]
    while sum(map(len, lines)) > room // 2:
        del lines[0]
    if len(actions) > len(lines):
        lines.insert(0, f"… {plural(len(actions) - len(lines), 'earlier action')}")
    if (launch := agent_state.launch) and launch.done():
        agent_state.launch = None
        if not launch.cancelled() and (failure := launch.exception()):
            lines.append(str(failure))
    lines = [f"meanwhile: {line}" for line in lines]
    if (now := situation(session)) and now is not agent_state.situation:
        try:
            lines.append(f"now: {await report(session, agent_state)}")
        except DebugError as error:
            lines.append(f"now: {error}")
    return lines


def _retell(repeats: list[Activity], width: int) -> str:
    last = repeats[-1]
    text = last.text if last.actor == DEBUGGER else f"{last.actor.name} {last.text}"
    times = f" {len(repeats)} times" if len(repeats) > 1 else ""
    outcome = f" → {last.outcome}" if last.outcome else ""
    return visible(clip(f"{text}{times}{outcome}", width))
