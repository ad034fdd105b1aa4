"""Making a real date, decimal or path of the text that was recorded, so that it can be compared."""

import ast
import datetime
import decimal
import fractions
import pathlib
import uuid
from collections.abc import Callable
from typing import Any

from dbgtui.session.recording.run.shown_values import subclass_named

MAKERS: dict[str, Any] = {
    **{
        name: getattr(datetime, name)
        for name in ("date", "time", "datetime", "timedelta", "timezone")
    },
    **dict.fromkeys(("Path", "PosixPath", "PurePosixPath"), pathlib.PurePosixPath),
    "Decimal": decimal.Decimal,
    "Fraction": fractions.Fraction,
    "UUID": uuid.UUID,
    "range": range,
}
MAKERS_MODULES = ("datetime", "decimal", "fractions", "pathlib", "uuid")


def rebuilt(text: str, acts_as_its_base: Callable[[str], bool]) -> Any:
    """Rebuild a value from its text, or raise ValueError, as for a member of an Enum.

    A subclass of `str` or `int` is rebuilt only if the class of that name acts as its base.
    """
    try:
        match ast.parse(text, mode="eval").body:
            case ast.Call(ast.Name(name), [given], []) if name not in MAKERS:
                if not acts_as_its_base(name):
                    raise ValueError(text)
                value = ast.literal_eval(given)
                return subclass_named(name, value.__class__)(value)
            case node:
                return _value(node)
    except (SyntaxError, TypeError, ArithmeticError):
        raise ValueError(text) from None


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Attribute(attr="utc"):
            return datetime.UTC
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), given, keywords) if name in MAKERS:
            named = {str(keyword.arg): _value(keyword.value) for keyword in keywords}
            return MAKERS[name](*map(_value, given), **named)
    return ast.literal_eval(node)
