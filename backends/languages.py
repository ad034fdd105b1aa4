"""How each language writes a condition and a logged value."""

import ast
import re

from dbgtui.session.source.locations import Location

_SYNTAX_ERROR = re.compile(r"syntax ?error|\bexpected (expression|operand|')", re.IGNORECASE)
# gdb answers a test in C with 0, cdb with 0x0, and for a character both add it in quotes.
_FALSE = re.compile(r"[Ff]alse|(?:0x)?0+(?: .*)?")
_UNQUOTED = "''.__class__.__class__('Text', (), {'__repr__': lambda _, text=%s: text})()"
"""This expression makes a text whose repr has no quotes.

The names of builtins are avoided, because the program may well have a `type` of its own.
"""


class CFamily:
    """C, C++, Rust, Go and JavaScript are alike in all that the session needs."""

    is_python = False

    def as_test(self, expression: str) -> str:
        return f"!!({expression})"

    def is_true(self, value: str) -> bool:
        return not _FALSE.fullmatch(value)

    def as_logged(self, expression: str) -> str:
        return expression

    def is_beyond_debugger(self, condition: str, location: Location) -> bool:
        return False

    def is_syntax_error(self, failure: str) -> bool:
        return bool(_SYNTAX_ERROR.search(failure))


class Python:
    is_python = True

    def as_test(self, expression: str) -> str:
        return f"not not ({expression})"

    def is_true(self, value: str) -> bool:
        return value == "True"

    def as_logged(self, expression: str) -> str:
        """Turn an expression with a format, such as `price:.2f`, into text without quotes."""
        try:
            ast.parse(f"({expression}\n)")
        except (SyntaxError, ValueError):
            return _UNQUOTED % f'f"""{{{expression}}}"""'
        return expression

    def is_beyond_debugger(self, condition: str, location: Location) -> bool:
        return False

    def is_syntax_error(self, failure: str) -> bool:
        return failure.startswith("SyntaxError")
