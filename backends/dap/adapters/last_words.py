"""Parsers for what a native program prints about its own failure, which its stop then shows."""

import re

SANITIZER_HOOK = "__sanitizer_report_error_summary"
"""Every sanitizer calls this function once it has printed its report."""
_COLOURS = re.compile(r"\x1b\[[0-9;]*m|\r")
_FINDING = re.compile(
    r"(?:ERROR|WARNING): (\w+Sanitizer): ([^\n(]*?)(?: on |\s*\(|\n)|: runtime error: (.*)"
)
_STACK = re.compile(r"^\s*(\S[^\n]*):\n((?: +#\d+ [^\n]*\n)+)", re.MULTILINE)
_FRAME = re.compile(r"#\d+ (?:0x\w+ in )?(.+?) (\S+?):(\d+)(?::\d+)?(?: \(.*\))?$", re.MULTILINE)
_RUNTIME = re.compile(r"/libsanitizer/|/compiler-rt/|/csu/|sysdeps/|/include/c\+\+/")
_PANIC = re.compile(r"panicked at [^\n]*:\d+:\d+:\n(.*?)\n(?:note: |stack backtrace|\Z)", re.DOTALL)
_TERMINATE = re.compile(
    r"terminate called after throwing an instance of '(.*)'\n(?:  what\(\): +(.*)\n)?\Z"
)
_MOST_FRAMES = 4


def sanitizer_report(output: str) -> str:
    """Return the last fault's kind, and the user's frames in each titled stack of its report."""
    text = _COLOURS.sub("", output)
    *_, finding = None, *_FINDING.finditer(text)
    if finding is None:
        return "a sanitizer has found a fault; its report is in the output"
    lines = [f"{finding[1] or 'UndefinedBehaviorSanitizer'}: {finding[2] or finding[3]}"]
    for heading, stack in _STACK.findall(text, finding.end()):
        own = [
            f"{function} at {path.rpartition('/')[2]}:{line}"
            for function, path, line in _FRAME.findall(stack)
            if not _RUNTIME.search(path)
        ]
        if own:
            lines.append(f"{heading.removesuffix(' here')}: {' ← '.join(own[:_MOST_FRAMES])}")
    return "\n".join(lines)


def panic_message(output: str) -> str:
    found = _PANIC.findall(_COLOURS.sub("", output))
    return f"panic: {found[-1]}" if found else "panic"


def uncaught_exception(output: str) -> str:
    """Return the uncaught C++ exception that the output ends with, or an empty string."""
    found = _TERMINATE.search(_COLOURS.sub("", output))
    return f"uncaught {': '.join(filter(None, found.groups()))}" if found else ""
