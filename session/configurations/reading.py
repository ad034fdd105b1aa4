"""JSON with comments, and env files, as people save them."""

import io
import json
import re
import sys
from pathlib import Path
from typing import Any

from dbgtui.session.base.errors import DebugError
from dbgtui.session.source.reading import read_text

_SYSTEMS = {"linux": "linux", "darwin": "osx", "win32": "windows"}
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*(?s:.*?)\*/|[\u00a0\u200b\ufeff\x0c\x1a]")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")


def for_this_system(keys: dict[str, Any]) -> dict[str, Any]:
    """Let the keys under `linux`, `osx` or `windows` replace the common ones."""
    ours = keys.get(_SYSTEMS.get(sys.platform, "linux"))
    common = {name: value for name, value in keys.items() if name not in _SYSTEMS.values()}
    return common | ours if isinstance(ours, dict) else common


def read_json(path: Path) -> dict[str, Any]:
    return parse_json(read_text(path), path)


def without_comments(text: str) -> str:
    return _blanked(_COMMENT, text)


def plain_json(text: str) -> str:
    """Remove the comments and trailing commas that `json` would refuse."""
    return _blanked(_TRAILING_COMMA, without_comments(text))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Turn matches into spaces, so that everything else keeps its line and column."""
    return pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)


def parse_json(text: str, path: Path) -> dict[str, Any]:
    text = plain_json(text)
    try:
        content = json.loads(text if text.strip() else "{}", strict=False)
    except json.JSONDecodeError as error:
        advice = "double each backslash" if "escape" in error.msg else "correct it"
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise DebugError(
            f"{path}, line {error.lineno}, column {error.colno}: {cause}; {advice}."
        ) from None
    except (RecursionError, ValueError):
        raise DebugError(
            f"{path} is nested too deeply, or has a huge number; correct it."
        ) from None
    if not isinstance(content, dict):
        raise DebugError(f"{path}, line 1: it must be one object, in braces; correct it.")
    return content


def read_env(path: Path) -> tuple[dict[str, str], list[int]]:
    """Return an env file's variables, and the numbers of the lines that are not NAME=VALUE."""
    from dotenv import dotenv_values
    from dotenv.parser import parse_stream

    understood, odd_lines = "", []
    for binding in parse_stream(io.StringIO(read_text(path))):
        written = binding.original.string
        if binding.error or (binding.key and binding.value is None):
            odd_lines.append(binding.original.line + written[: -len(written.lstrip())].count("\n"))
        else:
            understood += written
    values = dotenv_values(stream=io.StringIO(understood))
    return {name: value or "" for name, value in values.items()}, odd_lines
