"""NumPy's scalars, read back as Python's values, so that they show and compare as numbers."""

import ast
import functools
import re

_SCALAR = re.compile(r"np\.(u?int|float|bool|str)(\d*)\((.*)\)", re.DOTALL)


@functools.cache
def _class_named(name: str, base: type) -> type:
    return type(name, (base,), {})


def scalar_in(text: str) -> object | None:
    """Parse a scalar's text. A number's class gets NumPy's name, for the variables pane."""
    match = _SCALAR.fullmatch(text)
    if match is None or match[2] == "128":  # A long double has more digits than a float.
        return None
    if match[1] in ("bool", "str"):
        return ast.literal_eval(match[3])  # type: ignore[no-any-return]
    return _class_named(match[1] + match[2], float if match[1] == "float" else int)(match[3])  # type: ignore[no-any-return]
