"""The gutter of a recorded file: how often each line ran, and which lines never did."""

from collections.abc import Mapping, Sequence

from dbgtui.app.styles import Span

_WIDTH = 5


class LineCounts:
    def __init__(self, counts: Mapping[int, int]) -> None:
        self._counts = counts
        self.width = _WIDTH if counts else 0

    def gutter(self, line: int) -> Span:
        count = self._counts.get(line)
        return (f"{_brief(count) if count else ''} ".rjust(self.width)[: self.width], "inline")

    def dimmed(self, line: int, code: Sequence[Span]) -> Sequence[Span]:
        return [(text, "faint") for text, _ in code] if self._counts.get(line) == 0 else code


def _brief(count: int) -> str:
    for unit, size in (("G", 10**9), ("M", 10**6), ("k", 10**3)):
        if count >= size:
            return f"{count // size}{unit}"
    return f"{count}×"
