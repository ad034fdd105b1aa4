"""Real adapters that only the settings describe."""

import shutil
import sys

import pytest
from debuggers import need

from dbgtui.backends.options import OwnAdapter
from dbgtui.settings.loading import Settings

DEBUGPY = [sys.executable, "-m", "debugpy.adapter"]
PARENT = """
    import subprocess, sys
    subprocess.run([sys.executable, "child.py"])
    print("parent done")
"""


@pytest.fixture
def settings():
    cmake = ["cmake", "--debugger", "--debugger-pipe", "${socket}", "-P", "${program}", "${args}"]
    return Settings(
        adapters={
            "cmake": OwnAdapter(command=cmake, extensions=[".cmake"]),
            "box": OwnAdapter(command=DEBUGPY, like="debugpy"),
            "near": OwnAdapter(command=DEBUGPY, like="debugpy", launch={"subProcess": True}),
        }
    )


async def test_a_debugger_that_runs_the_program_and_waits_on_a_socket(project, agent, use_debugger):
    await use_debugger("python")
    need(shutil.which("cmake"), "install cmake 3.29 or newer")
    project.write(
        "sum.cmake",
        """
        set(total 40)
        math(EXPR total "${total} + 2")
        message("total ${total} ${CMAKE_ARGV6}")
        cmake_language(EXIT 3)
        """,
    )
    assert "at sum.cmake:1" in await agent("launch", program="sum.cmake", args=["a b"])
    assert "at sum.cmake:3" in await agent("continue", to="sum.cmake:3")
    assert await agent.value("total") == "42"
    reply = await agent("continue")
    assert reply.startswith("exited with code 3") and "total 42 a b" in reply


async def test_debugpy_by_another_name_does_not_hang_at_a_child(project, agent):
    project.write("parent.py", PARENT)
    project.write("child.py", "n = 7\nprint('child done')")
    launch = {"program": "parent.py", "breakpoints": ["child.py:2"]}
    reply = await agent("launch", adapter="box", **launch)
    assert reply.startswith("exited with code 0") and "child done" in reply
    assert "n = 7" in await agent("launch", adapter="near", **launch)
