"""As much of the syntax of C, C++ and Rust as it takes to pick an expression apart."""

import ast
import itertools
import re

TEXT = r'"(?:[^"\\]|\\.)*"'
_INDEX = rf"\[(?:{TEXT}|[^\[\]\"]+)\]"
_MEMBER = r"(?:\.|->|::)\w+"
_NAME = rf"(?<![\w.>\]])[A-Za-z_]\w*(?:{_MEMBER})*?"
_PATH = rf"{_NAME}(?:{_INDEX}(?:{_MEMBER}|{_INDEX})*?)?"
ITEM = re.compile(rf"({_NAME})((?:{_INDEX}(?:{_MEMBER})*)+)(?![\w(\[.]|->)")
STEP = re.compile(rf"{_INDEX}|{_MEMBER}")
SIZE = re.compile(rf"({_PATH})(\.|->)(size|length|len|empty|is_empty)\(\)")
COMPARISON = re.compile(rf"({_PATH})\s*([=!]=)\s*({TEXT})")
WRITES = re.compile(r"(?<![=!<>])=(?!=)|\+\+|--|(?<![\w)\]& ])\s*&(?!&)|^\s*&")


def operands_of(expression: str, operator: str) -> list[str]:
    """Of the outermost `&&` or `||`. A test's wrapping is taken off, since only truth is asked."""
    text = expression.strip()
    while (test := re.fullmatch(r"(?:!!)?\((.*)\)", text)) and is_balanced(test[1]):
        text = test[1]
    operands = [""]
    for piece in re.split(rf"({TEXT}|{re.escape(operator)})", text):
        if piece == operator and is_balanced(operands[-1]) and "?" not in text:
            operands.append("")
        else:
            operands[-1] += piece
    return operands


def is_balanced(text: str) -> bool:
    depths = itertools.accumulate((it in "([{") - (it in ")]}") for it in re.sub(TEXT, "", text))
    *_, last = steps = [0, *depths]
    return min(steps) == last == 0


def number_in(text: str) -> int | None:
    """gdb shows a character after its number, and LLDB in its place."""
    if character := re.fullmatch(r"'(?:\\x[0-9a-f]{2}|\\[0abfnrtv'\\]|[ -~])'", text):
        return ord(ast.literal_eval(character[0]))
    number = re.match(r"-?(?:0x[0-9a-f]+|[1-9]\d*|0)(?![\w.])", text)
    return int(number[0], 0) if number else None
