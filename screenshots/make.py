"""Make the pictures in this folder from real debugging runs: `uv run python screenshots/make.py`.

Names of scenes, such as `recording`, make only those.
The agent is a real MCP client on the session's HTTP port.
The pictures need DejaVu Sans Mono, gdb, lldb-dap and cc.
"""

import asyncio
import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx2
import mcp
import resvg_py
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from dbgtui.app.app import DebuggerApp
from dbgtui.command_line.startup import build_session
from dbgtui.mcp_bridge.finding.endpoint import Endpoint
from dbgtui.mcp_bridge.serving.host import ToolHost
from dbgtui.mcp_bridge.serving.http import serving
from dbgtui.mcp_bridge.tools.offer import Offer
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import PERSON
from dbgtui.session.gate.control_mode import ControlMode
from dbgtui.settings.loading import Settings

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent / "examples"


class Scene:
    def __init__(self, app, pilot, endpoint):
        self.app, self.pilot, self.endpoint = app, pilot, endpoint

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            assert await self.app.session.control.wait(30)
            await self.pilot.pause(0.1)

    async def console(self, line):
        await self.pilot.press(":", *line)
        await self.press("enter", "escape")

    async def answered(self):
        async with asyncio.timeout(60):
            while not self.app.screen.answer.is_open:
                await self.pilot.pause(0.1)

    @contextlib.asynccontextmanager
    async def agent(self, name):
        headers = {"Authorization": f"Bearer {self.endpoint.token}"}
        async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http:
            transport = streamable_http_client(self.endpoint.url, http_client=http)
            async with mcp.Client(
                transport, client_info=Implementation(name=name, version="1")
            ) as client:
                yield client.call_tool

    async def shoot(self, name):
        await self.pilot.pause(0.5)
        svg = self.app.export_screenshot()
        svg = re.sub("Fira Code|arial", "DejaVu Sans Mono", svg)
        svg = svg.replace("font-size: 20px", "font-size: 20.6px")  # Closes the gaps in borders.
        (HERE / f"{name}.png").write_bytes(bytes(resvg_py.svg_to_bytes(svg_string=svg)))


@contextlib.asynccontextmanager
async def debugging(program, *breakpoints, folder=EXAMPLES, size=(132, 38), **launch):
    session = build_session(Settings(), folder, folder)
    endpoint = Endpoint(session, None, None, has_tui=True)
    app = DebuggerApp(session)
    try:
        await session.launcher.launch(PERSON, Launch(folder, program, **launch), breakpoints)
        assert await session.control.wait(30)
        async with serving(ToolHost(session), endpoint, Offer()), app.run_test(size=size) as pilot:
            yield Scene(app, pilot, endpoint)
    finally:
        await session.close()
        endpoint.close()


async def pairing():
    async with debugging("invoice.py", size=(156, 40)) as scene, scene.agent("claude") as call:
        await scene.console(':break invoice.py:/print(f"total/')
        await scene.console(":watch discount_for(item.quantity)")
        await scene.press("c")
        await call("set_breakpoint", {"location": "invoice.py:23", "condition": "item.price > 20"})
        await call("continue")
        await call("evaluate", {"expression": "item.quantity, discount"})
        await scene.press("n")
        await scene.console("item.price * item.quantity")
        await scene.pilot.click("VariableTree", offset=(6, 5))
        await scene.press("escape")
        await scene.shoot("pairing")
        await scene.press("?")
        await scene.shoot("help")


async def together():
    async with (
        debugging("invoice.py", "invoice.py:23", size=(156, 32)) as scene,
        scene.agent("claude") as call,
    ):
        await call("status")
        await scene.app.session.pairing.set_control(ControlMode.ASK)
        await scene.press("c", "c", "tab", "j", "j")
        await scene.pilot.press("a", *"why does one lamp get a discount?")
        await scene.press("enter")
        await scene.shoot("message")
        await call("wait")
        expressions = ["item.quantity", "discount"]
        tracing = asyncio.create_task(
            call("trace", {"location": "invoice.py:23", "expressions": expressions, "limit": 2})
        )
        await scene.shoot("question")
        await scene.pilot.press("Y")
        await tracing
        await call("note", {"text": "`or` keeps 0.1", "location": "invoice.py:22"})
        await scene.shoot("note")
        await scene.press("[", "[")
        await scene.shoot("stops")


