"""dap-mcp's XML. The program's text is escaped, so it cannot close or forge an element."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from dbgtui.mcp_bridge.replies.reports import situation, unread_output
from dbgtui.mcp_bridge.tools.handles import Reference
from dbgtui.mcp_bridge.tools.tool import Call
from dbgtui.session.backend.reading import REGISTER_SCOPE
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError, StaleStopError
from dbgtui.session.base.masking import safe_end
from dbgtui.session.base.text import clip, visible
from dbgtui.session.execution.state.snapshot import Value
from dbgtui.session.inspection.viewpoint import Viewpoint


@dataclass(frozen=True)
class Limits:
    """The size of each part of a view. The parts shrink until the view fits its budget."""

    source_span: int = 20
    line: int = 240
    frames: int = 60
    value: int = 1_000
    scope: int = 8_000

    def halved(self) -> "Limits":
        return Limits(
            max(self.source_span * 3 // 4, 1),
            max(self.line // 2, 80),
            max(self.frames // 2, 3),
            min(self.value, max(self.value // 2, 40)),
            self.scope // 2,
        )


def element(tag: str, content: str = "", /, **attributes: object) -> str:
    """Write an XML element. The attributes are escaped here, but `content` must be XML already."""
    opening = tag + "".join(
        ' {}="{}"'.format(name, escape(visible(str(value)), {'"': "&quot;"}))
        for name, value in attributes.items()
        if value is not None
    )
    return f"<{opening}>{content}</{tag}>" if content else f"<{opening}/>"


def as_json(body: object) -> str:
    """Write JSON that needs no escaping in XML, so it can be read with or without an XML parser."""
    return json.dumps(body).replace("&", r"\u0026").replace("<", r"\u003c").replace(">", r"\u003e")


def _table(rows: Mapping[int, str], marked: int | None) -> str:
    width = len(str(max(rows, default=0)))
    lines = (
        f"{n:>{width}} {'->' if n == marked else '  '} {escape(text)}" for n, text in rows.items()
    )
    return "\n" + "".join(f"{line}\n" for line in lines)


def source(call: Call, path: Path | None, middle: int, marked: int | None, limits: Limits) -> str:
    lines = call.session.sources.lines(path) if path else ()
    middle = max(1, min(middle, len(lines)))
    numbers = range(
        max(1, middle - limits.source_span), min(len(lines), middle + limits.source_span) + 1
    )
    rows = {n: visible(clip(lines[n - 1].expandtabs(4), limits.line)) for n in numbers}
    content = _table(rows, marked) if rows else "!!!source not available!!!"
    return element("source", content, path=path, total_lines=len(lines))


def reference_number(call: Call, reference: Reference, value: Value) -> int:
    has_members = value.variable.has_children
    return call.agent_state.handles.number(reference, reference.at.stop) if has_members else 0


async def _scope(call: Call, at: Viewpoint, scope: Value, limits: Limits) -> str:
    page, left = await scope.children(), limits.scope
    lines: list[str] = []
    for position, value in enumerate(page.items):
        variable, limit = value.variable, limits.value
        text = variable.value[: safe_end(variable.value, limit)]
        if len(variable.value) > limit:
            text += "...(truncated)"
        member = Reference(at, scope.variable.name).member(position, value)
        line = element(
            "variable",
            escape(visible(text)),
            name=clip(variable.name, 200),
            type=clip(variable.type, 200),
            evaluateName=clip(variable.name, 200),
            variablesReference=reference_number(call, member, value),
        )
        if (left := left - len(line)) < 0 and lines:
            break
        lines.append(line)
    left_out = page.total - len(lines)
    return element("scope", "\n".join(lines), name=scope.variable.name, left_out=left_out or None)


async def _variables(call: Call, at: Viewpoint, limits: Limits) -> str:
    try:
        scopes = [s for s in await at.scopes() if s.variable.name != REGISTER_SCOPE]
        content = "\n".join([await _scope(call, at, scope, limits) for scope in scopes[:3]])
    except StaleStopError:
        raise
    except DebugError as error:
        content = element("error", escape(str(error)))
    return element("variables", content)


async def _frames(call: Call, at: Viewpoint, limits: Limits) -> str:
    page = await at.stack(0, limits.frames)
    rows = {}
    for index, frame in enumerate(page.items):
        number = call.agent_state.handles.number(
            Viewpoint(at.stop, at.thread, index, frame), at.stop
        )
        path = [f"path={frame.path or frame.origin}"] if frame.path or frame.origin else []
        cells = [clip(frame.function, 120), *path, f"line={frame.line}", "col=1"]
        rows[number] = "\t".join(map(visible, cells))
    table = _table(rows, call.agent_state.handles.number(at, at.stop))
    return element("frames", table, left_out=page.remaining or None)


def _events(call: Call, last: Sequence[tuple[str, object]]) -> str:
    call.agent_state.situation = situation(call.session)
    output = unread_output(
        call.session,
        call.agent_state,
        min(call.preferences.output_per_reply, call.preferences.reply_budget // 4),
    )
    events = list(last)
    if output:
        events.insert(0, ("output", {"category": "stdout", "output": f"{output}\n"}))
    lines = [element("event", as_json(body) if body else "", type=kind) for kind, body in events]
    return element("events", "\n".join(lines))


def ending_events(call: Call, ending: Ending | None) -> str:
    if ending is None:
        return _events(call, [("running", {"description": "continue_execution waits on"})])
    exited = {"description": ending.text} if ending.code is None else {"exitCode": ending.code}
    return _events(call, [("exited", exited), ("terminated", None)])


async def stopped(call: Call, at: Viewpoint, options: Mapping[str, object]) -> str:
    stop, longest = at.stop, options.get("maxVariableExprLength")
    limits = Limits(value=longest) if isinstance(longest, int) else Limits()
    threads = {t.number: visible(n) for t, n in (await call.session.control.threads()).items()}
    event = {"reason": stop.reason, "threadId": stop.thread.number, "allThreadsStopped": True}
    is_new_stop = call.agent_state.situation is not stop
    last = [_events(call, [("stopped", event)] if is_new_stop else [])]
    if stop.is_crash:
        last.append(element("exception_info", escape(clip(stop.detail, 600))))
    while True:
        frames = await _frames(call, at, limits)
        variables = (
            [await _variables(call, at, limits)] if options.get("showVariables", True) else []
        )
        parts = [
            source(call, at.frame.path, at.frame.line, at.frame.line, limits),
            *variables,
            frames,
            element(
                "threads", _table(dict(list(threads.items())[: limits.frames]), at.thread.number)
            ),
        ]
        whole = element("debugger_view", "\n".join([*parts, *last]))
        if len(whole) <= call.preferences.reply_budget * 0.9 or not limits.scope:
            return whole
        limits = limits.halved()
