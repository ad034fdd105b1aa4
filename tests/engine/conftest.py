"""The Python engine on each kind of interpreter. It uses other means on each of these."""

import os
import subprocess
from dataclasses import dataclass

import pytest
from debuggers import python_at
from support import printed


@dataclass
class Python:
    version: str
    executable: str
    project: object
    agent: object

    @property
    def has_monitoring(self):
        return self.version not in ("3.8", "own")

    async def launch(self, source, *marks, **more):
        """Runs `app.py` to the lines that end in a comment such as `# here`."""
        self.project.write("app.py", source)
        more = {"program": "app.py", "stop_on_entry": False} | more
        places = [f"app.py:/# {mark}/" for mark in marks]
        return await self.agent("launch", python=self.executable, breakpoints=places, **more)

    async def prints_as_alone(self):
        """Runs the program to its end, and then again without dbgtui."""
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
        assert printed(session) == alone.stdout.splitlines()
        return alone.stdout


@pytest.fixture(params=["3.8", "own", "3.12", "3.14", "3.15"])
def python(request, project, agent):
    return Python(request.param, python_at(request.param), project, agent)
