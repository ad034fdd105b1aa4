"""The same program in each language, on each real debugger."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from debuggers import build
from support import ROOT

from dbgtui.backends.cdb.starting import find_debugger
from dbgtui.backends.options import Options

PROGRAMS = ROOT / "tests/programs"
PYTHONS = ["python", "debugpy"]
REAL_CDB = ["cdb"] if find_debugger(Options(ROOT), for_kernel=False) else []


@dataclass
class Subject:
    id: str
    adapter: str
    source: Path
    program: str
    command: list
    agent: object

    def at(self, mark):
        return f"{self.source}:/{'#' if self.source.suffix == '.py' else '//'} {mark}/"

    def place(self, mark):
        lines = self.source.read_text().splitlines()
        number = next(n for n, line in enumerate(lines, 1) if line.endswith(f" {mark}"))
        return f"{self.source.name}:{number}"

    def has_exited_unseen(self, reply):
        """Under cdb, what the program prints goes to a console of its own."""
        return self.adapter == "cdb" and reply.startswith("exited with code 3")

    async def launch(self, *args, to=(), **more):
        breakpoints = [self.at(mark) for mark in ([to] if isinstance(to, str) else to)]
        return await self.agent(
            "launch",
            program=self.program,
            adapter=self.adapter,
            args=list(args),
            breakpoints=breakpoints,
            **more,
        )


@pytest.fixture(params=[*PYTHONS, "gdb", "lldb-dap-19", "lldb-dap-21", "dlv", "node", *REAL_CDB])
async def subject(request, project, agent, use_debugger):
    if request.param == "cdb":
        if request.node.get_closest_marker("not_on_cdb"):
            pytest.skip("it needs what cdb lacks")
        source = Path(shutil.copy(PROGRAMS / "subject.c", project.folder))
        project.write("unistd.h", "#include <windows.h>\n#define usleep(n) Sleep((n) / 1000)")
        build(project, "cl", "/nologo", "/Zi", "/Od", "/I.", "subject.c")
        return Subject("cdb", "cdb", source, "subject.exe", [source.with_suffix(".exe")], agent)
    adapter = await use_debugger(request.param)
    if adapter == "dlv":
        shutil.copytree(PROGRAMS / "gosubject", project.folder, dirs_exist_ok=True)
        source = project.folder / "subject.go"
        build(project, "go", "build", "-gcflags=all=-N -l", "-o", "subject")
    else:
        name = "subject" + (".py" if adapter in PYTHONS else ".js" if adapter == "node" else ".c")
        source = Path(shutil.copy(PROGRAMS / name, project.folder))
        if source.suffix == ".c":
            build(project, "cc", "-g", "subject.c", "-o", "subject")
    runner = {".py": sys.executable, ".js": "node"}.get(source.suffix)
    program = source.name if runner else "subject"
    command = [runner, program] if runner else ["./subject"]
    return Subject(request.param, adapter, source, program, command, agent)
