"""Telling a debugger's command from an expression."""

import re

_COMMAND = re.compile(
    r"(?:bt|backtrace|where|list|disassemble|help|print|ptype|whatis|k[np]?|dv|lm)(?:\s|$)"
    r"|[a-z][\w-]*(?:/\w+)? +[\w$\"']|[xp]/\w+ "
)


def is_clearly_command(text: str) -> bool:
    """Accept a command that changes nothing, and two words that cannot be an expression.

    A lone `next` or `r` may be a variable that is out of scope, and must not move the program.
    """
    return bool(_COMMAND.match(text))
