"""Conditions stop in the same places, whether they are compiled into guards or left to the hooks.

The oracle is the same run in a process that has imported a module named `dill`, which bars guards.
"""

import random
import re
import textwrap

import pytest
from support import Agent, printed

from dbgtui.command_line.startup import build_session
from dbgtui.mcp_bridge.serving.host import ToolHost

pytestmark = pytest.mark.parametrize(
    "python", ["own", "3.12", "3.13", "3.14", "3.15"], indirect=True
)

START = """\
import contextlib, sys
__import__(sys.argv[1])
LIMIT, late, runs = 4, 3, []
class Loud(int):
    def __gt__(self, other):
        runs.append("gt")
        return int(self) > other
class Box:
    def __init__(self):
        self.size, self.__secret, self.next = 1, 2, None
    @property
    def double(self):
        runs.append("double")
        return self.size * 2
    def make(self, unused):
        shared = 0
        def work(a, b):
            nonlocal shared
            text, rows, row, box = "x", [1], {"k": 0}, self
"""
END = """\
            return late
        return work
work = Box().make(7)
for start in range(4):
    try:
        result = work(start, 5 - start)
        print(list(result) if hasattr(result, "send") else result)
    except Exception as error:
        entry = error.__traceback__.tb_next
        print(repr(error), entry.tb_lineno, list(entry.tb_frame.f_locals))
print(runs)
print("guards:", any(isinstance(it, bytearray) for it in work.__code__.co_consts))
"""
STATEMENTS = [
    *("a = (a + b) % 7", "b += 1", "shared += a", "self.size = a", "self.__secret += 1", "pass"),
    *("late = a", "late = b; del late", "rows.append(b)", "row['k'] = a", "text += 'y'"),
    *("b = Loud(b)", "self.next = None if a % 2 else self", "rows = [a + it for it in rows]"),
    *("a = (lambda: 3)()", "a = max(\n    a,\n    b,\n) % 5", "assert a != 6", "a = 6 // (a - 1)"),
    *("if a > 4: a = 0", "for n in range(2): b += n", "print(sys.exc_info()[0])"),
]
BLOCKS = [
    *("for n in range(3):\n{loop}", "for n in range(2):\n{loop}\nelse:\n{block}"),
    *("if a % 2:\n{block}", "if a > b:\n{block}\nelif a:\n{block}\nelse:\n{block}"),
    *("try:\n{block}\nfinally:\n{block}", "try:\n{block}\nexcept Exception as error:\n{block}"),
    "with contextlib.suppress(ArithmeticError):\n{block}",
    "turns = 0\nwhile turns < 2:\n    turns += 1\n{loop}",
    "match a:\n    case 1:\n        b += 2\n    case _:\n        b -= 1",
]
CONDITIONS = [
    *("a == 3", "a > b", "b > 4", "a + b == LIMIT", "not a", "a % 2 and b % 3", "1 < a < 4"),
    *("a in (1, 5)", "'yy' in text", "len(rows) > 2", "rows[-1] == 5", "row['k'] == 2", "True"),
    *("self.size == 2", "self.__secret > 3", "box.next is not None and box.next.size > 1"),
    *("shared > 5", "-a < -4 or text == 'xy'", "a is None", "self.double > 6", "abs(a) == 2"),
]
FAILING = ["late > 1", "unused == 7", "6 // (a - 2) == 2", "rows[1] == 4", "nobody", "n == 1"]


def block(dice, depth, *, is_in_loop, yields):
    statements = []
    for _ in range(dice.randint(4, 6) if depth == 0 else dice.randint(1, 2)):
        if depth < 2 and dice.random() < 0.5:

            def inner(match):
                within = is_in_loop or match[1] == "loop"
                return textwrap.indent(
                    block(dice, depth + 1, is_in_loop=within, yields=yields), "    "
                )

            statements.append(re.sub(r"\{(loop|block)\}", inner, dice.choice(BLOCKS)))
        elif dice.random() < 0.2:
            ways = ["return a", "return", "raise KeyError(a)"]
            ways += ["break", "continue"] * is_in_loop + ["yield a"] * 3 * yields
            statements.append(f"if a == {dice.randrange(6)}:\n    {dice.choice(ways)}")
        else:
            statements.append(dice.choice(STATEMENTS))
    return "\n".join(statements)


