"""Writing a Python value that lives in another process, or in a recording, as `repr` would."""

from collections.abc import Sequence

_BRACKETS = {"list": "[]", "tuple": "()", "set": "{}", "dict": "{}"}


def cut_text(text: str, missing: int) -> str:
    """Say how many characters are missing from the end of a text."""
    return f"{text}…(+{missing:,})" if missing > 0 else text


def container_text(base: str, texts: Sequence[str], length: int | None, name: str = "") -> str:
    """Write a container from the texts of its first items, and say how many more it has.

    `base` is the built-in type that it is like, and `name` is its class, if that is another one.
    """
    if length is None or length > len(texts):
        rest = "" if length is None else f" {length - len(texts):,} {'more' if texts else 'items'}"
        texts = [*texts, f"…{rest}"]
    inside = ", ".join(texts)
    if name and base == "tuple":
        return f"{name}({inside})"
    if not texts and (name or base == "set"):
        return f"{name or base}()"
    opening, closing = _BRACKETS[base][0], _BRACKETS[base][1]
    text = f"{opening}{inside}{',' if base == 'tuple' and length == 1 else ''}{closing}"
    return f"{name}({text})" if name else text
