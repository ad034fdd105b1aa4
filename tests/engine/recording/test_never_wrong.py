"""Programs are stepped forward, then back, and every value is compared.

PAST_SEEDS=200 tries that many generated programs on each Python.
"""

import os
import re
from dataclasses import dataclass

import pytest
from generated_programs import generated

from dbgtui.session.base.model import PERSON, Move
from dbgtui.session.past.positions import moment_of, present_of

SEEDS = range(int(os.environ.get("PAST_SEEDS", "1")))
REAL = {
    "textwrap": "textwrap.fill('the quick-witted fox jumps over the lazy dog', 12, max_lines=3)",
    "shlex": "shlex.split('a \"b c\" d')",
}


@dataclass
class Seen:
    end: int
    stack: list
    values: dict


async def values_in(session, stop):
    """Each path, two levels deep, with its text and whether that is given as certain."""
    found = {}

    async def add(parent, depth):
        for value in (await parent.children()).items:
            variable = value.variable
            if not (variable.is_definition or variable.name.startswith(("_", "(", "…"))):
                found[value.path] = variable.value, variable.seen is None
                if depth and variable.has_children:
                    await add(value, depth - 1)

    await add((await stop.snapshot.scopes(stop.frame))[0], 1)
    return found


def stack_of(stop, recorded):
    frames = [it for it in stop.stack.items if it.path in recorded and it.function != "<listcomp>"]
    return [(it.function, it.line if it is frames[0] else 0) for it in frames]


async def forward_and_back(session, **stepping):
    """Yields what was seen live at a statement's start, and what the past shows there."""
    control, recording, trail = session.control, session.past.recording, []
    while stop := control.stop:
        await session.travel.source.catch_up()
        files = {file.path for each in recording.processes for file in each.files}
        if stop.frame.path in files and stop.frame.function != "<listcomp>":
            at = moment_of(recording, stop.frame, recording.processes[0].pid)
            now = present_of(at, stop) if at else recording.end
            trail.append(Seen(now, stack_of(stop, files), await values_in(session, stop)))
        await control.step(PERSON, Move.IN, **stepping)
        assert await control.wait(30)
    assert control.run.ending.code == 0
    while not (control.stop and control.stop.reason == "entry"):
        await control.step(PERSON, Move.BACK_IN)
        stop = control.stop
        while trail and trail[-1].end > stop.position:
            trail.pop()
        if (
            trail
            and trail[-1].end == stop.position
            and trail[-1].stack[0] == stack_of(stop, files)[0]
        ):
            assert stack_of(stop, files) == trail[-1].stack
            yield stop, trail.pop().values, await values_in(session, stop)


def is_comparable(live, past):
    return "<" not in live + past and "…" not in live + past and not re.match(r"\w+\(", live)


@pytest.mark.parametrize("seed", SEEDS)
async def test_generated_programs(python, agent, probes, seed):
    source = generated(f"{python.version} {seed}")
    await python.launch(source, record=True, stop_on_entry=True)
    compared = 0
    async for stop, live, past in forward_and_back(agent.host.session):
        where = f"{stop.frame.function}:{stop.frame.line} of\n{source}"
        in_main = stop.frame.function == "main"
        for path, (text, is_certain) in past.items():
            assert path in live or not is_certain, f"{path} at {where}"
            if path in live and is_comparable(live[path][0], text):
                # These three can be set in a way that is not seen, and must then say so.
                may_be_stale = in_main and path in "abc" and not is_certain
                assert text == live[path][0] or may_be_stale, f"{path} at {where}"
                compared += 1
        if in_main:
            assert {it for it in live if it.isidentifier()} <= past.keys(), where
    assert compared > 300


@pytest.mark.parametrize("module", REAL)
@pytest.mark.parametrize(
    "python", ["own", pytest.param("3.14", marks=pytest.mark.thorough)], indirect=True
)
async def test_real_programs(python, agent, module):
    source = f"import {module}\nresult = {REAL[module]}  # here\nend = True"
    await python.launch(source, "here", record=True, include=[module])
    certain = 0
    async for stop, live, past in forward_and_back(agent.host.session, into_libraries=True):
        for path, (text, _) in past.items():
            if path in live and is_comparable(live[path][0], text):
                assert text == live[path][0], f"{path} at {stop.frame}"
                certain += past[path][1]
    assert certain > 200
