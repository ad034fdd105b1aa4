"""Go's tests and long strings, under Delve."""

import json

import pytest
from debuggers import build
from support import eventually, viewed

from dbgtui.session.base.model import PERSON

TESTS = """
    package shop

    import "testing"

    func TestPasses(t *testing.T) { t.Log("fine") }

    func TestTotals(t *testing.T) {
        t.Run("two items", func(t *testing.T) {
            total := 41
            t.Log("adding")
            t.Errorf("total is %d, \\"not\\" 42", total)
        })
    }

    func TestOpens(t *testing.T) {
        t.Fatal("no file")
    }
"""


@pytest.fixture(autouse=True)
async def module(project, use_debugger):
    await use_debugger("dlv")
    project.write("go.mod", "module shop\n\ngo 1.20")


async def test_a_failed_test_stops_once_where_it_fails(project, agent, session):
    project.write("shop_test.go", TESTS)
    reply = await agent("launch", command=["go", "test"], breakpoints=["shop.TestPasses"])
    assert "breakpoint 1" in reply
    reply = await agent("continue")
    assert "at shop_test.go:11" in reply and "TestTotals/two_items failed" in reply
    assert 't.Errorf: total is 41, "not" 42\n' in reply and "total = 41" in reply
    reply = await agent("continue")
    assert "at shop_test.go:16" in reply and "t.Fatal: no file" in reply
    assert "exited with code 1" in await agent("continue")
    assert "TestOpens failed" in await again(session, agent, "TestOpens")


async def again(session, agent, test):
    await session.launcher.restart(PERSON, only_test=test)
    return await agent("wait")


async def test_a_long_string_is_read_whole(project, agent, session):
    text = 'né "€" \\x41\n' * 1_500 + "END"
    literal = json.dumps(text, ensure_ascii=False)
    source = f"it := struct{{ query string }}{{{literal}}}\nquery := it.query\nprintln(query)"
    project.write("main.go", f"package main\nfunc main() {{\n{source}\n}}")
    await agent("launch", program="main.go", breakpoints=["main.go:5"])
    for path in ("query", "it.query", "query[0:]"):
        whole = await session.inspector.whole_text(PERSON, session.inspector.selected(), path)
        assert json.loads(whole) == text


async def test_a_long_string_inside_another_value_is_read_whole(project, agent, session):
    project.write(
        "main.go",
        """
        package main
        import ("errors"; "strings")
        type Row struct{ q string; n int }
        func long() string { return strings.Repeat("ab", 3000) + "END" }
        func main() {
            q := long()
            var boxed any = q
            row, pointer, err := Row{q, 1}, &q, errors.New(q)
            byKey, numbers := map[string]any{"k": q}, make([]int, 500)
            println(boxed, row.n, pointer, err, byKey, numbers)
        }
        """,
    )
    await agent("launch", program="main.go", breakpoints=["main.go:10"])
    quoted = f'"{"ab" * 3000}END"'
    assert await viewed(session, "row") == f"main.Row {{q: {quoted}, n: 1}}"
    for path in ("q", "boxed", "pointer", "err", "byKey", 'byKey["k"]', "row"):
        assert quoted in await viewed(session, path), path
        assert quoted in await agent.value(path), path
    assert quoted in await agent("variables", path="row.q")
    for text in ("numbers", "long()"):
        assert "cut short" in await viewed(session, text)


async def test_a_go_that_is_newer_than_delve_is_debugged_with_a_warning(project, agent):
    project.write("main.go", "package main\nfunc main() {\nn := 41\nprintln(n)\n}")
    build(project, "go", "build", "-gcflags=-N -l", "-ldflags=-compressdwarf=false", "-o", "it")
    binary = project.folder / "it"
    binary.write_bytes(binary.read_bytes().replace(b"cmd/compile go1.2", b"cmd/compile go1.9"))
    reply = await agent("launch", program="it", breakpoints=["main.go:4"])
    assert "n = 41" in reply and "dbgtui adapters install dlv" in reply


async def test_a_build_of_delves_is_called_a_build(project, agent, tmp_path):
    project.write("shop_test.go", TESTS)
    wait = project.write("wait.sh", f"#!/bin/sh\ntouch {tmp_path}/began\nexec sleep 600")
    wait.chmod(0o755)
    await agent("launch", command=["go", "test", f"-toolexec={wait}"], timeout=0)
    await eventually((tmp_path / "began").exists)
    assert (await agent("wait", timeout=0)).startswith("still building")
    assert "still building" in await agent.refused("continue")
    assert "still building" not in await agent("terminate")


THROUGH_NESTED_PACKAGES = """
    package main

    import (
        "fmt"
        "io/fs"
        "path/filepath"
    )

    func visit(path string, _ fs.DirEntry, _ error) error {
        fmt.Println(path)
        return nil
    }

    func main() { filepath.WalkDir(".", visit) }
"""


async def test_every_package_of_the_standard_library_is_a_library(project, agent, session):
    project.write("src/runtime/main.go", THROUGH_NESTED_PACKAGES)
    await agent("launch", program="src/runtime/main.go", breakpoints=["main.visit"])
    await agent("continue", to="syscall.Syscall")
    frames = session.control.stop.stack.items
    assert {"poll.(*FD).Write", "filepath.WalkDir"} < {frame.function for frame in frames}
    assert [it.function for it in frames if not it.is_library] == ["main.visit", "main.main"]
