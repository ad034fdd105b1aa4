"""What `dbgtui call --help` and `dbgtui call TOOL --help` print."""

import json
from typing import TYPE_CHECKING, Any

from dbgtui.mcp_bridge.offer import Preferences

if TYPE_CHECKING:
    from dbgtui.mcp_bridge.tool import Tool

_TYPES = {"string": "text", "boolean": "true or false", "object": "KEY=VALUE, repeats"}


def tool_help(name: str | None) -> str:
    """Explain one tool, or list them all."""
    from dbgtui.mcp_bridge.toolsets.native import NATIVE  # The tools are slow to import.

    if name is not None:
        return "\n".join(_explained(NATIVE.find(name, Preferences())))
    lines = ["dbgtui call TOOL [KEY=VALUE…]", "dbgtui call TOOL --help explains its arguments.", ""]
    for tool in NATIVE.tools.values():
        usage = " ".join([tool.name, *(f"{each}=" for each in tool.arguments.model_fields)])
        lines += [usage, f"    {tool.description}"]
    return "\n".join(lines)


def _explained(tool: "Tool") -> list[str]:
    fields = tool.arguments.model_fields
    required = [f"{name}=…" for name, field in fields.items() if field.is_required()]
    optional = ["[KEY=VALUE…]"] if len(required) < len(fields) else []
    lines = [" ".join(["dbgtui call", tool.name, *required, *optional]), "", tool.description, ""]
    for name, schema in tool.schema["properties"].items():
        # The schema that agents get leaves out defaults such as false, so they come from the field.
        default = fields[name].get_default(call_default_factory=True)
        if fields[name].is_required():
            need = "required"
        elif default in (None, [], {}):
            need = "optional"
        else:
            need = f"default {json.dumps(default)}"
        lines.append(f"  {name} ({_type_of(schema)}; {need})")
        if "description" in schema:
            lines.append(f"      {schema['description']}")
    return lines if fields else [*lines, "It takes no arguments."]


def _type_of(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    if "anyOf" in schema:
        return " or ".join(map(_type_of, schema["anyOf"]))
    kind: str = schema["type"]
    return f"{_type_of(schema['items'])}, repeats" if kind == "array" else _TYPES.get(kind, kind)
