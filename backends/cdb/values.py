"""Parsers for the values that `dv` and `dx` print, which do no I/O."""

import re
from dataclasses import dataclass, field

from dbgtui.backends.cdb.parsers import ADDRESS

_LOCAL = re.compile(
    rf"""\s* (?: (?:{ADDRESS}|@\S+|<unavailable>) \s+ )?
    (?: (?P<type>[^=]*?\S) \s+ )?? (?P<name>[A-Za-z_$<][\w$<>]*) [ ]=[ ] (?P<value>.*?) \s*""",
    re.VERBOSE,
)
_TYPE = re.compile(r"\s*\[Type: (.*)\]$")
_FIELD = re.compile(r"\[[+=]0x[0-9a-f]+(?: \(.*?\))?\] ")
_COMPOUND = ("struct ", "class ", "union ", "{")
_INDENT = 4


@dataclass
class Node:
    """A variable or a member, as `dv` or `dx` printed it."""

    name: str
    value: str = ""
    type: str = ""
    is_field: bool = False
    children: list["Node"] = field(default_factory=list)

    @property
    def length(self) -> int | None:
        """Return how many items an array or a container says that it has."""
        match = re.search(r"^[^(<]*?\[(\d+)\](?:\[\d+\])*$", self.type)
        match = match or re.match(r"\{ (?:size|len)=(0x[0-9a-f]+|\d+) \}", self.value)
        return int(match[1], 0) if match else None

    @property
    def is_pointer(self) -> bool:
        return self.type.endswith("*")

    @property
    def may_have_children(self) -> bool:
        if self.is_pointer:
            is_opaque = re.search(r"\b(?:void|char|wchar_t) \*$|<function>|\(\*", self.type)
            return not is_opaque and bool(re.match(r"0x0*[1-9a-f]", self.value))
        is_compound = self.value.startswith(_COMPOUND) or self.type.endswith((">", "]"))
        return is_compound or not self.value


def _plain(value: str) -> str:
    """Rewrite a leading number as other debuggers write it. Quoted text stays as it is."""
    value = re.sub(r"^0n(-?\d+)", r"\1", value)
    return re.sub(r"^(0x[0-9a-f]{8})`", r"\1", value)


def local_variables(text: str) -> list[Node]:
    """Parse the answer to `dv`, with or without `/t` and `/v`."""
    rows = filter(None, map(_LOCAL.fullmatch, text.splitlines()))
    return [Node(row["name"], _plain(row["value"]), row["type"] or "") for row in rows]


def tree(text: str, expression: str) -> Node | None:
    """Parse the answer to `dx`, which starts by repeating the expression."""
    lines = text.splitlines()
    first = next((n for n, line in enumerate(lines) if _is_head(line, expression)), None)
    if first is None:
        return None
    root = _node(expression, lines[first].removeprefix(expression))
    parents = [root]
    for line in lines[first + 1 :]:
        row = line.lstrip()
        depth = (len(line) - len(row)) // _INDENT
        if not row or not 0 < depth <= len(parents):
            continue
        offset = _FIELD.match(row)
        row = row[offset.end() :] if offset else row
        name = re.split(r"\s+(?=: |:$|\[Type: )", row, maxsplit=1)[0].rstrip()
        node = _node(name, row.removeprefix(name))
        if index := re.fullmatch(r"\[0x([0-9a-f]+)\]", name):
            node.name = f"[{int(index[1], 16)}]"
        node.is_field = bool(offset)
        if name != "[...]":
            parents[depth - 1].children.append(node)
        parents[depth:] = [node]
    return root


def _is_head(line: str, expression: str) -> bool:
    rest = line.removeprefix(expression)
    return rest != line and bool(re.match(r"\s*(?::|\[Type: |$)", rest))


def _node(name: str, rest: str) -> Node:
    kind = _TYPE.search(rest.rstrip())
    value = rest[: kind.start() if kind else None].strip().removeprefix(":").strip()
    return Node(name, _plain(value), kind[1] if kind else "")
