"""Random programs that write in every way that Python has. Each seed gives the same one."""

import random
import textwrap

PRELUDE = """\
import contextlib, dataclasses, heapq
LEVEL = 0
class Box:
    def __init__(self, size):
        self.size = size
        self.parts = [size]
@dataclasses.dataclass
class Point:
    x: int
    y: int
def grow(items, by):
    global LEVEL
    LEVEL += 1
    items.append(by)
    del items[:-4]
    return len(items)
def pairs(count):
    for index in range(count):
        square = index * index
        yield index, square
def depth(n):
    below = depth(n - 1) if n else 0
    return below + n
def counter(count):
    def bump():
        nonlocal count
        count += 1
        return count
    return bump
def main():
    a, b, c = 1, 2, 3
    text, items, table, box = "x", [1, 2], {"k": 0}, Box(1)
    alias, point, first, second = items, Point(1, 2), counter(0), counter(50)
"""
SIMPLE = [
    "{n} = {e}",
    "{n} += {e}",
    "{n}, {m} = {e}, {e}",
    "{n} = {m} = {e}",
    "{n}, box.size = {e}, {e}",
    "text = (text + str({e}))[-5:]",
    "ratio = {e} / 4",
    "flag = {e} > {e}",
    "{n} = grow(alias, {e})",
    "grow(box.parts, {e})",
    "items[0] = {e}",
    "items[-1] = bool({e})",
    "heapq.heappushpop(items, {e})",
    "items.reverse()",
    "items = [{e}, {e}]",
    "alias = items",
    "table['k'] += {e}",
    "table[{n} % 3] = {e}",
    "table.pop({n} % 3, None)",
    "box = Box({e})",
    "box.size -= {e}",
    "point = Point({e}, {e})",
    "point.x = {e}",
    "both = ({n}, text)",
    "{n} = depth({m} % 3)",
    "{n} = first() + second()",
    "{n} = sum([each for each in items])",
    "gone = {e}\ndel gone",
    "assert ({n} := {e}) is not None",
    "try:\n    {n}, table[[]] = {e}, 0\nexcept TypeError:\n    pass",
]
COMPOUND = [
    "if {e} % 2:\n{block}\nelse:\n{block}",
    "if ({n} := {e}) > 2:\n{block}",
    "for {n} in range(2):\n{block}",
    "for {n}, {m} in pairs(3):\n    if {n} == 1:\n        continue\n{block}",
    "left = 2\nwhile left:\n    left -= 1\n    {n} += left",
    "try:\n    {n} = 6 // ({m} % 2)\n{block}\nexcept ZeroDivisionError as error:\n{block}",
    "with contextlib.nullcontext({e}) as {n}:\n{block}",
]
EXPRESSIONS = [
    "{n}",
    "{n} % 7",
    "({n} + {m}) % 9",
    "box.size",
    "len(items)",
    "point.y",
    "LEVEL",
    "5",
]


class Writer:
    """`format_map` asks it anew for each field."""

    def __init__(self, seed):
        self.random, self.depth = random.Random(seed), 0

    def __getitem__(self, field):
        if field == "e":
            return self.random.choice(EXPRESSIONS).format_map(self)
        return self.block(2) if field == "block" else self.random.choice("abc")

    def block(self, count):
        self.depth += 1
        forms = SIMPLE + COMPOUND * (2 if self.depth < 3 else 0)
        lines = [self.random.choice(forms).format_map(self) for _ in range(count)]
        self.depth -= 1
        return textwrap.indent("\n".join(lines), "    ")


def generated(seed, statements=14):
    return f"{PRELUDE}{Writer(seed).block(statements)}\n    return a\nmain()\nend = True\n"
