"""The part of the syntax of C, C++ and Rust that is needed to take an expression apart."""

import ast
import itertools
import re

TEXT = r'"(?:[^"\\]|\\.)*"'
_LITERAL = re.compile(rf"{TEXT}|'(?:[^'\\]|\\[^']*|\\')'")
_INDEX = rf"\[(?:{TEXT}|(?:[^\[\]\"]|\[[^\[\]]*\])+)\]"
_MEMBER = r"(?:\.|->|::)\w+"
_NAME = rf"(?<![\w.\]])(?<!->)[A-Za-z_]\w*(?:{_MEMBER})*?"
_PATH = rf"{_NAME}(?:{_INDEX}(?:{_MEMBER}|{_INDEX})*?)?"
ITEM = re.compile(rf"({_NAME})((?:{_INDEX}(?:{_MEMBER})*)+)(?![\w(\[.]|->)")
SUBSCRIPT = re.compile(rf"({_NAME})({_INDEX})")
STEP = re.compile(rf"{_INDEX}|{_MEMBER}")
SIZE = re.compile(rf"({_PATH})(\.|->)(size|length|len|empty|is_empty)\(\)")
COMPARISON = re.compile(rf"({_PATH})\s*([=!]=)\s*({TEXT})")
_WRITES = re.compile(r"(?<![=!<>])=(?!=)|<<=|>>=|\+\+|--|(?<![\w)\]& ])\s*&(?!&)|^\s*&")


def without_literals(text: str) -> str:
    """Blank out strings and characters. The length is kept, so positions still fit the text."""
    return _LITERAL.sub(lambda literal: '"'.ljust(len(literal[0]) - 1) + '"', text)


def only_reads(expression: str) -> bool:
    """Return whether an expression assigns nothing and takes no address.

    Only then can a constant stand in for one of its operands.
    """
    return not _WRITES.search(without_literals(expression))


def is_balanced(text: str) -> bool:
    depths = itertools.accumulate(
        (char in "([{") - (char in ")]}") for char in without_literals(text)
    )
    *_, last = steps = [0, *depths]
    return min(steps) == last == 0


def unwrapped(expression: str) -> tuple[str, bool]:
    """Return an expression without its outer brackets, and whether `!!(…)` made it a test."""
    text, is_test = expression.strip(), False
    while (wrapped := re.fullmatch(r"(!!)?\((.*)\)", text)) and is_balanced(wrapped[2]):
        text, is_test = wrapped[2].strip(), is_test or bool(wrapped[1])
    return text, is_test


def split_at(operator: str, text: str) -> list[str]:
    """Split the text at each match of `operator` that is outside brackets and literals."""
    parts, start = [], 0
    for match in re.finditer(operator, without_literals(text)):
        if is_balanced(text[: match.start()]):
            parts.append(text[start : match.start()])
            start = match.end()
    return [*parts, text[start:]]


def number_in(text: str) -> int | None:
    """Return the whole number that a value shows. LLDB shows a `char` only as a character."""
    if character := re.fullmatch(r"'(?:\\x[0-9a-f]{2}|\\[0abfnrtv'\\]|[ -~])'", text):
        return ord(ast.literal_eval(character[0]))
    number = re.match(r"-?(?:0x[0-9a-f]+|[1-9]\d*|0)(?![\w.])", text)
    return int(number[0], 0) if number else None
