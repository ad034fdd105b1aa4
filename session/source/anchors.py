"""Finding a line again after its file was edited."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

_REACH = 3


@dataclass(frozen=True)
class Anchor:
    """A line's text and that of its neighbours, without their indentation."""

    around: tuple[str, ...]

    @classmethod
    def at(cls, lines: Sequence[str], number: int) -> Self:
        indexes = range(number - 1 - _REACH, number + _REACH)
        return cls(tuple(lines[n].strip() if 0 <= n < len(lines) else "" for n in indexes))

    def find(self, lines: Sequence[str], was: int) -> int:
        """Return the line most like the anchor, and among equals the one nearest to `was`.

        If no line is like it, the old number is kept.
        """
        if self.at(lines, was) == self:
            return was
        texts = {text for text in self.around if text}
        near = {
            index + 1 + shift
            for index, line in enumerate(lines)
            if line.strip() in texts
            for shift in range(-_REACH, _REACH + 1)
        }
        scores = {n: self._likeness(self.at(lines, n)) for n in near if 1 <= n <= len(lines)}
        best = max(scores, key=lambda n: (scores[n], -abs(n - was)), default=was)
        return best if scores.get(best, 0) >= 2 else min(was, len(lines))

    def _likeness(self, other: "Anchor") -> int:
        """Score a match. The line's own text outweighs that of all its neighbours together."""
        pairs = enumerate(zip(self.around, other.around, strict=False))
        return sum(2 * _REACH + 1 if n == _REACH else 1 for n, (a, b) in pairs if a and a == b)
