"""Syntax colours for source files and for values."""

import asyncio
import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.lexers.python import PythonLexer
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound

from dbgtui.app.styles import Span

_PYTHON = PythonLexer()
"""The Python lexer takes 30 ms to compile, so it is made at import, while the debugger starts."""
_BLOCK = 60
_LONGEST_LEXED_LINE = 2_000
_TOKEN_STYLES = {
    Token.Comment: "comment",
    Token.String.Doc: "comment",
    Token.String.Interpol: "operator",
    Token.String.Escape: "operator",
    Token.String: "string",
    Token.Number: "number",
    Token.Keyword.Constant: "number",
    Token.Keyword.Type: "builtin",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Operator: "operator",
    Token.Name.Function: "definition",
    Token.Name.Class: "definition",
    Token.Name.Decorator: "number",
    Token.Name.Builtin: "builtin",
    Token.Name.Exception: "builtin",
}
_VALUE_PART = re.compile(
    r"""(?P<string>(?<!\w)b?(?:'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?))
      | (?P<faint>\b0x[0-9a-f]{8,}\b)
      | (?P<number>(?<![\w.])-?\d[\w.]*|\b(?:None|True|False|true|false|nil|null|undefined)\b)""",
    re.VERBOSE,
)


class Highlighter:
    """The colours of one file, which are guessed for the lines on screen and corrected later.

    Lexing a long file from its start takes seconds, so a block far down is first lexed by itself.
    Such a block may start inside a string, so `catch_up` then lexes all that comes before it.
    """

    def __init__(self, path: Path, lines: Sequence[str]) -> None:
        self._lines = lines
        self._lexer = _lexer_for(path, lines[0])
        self._certain: list[list[Span]] = []
        self._provisional: dict[int, list[list[Span]]] = {}
        self._is_catching_up = False
        self._rest = self._lex(0, len(lines))

    def spans(self, index: int) -> list[Span]:
        if index < len(self._certain) + 2 * _BLOCK:
            self._advance_to(index + 1)
            return self._certain[index]
        block, offset = divmod(index, _BLOCK)
        if block not in self._provisional:
            self._provisional[block] = list(self._lex(block * _BLOCK, (block + 1) * _BLOCK))
        return self._provisional[block][offset]

    def needs_catching_up(self) -> bool:
        """Return True if blocks were guessed and nobody is correcting them yet.

        A caller that gets True must await `catch_up`.
        """
        is_needed = bool(self._provisional) and not self._is_catching_up
        self._is_catching_up |= is_needed
        return is_needed

    async def catch_up(self) -> None:
        while self._provisional:
            self._advance_to(min(len(self._certain) + _BLOCK, len(self._lines)))
            for block in tuple(self._provisional):
                if min((block + 1) * _BLOCK, len(self._lines)) <= len(self._certain):
                    del self._provisional[block]
            await asyncio.sleep(0.002)
        self._is_catching_up = False

    def _advance_to(self, count: int) -> None:
        while len(self._certain) < count:
            self._certain.append(next(self._rest))

    def _lex(self, start: int, end: int) -> Iterator[list[Span]]:
        lines = self._lines[start:end]
        text = "".join(f"{line.expandtabs(4)}\n" if _is_lexed(line) else "\n" for line in lines)
        tokens = self._lexer.get_tokens_unprocessed(text) if self._lexer else ()
        lexed = _by_line((value, _style_of(token)) for _, token, value in tokens)
        for line in lines:
            spans, plain = next(lexed, []), line.expandtabs(4)
            # Colour must never change what a line says, whatever a lexer makes of it.
            yield spans if "".join(text for text, _ in spans) == plain else [(plain, "plain")]


def _is_lexed(line: str) -> bool:
    return len(line) <= _LONGEST_LEXED_LINE


def _by_line(spans: Iterator[Span]) -> Iterator[list[Span]]:
    line: list[Span] = []
    for text, style in spans:
        *ends, rest = text.split("\n")
        for end in ends:
            yield [*line, (end, style)]
            line = []
        if rest:
            line.append((rest, style))


def _lexer_for(path: Path, first_line: str) -> Lexer | None:
    if path.suffix in (".mjs", ".cjs", ".mts", ".cts"):
        path = path.with_suffix(f".{path.suffix[2:]}")
    # Looking a lexer up by name scans every installed plugin, so Python's is not looked up.
    if path.suffix == ".py" or (first_line.startswith("#!") and "python" in first_line):
        return _PYTHON
    try:
        return get_lexer_for_filename(path.name)
    except ClassNotFound:
        return None


@functools.cache
def _style_of(token: _TokenType) -> str:
    return next(
        (style for kind, style in _TOKEN_STYLES.items() if token[: len(kind)] == kind), "plain"
    )


def value_spans(text: str) -> list[Span]:
    spans: list[Span] = []
    position = 0
    for match in _VALUE_PART.finditer(text):
        spans += [(text[position : match.start()], "plain"), (match[0], match.lastgroup or "plain")]
        position = match.end()
    return [*spans, (text[position:], "plain")]
