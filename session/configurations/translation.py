"""Translating a configuration into a launch."""

import dataclasses
import re
from collections.abc import Callable

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Configured, Launch
from dbgtui.session.configurations.entry import Entry
from dbgtui.session.configurations.processes import pid_named
from dbgtui.session.configurations.types.common import (
    Fields,
    command_at,
    environment_of,
)
from dbgtui.session.configurations.types.go import from_go
from dbgtui.session.configurations.types.native import from_gdb, from_lldb, from_microsoft
from dbgtui.session.configurations.types.node import from_node
from dbgtui.session.configurations.types.python import from_python

_CONFIGURED = {field.name for field in dataclasses.fields(Configured)}


def launch_for(entry: Entry) -> Launch:
    name, kind = entry.text("name") or "the configuration", entry.text("type")
    request = (entry.text("request") or "launch").strip().lower()
    if kind is None:
        raise DebugError("it has no type; give one, such as debugpy.")
    kind = kind.strip().lower() if kind.strip().lower() in _TYPES else kind
    if re.fullmatch(r"(pwa-)?(chrome|msedge|extensionHost)|firefox", kind):
        raise DebugError(f"the type {kind} runs in a browser or an editor; debug it there.")
    if request not in ("launch", "attach"):
        raise DebugError(f"the request {request} is neither launch nor attach; correct it.")
    # The program always has our terminal.
    entry.drop("console", "externalConsole", "runInTerminal", "terminal", "redirectOutput")
    entry.drop("presentation", "internalConsoleOptions", "outputCapture")
    for key in ("preLaunchTask", "postDebugTask"):
        if task := entry.text(key):
            entry.unhonoured.append(f"{key} {task!r} is not run, so do that yourself")
    entry.decline("serverReadyAction", "noDebug", "sudo", "debugServer", "pipeTransport")
    fields: Fields = {
        "adapter": kind,
        "program": entry.path("program"),
        "args": entry.words("args"),
        "cwd": entry.path("cwd"),
        "env": environment_of(entry),
        "stop_on_entry": bool(entry.flag("stopOnEntry", "stopAtEntry")),
        "source_folders": [
            (entry.folder / folder).resolve() for folder in entry.words("sourceDirs")
        ],
    }
    if debugger := entry.path("debuggerPath"):
        fields["adapter_command"] = [command_at(entry, debugger), *entry.words("debuggerArgs")]
    if request == "attach":
        fields |= {"attaches": True, "pid": _process(entry)}
    fields |= _TYPES.get(kind, lambda *_: {})(entry, fields)
    entry.drop("purpose")
    fields |= {
        "name": name,
        "arguments": entry.rest,
        "unhonoured": entry.unhonoured,
        "build": entry.build,
    }
    configured = Configured(**{key: fields.pop(key) for key in _CONFIGURED & fields.keys()})
    return Launch(entry.folder, configured=configured, **fields)


def _process(entry: Entry) -> int | None:
    text = entry.text("processId", "pid")
    return (pid_named(text) or None) if text else None


_TYPES: dict[str, Callable[[Entry, Fields], Fields]] = {
    **dict.fromkeys(("debugpy", "python"), from_python),
    **dict.fromkeys(("node", "pwa-node", "node-terminal"), from_node),
    **dict.fromkeys(("go", "dlv"), from_go),
    **dict.fromkeys(("lldb", "lldb-dap", "lldb-vscode"), from_lldb),
    **dict.fromkeys(("cppdbg", "cppvsdbg"), from_microsoft),
    "gdb": from_gdb,
}
