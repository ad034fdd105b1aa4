"""Adding a server to a JSON file by inserting text, so that its comments and layout stay."""

import enum
import json
import re
from collections.abc import Mapping

from dbgtui.command_line.connecting.drafts import Draft
from dbgtui.session.base.errors import DebugError
from dbgtui.session.configurations.reading import parse_json, plain_json, without_comments

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN_VALUES = re.compile(r"[\s:,]*")


class JsonExtra(enum.StrEnum):
    """Some clients accept these departures from plain JSON, and others do not."""

    COMMENT = "a comment"
    TRAILING_COMMA = "a trailing comma"
    BYTE_ORDER_MARK = "a byte order mark"

    def line_in(self, text: str) -> int | None:
        """Find the first line that has this extra."""
        unmarked = text.removeprefix("\ufeff")
        with_extra, without = {
            JsonExtra.COMMENT: (unmarked, without_comments(unmarked)),
            JsonExtra.TRAILING_COMMA: (without_comments(text), plain_json(text)),
            JsonExtra.BYTE_ORDER_MARK: (text, unmarked),
        }[self]
        pairs = zip(with_extra.split("\n"), without.split("\n"), strict=True)
        return next((n for n, (before, after) in enumerate(pairs, 1) if before != after), None)


def add_to_json(draft: Draft, key: str, name: str, entry: Mapping[str, object]) -> None:
    """Add a server's entry. One that already has this name is the person's own, and stays."""
    content = parse_json(draft.text, draft.name)
    if not isinstance(content.get(key, {}), dict):
        raise DebugError(f'{draft.name}: "{key}" must be an object, in braces; correct it.')
    if name in content.get(key, {}):
        return
    if not plain_json(draft.text).strip():
        draft.append("{}\n")
    plain = plain_json(draft.text)
    root = plain.index("{")
    if key in content:
        _add_member(draft, _start_of_value(plain, root, key), name, entry)
    else:
        _add_member(draft, root, key, {name: entry})


def _start_of_value(plain: str, opening: int, key: str) -> int:
    """Find where a key's value starts. If the key is repeated the last counts, as for clients."""
    starts: dict[str, int] = {}
    position = _next_value(plain, opening + 1)
    while plain[position] != "}":
        name, position = _DECODER.raw_decode(plain, position)
        starts[name] = _next_value(plain, position)
        position = _next_value(plain, _DECODER.raw_decode(plain, starts[name])[1])
    return starts[key]


def _next_value(plain: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(plain, position)
    return gap.end() if gap else position


def _add_member(draft: Draft, opening: int, key: str, value: object) -> None:
    """Add a last member to the object whose brace is at `opening`."""
    text, plain = draft.text, plain_json(draft.text)
    closing = _DECODER.raw_decode(plain, opening)[1] - 1
    last_value_end = len(plain[:closing].rstrip())
    is_empty = last_value_end == opening + 1
    has_trailing_comma = "," in without_comments(text)[last_value_end:closing]
    # A comment after the last value belongs to that value, so the new member follows the comment.
    place = len(text[:closing].rstrip())
    is_one_line = "\n" not in text[opening:closing]
    if is_one_line and not is_empty:
        member = f' "{key}": {json.dumps(value)}'
    else:
        first_indent = re.search(r'^([ \t]+)"', plain, re.MULTILINE)
        step = first_indent[1] if first_indent else "  "
        margin = _margin(text, opening)
        lines = f'"{key}": {json.dumps(value, indent=step)}'.split("\n")
        member = "".join(f"{draft.newline}{margin}{step}{line}" for line in lines)
        if is_one_line:
            member += f"{draft.newline}{margin}"
    if has_trailing_comma:
        member += ","
    comma = "" if is_empty or has_trailing_comma else ","
    draft.text = f"{text[:last_value_end]}{comma}{text[last_value_end:place]}{member}{text[place:]}"


def _margin(text: str, position: int) -> str:
    line = text[:position].rpartition("\n")[2]
    return line.removesuffix(line.lstrip(" \t"))
