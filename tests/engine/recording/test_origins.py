"""An oracle for `why` and `history`: each value knows its origin, and equal values change nothing.

`pytest --thorough` tries new seeds. ORIGIN_SEEDS="1 2 3" names them, as to run a failed one again.
"""

import asyncio
import os
import random
import re

import pytest
from origin_programs import PLACES, Program

ROW = re.compile(r"(?m)^@\d+ (\S+) at app\.py:(\d+) · .* · (.*)$")
NEW_SEEDS = 12


async def answers_of(python, program, probes, *, are_equal):
    source = program.source(are_equal=are_equal)
    reply = await python.launch(source, "ask", record=True, replace=True, env=probes)
    assert "breakpoint" in reply, reply
    whys = {path: await python.agent("why", path=path) for path in program.paths}
    return whys, {path: await python.agent("history", name=path) for path in PLACES}


def places_in(reply):
    return [(function, int(line)) for function, line, _ in ROW.findall(reply)]


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(each in rest for each in part)


async def check(python, seed, probes):
    program = Program(seed)
    truth = await asyncio.to_thread(program.true_values)
    whys, histories = await answers_of(python, program, probes, are_equal=False)
    equal_whys, equal_histories = await answers_of(python, program, probes, are_equal=True)
    for path, reply in whys.items():
        told = f"seed {seed}\n{reply}\n{equal_whys[path]}"
        origin = truth[path][-1]
        assert reply.startswith(f"{path} = {origin}\n"), told
        assert places_in(reply)[-1][1] == origin, told
        assert places_in(equal_whys[path]) == places_in(reply), told
        assert not re.search("inferred|unknown|not recorded", told), told
    for path, reply in histories.items():
        told = f"seed {seed}, {path}: {truth[path]}\n{reply}\n{equal_histories[path]}"
        written = [
            int(it)
            for *_, text in ROW.findall(reply)
            for it in re.findall(r"(?:^|→ )(\d+)(?: \(|$)", text)
        ]
        assert written[-1] == truth[path][-1], told
        assert is_subsequence(truth[path], written) or "left out" in reply, told
        assert places_in(equal_histories[path]) == places_in(reply) or "left out" in reply, told


@pytest.mark.slow
@pytest.mark.parametrize("seed", os.environ.get("ORIGIN_SEEDS", "1").split())
async def test_each_value_leads_to_its_origin(python, probes, seed):
    await check(python, f"{python.version} {seed}", probes)


@pytest.mark.slow
@pytest.mark.parametrize("python", ["3.14"], indirect=True)
async def test_a_copy_among_the_arguments_of_setattr_hides_no_write(python):
    await check(python, "3.14 385223403", {})


@pytest.mark.thorough
@pytest.mark.parametrize("_", range(NEW_SEEDS))
async def test_on_new_seeds(python, probes, _):
    await check(python, f"{python.version} {random.randrange(10**9)}", probes)
