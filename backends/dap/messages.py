"""The types of the fields that we read from an adapter's messages.

Each message is checked once, as it arrives, so that no later code trips over it. The message stays
a dictionary, because adapters add fields of their own, which must pass through.
"""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from dbgtui.backends.dap.framing import Json


class Message(Struct):
    type: str


class Response(Struct):
    request_seq: int


class Event(Struct):
    event: str


class Request(Struct):
    seq: int
    command: str


class Source(Struct):
    path: str | None = None
    name: str | None = None
    sourceReference: int | None = None


class Value(Struct, kw_only=True):
    """The fields that a scope, a variable and an expression's result have in common."""

    type: str | None = None
    variablesReference: int | None = None
    indexedVariables: int | None = None
    namedVariables: int | None = None
    memoryReference: str | None = None
    evaluateName: str | None = None


class Scope(Value):
    name: str


class Variable(Value):
    name: str
    value: str


class Thread(Struct):
    id: int
    name: str | None = None


class StackFrame(Struct):
    id: int
    name: str
    line: int | None = None
    source: Source | None = None
    instructionPointerReference: str | None = None


class Breakpoint(Struct):
    id: int | None = None
    line: int | None = None
    message: str | None = None


class Instruction(Struct):
    address: str
    instruction: str
    instructionBytes: str | None = None
    symbol: str | None = None


class Module(Struct):
    name: str
    path: str | None = None
    symbolStatus: str | None = None
    addressRange: str | None = None


class Completion(Struct):
    label: str


class Target(Struct):
    """A line to jump to, or a call to step into."""

    id: int
    label: str


class ExceptionFilter(Struct):
    filter: str
    label: str | None = None


class Capabilities(Struct):
    exceptionBreakpointFilters: list[ExceptionFilter] | None = None


class ThreadsAnswer(Struct):
    threads: list[Thread] | None = None


class StackTraceAnswer(Struct):
    stackFrames: list[StackFrame] | None = None
    totalFrames: int | None = None


class ScopesAnswer(Struct):
    scopes: list[Scope] | None = None


class VariablesAnswer(Struct):
    variables: list[Variable] | None = None


class EvaluateAnswer(Value):
    result: str | None = None


class ReadMemoryAnswer(Struct):
    data: str | None = None


class DisassembleAnswer(Struct):
    instructions: list[Instruction] | None = None


class ModulesAnswer(Struct):
    modules: list[Module] | None = None


class LoadedSourcesAnswer(Struct):
    sources: list[Source] | None = None


class CompletionsAnswer(Struct):
    targets: list[Completion] | None = None


class TargetsAnswer(Struct):
    targets: list[Target] | None = None


class BreakpointsAnswer(Struct):
    breakpoints: list[Breakpoint] | None = None


class CapabilitiesEvent(Struct):
    capabilities: Capabilities


class StoppedEvent(Struct):
    reason: str
    threadId: int | None = None
    text: str | None = None
    description: str | None = None
    hitBreakpointIds: list[int] | None = None


class ThreadEvent(Struct):
    reason: str
    threadId: int


class BreakpointEvent(Struct):
    reason: str
    breakpoint: Breakpoint


class OutputEvent(Struct):
    output: str
    category: str | None = None


class ProcessEvent(Struct):
    systemProcessId: int | None = None


class ProgressStartEvent(Struct):
    title: str | None = None


class ExitedEvent(Struct):
    exitCode: int


class RunInTerminalRequest(Struct):
    args: list[str]
    cwd: str | None = None
    env: Json | None = None


class StartDebuggingRequest(Struct):
    configuration: Json
    request: str


KINDS: Mapping[str, type[Struct]] = {"response": Response, "event": Event, "request": Request}
ANSWERS: Mapping[str, type[Struct]] = {
    "initialize": Capabilities,
    "threads": ThreadsAnswer,
    "stackTrace": StackTraceAnswer,
    "scopes": ScopesAnswer,
    "variables": VariablesAnswer,
    "evaluate": EvaluateAnswer,
    "readMemory": ReadMemoryAnswer,
    "disassemble": DisassembleAnswer,
    "modules": ModulesAnswer,
    "loadedSources": LoadedSourcesAnswer,
    "completions": CompletionsAnswer,
    "gotoTargets": TargetsAnswer,
    "stepInTargets": TargetsAnswer,
    "setBreakpoints": BreakpointsAnswer,
    "setFunctionBreakpoints": BreakpointsAnswer,
    "setInstructionBreakpoints": BreakpointsAnswer,
    "setDataBreakpoints": BreakpointsAnswer,
}
EVENTS: Mapping[str, type[Struct]] = {
    "capabilities": CapabilitiesEvent,
    "stopped": StoppedEvent,
    "thread": ThreadEvent,
    "breakpoint": BreakpointEvent,
    "output": OutputEvent,
    "process": ProcessEvent,
    "progressStart": ProgressStartEvent,
    "exited": ExitedEvent,
}
REQUESTS: Mapping[str, type[Struct]] = {
    "runInTerminal": RunInTerminalRequest,
    "startDebugging": StartDebuggingRequest,
}


class MalformedError(Exception):
    """A message lacks a field or has one of the wrong type, and the text names that field."""


def check(body: object, expected: type[Struct] | None) -> None:
    """Raise MalformedError unless `body` is an object with the fields of `expected`.

    The nulls among those fields are removed, so that each is either of its type or absent.
    """
    try:
        _remove_nulls(body, msgspec.convert(body, expected or Struct))
    except msgspec.ValidationError as error:
        raise MalformedError(_complaint(body, str(error))) from None
    except UnicodeEncodeError:
        raise MalformedError("a field's name is not Unicode") from None


def _remove_nulls(raw: Any, typed: object) -> None:
    if isinstance(typed, list):
        for raw_item, typed_item in zip(raw, typed, strict=True):
            _remove_nulls(raw_item, typed_item)
    elif isinstance(typed, Struct):
        for name in typed.__struct_fields__:
            if (value := getattr(typed, name)) is None:
                raw.pop(name, None)
            elif isinstance(value, list | Struct):
                _remove_nulls(raw[name], value)


def _complaint(body: Any, error: str) -> str:
    """Reword msgspec's error to show what the adapter sent, since msgspec names only its type."""
    if missing := re.search(r"missing required field `(\w+)`", error):
        return f"{missing[1]} is missing"
    name, value, key = "its body", body, ""
    for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", error.partition(" - at `$")[2]):
        name, value = (key, value[key]) if key else (f"one of {name}", value[int(index)])
    return f"{name} is missing" if key and value is None else f"{name} is {value!r:.40}"
