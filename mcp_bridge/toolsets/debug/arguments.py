"""The `debug` tool's arguments. Each action uses a few of them."""

from typing import Any, Literal, TypeVar

from pydantic import Field

from dbgtui.mcp_bridge.tools.tool import Arguments, Call
from dbgtui.session.base.errors import DebugError
from dbgtui.session.inspection.viewpoint import Viewpoint

T = TypeVar("T")

Action = Literal[
    "launch", "attach", "continue", "step_over", "step_in", "step_out", "pause", "terminate",
    "set_breakpoint", "remove_breakpoint",
    "set_instruction_breakpoint", "remove_instruction_breakpoint",
    "data_breakpoint_info", "set_data_breakpoint", "remove_data_breakpoint",
    "evaluate", "stack_trace", "threads", "scopes", "variables",
    "disassemble", "read_memory", "write_memory", "modules", "loaded_sources",
    "custom_request", "output", "sessions", "adapters",
]  # fmt: skip


class Debug(Arguments):
    action: Action
    program: str | None = None
    args: list[str] = []
    adapter: str | None = Field(None, description="python, debugpy, node, lldb-dap, gdb or dlv")
    cwd: str | None = None
    env: dict[str, str] = {}
    stop_on_entry: bool | None = Field(None, description="default: only if no breakpoint is set")
    pid: int | None = None
    port: int | None = None
    host: str | None = None
    file: str | None = None
    line: int | None = None
    function: str | None = None
    condition: str | None = None
    hit_condition: str | None = Field(None, description="3, >=3 or %3")
    log_message: str | None = Field(None, description="log this, with {expressions}, and go on")
    instruction_reference: str | None = None
    name: str | None = Field(None, description="the variable, for data_breakpoint_info")
    data_id: str | None = None
    access_type: Literal["read", "write", "readWrite"] | None = None
    expression: str | None = None
    context: str = Field("repl", description="repl also takes the debugger's own commands")
    frame_id: int | None = None
    levels: int | None = Field(None, ge=0)
    scope_id: int | None = None
    variable_ref: int | None = None
    start: int = Field(0, ge=0, description="items of a long list to skip")
    memory_reference: str | None = None
    offset: int = 0
    count: int | None = Field(None, ge=0)
    data: str | None = Field(None, description="base64")
    allow_partial: bool | None = None
    instruction_count: int | None = Field(None, ge=1)
    instruction_offset: int = 0
    resolve_symbols: bool | None = None
    start_module: int = Field(0, ge=0)
    module_count: int | None = Field(None, ge=0)
    command: str | None = Field(None, description="a DAP request, for custom_request")
    arguments: dict[str, Any] = {}
    timeout: float = Field(30, description="seconds, from 5 to 300")

    @property
    def seconds(self) -> float:
        return max(5, min(self.timeout, 300))

    @property
    def remark(self) -> str:
        return "" if self.seconds == self.timeout else f"(timeout was taken as {self.seconds:g}s)"

    def needs(self, value: T | None, name: str) -> T:
        if value is None:
            raise DebugError(f"{name} is required for {self.action}; give it.")
        return value

    def viewpoint(self, call: Call) -> Viewpoint:
        stop = call.session.control.current_stop()
        if self.frame_id is None:
            return Viewpoint.of(stop)
        return call.agent_state.handles.frame(self.frame_id, stop)


def listing(heading: str, items: list[str]) -> str:
    return "\n".join([f"{heading}:", *([f"- {item}" for item in items] or ["(none)"])])
