"""MCP resources and prompts. A resource is a call like any other, so it too reaches the TUI."""

from dataclasses import dataclass

from dbgtui.mcp_bridge.tools.tool import Arguments, Call, Tool, Toolset
from dbgtui.mcp_bridge.toolsets.default import looking

SCHEME = "dbgtui://"
_ENTRIES = 60


async def activity(call: Call, _: Arguments) -> str:
    """Who did what lately."""
    entries = list(call.session.gate.log)[-_ENTRIES:]
    return "\n".join(
        f"{entry.actor.name} {entry.text}" + (f" → {entry.outcome}" if entry.outcome else "")
        for entry in entries
    )


_RESOURCES = [
    Tool("state", "reads", looking.status),
    Tool("output", "reads", looking.output),
    Tool("activity", "reads", activity),
]
RESOURCES = Toolset("resources", "", {tool.name: tool for tool in _RESOURCES})


@dataclass(frozen=True)
class Prompt:
    description: str
    text: str
    """The text is a template with `{program}` and `{symptom}` in it."""


PROMPTS = {
    "find_bug": Prompt(
        "Find why a program crashes or gives a wrong result",
        "Use the debugger to find the cause of this in {program}: {symptom}. Launch it without "
        "stopping on entry, since a crash stops by itself with its values alive. For a wrong "
        "value in Python, launch with record and ask why. Otherwise trace the line that computes "
        "it, and find the first row that is wrong. Pin a note "
        "to the line at fault, with the values that prove it, before you change any code.",
    ),
    "find_hang": Prompt(
        "Find why a program hangs",
        "Use the debugger to find why {program} hangs: {symptom}. Launch it with a short timeout, "
        "pause it, and read the stacks of all threads. Say what each one holds and what it waits "
        "for, and pin a note to the line at fault.",
    ),
}
