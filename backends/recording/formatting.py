"""Whether a rebuilt value gives the same text as the program's own value would have given.

A subclass may have text methods of its own, so only these very classes count.
"""

import datetime
import decimal
import fractions
import pathlib
import re
import uuid
from typing import Any

_TIMES = (datetime.date, datetime.time, datetime.datetime)
_WITH_KNOWN_REPR = (
    *(str, bytes, int, float, bool, type(None), range),
    *(*_TIMES, datetime.timedelta, decimal.Decimal, fractions.Fraction, uuid.UUID),
)
_STANDARD_SPEC = re.compile(
    r"(.?[<>=^])?[-+ ]?#?\d{0,4}[,_]?(\.\d{1,3})?[bcdeEfFgGosxX%]?", re.DOTALL
)
"""The type `n` is left out, since it depends on the program's locale."""
_SPEC_OF_A_TIME = re.compile(r"([^%]|%[dfHjmMSyY%])*")
"""The directives that give names are left out for the same reason."""


def has_known_text(value: Any, conversion: str) -> bool:
    """Tell this for the conversion `str` or `repr`. A container shows the `repr` of its items."""
    if type(value) in (list, tuple, dict):
        items = [*value, *value.values()] if type(value) is dict else value
        return all(has_known_text(item, "repr") for item in items)
    # Every path is rebuilt as a pure one, whose `repr` names that class.
    is_path = type(value) is pathlib.PurePosixPath
    return type(value) in _WITH_KNOWN_REPR or (is_path and conversion == "str")


def has_known_format(value: Any, spec: str) -> bool:
    if not spec:
        return has_known_text(value, "str")
    if type(value) in _TIMES:
        return bool(_SPEC_OF_A_TIME.fullmatch(spec))
    is_formattable = type(value) in (str, int, float, bool, decimal.Decimal)
    return is_formattable and bool(_STANDARD_SPEC.fullmatch(spec))
