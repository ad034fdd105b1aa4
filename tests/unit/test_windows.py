"""What Windows needs, as far as it can be shown elsewhere."""

import ast
import sys

from support import ROOT, eventually

from dbgtui.backends.system.processes import Children
from dbgtui.backends.system.terminal import Pipes

POSIX_ONLY = {"fcntl", "termios", "pty", "tty", "resource", "pwd", "grp"}


def test_no_module_imports_what_only_posix_has():
    imported = set()
    for package in ("src/dbgtui", "app", "backends", "mcp_bridge", "session"):
        for path in (ROOT / package).rglob("*.py"):
            for node in ast.parse(path.read_text(encoding="utf-8")).body:
                if isinstance(node, ast.Import):
                    imported |= {each.name for each in node.names}
                elif isinstance(node, ast.ImportFrom):
                    imported.add(node.module)
    assert "asyncio" in imported and not imported & POSIX_ONLY


async def test_pipes_carry_input_its_end_and_both_outputs():
    printed, children = [], Children()
    pipes = Pipes(printed.append, None)
    program = "import sys; print(sys.stdin.read().upper(), flush=True); sys.exit('bye')"
    await pipes.spawn(children, [sys.executable, "-c", program], None, {})
    pipes.send("one two")
    pipes.send("\x04")
    await eventually(lambda: "".join(printed).split() == ["ONE", "TWO", "bye"])
    await children.end()
    await pipes.close()
