"""The tools as a shell sees them: their KEY=VALUE arguments, and `dbgtui call TOOL --help`."""

import json
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from dbgtui.mcp_bridge.tools.offer import Preferences
from dbgtui.session.base.errors import DebugError

if TYPE_CHECKING:
    from dbgtui.mcp_bridge.tools.tool import Tool

_TYPES = {"string": "text", "boolean": "true or false", "object": "KEY=VALUE, repeats"}


def tool_arguments(tool: str, words: Sequence[str]) -> dict[str, str | list[str]]:
    """Read KEY=VALUE words. A key that is given several times gets a list."""
    values: dict[str, list[str]] = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not (key and equals):
            raise DebugError(f"{word!r} is not KEY=VALUE; {_advice_for(tool, word)}.")
        values.setdefault(key, []).append(value)
    return {key: given if len(given) > 1 else given[0] for key, given in values.items()}


def _advice_for(name: str, word: str) -> str:
    from dbgtui.mcp_bridge.toolsets.default import DEFAULT  # The tools are slow to import.

    tool = DEFAULT.tools.get(name)
    if tool is None:
        return f"nor is there a tool {name}"
    known = sorted(tool.arguments.model_fields, key=lambda key: key == "timeout")
    likely = tool.schema.get("required") or known
    return f"write, say, {likely[0]}={shlex.quote(word)}" if known else f"{name} takes nothing"


def tool_help(name: str | None) -> str:
    """Explain one tool, or list them all."""
    from dbgtui.mcp_bridge.toolsets.default import DEFAULT  # The tools are slow to import.

    if name is not None:
        return "\n".join(_explained(DEFAULT.find(name, Preferences())))
    lines = ["dbgtui call TOOL [KEY=VALUE…]", "dbgtui call TOOL --help explains its arguments.", ""]
    for tool in DEFAULT.tools.values():
        usage = " ".join(
            [tool.name, *(f"{argument_name}=" for argument_name in tool.arguments.model_fields)]
        )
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