async def recording():
    at_the_end = ("invoice.py", "invoice.py:/return amount/")
    async with debugging(*at_the_end, record=True, size=(132, 34)) as scene:
        await scene.pilot.press(":", *"why discount", "enter")
        await scene.answered()
        await scene.press("j")
        await scene.shoot("why")
        await scene.press("escape", "k", "O")
        await scene.press("j", "j")
        await scene.shoot("loop")
        await scene.press("j", "enter", "escape", "n", "n")
        await scene.shoot("recording")
    async with debugging(*at_the_end, record=True, size=(80, 24)) as scene:
        await scene.press(",", ",", "T")
        await scene.press("j", "j", "right")
        await scene.shoot("calls")


async def libraries():
    services, frames = (
        HERE.parent / ".tools" / it / "bin/python" for it in ("services", "applications")
    )
    launch = {"record": True, "stop_on_entry": False, "size": (132, 34)}
    async with debugging("coupon_service.py", python=str(services), **launch) as scene:
        await scene.pilot.press(":", *"effects checkout", "enter")
        await scene.answered()
        await scene.press("j", "j", "j")
        await scene.shoot("effects")
    async with debugging("revenue.py", python=str(frames), **launch) as scene:
        await scene.pilot.press(":", *'why df["usd"]', "enter")
        await scene.answered()
        await scene.press("j")
        await scene.shoot("missing")


async def data():
    python = str(HERE.parent / ".tools/applications/bin/python")
    async with debugging("sales.py", "sales.py:/takings/", python=python, size=(80, 24)) as scene:
        await scene.pilot.press(":", *"view sales", "enter")
        await scene.press("/", *"shop = Lyon and quantity > 20", "enter", *["right"] * 4, "s", "s")
        await scene.pilot.pause(3)
        await scene.shoot("table")
    async with debugging("invoice.py", "invoice.py:23", size=(80, 24)) as scene:
        for line in (":w", "n", "p cost, discount", "discount_for?"):
            await scene.pilot.press(*line)
            await scene.press("enter")
        await scene.shoot("prompt")


async def crash():
    async with debugging("settings_crash.py") as scene:
        await scene.press("c")
        await scene.console("text")
        await scene.shoot("exception")


async def workers():
    async with debugging("word_count.py", "word_count.py:/return Counter/") as scene:
        run = scene.app.session.control.run
        assert await scene.app.session.events.until(
            lambda: sum(bool(t.stop) for t in run.processes) == 2, 30
        )
        scene.app.theme = "catppuccin-latte"
        await scene.shoot("processes")


async def machine():
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(EXAMPLES / "overflow.c", folder)
        subprocess.run(["cc", "-g", "overflow.c", "-o", "overflow"], cwd=folder, check=True)
        where = {"folder": Path(folder).resolve(), "adapter": "gdb", "size": (168, 46)}
        async with debugging("overflow", "overflow.c:/strcpy/", **where) as scene:
            await scene.console(":memory account")
            await scene.console(":break watch:account->balance")
            await scene.press("m", "c")
            await scene.shoot("machine")


async def dump():
    async with debugging(
        None, folder=EXAMPLES / "ledger", size=(150, 46), dump="ledger.dmp"
    ) as scene:
        for line in (".exr -1", "k 2", "dt Account; u . L2"):
            await scene.console(line)
        await scene.shoot("dump")


async def small():
    async with debugging("invoice.py", "invoice.py:25", size=(80, 24)) as scene:
        await scene.press("c")
        await scene.shoot("small")


async def main():
    for scene in (
        pairing,
        together,
        recording,
        libraries,
        data,
        crash,
        workers,
        machine,
        dump,
        small,
    ):
        if scene.__name__ in sys.argv[1:] or not sys.argv[1:]:
            await scene()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state:
        os.environ["XDG_STATE_HOME"] = state
        os.environ["PATH"] = f"{HERE.parent / '.tools/bin'}{os.pathsep}{os.environ['PATH']}"
        asyncio.run(main())
