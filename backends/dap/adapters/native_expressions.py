"""Expressions that a C, C++ or Rust programmer expects, and that gdb or LLDB cannot evaluate.

A library's inline methods are often not in the program at all. What they would return is then read
from the debugger's own summary of the value, and put into the expression as a constant.
"""

import contextlib
import dataclasses
import re
from abc import abstractmethod
from collections.abc import Awaitable, Callable

from dbgtui.backends.dap.adapters import c_syntax
from dbgtui.backends.dap.adapters.c_syntax import (
    COMPARISON,
    ITEM,
    SIZE,
    STEP,
    SUBSCRIPT,
    TEXT,
    is_balanced,
    number_in,
)
from dbgtui.backends.dap.reader import DapReader
from dbgtui.backends.languages import CFamily
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.base.model import Frame, Variable
from dbgtui.session.source.locations import Line, Location

_COUNT = re.compile(r'[^{"]*?(?:size=|with |of length )(\d+)')
_MAP = re.compile(r"(?:const )?(?:\w+::)*(?:(?:unordered_)?(?:multi)?map|HashMap|BTreeMap)<.*[>&]")
_C_NUMBER = re.compile(r"(?:(?:unsigned|signed|char|short|long|int|float|double|\w+_t) ?)+")
_FORMAT = re.compile(r"(.+)\s*,\s*(\w+)|\*(.+?)@(\w+)")
_BASES = ("x", "o", "b", "d")
_MOST_KEYS = 10_000
_MOST_ITEMS = 9_999_999
_C = CFamily()


class Native(CFamily):
    """C, C++ and Rust, where dbgtui itself tests the conditions that the debugger cannot."""

    def is_beyond_debugger(self, condition: str, location: Location) -> bool:
        """Return whether a condition needs our help. A C array's subscript does not."""
        may_be_container = isinstance(location, Line) and location.path.suffix != ".c"
        has_item = SUBSCRIPT.search(condition) if may_be_container else '["' in condition
        return bool(has_item or SIZE.search(condition) or COMPARISON.search(condition))


