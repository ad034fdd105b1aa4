"""Hit conditions and log messages, which mean the same on every debugger."""

import operator
import re
from dataclasses import dataclass
from typing import Self

from dbgtui.session.base.errors import DebugError

_COMPARISONS = {
    "==": operator.eq,
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}


@dataclass(frozen=True)
class HitCondition:
    """A rule for which hits stop. Hits count from 1, and only while the condition is true."""

    operator: str
    count: int

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"\s*(==|>=|<=|>|<|%)?\s*([0-9]{1,18})\s*", text)
        if not match or (int(match[2]) == 0 and match[1] not in (">", ">=")):
            raise DebugError(
                f"{text!r} is not a hit count; write 3 (the third hit), >=3 (from the third) "
                "or %3 (every third)."
            )
        return cls(match[1] or "==", int(match[2]))

    def admits(self, hit: int) -> bool:
        if self.operator == "%":
            return hit % self.count == 0
        return bool(_COMPARISONS[self.operator](hit, self.count))

    def __str__(self) -> str:
        return f"{self.operator}{self.count}".removeprefix("==")


@dataclass(frozen=True)
class LogMessage:
    """Text with `{expressions}` in it. `{{` and `}}` stand for the braces themselves."""

    template: str
    parts: tuple[tuple[str, str | None], ...]
    """Each part is a piece of plain text and the expression that follows it."""

    @classmethod
    def parse(cls, template: str) -> Self:
        parts: list[tuple[str, str | None]] = []
        text, position = "", 0
        while position < len(template):
            if template.startswith(("{{", "}}"), position):
                text += template[position]
                position += 2
            elif template[position] == "{":
                end = _closing_brace(template, position)
                parts.append((text, template[position + 1 : end].strip()))
                text, position = "", end + 1
            else:
                text += template[position]
                position += 1
        return cls(template, (*parts, (text, None)))

    def __str__(self) -> str:
        return self.template


def _closing_brace(template: str, opening: int) -> int:
    depth = 0
    for position in range(opening, len(template)):
        depth += {"{": 1, "}": -1}.get(template[position], 0)
        if depth == 0:
            return position
    raise DebugError(
        f"The log message {template!r} has a {{ without its }}; close it, or write it as {{{{."
    )
