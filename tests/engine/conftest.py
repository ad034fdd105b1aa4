"""The Python engine on each kind of interpreter. It uses other means on each of these."""

import os
import subprocess
from dataclasses import dataclass

import pytest
from debuggers import python_at, python_with
from support import printed


@dataclass
class Python:
    version: str
    executable: str
    project: object
    agent: object

    @property
    def has_monitoring(self):
        return self.version not in ("3.8", "3.9", "3.10", "own")

    async def launch(self, source, *marks, **more):
        """Runs `app.py` to the lines that end in a comment such as `# here`."""
        self.project.write("app.py", source)
        more = {"program": "app.py", "stop_on_entry": False} | more
        places = [f"app.py:/# {mark}/" for mark in marks]
        return await self.agent("launch", python=self.executable, breakpoints=places, **more)

    async def prints_as_alone(self, but_for=None):
        """Runs the program to its end, and then again without dbgtui. `but_for` matches the first
        line of a frame that only dbgtui's run may have in its tracebacks."""
        session = self.agent.host.session
        while session.control.state.is_live:
            await self.agent("continue")
        alone = subprocess.run(
            [self.executable, "-u", "app.py"],
            cwd=self.project.folder,
            env=os.environ | {"NO_COLOR": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        lines = printed(session)
        for index in reversed(range(len(lines) if but_for else 0)):
            if but_for.fullmatch(lines[index]):
                del lines[index : index + 2]
        assert lines == alone.stdout.splitlines()
        return alone.stdout


@pytest.fixture(params=["3.8", "3.9", "3.10", "own", "3.12", "3.14", "3.15"])
def python(request, project, agent):
    return Python(request.param, python_at(request.param), project, agent)


@pytest.fixture(params=["old-libraries", "services"])
def service(request, project, agent):
    """An interpreter with database drivers, HTTP clients and web frameworks, old or new."""
    version = "3.14" if request.param == "services" else "3.8"
    return Python(version, python_with(request.param), project, agent)
