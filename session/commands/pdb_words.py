"""The short words of pdb, and the commands that they stand for."""

import re

_CONDITION = re.compile(r"\s*,\s*(?![^/]*/$)")
_WORDS = {
    command: words.split()
    for command, words in {
        "next": "n next", "step": "s step", "continue": "c cont continue", "out": "r return",
        "up": "u up", "down": "d down", "where": "w where bt", "list": "l list",
        "longlist": "ll longlist", "print": "p", "pp": "pp", "break": "b break",
        "tbreak": "tbreak", "delete": "cl clear", "until": "unt until", "watch": "display",
        "unwatch": "undisplay", "args": "a args", "jump": "j jump", "help": "h",
        "restart": "run restart", "quit": "q quit",
    }.items()
}  # fmt: skip

COMMAND_OF_WORD = {word: command for command, words in _WORDS.items() for word in words}

REPEATED = (":next", ":step", ":continue", ":out", ":up", ":down", ":list", ":until")
"""What an empty line does again."""


def command_line(word: str, rest: str) -> str:
    command = COMMAND_OF_WORD[word]
    if command == "break" and not rest:
        return ":breakpoints"
    if command in ("break", "tbreak"):
        rest = _CONDITION.sub(" if ", rest, count=1) if " if " not in rest else rest
    if command in ("next", "out") and not rest:
        return f":{command} frame"
    return f":{command} {rest or ('all' if command == 'delete' else '')}".rstrip()