def scenario(seed):
    """Return a program, and a breakpoint for most lines of its function `work`."""
    dice = random.Random(seed)
    body = block(dice, 0, is_in_loop=False, yields=seed % 3 == 0)
    first = START.count("\n") + 1
    breakpoints = []
    for line in range(first, first + body.count("\n") + 2):
        terms = {"condition": dice.choice(FAILING if dice.random() < 0.08 else CONDITIONS)}
        if dice.random() < 0.8:
            terms["log_message"] = f"line {line}: {{a}} {{b}}"
        if dice.random() < 0.2:
            terms["hit_condition"] = "%2"
        breakpoints.append({"location": f"app.py:{line}", **terms})
    return START + textwrap.indent(body, " " * 12) + "\n" + END, breakpoints


async def transcript(python, settings, seed, module):
    folder, dice = python.project.folder, random.Random(seed)
    source, breakpoints = scenario(seed)
    python.project.write("app.py", source)
    session = build_session(settings, folder, folder)
    try:
        agent = Agent(ToolHost(session))
        await agent.call("remove_breakpoint", location="all")
        # Python gives some lines no code. A breakpoint there would move onto another's line.
        with_code = lines_with_code(compile(source, "app.py", "exec"))
        for terms in breakpoints:
            is_kept = int(terms["location"].partition(":")[2]) in with_code
            # An odd seed keeps to the lines that get guards, since 3.11 then stops reporting lines.
            if is_kept and (seed % 2 == 0 or is_simple(source, terms)):
                await agent("set_breakpoint", **terms)
        launch = {"program": "app.py", "args": [module], "python": python.executable}
        replies = [await agent("launch", stop_on_entry=False, **launch)]
        while session.control.state.is_live:
            replies.append(await agent("step" if dice.random() < 0.3 else "continue"))
        stops = [place_and_reason(reply) for reply in replies]
        # Log lines and printed ones come by different ways, so they have no order among them.
        logs = [line.partition("] ")[2] for line in printed(session) if line.startswith("[log ")]
        output = [line for line in printed(session) if not line.startswith("[log ")]
        return stops, logs, [it.hits for it in session.breakpoints], output
    finally:
        await session.close()


def lines_with_code(code):
    inner = (lines_with_code(it) for it in code.co_consts if hasattr(it, "co_lines"))
    return {line for *_, line in code.co_lines()}.union(*inner)


def is_simple(source, terms):
    line = source.splitlines()[int(terms["location"].partition(":")[2]) - 1]
    is_guardable = not re.search(r"abs|double|unused", terms["condition"])
    return is_guardable and re.fullmatch(r" +(if .*:|[\w.]+ \+?= [^;]*[^(])", line)


def place_and_reason(reply):
    heading = re.search(r"^(stop \d+|exited).*", reply, re.MULTILINE)[0]
    return re.sub(r"breakpoint \d+", "breakpoint", heading), re.findall(
        r"condition failed.*", reply
    )


async def compare(python, settings, seeds):
    python.project.write("dill.py", "")
    python.project.write("harmless.py", "")
    guarded_programs = stops = 0
    for seed in seeds:
        *expected, oracles_output = await transcript(python, settings, seed, "dill")
        *found, output = await transcript(python, settings, seed, "harmless")
        assert (found, output[:-1]) == (expected, oracles_output[:-1]), seed
        assert oracles_output[-1] == "guards: False"
        guarded_programs += output[-1] == "guards: True"
        stops += len(found[0]) - 1
    assert guarded_programs >= len(seeds) / 2 and stops >= len(seeds)


@pytest.mark.slow
@pytest.mark.every_version
async def test_generated_programs_stop_alike(python, settings):
    await compare(python, settings, range(4))


@pytest.mark.thorough
@pytest.mark.parametrize("first", range(4, 44, 10))
async def test_many_more_do(python, settings, first):
    await compare(python, settings, range(first, first + 10))