class NativeReader(DapReader):
    """A reader that evaluates formats, sizes and items, and leaves the rest to the debugger."""

    @abstractmethod
    async def evaluate_as_it_is(self, expression: str, frame: Frame | None) -> Variable: ...

    @abstractmethod
    async def as_array(self, pointer: str, count: int, frame: Frame | None) -> str: ...

    async def value_for(self, key: str, entry: Variable) -> Variable | None:
        """Return the value of a map's entry, if the entry has this key."""
        return entry if entry.name == f"[{key}]" else None

    async def evaluate(self, expression: str, frame: Frame | None) -> Variable:
        shown = _FORMAT.fullmatch(expression.strip())
        if shown is None or not is_balanced(shown[1] or ""):
            return await self._evaluate_with_help(expression, frame)
        subject, how = shown[1] or shown[3], shown[2] or shown[4]
        if shown[2] in _BASES:
            result = await self._in_base(subject, how, frame)
        else:
            count = number_in((await self.evaluate_as_it_is(how, frame)).value)
            if count is None or not 0 < count <= _MOST_ITEMS:
                raise EvaluationError(f"{how} is no length; give one from 1 to {_MOST_ITEMS:,}.")
            result = await self.evaluate_as_it_is(await self.as_array(subject, count, frame), frame)
        return dataclasses.replace(result, name=expression)

    async def _in_base(self, expression: str, base: str, frame: Frame | None) -> Variable:
        result = await self.evaluate(expression, frame)
        if (value := number_in(result.value)) is None:
            raise EvaluationError(f"{expression} is no whole number; leave out ,{base}")
        if result.value.startswith("'"):  # Only a character's type says whether it has a sign.
            value = int((await self.evaluate_as_it_is(f"(int)({result.type}){value}", frame)).value)
        if value < 0 and base != "d":  # A negative number is shown in two's complement.
            size = await self.evaluate_as_it_is(f"sizeof({result.type})", frame)
            value %= 256 ** int(size.value)
        return dataclasses.replace(result, value=format(value, base if base == "d" else f"#{base}"))

    async def _evaluate_with_help(self, expression: str, frame: Frame | None) -> Variable:
        if not c_syntax.only_reads(expression):
            return await self.evaluate_as_it_is(expression, frame)
        # Sizes are replaced first, since gdb's own stand-in for size() gives a signed number.
        simpler, failure = await _replaced(expression, SIZE, self._size, frame), None
        if not await self._map_subscripts(simpler, frame):
            try:
                result = await self.evaluate_as_it_is(simpler, frame)
                return dataclasses.replace(result, name=expression)
            except EvaluationError as error:
                failure = error
        result = await self._evaluate_in_parts(simpler, failure, frame)
        return dataclasses.replace(result, name=expression)

    async def _evaluate_in_parts(
        self, expression: str, failure: EvaluationError | None, frame: Frame | None
    ) -> Variable:
        if (item := ITEM.fullmatch(expression.strip())) and (found := await self._at(item, frame)):
            return found
        if chosen := await self._evaluate_lazily(expression, frame):
            return chosen
        simpler = await _replaced(expression, COMPARISON, self._same, frame)
        simpler = await _replaced(simpler, ITEM, self._item, frame)
        for left in await self._map_subscripts(simpler, frame):
            await self._at(left, frame)  # The look-up raises for a missing key.
        if failure and simpler == expression:
            raise failure
        return await self.evaluate_as_it_is(simpler, frame)

    async def _evaluate_lazily(self, expression: str, frame: Frame | None) -> Variable | None:
        """Evaluate `?:`, `||` and `&&` by operand, since the first may guard the next."""
        text, is_test = c_syntax.unwrapped(expression)

        async def test(operand: str) -> Variable:
            return await self._evaluate_with_help(_C.as_test(operand), frame)

        condition, *rest = c_syntax.split_at(r"\?", text)
        if rest:
            first, *second = c_syntax.split_at(r"(?<!:):(?!:)", "?".join(rest))
            if len(c_syntax.split_at(r"\?", first)) > 1 or not second:
                return None
            arm = first if _C.is_true((await test(condition)).value) else ":".join(second)
            return await (test(arm) if is_test else self._evaluate_with_help(arm.strip(), frame))
        for operator, decisive in ((r"\|\|", True), ("&&", False)):
            if len(operands := c_syntax.split_at(operator, text)) > 1:
                for operand in operands:
                    if _C.is_true((outcome := await test(operand)).value) == decisive:
                        break
                return outcome
        return None

    async def _map_subscripts(self, expression: str, frame: Frame | None) -> list[re.Match[str]]:
        """Find the subscripts of maps, which must not reach the debugger.

        LLDB takes a key for an index, and operator[] adds a key that is missing.
        """
        found = []
        for match in _outside_literals(SUBSCRIPT, expression):
            with contextlib.suppress(EvaluationError):
                if _MAP.fullmatch((await self.evaluate_as_it_is(match[1], frame)).type):
                    found.append(match)
        return found

    async def _at(self, item: re.Match[str], frame: Frame | None) -> Variable | None:
        """Follow a path through the debugger's children, or return None where it lists none."""
        value: Variable | None = await self.evaluate_as_it_is(item[1], frame)
        for step in STEP.findall(item[2]):
            if value is None or not value.has_children:
                return None
            if step.startswith("["):
                value = await self._subscript(value, step[1:-1].strip(), frame)
            else:
                members = (await self.children(value, 0, _MOST_KEYS)).items
                value = next(
                    (member for member in members if member.name == step.lstrip(".->:")), None
                )
        return value

    async def _subscript(self, value: Variable, index: str, frame: Frame | None) -> Variable | None:
        is_literal = re.fullmatch(rf"{TEXT}|-?[1-9]\d*|0", index)
        key = index if is_literal else (await self._evaluate_with_help(index, frame)).value
        number, count = number_in(key), _COUNT.match(value.value)
        if _MAP.fullmatch(value.type):
            page = await self.children(value, 0, _MOST_KEYS)
            for entry in page.items:
                if found := await self.value_for(key, entry):
                    return found
            is_whole = count and len(page.items) == int(count[1]) and page.items[0].name != "…"
            cause = "has no key" if is_whole or not page.items else "cannot be searched for"
            raise EvaluationError(f"The map {cause} {key}; open it to see its entries.")
        if number is None or count is None:
            return None
        if not 0 <= number < int(count[1]):
            raise EvaluationError(f"There is no item {number}, since the size is {count[1]}.")
        return next(iter((await self.children(value, number, 1)).items), None)

    async def _item(self, match: re.Match[str], frame: Frame | None) -> str | None:
        """Return an item as a constant, or None if the item is missing or has members."""
        item = await self._at(match, frame)
        if item is None or item.has_children:
            return None
        number = number_in(item.value)
        return _as(item.type, item.value if number is None else number, frame)

    async def _size(self, match: re.Match[str], frame: Frame | None) -> str | None:
        subject = match[1] if match[2] == "." else f"*{match[1]}"
        try:
            text = (await self._evaluate_with_help(subject, frame)).value
        except EvaluationError:
            return None
        if count := _COUNT.match(text):
            size = int(count[1])
        elif re.fullmatch(r'"[^"\\]*"', text):
            size = len(text.encode()) - 2
        else:
            return None
        is_test = match[3].endswith("empty")
        return _truth(size == 0) if is_test else _as("unsigned long", size, frame)

    async def _same(self, match: re.Match[str], frame: Frame | None) -> str | None:
        """Compare a string with a literal, or return None if escapes leave the answer unsure."""
        text = (await self._evaluate_with_help(match[1], frame)).value
        if text == match[3] or (re.fullmatch(TEXT, text) and "\\" not in text + match[3]):
            return _truth((text == match[3]) == (match[2] == "=="))
        return None


async def _replaced(
    expression: str,
    pattern: re.Pattern[str],
    read: Callable[[re.Match[str], Frame | None], Awaitable[str | None]],
    frame: Frame | None,
) -> str:
    """Return the expression with a constant in the place of each match that can be read."""
    for match in reversed(_outside_literals(pattern, expression)):
        if (constant := await read(match, frame)) is not None:
            expression = expression[: match.start()] + constant + expression[match.end() :]
    return expression


def _outside_literals(pattern: re.Pattern[str], expression: str) -> list[re.Match[str]]:
    code = c_syntax.without_literals(expression)
    return [match for match in pattern.finditer(expression) if code[match.start()] != " "]


def _as(kind: str, constant: object, frame: Frame | None) -> str:
    """Cast a constant to its type, or an unsigned number would be compared as a signed one."""
    is_rust = frame and frame.path and frame.path.suffix == ".rs"
    return f"(({kind}){constant})" if _C_NUMBER.fullmatch(kind) and not is_rust else f"({constant})"


def _truth(is_true: bool) -> str:
    """Return a truth value as a comparison, because C has no `true`."""
    return "(1 == 1)" if is_true else "(1 == 0)"
