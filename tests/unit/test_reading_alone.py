"""A debuggee that can only be read, as a dump or a recording is, needs nothing but a reader."""

import asyncio

from support import Agent

from dbgtui.backends.languages import Python
from dbgtui.mcp_bridge.serving.host import ToolHost
from dbgtui.session.backend.capabilities import Capabilities
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.model import Frame, Page, Reason, Variable
from dbgtui.session.session import Session


class Photograph:
    """The debuggers, the backend, the debuggee and its reader, all in one."""

    name = debugger = "photo"
    language, capabilities = Python(), Capabilities("photo")
    source_folders, prefers_entry_stop, is_windows, entry = (), True, False, None

    def __init__(self, path):
        self.reader = self.terminal = self
        self.path = path

    async def build(self, launch, printed):
        return launch

    async def prepare(self, launch):
        return self

    def resize(self, columns, lines):
        pass

    async def run(self, listener, *, stop_on_entry):
        process = listener.add_process(self)
        await listener.configure(process)
        process.halted(Halt(Reason.DUMP, 1))
        await asyncio.Future()

    async def clarify(self, halt, top):
        return halt

    async def threads(self):
        return {1: "main"}

    async def stack(self, thread, start, count):
        return Page.cut([Frame(0, "main", self.path, 1)], start, count)

    async def scopes(self, frame):
        return [Variable("Locals", "", has_children=True)]

    async def children(self, parent, start, count):
        return Page.cut([Variable("total", "7")], start, count)


async def test_it_is_shown_and_everything_else_is_refused_by_name(project):
    session = Session(Photograph(project.write("a.py", "pass")), project.folder, project.folder)
    agent = Agent(ToolHost(session))
    assert "locals: total = 7" in await agent("launch", program="a.py")
    assert "#0 main at a.py:1" in await agent("stack")
    assert "photo cannot run the program" in await agent.refused("step")
    assert "photo cannot run commands" in await agent.refused("console", command="bt")
    assert "photo cannot break on a line" in await agent("set_breakpoint", location="a.py:1")
    assert "stop 1 " in await agent("status")
    await session.close()
