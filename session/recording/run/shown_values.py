"""Reading back a value that was logged as a text, as an enum's member or a NumPy scalar is."""

import ast
import contextlib
import decimal
import fractions
import functools
import re

from dbgtui.session.recording.run.values import Kind, Value, plain
from dbgtui.session.recording.store.layout import FIELD_END

_DECIMAL = re.compile(r"Decimal\('(-?[\d.]+(?:E[-+]\d{1,3})?)'\)")
_FRACTION = re.compile(r"Fraction\((-?\d+), (\d+)\)")
_SCALAR = re.compile(r"np\.(u?int|float|bool|str)(\d*)\((.*)\)", re.DOTALL)


@functools.lru_cache(maxsize=1_000)
def shown_value(text: str, missing: int) -> Value:
    """Return the value for a text, from whose end `missing` characters were cut."""
    shown, acts_as_plain, literal = text.partition(FIELD_END)
    if missing:
        return Value(Kind.EVERYDAY, shown, 0 if acts_as_plain else missing)
    if (scalar := _numpy_scalar_in(shown)) is not None:
        return plain(scalar)
    equal = _number_in(shown)
    if acts_as_plain:
        with contextlib.suppress(ValueError, SyntaxError):  # A NaN has no literal.
            equal = ast.literal_eval(literal or shown[shown.index("(") :])
    return Value(Kind.EVERYDAY, shown, 0, equal)


def _number_in(text: str) -> object:
    """Parse a decimal or a fraction. A whole one becomes an int, which searches look for."""
    number: decimal.Decimal | fractions.Fraction
    if digits := _DECIMAL.fullmatch(text):
        number = decimal.Decimal(digits[1])
    elif parts := _FRACTION.fullmatch(text):
        number = fractions.Fraction(int(parts[1]), int(parts[2]))
    else:
        return None
    return int(number) if int(number) == number else number


@functools.cache
def subclass_named(name: str, base: type) -> type:
    """Return a stand-in for a subclass, whose instances must not pass for those of its base."""
    return type(name, (base,), {})


def _numpy_scalar_in(text: str) -> object | None:
    """Parse a scalar's text. A number's class gets NumPy's name, for the variables pane."""
    match = _SCALAR.fullmatch(text)
    if match is None or match[2] == "128":  # A long double has more digits than a float.
        return None
    if match[1] in ("bool", "str"):
        return ast.literal_eval(match[3])  # type: ignore[no-any-return]
    return subclass_named(match[1] + match[2], float if match[1] == "float" else int)(match[3])  # type: ignore[no-any-return]
