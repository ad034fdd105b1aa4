"""Frames that stand for a line of a Django or a Jinja template.

Jinja compiles a template to Python code under the template's file name, with a table of lines.
Django walks a tree of nodes, each of which knows its line, in calls of one method.
"""

from __future__ import annotations

from types import FrameType
from typing import Any

DJANGO_NODE = ("django.template.base", "render_annotated")
_NO_NODES = ("end", "else", "elif", "empty")


def is_template(path: str) -> bool:
    _, dot, suffix = path.replace("\\", "/").rpartition("/")[2].rpartition(".")
    return bool(dot) and suffix not in ("py", "pyw") and bool(first_tags(path))


def first_tags(path: str) -> dict[int, str]:
    """Return the text of each line that does something, from inside its first such tag on."""
    found = {}
    with open(path, "rb") as file:
        for number, line in enumerate(file.read().decode(errors="replace").split("\n"), 1):
            tags = (piece.lstrip("-+ ") for piece in line.replace("{{", "{% ").split("{%")[1:])
            if (tag := next((text for text in tags if not _is_no_node(text)), None)) is not None:
                found[number] = tag
    return found


def _is_no_node(tag: str) -> bool:
    return tag.startswith(_NO_NODES) and "%}" in tag.partition("}}")[0]


def jinja_lines(frame: FrameType) -> dict[int, int]:
    """Return the template's line for each line of code that starts one. Other frames have none."""
    table = frame.f_globals.get("debug_info")
    if type(table) is not str or "blocks" not in frame.f_globals:
        return {}
    pairs = (pair.split("=") for pair in table.split("&") if pair)
    return {int(in_code): int(in_template) for in_template, in_code in pairs}


def _node_of(frame: FrameType) -> Any:
    if (frame.f_globals.get("__name__"), frame.f_code.co_name) != DJANGO_NODE:
        return None
    node = frame.f_locals.get("self")
    is_placed = getattr(node, "token", None) and getattr(node, "origin", None)
    return node if is_placed and type(node).__name__ != "TextNode" else None


def template_place(frame: FrameType, line: int) -> tuple[str, int] | None:
    if node := _node_of(frame):
        return str(node.origin.name), node.token.lineno
    if lines := jinja_lines(frame):
        start = max((first for first in lines if first <= line), default=min(lines))
        return frame.f_code.co_filename, lines[start]
    return None


def line_begun_by(frame: FrameType) -> tuple[str, int] | None:
    """Return the file and line of a frame's Django node, if the node is the first on its line."""
    node = _node_of(frame)
    try:
        tag = first_tags(str(node.origin.name)).get(node.token.lineno) if node else None
    except OSError:
        return None  # The template was made from a string.
    return template_place(frame, 0) if tag and tag.startswith(node.token.contents) else None


def template_variables(frame: FrameType) -> dict[str, Any] | None:
    if _node_of(frame):
        flat = frame.f_locals["context"].flatten()
        return {
            name: variable
            for name, variable in flat.items()
            if name not in ("True", "False", "None")
        }
    if not jinja_lines(frame):
        return None
    own, missing = dict(frame.f_locals), frame.f_globals.get("missing")
    context = own.get("context")
    shared = getattr(getattr(context, "environment", None), "globals", {})
    given = context.get_all() if context is not None else {}
    found = {
        name: given_value
        for name, given_value in given.items()
        if shared.get(name, missing) is not given_value
    }
    # A variable is a local such as `l_1_item`, whose number grows with each scope.
    scoped = (name.split("_", 2) for name in own if name.startswith("l_"))
    for _, depth, name in sorted(scoped, key=lambda parts: int(parts[1])):
        if (value := own[f"l_{depth}_{name}"]) is not missing:
            found[name] = value
    return found
