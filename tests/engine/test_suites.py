"""The quick part of the differential test. `tests/differential.py` runs all of it."""

import os
import sys
from pathlib import Path

import pytest
from debuggers import need, python_at
from differential import compare

pytestmark = pytest.mark.slow


def pythons_with_their_tests():
    """Oldest first. Most distributions leave CPython's tests out, but pyenv keeps them."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = {
        minor: prefix / f"bin/python3.{minor}"
        for prefix in (Path("/usr"), Path(sys.base_prefix), *pyenv.glob("versions/*"))
        for minor in range(8, 15)
        if (prefix / f"lib/python3.{minor}/test/test_gc.py").exists()
    }
    need(found, "install a Python that has its own tests, as by pyenv or libpython3-testsuite")
    return [found[minor] for minor in sorted(found)]


@pytest.mark.parametrize("age", [0, -1], ids=["oldest", "newest"])
async def test_cpythons_own(project, agent, age):
    modules = ["test.test_generators.ExceptionTest", "test.test_traceback.TracebackCases"]
    modules += ["test.test_gc.GCCallbackTests", "test.test_threading.ExceptHookTests"]
    python = pythons_with_their_tests()[age]
    passed, differences = await compare(python, modules, project.folder, agent)
    assert passed > 20 and differences == {}


@pytest.mark.parametrize("version", ["3.8", "3.14"])
@pytest.mark.parametrize("record", [False, True], ids=["live", "recorded"])
@pytest.mark.thorough
async def test_tornados(project, agent, version, record):
    modules = [f"tornado.test.{name}_test" for name in ("gen", "concurrent", "template")]
    passed, differences = await compare(
        python_at(version), modules, project.folder, agent, record=record
    )
    # Until 3.10, Python copies a frame's locals for any trace function. The manual says so.
    known = ["tornado.test.gen_test.GenCoroutineTest.test_coroutine_refcounting"]
    assert passed > 100 and list(differences) == (known if version == "3.8" else [])
