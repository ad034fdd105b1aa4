"""One breakpoint's terms: its condition, its hit count and its log message."""

from __future__ import annotations

from os import O_APPEND, O_CREAT, O_WRONLY, SEEK_CUR, close, lseek, write
from os import open as open_descriptor
from types import CodeType, FrameType
from typing import Any

from ..base.errors import Refusal, describe
from ..values.enclosing_class import Expression
from ..values.evaluation import namespace_of
from ..values.values import summary

_LONGEST_TRACED = 400


class Terms:
    """Terms are made from DAP's `condition`, and from fields of ours that need no parsing."""

    def __init__(self, given: dict[str, Any]) -> None:
        self.id: int = given.get("id", 0)
        self._condition = _compile_condition(given.get("condition"))
        self._counter: str | None = given.get("counter")
        self._hit_test: list[Any] | None = given.get("hitTest")
        self._last_hit: int | None = given.get("lastHit")
        self._log_parts = [
            (text, expression and _compile_logged(expression))
            for text, expression in given.get("logParts", ())
        ]

    @property
    def has_condition(self) -> bool:
        return self._condition is not None

    def condition_tree(self) -> Any:
        return self._condition and self._condition.tree().body

    def simple_condition(self, within: CodeType) -> CodeType | None:
        """Return the condition's code, unless it has an inner scope, which could not see the
        locals."""
        code = self._condition.code_within(within) if self._condition else None
        is_simple = code and not any(type(constant) is CodeType for constant in code.co_consts)
        return code if is_simple else None

    def test(self, frame: FrameType) -> bool | Exception:
        try:
            condition = self._condition
            return not condition or bool(
                eval(condition.code_within(frame.f_code), namespace_of(frame))
            )
        except Exception as error:
            return error.with_traceback(None)

    def hit(self, frame: FrameType) -> tuple[bool, str | None]:
        """Count a hit whose condition holds. Return whether it stops, and what it logs."""
        count = _count(self._counter) if self._counter else 0
        if self._hit_test and not admits(self._hit_test[0], self._hit_test[1], count):
            return False, None
        if self._last_hit and count > self._last_hit:
            return False, None
        if not self._log_parts:
            return True, None
        return count == self._last_hit, self._message(frame)

    def _message(self, frame: FrameType) -> str:
        namespace, pieces = namespace_of(frame), []
        for text, expression in self._log_parts:
            shown = _logged(expression, frame.f_code, namespace) if expression else ""
            if self._last_hit and len(shown) > _LONGEST_TRACED:
                shown = f"{shown[:_LONGEST_TRACED]}…(+{len(shown) - _LONGEST_TRACED:,})"
            pieces += [text, shown]
        return "".join(pieces)


def admits(operator: str, wanted: int, count: int) -> bool:
    if operator == "%":
        return count % wanted == 0
    return (
        ("=" in operator and count == wanted)
        or (">" in operator and count > wanted)
        or ("<" in operator and count < wanted)
    )


def _count(path: str) -> int:
    """Each hit appends a byte to a file. Appending is atomic, so all processes share one count."""
    descriptor = open_descriptor(path, O_WRONLY | O_APPEND | O_CREAT, 0o600)
    try:
        write(descriptor, b".")
        return lseek(descriptor, 0, SEEK_CUR)
    finally:
        close(descriptor)


def _compile_condition(text: str | None) -> Expression | None:
    try:
        return Expression(f"({text}\n)") if text else None
    except (SyntaxError, ValueError) as error:
        cause = getattr(error, "msg", error)
        raise Refusal(f"its condition has a SyntaxError ({cause}); correct it") from None


def _compile_logged(text: str) -> tuple[Expression, bool] | str:
    """Return an expression and whether it gives finished text, or else its syntax error's text."""
    try:
        return Expression(f"({text}\n)"), False
    except (SyntaxError, ValueError):
        try:  # The text may have a format, as in `{price:.2f}`.
            return Expression('f"""{' + text + '}"""'), True
        except (SyntaxError, ValueError) as error:
            return f"<{describe(error)}>"


def _logged(
    expression: tuple[Expression, bool] | str, within: CodeType, namespace: dict[str, Any]
) -> str:
    if isinstance(expression, str):
        return expression
    try:
        value = eval(expression[0].code_within(within), namespace)
        return str(value) if expression[1] else summary(value)
    except Exception as error:  # One expression that fails must not lose the whole line.
        return f"<{describe(error)}>"
