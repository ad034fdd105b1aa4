"""An agent's step on each adapter, beside the bare adapter's. It needs `.ci/install-debuggers`."""

import os
import shutil
import statistics
import subprocess
from pathlib import Path

from harness import DBGTUI, ROOT, bare_step, connect, judge, ms, table

STEPS = 10
ROUNDS = 3
SUBJECTS = {
    "python": ("python", "subject.py", "subject.py"),
    "debugpy": ("debugpy", "subject.py", "subject.py"),
    "gdb": ("gdb", "subject", "subject.c"),
    "lldb-dap-19": ("lldb-dap", "subject", "subject.c"),
    "lldb-dap-21": ("lldb-dap", "subject", "subject.c"),
    "dlv": ("dlv", "gosubject/subject", "gosubject/subject.go"),
    "node": ("node", "subject.js", "subject.js"),
}


def line_of(source, mark):
    lines = Path(source).read_text().splitlines()
    return f"{source}:{next(n for n, line in enumerate(lines, 1) if line.endswith(f' {mark}'))}"


async def one_round(adapter, program, source):
    """The bare step, ours, and the first page of a million elements."""
    bare = await bare_step(program, line_of(source, "loop"), STEPS, adapter)
    async with connect(DBGTUI, "--mcp-only") as call:
        launch = {"program": program, "adapter": adapter, "replace": True}
        await call("launch", breakpoints=[line_of(source, "loop")], **launch)
        await call("remove_breakpoint", location="all")
        step = statistics.median([await call("step") for _ in range(STEPS)])
        await call("launch", args=["look"], breakpoints=[line_of(source, "look")], **launch)
        page = await call("variables", path="big", count=100)
        assert "[99] = 99" in call.replies[-1]
        return bare, step, page


async def compare():
    shutil.copytree(ROOT / "tests/programs", ".", dirs_exist_ok=True)
    subprocess.run(["cc", "-g", "subject.c", "-o", "subject"], check=True)
    subprocess.run(["go", "build", "-gcflags=all=-N -l"], cwd="gosubject", check=True)
    os.environ["PATH"] = os.pathsep.join([str(Path.cwd()), os.environ["PATH"]])
    rows, are_met = [], True
    for name, subject in SUBJECTS.items():
        if subject[0] == "lldb-dap":
            Path("lldb-dap").unlink(missing_ok=True)
            Path("lldb-dap").symlink_to(shutil.which(name))
        rounds = [await one_round(*subject) for _ in range(ROUNDS)]
        bare, step, page = map(statistics.median, zip(*rounds, strict=True))
        rows.append([name, *map(ms, (bare, step, step - bare, page))])
        are_met &= step - bare <= 0.015 and page < 1
    table(["", "bare step", "dbgtui's step", "added", "first page of a million"], *rows)
    judge("at most 15 ms added to each adapter's step, and a first page within 1 s", are_met)
