"""What we read of DAP's answers and events, checked once so that nothing later trips over it.

A shape is a type, a list of one shape, or a dictionary of them. A key that ends in ! must be there.
"""

from collections.abc import Mapping

_SOURCE = {"path": str, "name": str, "sourceReference": int}
_VALUE = {
    "type": str,
    "variablesReference": int,
    "indexedVariables": int,
    "namedVariables": int,
    "memoryReference": str,
    "evaluateName": str,
}
_FRAME = {
    "id!": int,
    "name!": str,
    "line": int,
    "source": _SOURCE,
    "instructionPointerReference": str,
}
_BREAKPOINT = {"id": int, "line": int, "message": str}
_INSTRUCTION = {"address!": str, "instruction!": str, "instructionBytes": str, "symbol": str}
_CAPABILITIES = {"exceptionBreakpointFilters": [{"filter!": str, "label": str}]}

MESSAGES: Mapping[str, object] = {
    "response": {"request_seq!": int},
    "event": {"event!": str},
    "request": {"seq!": int, "command!": str},
}
REQUESTS: Mapping[str, object] = {
    "runInTerminal": {"args!": [str], "cwd": str, "env": dict},
    "startDebugging": {"configuration!": dict, "request!": str},
}
ANSWERS: Mapping[str, object] = {
    "initialize": _CAPABILITIES,
    "threads": {"threads": [{"id!": int, "name": str}]},
    "stackTrace": {"stackFrames": [_FRAME], "totalFrames": int},
    "scopes": {"scopes": [{"name!": str, **_VALUE}]},
    "variables": {"variables": [{"name!": str, "value!": str, **_VALUE}]},
    "evaluate": {"result": str, **_VALUE},
    "readMemory": {"data": str},
    "disassemble": {"instructions": [_INSTRUCTION]},
    "modules": {"modules": [{"name!": str, "path": str, "symbolStatus": str, "addressRange": str}]},
    "loadedSources": {"sources": [_SOURCE]},
    "completions": {"targets": [{"label!": str}]},
    **{f"{kind}Targets": {"targets": [{"id!": int, "label!": str}]} for kind in ("goto", "stepIn")},
    **{
        f"set{kind}Breakpoints": {"breakpoints": [_BREAKPOINT]}
        for kind in ("", "Function", "Instruction", "Data")
    },
}
EVENTS: Mapping[str, object] = {
    "capabilities": {"capabilities!": _CAPABILITIES},
    "stopped": {
        "reason!": str,
        "threadId": int,
        "text": str,
        "description": str,
        "hitBreakpointIds": [int],
    },
    "thread": {"reason!": str, "threadId!": int},
    "breakpoint": {"reason!": str, "breakpoint!": _BREAKPOINT},
    "output": {"output!": str, "category": str},
    "process": {"systemProcessId": int},
    "progressStart": {"title": str},
    "exited": {"exitCode!": int},
}


class ShapeError(Exception):
    pass


def check(value: object, shape: object, name: str = "its body") -> None:
    """Also takes out the nulls, so that a field is either of its type or absent."""
    if not isinstance(value, shape if isinstance(shape, type) else type(shape)):
        raise ShapeError(f"{name} is {value!r:.40}")
    if isinstance(value, list) and isinstance(shape, list):
        for item in value:
            check(item, shape[0], f"one of {name}")
    elif isinstance(value, dict) and isinstance(shape, dict):
        for marked, inner in shape.items():
            key = marked.removesuffix("!")
            if value.get(key) is not None:
                check(value[key], inner, key)
            elif key != marked:
                raise ShapeError(f"{key} is missing")
            else:
                value.pop(key, None)
