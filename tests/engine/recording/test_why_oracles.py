"""Answers to why are checked on generated programs, against a truth that is known otherwise."""

import random
import re

import pytest

pytestmark = pytest.mark.parametrize("python", ["own"], indirect=True)


def block(rng, depth, indent):
    """Nested tests and early returns. No statement stands where the run can never get."""
    lines = []
    for _ in range(rng.randint(1, 3)):
        if depth and rng.random() < 0.7:
            lines += [f"{indent}if n {rng.choice('<>')} {rng.randrange(10)}:"]
            lines += block(rng, depth - 1, indent + "    ")
            lines += [f"{indent}    return"] * (rng.random() < 0.4)
            if rng.random() < 0.4:
                lines += [f"{indent}else:", *block(rng, depth - 1, indent + "    ")]
        else:
            lines.append(f"{indent}ran.add(HERE)")
    return lines


def lines_that_run(lines):
    names = {}
    exec("\n".join(lines), names)
    return names["ran"]


async def test_turning_the_named_conditions_makes_a_line_run(python, agent):
    rng, lines, functions = random.Random(1), ["ran = set()"], []
    for n in range(25):
        start = len(lines)
        lines += [f"def f{n}(n):", *block(rng, 3, "    "), f"f{n}({rng.randrange(10)})"]
        functions.append(range(start + 1, len(lines) + 1))
    lines = [line.replace("HERE", str(n)) for n, line in enumerate(lines, 1)]
    marks = {n for n, line in enumerate(lines, 1) if "ran.add" in line} - lines_that_run(lines)
    wanted = {rng.choice(own) for it in functions if (own := sorted(marks.intersection(it)))}
    assert len(wanted) > 15
    for _ in range(12):
        await python.launch(
            "\n".join([*lines, "end = 1  # here"]), "here", record=True, replace=True
        )
        for line in wanted:
            reply = await agent("why", location=f"app.py:{line}")
            assert "never ran" in reply
            number, outcome, value = re.search(
                r"app\.py:(\d+) · if .* · (true|false).*, with n = (\d)", reply
            ).groups()
            indent, test = lines[int(number) - 1].removesuffix(":").split("if ")
            assert str(eval(test, {"n": int(value)})).lower() == outcome
            lines[int(number) - 1] = f"{indent}if not ({test}):"
        if not (wanted := wanted - lines_that_run(lines)):
            return
    pytest.fail(f"Lines {wanted} still do not run.")


JOINS = [
    "{} + {}",
    'f"<{{{}}}|{{{}}}>"',
    '"-".join([{}, {}])',
    '"%s:%s" % ({}, {})',
    '"{{1}}/{{0}}".format({}, {})',
    "{}[1:] + {}[:-1]",
    "({} + {}).strip()",
]


@pytest.mark.parametrize("seed", range(3))
async def test_each_letter_of_a_text_is_followed_to_its_literal(python, agent, seed):
    rng, words = random.Random(seed), ["abc", "def", "ghi", "jkl", "mno", "pqr", "stu", "vwx"]
    lines, unused = [f"s{n} = {it!r}" for n, it in enumerate(words)], [f"s{n}" for n in range(8)]
    for join in rng.sample(JOINS, len(JOINS)):
        operands = unused.pop(rng.randrange(len(unused))), unused.pop(0)
        unused.append(f"s{len(lines)}")
        lines.append(f"{unused[-1]} = {join.format(*operands)}")
    names = {}
    exec("\n".join(lines), names)
    source = "\n".join([*lines, f"print('=', {unused[0]})", "end = 1  # here"])
    await python.launch(source, "here", record=True)
    for index, letter in enumerate(names[unused[0]]):
        if literal := [n for n, word in enumerate(words, 1) if letter in word]:
            for question in ({"path": f"{unused[0]}[{index}:{index + 1}]"}, {"output": letter}):
                reply = await agent("why", **question)
                named = {int(it) for it in re.findall(r"app\.py:(\d+)", reply)}
                assert sorted(named & set(range(1, 9))) == literal, reply


STAGES = [
    ["rows = [it for it in rows if it != {}]"],
    ["rows.remove({})"],
    ["del rows[rows.index({})]"],
    ["rows[rows.index({})] = -1"],
    ["rows.pop(rows.index({}))"],
    [
        "kept = []",
        "for it in rows:",
        "    if it == {}:",
        "        continue",
        "    kept.append(it)",
        "rows = kept",
    ],
    ["kept = []", "for it in rows:", "    if it != {}:", "        kept.append(it)", "rows = kept"],
]
COPIES = ["rows = list(rows)", "rows = sorted(rows)", "rows = rows[:]", "rows = rows + [0]"]


@pytest.mark.parametrize("seed", range(3))
async def test_a_missing_item_is_traced_to_the_stage_that_lost_it(python, agent, seed):
    rng, items = random.Random(seed), list(range(100, 112))
    lines, lost_at = [f"rows = {items}"], {}
    for item, stage in zip(
        rng.sample(items, len(STAGES)), rng.sample(STAGES, len(STAGES)), strict=True
    ):
        lost_at[item] = range(len(lines) + 1, len(lines) + len(stage) + 1)
        lines += [*(each.format(item) for each in stage), rng.choice(COPIES)]
    await python.launch("\n".join([*lines, "end = 1  # here"]), "here", record=True)
    for item, stage in lost_at.items():
        reply = await agent("why", path=f"{item} in rows")
        assert reply.startswith(f"{item} is missing")
        assert int(re.search(r"app\.py:(\d+)", reply)[1]) in stage, reply
