"""Splitting a line of WinDbg's language into commands, and checking text that goes into one."""

import re

from dbgtui.session.base.errors import DebugError

QUOTED = r'"(?:[^"\\]|\\.)*"'
_STATEMENT = re.compile(rf"(?:{QUOTED}|[^;])+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")
_SPELLINGS = {
    r"@\$ip\b": "$pc",
    r"@\$csp\b": "$sp",
    r"(?<![\w)\]])@(?=[a-z]\w+)": "$",
    # After a cast, only a register's name counts. Any other is the length in gdb's `(*p)@n`.
    r"(?<=\))@(?=(?:[re]?(?:[a-d]x|[sd]i|[sbi]p)|[rxw]\d+[dwb]?|[a-d]l|lr|fp|pc)\b)": "$",
    r"\b0n0*(?=\d)": "",
    r"(?<=[0-9a-fA-F])`(?=[0-9a-fA-F]{8})": "",
    r"\b\w+!(?=[A-Za-z_])": "",
}
"""These patterns turn WinDbg's additions to C++ into what gdb and LLDB accept."""


def statements(line: str) -> list[str]:
    """Split a line into its commands. A semicolon in quotes does not split it."""
    return [text for match in _STATEMENT.finditer(line) if (text := match[0].strip())]


def check_line(line: str) -> None:
    # To WinDbg an empty line means the last command again, and a control character is a key.
    if not statements(line):
        raise DebugError("The command is empty; give one, such as k.")
    if _CONTROL.search(line):
        raise DebugError("A command must be one line of plain text; join several with ;")


def argument(text: str, *, may_quote: bool = False) -> str:
    """Return text to put into a command, and refuse any that could start a second command."""
    # ${…} expands an alias, which may hold anything. Quotes give a breakpoint commands to run.
    if _CONTROL.search(text) or re.search(r";|\$\{" if may_quote else r';|\$\{|"', text):
        raise DebugError(
            f"{text!r} could be read as a second command; leave out semicolons"
            f"{'' if may_quote else ', quotes'}, line breaks and aliases."
        )
    if "executecommand" in text.lower():
        raise DebugError(f"{text!r} would run a second command; send that as a command.")
    return text.strip()


def quoted(text: str) -> str:
    return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", text))


def unquoted(text: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", text[1:-1])


def in_plain_c(expression: str) -> str:
    parts = re.split(f"({QUOTED})", expression)
    for pattern, plain in _SPELLINGS.items():
        parts[::2] = [re.sub(pattern, plain, part) for part in parts[::2]]
    return "".join(parts)
