"""What an adapter can do, going by what it says of itself."""

from dbgtui.backends.dap.framing import Json
from dbgtui.session.model import Feature

_FEATURES = {
    Feature.FUNCTION_BREAKPOINTS: "supportsFunctionBreakpoints",
    Feature.INSTRUCTION_BREAKPOINTS: "supportsInstructionBreakpoints",
    Feature.DATA_BREAKPOINTS: "supportsDataBreakpoints",
    Feature.STEP_INSTRUCTION: "supportsSteppingGranularity",
    Feature.STEP_BACK: "supportsStepBack",
    Feature.READ_MEMORY: "supportsReadMemoryRequest",
    Feature.WRITE_MEMORY: "supportsWriteMemoryRequest",
    Feature.DISASSEMBLE: "supportsDisassembleRequest",
    Feature.MODULES: "supportsModulesRequest",
    Feature.LOADED_SOURCES: "supportsLoadedSourcesRequest",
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


def features_of(capabilities: Json) -> set[Feature]:
    return {feature for feature, flag in _FEATURES.items() if capabilities.get(flag)}


def is_advertised(request: str, capabilities: Json) -> bool:
    flag = f"supports{request[:1].upper()}{request[1:]}"
    flags = (flag, f"{flag}Request", _IRREGULAR_FLAGS.get(request, ""))
    return request in _ALWAYS_SERVED or any(map(capabilities.get, flags))
