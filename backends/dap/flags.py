"""The "supports…" flags in an adapter's first answer, and what each of them allows."""

from typing import Any

from dbgtui.backends.dap.framing import Json
from dbgtui.session.backend import capabilities
from dbgtui.session.backend.capabilities import Capability

FLAG_OF: dict[Capability[Any], str] = {
    capabilities.FUNCTION_BREAKPOINTS: "supportsFunctionBreakpoints",
    capabilities.INSTRUCTION_BREAKPOINTS: "supportsInstructionBreakpoints",
    capabilities.DATA_BREAKPOINTS: "supportsDataBreakpoints",
    capabilities.STEP_INSTRUCTION: "supportsSteppingGranularity",
    capabilities.STEP_BACK: "supportsStepBack",
    capabilities.READ_MEMORY: "supportsReadMemoryRequest",
    capabilities.WRITE_MEMORY: "supportsWriteMemoryRequest",
    capabilities.DISASSEMBLE: "supportsDisassembleRequest",
    capabilities.MODULES: "supportsModulesRequest",
    capabilities.LOADED_SOURCES: "supportsLoadedSourcesRequest",
    capabilities.CHOOSE_CALL: "supportsStepInTargetsRequest",
    capabilities.JUMP: "supportsGotoTargetsRequest",
    capabilities.COMPLETIONS: "supportsCompletionsRequest",
}
_ALWAYS_SERVED = {
    *("continue", "next", "stepIn", "stepOut", "pause", "threads", "stackTrace", "scopes"),
    *("variables", "evaluate", "source", "setBreakpoints", "setExceptionBreakpoints"),
}
_IRREGULAR_FLAGS = {
    "dataBreakpointInfo": "supportsDataBreakpoints",
    "goto": "supportsGotoTargetsRequest",
    "reverseContinue": "supportsStepBack",
    "setDataBreakpoints": "supportsDataBreakpoints",
    "setFunctionBreakpoints": "supportsFunctionBreakpoints",
    "setInstructionBreakpoints": "supportsInstructionBreakpoints",
}


def is_advertised(request: str, flags: Json) -> bool:
    flag = f"supports{request[:1].upper()}{request[1:]}"
    names = (flag, f"{flag}Request", _IRREGULAR_FLAGS.get(request, ""))
    return request in _ALWAYS_SERVED or any(map(flags.get, names))
