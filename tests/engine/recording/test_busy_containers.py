"""An oracle for containers that change too often to be replayed whole.

Each program writes one item a few times, between long loops that work on the rest of its container.
BUSY_SEEDS=100 tries that many programs of each case.
"""

import os
import random

import pytest
from equal_values import MARKED, Program, last_line_in

pytestmark = pytest.mark.parametrize("python", ["own"], indirect=True)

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


async def ask(python, case, seed):
    """Return the true origin, the answers of `why` and `history`, and a text for a failure."""
    made, item, writes, loops = case
    pick = random.Random(seed).choice
    lines = ["from collections import deque", "name, one = 'a', 1", f"box = {made}"]
    for _ in range(4):
        lines += [pick(writes), f"for n in range({ROUNDS}):", f"    {pick(loops)}"]
    program = Program([*lines, f"found = {item}"], is_in_function=seed % 2)
    await program.record(python)
    why = await python.agent("why", path="found")
    history = await python.agent("history", name=item)
    return program.true_origin(), why, history, f"{program.source()}\n{why}\n{history}"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("case", [PLAIN_DICT, PLAIN_LIST], ids=["dict", "list"])
async def test_stores_to_other_items_hide_nothing(python, case, seed):
    origin, why, history, told = await ask(python, case, seed)
    assert last_line_in(why) == last_line_in(history) == origin, told
    assert not MARKED.search(why + history), told


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "case", [BUSY_DICT, SHIFTING_LIST, FULL_DEQUE], ids=["dict", "list", "deque"]
)
async def test_an_origin_is_right_or_is_marked(python, case, seed):
    origin, why, history, told = await ask(python, case, seed)
    assert last_line_in(why) == origin or MARKED.search(why), told
    assert last_line_in(history) == origin or MARKED.search(history), told
    assert "not recorded" not in why + history, told
