"""`why` of a computed value names each line that went into it, and no other.

The oracle for origins only moves values about. Here they are combined, and each case marks the
lines that a trail must name and those that it must not. All inputs are equal, so no value helps.
"""

import re
import textwrap

import pytest

CASES = {
    "arithmetic": """
        a = 3  # in
        b = 3  # in
        c = 3  # out
        d = 3  # in
        answer = (a + b) * -d
    """,
    "update": """
        step = 3  # in
        unused = 3  # out
        answer = 3  # in
        answer += step
    """,
    "the branch that was taken": """
        near = 3  # in
        far = 3  # out
        answer = 1 + (near if len("ab") else far)
    """,
    "a short circuit": """
        first = 3  # in
        second = 3  # out
        answer = 1 + (first or second)
    """,
    "a default and a closure": """
        def scaler(factor, usual):
            def scale(by=usual):  # in
                return by * factor
            return scale
        double = scaler(3, 3)  # in
        other = scaler(3, 3)  # out
        answer = double()
    """,
    "an operator's method": """
        class Money:
            def __init__(self, cents):
                self.cents = cents
            def __sub__(self, other):
                return self.cents - other.cents
        price = Money(3)  # in
        spare = Money(3)  # out
        paid = Money(3)  # in
        answer = price - paid
    """,
    "a sum over a generator": """
        rows = [
            {"n": 3},  # in
            {"n": 3},  # in
        ]
        others = [{"n": 3}]  # out
        answer = sum(row["n"] for row in rows)
    """,
    "a default dict's count": """
        import collections
        counts = collections.defaultdict(int)
        counts["x"] += 3  # in
        counts["y"] += 3  # out
        counts["x"] += 3  # in
        answer = counts["x"]
    """,
    "a counter": """
        import collections
        counts = collections.Counter()
        counts["x"] += 3  # in
        counts["y"] += 3  # out
        answer = counts["x"] * 2
    """,
    "a formatted string": """
        name = "a"  # in
        title = "a"  # out
        width = 3  # in
        answer = f"{name:>{width}}".strip()
    """,
    "a setattr whose argument writes too": """
        class Box:
            def fill(self):
                self.x = 3  # out
                return 3  # in
        box = Box()
        setattr(box, "x", box.fill())  # in
        answer = box.x
    """,
    "awaited results": """
        import asyncio
        async def fetch(n):
            await asyncio.sleep(0)
            return n
        async def total():
            one = fetch(3)  # in
            two = fetch(3)  # out
            three = fetch(3)  # in
            got = await asyncio.gather(one, two, three)
            return got[0] + got[2]
        answer = asyncio.run(total())
    """,
}


def lines_marked(source, mark):
    return {n for n, line in enumerate(source.split("\n"), 1) if line.endswith(f"# {mark}")}


@pytest.mark.parametrize("case", CASES)
async def test_why_names_the_lines_that_went_into_a_value(python, agent, case):
    source = textwrap.dedent(CASES[case]).strip() + "\npass  # ask\n"
    await python.launch(source, "ask", record=True)
    reply = await agent("why", path="answer")
    named = set(map(int, re.findall(r"app\.py:(\d+)", reply)))
    assert lines_marked(source, "in") <= named, reply
    assert not lines_marked(source, "out") & named, reply
    assert not re.search("inferred|unknown", reply), reply


async def test_a_conditional_expression_says_what_chose_its_value(python, agent):
    source = """
        def rate_for(count):
            return 0.1 if count >= 10 else 0.0
        answer, other = rate_for(20), rate_for(30)
        pass  # ask
    """
    await python.launch(source, "ask", record=True)
    assert "chosen by count = 20" in await agent("why", path="answer")


async def test_history_has_a_setattr_after_the_writes_in_its_arguments(python, agent):
    source = """
        class Box:
            def fill(self):
                self.x = 1
                return 2
        box = Box()
        setattr(box, "x", box.fill())
        pass  # ask
    """
    await python.launch(source, "ask", record=True)
    history = await agent("history", name="box.x")
    assert re.findall(r"(?m)^@.* · (.*)$", history) == ["1", "1 → 2"]
