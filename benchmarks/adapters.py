"""Each adapter under dbgtui, beside the bare adapter: `uv run python benchmarks/adapters.py`.

It needs the debuggers of `.ci/install-debuggers`. Ours is an agent's `step` call through a real
MCP client on `--mcp-only`. Bare is next, stackTrace, scopes and variables sent straight to the
adapter, which is started and tuned as dbgtui does it.
"""

import asyncio
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agent_job import DBGTUI, Measure, connect

from dbgtui.session.model import PERSON, Launch
from dbgtui.settings import Settings
from dbgtui.startup import build_session

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"
STEPS = 10
ROUNDS = 3
SUBJECTS = {
    "debugpy": ("debugpy", "subject.py", "subject.py"),
    "gdb": ("gdb", "subject", "subject.c"),
    "lldb-dap-19": ("lldb-dap", "subject", "subject.c"),
    "lldb-dap-21": ("lldb-dap", "subject", "subject.c"),
    "dlv": ("dlv", "gosubject/subject", "gosubject/subject.go"),
    "node": ("node", "subject.js", "subject.js"),
}


def line_of(source, mark):
    lines = source.read_text().splitlines()
    return f"{source}:{next(n for n, line in enumerate(lines, 1) if line.endswith(f' {mark}'))}"


async def ours(adapter, program, source):
    """The time of each step, and of the first page of a million elements."""
    async with connect(DBGTUI, ["--mcp-only"], Measure()) as call:
        launch = {"program": str(program), "adapter": adapter, "replace": True}
        await call("launch", breakpoints=[line_of(source, "loop")], **launch)
        await call("remove_breakpoint", location="all")
        steps = [(await call("step"))[1] for _ in range(STEPS)]
        await call("launch", args=["look"], breakpoints=[line_of(source, "look")], **launch)
        reply, page = await call("variables", path="big", count=100)
        assert "[99] = 99" in reply, reply
        return steps, page


async def bare(adapter, program, source):
    session = build_session(Settings(), program.parent, program.parent)
    try:
        launch = Launch(program.parent, str(program), adapter=adapter)
        await session.control.launch(PERSON, launch, [line_of(source, "loop")])
        await session.control.wait(60)
        await session.breakpoints.remove(PERSON, next(iter(session.breakpoints)))
        stop = session.control.stop
        client, thread = stop.snapshot.debuggee.client, {"threadId": stop.thread.id}
        stopped = asyncio.Event()
        client._on_event = lambda event, _: stopped.set() if event == "stopped" else None
        steps = []
        for _ in range(STEPS):
            stopped.clear()
            began = time.perf_counter()
            await client.request("next", thread)
            await stopped.wait()
            stack = await client.request("stackTrace", thread | {"levels": 20})
            scopes = await client.request("scopes", {"frameId": stack["stackFrames"][0]["id"]})
            for scope in scopes["scopes"]:
                if scope["name"].startswith(("Local", "Arguments", "Block")):
                    reference = {"variablesReference": scope["variablesReference"]}
                    await client.request("variables", reference)
            steps.append(time.perf_counter() - began)
        return steps
    finally:
        await session.close()


async def main(folder):
    shutil.copytree(ROOT / "tests/programs", folder, dirs_exist_ok=True)
    subprocess.run(["cc", "-g", "subject.c", "-o", "subject"], cwd=folder, check=True)
    subprocess.run(["go", "build", "-gcflags=all=-N -l"], cwd=folder / "gosubject", check=True)
    print("| | bare step | dbgtui's step | added | first page of a million |")
    print("|---|---|---|---|---|")
    are_met = True
    for name, (adapter, program, source) in SUBJECTS.items():
        if adapter == "lldb-dap":
            (folder / "lldb-dap").unlink(missing_ok=True)
            (folder / "lldb-dap").symlink_to(shutil.which(name))
        subject = adapter, folder / program, folder / source
        bare_steps, our_steps, pages = [], [], []
        for _ in range(ROUNDS):
            bare_steps += await bare(*subject)
            steps, page = await ours(*subject)
            our_steps += steps
            pages.append(page)
        theirs, mine, page = (statistics.median(t) * 1000 for t in (bare_steps, our_steps, pages))
        print(
            f"| {name} | {theirs:.1f} ms | {mine:.1f} ms | {mine - theirs:.1f} ms | {page:.0f} ms |"
        )
        are_met &= mine - theirs <= 15 and page < 1000
    print(f"\n{'met' if are_met else 'MISSED'}: at most 15 ms added, and a first page within 1 s")
    return are_met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {
            "PATH": os.pathsep.join([scratch, str(TOOLS / "bin"), os.environ["PATH"]]),
            "XDG_STATE_HOME": scratch,
            "CGO_ENABLED": "0",
        }
        os.environ.setdefault("JS_DEBUG_DAP", str(TOOLS / "js-debug"))
        sys.exit(not asyncio.run(main(Path(scratch).resolve())))
