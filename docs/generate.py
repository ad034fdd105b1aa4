"""Rewrite the generated tables in these pages: `uv run python docs/generate.py`."""

import dataclasses
import re
from argparse import SUPPRESS
from pathlib import Path

from dbgtui.app.screens.help import PANE_KEYS
from dbgtui.command_line.arguments import build_parser
from dbgtui.mcp_bridge.toolsets import TOOLSETS
from dbgtui.session.commands.command_table import COMMANDS, SECTIONS
from dbgtui.session.windbg.interpreted_commands import ROWS
from dbgtui.settings.loading import Settings

DOCS = Path(__file__).parent
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines
    )


def commands():
    return "\n".join(
        f"### {heading}\n\n"
        + table(
            ["Keys", "Command", "What it does"],
            [
                [" ".join(f"`{key}`" for key in each.key_names), f"`:{each.usage}`", each.help]
                for each in section
            ],
        )
        for heading, section in SECTIONS.items()
    )


def pdb_words():
    rows = [
        [
            " ".join(f"`{word}`" for word in command.pdb.words.split()),
            f"`:{name}`" + (f", or alone `{command.pdb.alone}`" if command.pdb.alone else ""),
            "yes" if command.pdb.repeats else "",
        ]
        for name, command in COMMANDS.items()
        if command.pdb
    ]
    return table(["Words", "Command", "An empty line repeats it"], rows)


def pane_keys():
    return table(["Keys", "Where", "What they do"], PANE_KEYS)


def tools():
    def argument(name, schema, required):
        notes = [
            schema.get("description"),
            "enum" in schema and "one of " + ", ".join(schema["enum"]),
            "default" in schema and f"default {schema['default']}",
        ]
        explanation = "; ".join(filter(None, notes))
        label = f"**`{name}`**" if name in required else f"`{name}`"
        return f"- {label}: {explanation}\n" if explanation else f"- {label}\n"

    def section(tool):
        schema = tool.schema
        arguments = "".join(
            argument(name, each, schema.get("required", ()))
            for name, each in schema["properties"].items()
        )
        nature = {"reads": " Read-only.", "changes": "", "destroys": " Destructive."}[tool.nature]
        return f"### {tool.name}\n\n{tool.description}{nature}\n\n{arguments}".rstrip() + "\n"

    return "\n".join(map(section, TOOLSETS["native"].tools.values()))


def windbg_commands():
    return table(["Command", "What it does"], [[f"`` {row.usage} ``", row.help] for row in ROWS])


def tool_table(name):
    def usage(tool):
        required = tool.schema.get("required", ())
        names = (each if each in required else f"[{each}]" for each in tool.schema["properties"])
        return f"`{tool.name}({', '.join(names)})`"

    rows = [[usage(tool), tool.description] for tool in TOOLSETS[name].tools.values()]
    return table(["Tool", "What it does"], rows)


def windbg_tools():
    return tool_table("windbg")


def dap_mcp_tools():
    return tool_table("dap-mcp")


def settings():
    return table(
        ["Setting", "Default", "Meaning"],
        [
            [
                f"`{each.name}`",
                ""
                if (default := each.default_factory()) in (None, {})
                else f"`{str(default).lower()}`",
                each.metadata["help"]
                + (" Never from a workspace." if each.metadata["personal"] else ""),
            ]
            for each in dataclasses.fields(Settings)
        ],
    )


def options():
    actions = [it for it in build_parser()._actions if it.dest != "help" and it.help != SUPPRESS]
    return table(
        ["Option", "Meaning"],
        [
            [f"`{', '.join(a.option_strings)} {a.metavar or ''}".strip() + "`", a.help]
            for a in actions
        ],
    )


def regenerated(text):
    return BLOCK.sub(lambda match: match[1] + globals()[match[2]]() + match[3], text)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(regenerated(page.read_text(encoding="utf-8")), encoding="utf-8")
