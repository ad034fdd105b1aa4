"""Making a real date, decimal or path of the text that was recorded, so that it can be compared."""

import ast
import datetime
import decimal
import fractions
import pathlib
import uuid
from typing import Any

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


def rebuilt(text: str) -> Any:
    """Rebuild a value from its text, or raise ValueError, as for a member of an Enum."""
    try:
        return _value(ast.parse(text, mode="eval").body)
    except (SyntaxError, TypeError, ArithmeticError):
        raise ValueError(text) from None


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Attribute(attr="utc"):
            return datetime.UTC
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments, keywords):
            given = list(map(_value, arguments))
            if name in MAKERS:
                return MAKERS[name](
                    *given, **{str(keyword.arg): _value(keyword.value) for keyword in keywords}
                )
            if len(given) == 1 and not keywords:
                return given[0]  # A subclass of str or int is rebuilt as its base.
    return ast.literal_eval(node)
