"""An oracle for containers that change too often to be replayed whole.

Each program writes one item a few times, between long loops that work on the rest of its container.
Every value is 1, so only the operations can tell where the item came from. The truth comes from the
same program with each line's number as its value. BUSY_SEEDS=100 tries that many of each case.
"""

import os
import random
import re

import pytest

pytestmark = pytest.mark.parametrize("python", ["own"], indirect=True)

ROW = re.compile(r"(?m)^@\d+ \S+ at app\.py:(\d+) · .*$")
MARKED = re.compile("unknown|inferred|too often")
SEEDS = range(int(os.environ.get("BUSY_SEEDS", "4")))
ROUNDS = 2_600

# A case has the container, its item, the ways to write that item, and the loops' bodies.
PLAIN_DICT = (
    "{}",
    'box["a"]',
    ['box["a"] = V', "box[name] = V", 'box.setdefault("a", V)'],
    ["box[n] = V", "box[n, n] = V", 'box["b"] = V', "box[str(n)] = V", "box[None] = V"],
)
BUSY_DICT = (
    "{}",
    'box["a"]',
    ['box["a"] = V', "box.setdefault(name, V)", "box.pop(name, 0); box.setdefault(name, V)"],
    ["box.setdefault(n, V)", "box[n / 2] = V; box.pop(n / 2)", "box.update(b=V)"],
)
PLAIN_LIST = (
    "[V, V, V]",
    "box[1]",
    ["box[1] = V", "box[one] = V"],
    ["box.append(V)", "box[2] = V", "box[n % 2 * 2] = V"],
)
SHIFTING_LIST = (
    "[V, V, V]",
    "box[1]",
    ["box[1] = V", "box.insert(0, V)", "box[1 - len(box)] = V", "box[0:2] = [V, V]"],
    ["box.append(V)", "box[-1] = V", "box.append(V); box.pop()"],
)
FULL_DEQUE = ("deque([V, V, V], 3)", "box[1]", ["box[1] = V"], ["box.append(V)", "box[2] = V"])


class Program:
    def __init__(self, case, seed):
        made, self.item, writes, loops = case
        pick = random.Random(seed).choice
        body = ["name, one = 'a', 1", f"box = {made}"]
        for _ in range(4):
            body += [pick(writes), f"for n in range({ROUNDS}):", f"    {pick(loops)}"]
        body += [f"found = {self.item}", "print(found)  # ask"]
        # A function's locals are not logged where they are read, as globals are.
        if seed % 2:
            body = ["def main():", *(f"    {line}" for line in body), "main()"]
        self.lines = ["from collections import deque", *body]

    def source(self, value_of=lambda line: 1):
        numbered = enumerate(self.lines, 1)
        return "".join(f"{text.replace('V', str(value_of(line)))}\n" for line, text in numbered)

    def true_origin(self):
        printed = []
        exec(self.source(lambda line: line), {"print": printed.append})
        return printed[0]


async def ask(python, program):
    assert "breakpoint" in await python.launch(program.source(), "ask", record=True, replace=True)
    why = await python.agent("why", path="found")
    history = await python.agent("history", name=program.item)
    return why, history, f"{program.source()}\n{why}\n{history}"


def last_line_in(reply):
    return int(ROW.findall(reply)[-1])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("case", [PLAIN_DICT, PLAIN_LIST], ids=["dict", "list"])
async def test_stores_to_other_items_hide_nothing(python, case, seed):
    program = Program(case, seed)
    why, history, told = await ask(python, program)
    assert last_line_in(why) == last_line_in(history) == program.true_origin(), told
    assert not MARKED.search(why + history), told


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "case", [BUSY_DICT, SHIFTING_LIST, FULL_DEQUE], ids=["dict", "list", "deque"]
)
async def test_an_origin_is_right_or_is_marked(python, case, seed):
    program = Program(case, seed)
    why, history, told = await ask(python, program)
    assert last_line_in(why) == program.true_origin() or MARKED.search(why), told
    assert last_line_in(history) == program.true_origin() or MARKED.search(history), told
    assert "not recorded" not in why + history, told
