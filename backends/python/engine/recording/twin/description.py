"""What the rewriter has said of one probe, in the form in which the twin logs it."""

from __future__ import annotations

from collections.abc import Sequence

from .. import layout
from ..layout import INT
from .calls import Function
from .uses import use_of

_LEFT = layout.LEAVE << 8 | layout.MARK


class Description:
    __slots__ = (
        *("operation", "site", "function", "function_site", "depth", "mode", "then", "targets"),
        *("word", "ends_call"),
    )

    def __init__(self, first: int, described: Sequence[int], function: Function) -> None:
        """`described` has the numbers that layout.py lists, and its sites count from `first`."""
        self.operation, site, _, depth, self.mode, then, _, *pairs = described
        self.site, self.function, self.depth = first + site, function, depth + 1
        self.ends_call = layout.RETURN <= self.operation <= layout.RAISE
        self.then = _LEFT if self.ends_call else then and then + (first << 8)
        self.targets = [
            (index, first + own << 8, use_of(flags))
            for index, (own, flags) in enumerate(zip(pairs[::2], pairs[1::2]))
        ]
        """Each value has its index, its word without a tag, and its use."""
        self.function_site = 0
        self.word = self.targets[0][1] + INT if pairs else 0
        """The shortcut's first entry has this word."""
