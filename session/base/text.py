"""Making a program's text safe to show, and short enough."""

import re
import unicodedata

from dbgtui.session.base.masking import safe_end

_CONTROL_PICTURES = 0x2400
_CLIPPED = re.compile(r"…\(\+([0-9][0-9,]*)\)\Z")
# Control characters, lone surrogates, and marks that break or reorder a line are unsafe.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Return text as one line, with a visible sign in place of each control character."""
    return _UNSAFE.sub(_sign, text)


def visible_lines(text: str) -> list[str]:
    """Split text into lines that are safe to show."""
    return [visible(line.removesuffix("\r").expandtabs(4)) for line in text.split("\n")]


def visible_text(text: str) -> str:
    """Make a text safe as `visible` does, but keep its lines and tabs."""
    lines = (line.removesuffix("\r").split("\t") for line in text.split("\n"))
    return "\n".join("\t".join(map(visible, cells)) for cells in lines)


def _sign(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code < 0x20:
        return chr(_CONTROL_PICTURES + code)
    return match[0].encode("unicode_escape").decode()


def clip(text: str, limit: int) -> str:
    """Shorten text to about `limit` characters, saying how much is missing."""
    if len(text) <= limit + 12:
        return text
    missing = 0
    if earlier := _CLIPPED.search(text, len(text) - 20):
        text, missing = text[: earlier.start()], int(earlier[1].replace(",", ""))
    end = safe_end(text, limit) if len(text) > limit else len(text)
    return f"{text[:end]}…(+{len(text) - end + missing:,})"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def size_text(size: int) -> str:
    if size < 1_000_000:
        return f"{size / 1_000:.0f} kB"
    return f"{size / 1e6:.0f} MB" if size < 1_000_000_000 else f"{size / 1e9:.1f} GB"


def composed(text: str) -> str:
    """Make each accented letter one character, as keyboards type it. macOS saves it as two."""
    return unicodedata.normalize("NFC", text)
