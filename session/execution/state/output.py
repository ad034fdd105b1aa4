"""The program's output: a bounded log that honours colours and carriage returns.

Lines are kept as they came and interpreted only when read, so that a flood costs little.
"""

import itertools
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from dbgtui.session.base.events import Events, OutputAdded
from dbgtui.session.base.text import visible

MAX_LINES = 10_000
_MAX_LINE_LENGTH = 4_000
_MAX_STYLE_LENGTH = 120
_STYLE = re.compile(r"\x1b\[([0-9;:]*)m")
_MODE = re.compile(r"\x1b\[\?([0-9]{1,4})[hl]|\x1b[=>]")
_CONTROL = re.compile(
    r"""( [\r\b\t\a]
        | \x1b\[ [0-?]* [ -/]* (?:[@-~]|$)         # CSI: colours, erasing, cursor movement
        | \x1b[\]PX^_] .*? (?:\a|\x1b\\|$)         # strings, such as the window's title
        | \x1b [ -/]* (?:[0-~]|$) )""",
    re.VERBOSE,
)

StyledText = tuple[str, str]
"""A piece of text is paired with the SGR escape sequences that style it."""


@dataclass(frozen=True)
class OutputPosition:
    """How far a reader has got: whole lines, and the unfinished one after them."""

    lines: int = 0
    unfinished: str = ""


class Output:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._lines: deque[str] = deque(maxlen=MAX_LINES)
        self._unfinished = ""
        self._finished_count = 0
        self.modes: dict[str, str] = {}
        """The program has set these modes of the terminal, such as the alternate screen."""
        self.tap: Callable[[str], object] | None = None
        """While the program has the real terminal, its output is passed to this function."""

    @property
    def first(self) -> int:
        """Return the index of the oldest line that is still kept."""
        return self._finished_count - len(self._lines)

    @property
    def end(self) -> int:
        return self._finished_count + bool(_STYLE.sub("", self._unfinished))

    @property
    def is_full_screen(self) -> bool:
        return any(self.modes.get(number, "").endswith("h") for number in ("47", "1047", "1049"))

    @property
    def mark(self) -> OutputPosition:
        return OutputPosition(self._finished_count, self._unfinished)

    def write(self, text: str) -> None:
        if "\x1b" in text:
            self.modes |= {mode[1] or "keypad": mode[0] for mode in _MODE.finditer(text)}
        if self.tap:
            self.tap(text)
            if self.is_full_screen:
                return
        lines = (self._unfinished + text).split("\n")
        if max(map(len, lines)) > _MAX_LINE_LENGTH:
            lines = [piece for line in lines for piece in _fold(line)]
        if "\x1b" in text or "\x1b" in lines[0]:
            _carry_styles(lines)
        self._unfinished = lines.pop()
        self._add(lines)

    def write_aside(self, text: str) -> None:
        """Add lines of the debugger's own, leaving the program's unfinished line whole."""
        self._add([f"\x1b[36m{visible(line[:_MAX_LINE_LENGTH])}" for line in text.split("\n")])

    def finish_line(self) -> None:
        self.modes = {}
        if self.end > self._finished_count:
            self._add([self._unfinished])
        self._unfinished = ""

    def _add(self, lines: list[str]) -> None:
        self._lines.extend(lines)
        self._finished_count += len(lines)
        self._events.emit(OutputAdded())

    def styled(self, index: int) -> list[StyledText]:
        is_finished = index < self._finished_count
        return _interpret(self._lines[index - self.first] if is_finished else self._unfinished)

    def plain(self, index: int) -> str:
        return "".join(text for text, _ in self.styled(index))

    def as_printed(self) -> str:
        """Return all the output that is kept, with its colours, for a real terminal."""
        lines = (self.styled(index) for index in range(self.first, self.end))
        texts = (
            "".join(f"{sgr}{text}\x1b[m" if sgr else text for text, sgr in piece) for piece in lines
        )
        return "".join(f"{text}\n" for text in texts)

    def unread(self, mark: OutputPosition) -> range:
        """Return the lines that are new or changed since a mark. Some may no longer be kept."""
        seen = "".join(text for text, _ in _interpret(mark.unfinished))
        is_unchanged = self.first <= mark.lines < self.end and self.plain(mark.lines) == seen
        return range(mark.lines + bool(seen and is_unchanged), self.end)


def _fold(line: str) -> list[str]:
    if len(line) > _MAX_LINE_LENGTH and "\r" in line[:-1]:
        # A progress bar redraws one line for ever; keep what it shows now.
        drawn, _, drawing = line[:-1].rpartition("\r")
        shown = "".join(f"\x1b[m{style}{text}" for text, style in _interpret(drawn))
        line = f"{shown}\x1b[m\r{drawing}{line[-1]}"
    starts = range(0, len(line) or 1, _MAX_LINE_LENGTH)
    return [line[start : start + _MAX_LINE_LENGTH] for start in starts]


def _carry_styles(lines: list[str]) -> None:
    """Start each line with the style that the one before left on."""
    for index in range(1, len(lines)):
        style = ""
        for match in _STYLE.finditer(lines[index - 1]):
            style = _restyle(style, match)
        lines[index] = style + lines[index]


def _restyle(style: str, change: re.Match[str]) -> str:
    if not change[1].strip("0"):
        return ""
    if change[1].startswith("0;") or len(style) > _MAX_STYLE_LENGTH:
        return change[0]
    return style + change[0]


def _interpret(line: str) -> list[StyledText]:
    """Return what a terminal would show of one line."""
    line = line.removesuffix("\r")
    if not _CONTROL.search(line):
        return [(visible(line), "")]
    cells: list[StyledText] = []
    column, style = 0, ""
    for index, piece in enumerate(_CONTROL.split(line)):
        if index % 2 == 0 or piece == "\t":
            text = " " * (8 - column % 8) if piece == "\t" else visible(piece)
            cells += [(" ", "")] * (column - len(cells))
            cells[column : column + len(text)] = [(character, style) for character in text]
            column += len(text)
        elif piece in ("\r", "\x1b[G", "\x1b[1G"):
            column = 0
        elif piece == "\b":
            column = max(0, column - 1)
        elif piece in ("\x1b[K", "\x1b[0K"):
            del cells[column:]
        elif piece == "\x1b[2K":
            cells.clear()
        elif change := _STYLE.fullmatch(piece):
            style = _restyle(style, change)
    return [
        ("".join(character for character, _ in run), style)
        for style, run in itertools.groupby(cells, key=lambda cell: cell[1])
    ]
