"""Expressions that a C, C++ or Rust programmer expects, and that gdb or LLDB cannot evaluate.

A library's inline methods are often not in the program at all. What they would return is then read
from the debugger's own summary of the value, and put into the expression as a constant.
"""

import contextlib
import dataclasses
import re
from abc import abstractmethod

from dbgtui.backends.dap.reader import DapReader
from dbgtui.backends.languages import CFamily
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.model import Frame, Variable
from dbgtui.session.source.reading import read_source

_PATH = r"(?<![\w.>\]])[A-Za-z_]\w*(?:(?:\.|->|::)\w+|\[\w+\])*?"
_TEXT = r'"(?:[^"\\]|\\.)*"'
_SIZE = re.compile(rf"({_PATH})(\.|->)(size|length|len|empty|is_empty)\(\)")
_KEY = re.compile(rf"({_PATH})\[({_TEXT})\]")
_COMPARISON = re.compile(rf"({_PATH})\s*([=!]=)\s*({_TEXT})")
_COUNT = re.compile(r"[^{]*?(?:size=|with |of length )(\d+)")
_FORMAT = re.compile(r"(.+?)\s*,\s*([xodb]|\d{1,7})|\*(.+?)@(\d{1,7})")
_MAY_COME_ROUND = re.compile(r"\b(?:for|while|do|loop|static)\b|;.*;")
_MOST_KEYS = 10_000
NOT_DECLARED = "<not yet declared>"


class Native(CFamily):
    def is_beyond_debugger(self, condition: str) -> bool:
        return any(each.search(condition) for each in (_SIZE, _KEY, _COMPARISON))


class NativeReader(DapReader):
    @abstractmethod
    async def evaluate_as_it_is(self, expression: str, frame: Frame | None) -> Variable: ...

    @abstractmethod
    async def as_array(self, pointer: str, count: int, frame: Frame | None) -> str: ...

    async def evaluate(self, expression: str, frame: Frame | None) -> Variable:
        shown = _FORMAT.fullmatch(expression.strip())
        if shown is None or _has_open_bracket(shown[1] or ""):
            return await self._evaluate_with_help(expression, frame)
        subject, how = shown[1] or shown[3], shown[2] or shown[4]
        if how.isdecimal():
            result = await self.evaluate_as_it_is(
                await self.as_array(subject, int(how), frame), frame
            )
        else:
            result = await self._in_base(subject, how, frame)
        return dataclasses.replace(result, name=expression)

    async def _in_base(self, expression: str, base: str, frame: Frame | None) -> Variable:
        result = await self._evaluate_with_help(expression, frame)
        number = re.match(r"-?(?:0x[0-9a-f]+|\d+)(?![\w.])", result.value)
        if number is None:
            raise EvaluationError(f"{expression} is no whole number; leave out ,{base}")
        value = int(number[0], 0)
        if value < 0 and base != "d":  # As it is stored.
            size = await self.evaluate_as_it_is(f"sizeof({result.type})", frame)
            value %= 256 ** int(size.value)
        return dataclasses.replace(result, value=format(value, base if base == "d" else f"#{base}"))

    async def _evaluate_with_help(self, expression: str, frame: Frame | None) -> Variable:
        try:
            return await self.evaluate_as_it_is(expression, frame)
        except EvaluationError:
            simpler = expression
            for pattern, read in (
                (_KEY, self._item),
                (_SIZE, self._size),
                (_COMPARISON, self._same),
            ):
                for match in reversed(list(pattern.finditer(simpler))):
                    if (constant := await read(match, frame)) is not None:
                        simpler = simpler[: match.start()] + constant + simpler[match.end() :]
            if simpler == expression:
                raise
        if re.fullmatch(_TEXT, simpler):
            return Variable(expression, simpler)
        return dataclasses.replace(await self.evaluate_as_it_is(simpler, frame), name=expression)

    async def _size(self, match: re.Match[str], frame: Frame | None) -> str | None:
        subject = match[1] if match[2] == "." else f"*{match[1]}"
        text = (await self.evaluate_as_it_is(subject, frame)).value
        if count := _COUNT.match(text):
            size = int(count[1])
        elif re.fullmatch(r'"[^"\\]*"', text):
            size = len(text.encode()) - 2
        else:
            return None
        return _truth(size == 0) if match[3].endswith("empty") else str(size)

    async def _same(self, match: re.Match[str], frame: Frame | None) -> str | None:
        """Text with escapes may be spelled in several ways, and so can only be found equal."""
        text = (await self.evaluate_as_it_is(match[1], frame)).value
        if text == match[3] or (re.fullmatch(_TEXT, text) and "\\" not in text + match[3]):
            return _truth((text == match[3]) == (match[2] == "=="))
        return None

    async def _item(self, match: re.Match[str], frame: Frame | None) -> str | None:
        mapping = await self.evaluate_as_it_is(match[1], frame)
        page = await self.children(mapping, 0, _MOST_KEYS) if mapping.has_children else None
        for item in page.items if page else ():
            if item.name == f"[{match[2]}]" and not item.has_children:
                return item.value
        return None


def _truth(is_true: bool) -> str:
    """C has no `true`."""
    return "(1 == 1)" if is_true else "(1 == 0)"


def _has_open_bracket(text: str) -> bool:
    return sum(map(text.count, "([{")) > sum(map(text.count, ")]}"))


def is_undeclared(frame: Frame, declared: int) -> bool:
    """Its memory holds whatever was there before. A loop's header comes round to its own."""
    if not (declared and frame.line) or declared != frame.line:
        return declared > frame.line > 0
    with contextlib.suppress(DebugError, IndexError):
        if frame.path:
            return not _MAY_COME_ROUND.search(read_source(frame.path)[declared - 1])
    return False
