"""What many tests need."""

import asyncio
import os
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest

from dbgtui.mcp_bridge.tools.offer import Preferences
from dbgtui.mcp_bridge.tools.tool import Request
from dbgtui.session.base.model import PERSON, Actor

ROOT = Path(__file__).parent.parent
DBGTUI = str(Path(sys.executable).with_name("dbgtui"))
SAMPLES = Path(os.environ.get("SAMPLES", ROOT.parent / "shared/samples"))
PATIENCE = float(os.environ.get("PATIENCE", 30))

JOB = """
    def total(prices, rate):
        acc = 0
        for price in prices:
            acc += price * rate
        return acc


    print("loading")
    result = total([1, 2, 3, 4, 5, 6], 2)
    print("result", result)
"""

SPINNER = """
    import time
    ticks = 0
    print("spinning")
    while True:
        ticks += 1
        time.sleep(0.01)
"""


def lacking(advice):
    """A test skips for want of a tool, except in CI, which must have them all."""
    (pytest.fail if os.environ.get("DEBUGGERS_REQUIRED") else pytest.skip)(advice)


def sample(name):
    """Return a public sample, which is no part of the project. Only `thorough` tests may ask."""
    if not SAMPLES.is_dir():
        pytest.skip(f"{SAMPLES} is not here; set SAMPLES to one with windbg-output and minidumps")
    path = SAMPLES / name
    if not path.exists():
        lacking(f"{SAMPLES} lacks the sample {name}")
    return path


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path


class Agent:
    """Calls tools without a transport between. Real clients have tests of their own."""

    def __init__(self, host, name="claude", toolset="native", preferences=None):
        self.host = host
        self.toolset = toolset
        self.preferences = preferences or Preferences()
        self.actor = Actor(name, name)

    async def call(self, tool, **arguments):
        request = Request(self.actor, self.toolset, tool, arguments, self.preferences)
        return await self.host.call(request, directory=None)

    async def __call__(self, tool, **arguments):
        reply = await self.call(tool, **arguments)
        assert not reply.is_error, reply.text
        return reply.text

    async def refused(self, tool, **arguments):
        reply = await self.call(tool, **arguments)
        assert reply.is_error, reply.text
        assert "Traceback" not in reply.text and "dbgtui failed" not in reply.text, reply.text
        return reply.text

    async def windbg(self, command):
        return await self("console", command=command, language="windbg")

    async def value(self, expression, **arguments):
        return (await self("evaluate", expression=expression, **arguments)).split("\n")[0]


async def eventually(condition, seconds=PATIENCE, explain=None):
    """Wait for a condition, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, explain() if explain else "it never came true"
        await asyncio.sleep(0.01)
    return value


async def halted(session):
    """Wait for the program to stop or end. `Control.wait` alone returns quietly on a time-out."""
    assert await session.control.wait(PATIENCE), f"the program is still {session.control.state}"


def printed(session):
    return [session.output.plain(line) for line in range(session.output.first, session.output.end)]


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def viewed(session, text):
    """What `:view` shows."""
    return await session.inspector.whole_text(PERSON, session.inspector.selected(), text)
