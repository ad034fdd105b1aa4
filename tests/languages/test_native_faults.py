"""What goes wrong in C, C++ and Rust, and their values, on each native debugger."""

import os
import re

import psutil
import pytest
from debuggers import build
from support import DBGTUI, Project, eventually
from terminal import Terminal

from dbgtui.backends.dap.client import DapClient
from dbgtui.session.base.model import PERSON

FAULTS = """
    #include <errno.h>
    #include <signal.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <sys/wait.h>
    #include <unistd.h>
    static int stale(void) {
        int *cell = malloc(8);
        free(cell);
        return *cell;
    }
    static void worker(int id) {
        printf("worker %d\\n", id);
    }
    static int count_up(void) {
        int count = 5;
        count += 2; // watch
        return count;
    }
    int main(int argc, char **argv) {
        int *squares = malloc(5 * sizeof(int)), minus = -2;
        for (int i = 0; i < 5; i++) squares[i] = i * i;
        if (!strcmp(argv[1], "stale")) stale(); // start
        if (!strcmp(argv[1], "crash")) return *(volatile int *)0;
        if (*argv[1] == 'f' && !fork()) { worker(1); execl(argv[0], argv[0], "crash", NULL); }
        wait(NULL);
        int ends[2], later = pipe(ends);
        if (!strcmp(argv[1], "signals")) {
            signal(SIGPIPE, SIG_IGN); close(ends[0]);
            if (write(ends[1], "x", 1) < 0) printf("errno %d\\n", errno);
            raise(SIGUSR1);
        }
        count_up();
        worker(later);
        return 0;
    }
"""
SHAPES = """
    #include <functional>
    #include <map>
    #include <memory>
    #include <mutex>
    #include <optional>
    #include <stdexcept>
    #include <string>
    #include <thread>
    #include <vector>
    #include <atomic>
    #include <cstdio>
    struct Shape { virtual ~Shape() {} };
    struct Square : Shape { int side = 4; };
    std::mutex left, right;
    std::atomic<int> holding;
    void take(std::mutex *first, std::mutex *second) {
        first->lock();
        for (holding++; holding < 2;) {}
        second->lock();
    }
    int main(int argc, char **) {
        if (argc > 1) { std::thread a(take, &left, &right), b(take, &right, &left); a.join(); }
        std::vector<int> v{3, 1, 2};
        std::map<std::string, int> m{{"a", 1}, {"b", 2}}; std::map<int, Square> k{{1, {}}};
        std::string s = "hello";
        std::unique_ptr<Shape> p = std::make_unique<Square>();
        std::optional<int> o = 7; const auto &r = v; std::string z("a\\0b", 3);
        std::function<int(int)> f = [&](int x) {
            return x + v[0]; // lambda
        };
        for (int n = 0; n < 3; n++) {
            v.push_back(f(n)); // loop
        }
        try { throw 7; } catch (int) {}
        throw std::runtime_error("bad " + s); // throw
    }
"""


@pytest.fixture(params=["gdb", "gdb-14", "lldb-dap-19", "lldb-dap-21"])
async def adapter(request, use_debugger):
    return await use_debugger(request.param)


@pytest.fixture
def faults(project, agent, adapter):
    async def launch(mode, *breakpoints, flags=(), **more):
        project.write("faults.c", FAULTS)
        build(project, "cc", "-g", "-w", *flags, "faults.c", "-o", "faults")
        given = {"args": [mode], "adapter": adapter, "stop_on_entry": False, **more}
        return await agent("launch", program="faults", breakpoints=list(breakpoints), **given)

    return launch


@pytest.fixture(scope="session")
def shapes_folder(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shapes").resolve())
    project.write("shapes.cpp", SHAPES)
    build(project, "c++", "-g", "-std=c++17", "-pthread", "shapes.cpp", "-o", "shapes")
    return project.folder


@pytest.mark.every_version
async def test_a_sanitizers_report(faults, agent):
    reply = await faults("stale", flags=["-fsanitize=address"])
    assert "exception · stale at faults.c:11" in reply
    assert "AddressSanitizer: heap-use-after-free" in reply
    assert "freed by thread T0: stale at faults.c:10 ← main at faults.c:24" in reply
    assert "previously allocated by thread T0: stale at faults.c:9" in reply
    assert (await agent("continue")).startswith("exited with code 1")


@pytest.mark.every_version
async def test_either_side_of_a_fork(faults, agent):
    reply = await faults("fork", 'faults.c:/printf("worker/', follow_fork="child")
    assert "id = 1" in reply and "only the child is followed" in reply
    assert re.search(r"exception · main at faults.c:25.*\nSIGSEGV", await agent("continue"))
    assert (await agent("continue")).startswith("ended by SIGSEGV")
    reply = await faults("fork", replace=True)
    assert "id = 0" in reply and "only the parent is followed" in reply


@pytest.mark.parametrize("adapter", ["lldb-dap-21"], indirect=True)
async def test_a_stack_left_over_from_the_loader(faults, agent, monkeypatch):
    """LLDB keeps one in about one run of 200, until a register is written. Here it is staged."""
    await faults("crash", "faults.c:/start/")
    request, commands = DapClient.request, []

    async def with_a_stale_top(client, command, arguments=None, *rest, **more):
        body = await request(client, command, arguments, *rest, **more)
        commands.append(str(arguments))
        if command == "stackTrace" and not any("register write" in it for it in commands):
            body["stackFrames"][0] |= {"name": "dl_main", "source": {"path": "elf/rtld.c"}}
        return body

    monkeypatch.setattr(DapClient, "request", with_a_stale_top)
    assert "exception · main at faults.c:25" in await agent("continue")


@pytest.mark.thorough
async def test_a_binary_that_is_older_than_its_source(faults, agent, project):
    assert "newer" not in await faults("", "faults.c:/start/")
    os.utime(project.folder / "faults", (1, 1))
    assert "faults.c is newer than the program" in await agent("restart")


async def test_values_signals_and_a_watched_local(faults, agent, session):
    reply = await faults("signals", "faults.c:/start/", "faults.c:/watch/")
    assert "later = <not yet declared>" in reply and "minus = -2" in reply
    for expression in ("squares,5", "*squares@5"):
        assert re.findall(r"\d+", await agent.value(expression)) == ["0", "1", "4", "9", "16"]
    assert await agent.value("minus,x") == "0xfffffffe"
    assert await agent.value("squares[4],b") == "0b10000"
    await session.control.tune(PERSON, "", signals={"SIGUSR1": "drop"})
    reply = await agent("continue")
    assert "breakpoint 2" in reply and "errno 32" in reply
    await agent("set_breakpoint", location="watch:count")
    assert "count is now 7, and was 5" in await agent("continue")
    reply = await agent("continue")
    assert reply.startswith("exited with code 0") and "removed breakpoint 3" in reply
    await agent("restart")
    assert "breakpoint 2" in await agent("continue")


@pytest.mark.every_version
async def test_the_standard_library(agent, adapter, shapes_folder):
    loop = f"{shapes_folder}/shapes.cpp:/loop/"
    condition = 'v.size() == 4 && v[n] == 1 && s == "hello"'
    await agent("set_breakpoint", location=loop, condition=condition)
    reply = await agent("launch", program=f"{shapes_folder}/shapes", adapter=adapter)
    assert "n = 1" in reply and "{3, 1, 2, 3}" in reply and '["a"] = 1, ["b"] = 2' in reply
    assert re.search(r"\br = .*\{3, 1, 2, 3\}", reply)
    assert re.search(r"p = .*Square.*side\W+4", reply) and re.search(r"o = .*\b7\b", reply)
    for expression, value in {
        "v[1] + m.size()": "3",
        'm["b"]': "2",
        's != "hello"': "false",
        "k[n].side + v[n + 1]": "6",
        "v.size() - 5 > 0": "true",
        "n == 0 && k[0].side || k[1].side == 4": "true",
        "n>v.size() ? k[0].side : k[v[1]].side": "4",
        "(unsigned char)200,x": "0xc8",
    }.items():
        assert await agent.value(expression) == value
    assert "has no key 0" in await agent.refused("evaluate", expression="k[0]")
    assert await agent.value("z") != '"a"'
    reply = await agent("step", kind="in")
    assert "shapes.cpp:29" in reply and "x = 1" in reply
    await agent(
        "set_breakpoint", location=f"exception:{'throw' if adapter == 'gdb' else 'cpp_throw'}"
    )
    assert "\nint is thrown\n" in await agent("continue")
    reply = await agent("continue")
    assert "shapes.cpp:35" in reply and "std::runtime_error is thrown: bad hello" in reply
    assert "uncaught std::runtime_error: bad hello" in await agent("continue")


@pytest.mark.every_version
async def test_a_deadlock_in_the_tui(adapter, shapes_folder):
    with Terminal(
        [DBGTUI, "--adapter", adapter, "./shapes", "d"], shapes_folder, size=(40, 200)
    ) as tui:
        await tui.shows("STOPPED")
        tui.type(":p/x argc + 14\r")
        await tui.shows("0x", "10")
        tui.type("c\r")
        await tui.shows("RUNNING")
        [program] = [each for each in tui.descendants() if each.name() == "shapes"]
        await eventually(
            lambda: [psutil.Process(it.id).status() for it in program.threads()] == ["sleeping"] * 3
        )
        tui.type("\x1b[17~")  # F6
        await tui.shows(
            "waits for right, which thread 3 holds", "waits for left, which thread 2 holds"
        )


@pytest.mark.parametrize("adapter", ["lldb-dap-21"], indirect=True)
async def test_the_first_pause_has_every_thread(agent, adapter, shapes_folder, session):
    given = {"args": ["d"], "stop_on_entry": False, "timeout": 0}
    await agent("launch", program=f"{shapes_folder}/shapes", adapter=adapter, **given)
    [process] = await eventually(lambda: session.programs.processes)
    program = psutil.Process(await eventually(lambda: process.debuggee.pid))
    await eventually(lambda: program.num_threads() == 3 and session.control.state == "running")
    assert "· pause ·" in await agent("pause")
    assert len(await session.control.threads()) == 3


@pytest.mark.every_version
async def test_a_map_whose_links_go_round(project, agent, adapter):
    project.write(
        "ring.cpp",
        """
        #include <map>
        using Map = std::map<int, int>;
        void *ring[] = {ring, ring, ring, ring};
        long words[] = {0, 0, (long)ring, (long)ring, (long)ring, 900000000};
        int main() {
            Map &damaged = *(Map *)words, *pointer = &damaged, large;
            for (int n = 0; n < 20000; n++) large[n] = -n;
            struct Holder { Map member; } &holder = *(Holder *)words;
            return 0; // here
        }
        """,
    )
    build(project, "c++", "-g", "ring.cpp", "-o", "ring")
    reply = await agent("launch", program="ring", adapter=adapter, breakpoints=["ring.cpp:/here/"])
    assert "damaged = <not initialised, or damaged>" in reply
    assert re.search(r"large = .*20000.* \{(\[0\] = )?0, (\[1\] = )?-1,", reply)
    for expression in ("damaged", "*pointer", "holder.member"):
        assert await agent.value(expression) == "<not initialised, or damaged>"
    assert "member = <not initialised, or damaged>" in await agent("variables", path="holder")


async def test_rust_names_and_panics(project, agent, adapter):
    project.write(
        "shadow.rs",
        """
        fn main() {
            let size = 1;
            let size = size + 10;
            panic!("size is {}", size);
        }
        """,
    )
    build(project, "rustc", "-g", "shadow.rs")
    await agent("launch", program="shadow", adapter=adapter, breakpoints=["shadow.rs:4"])
    assert await agent.value("size") == "11"
    await agent("remove_breakpoint", location="all")
    assert "panic: size is 11" in await agent("continue")


@pytest.mark.parametrize("adapter", ["gdb", "lldb-dap-21"], indirect=True)
async def test_undefined_behaviour(project, agent, adapter):
    project.write("a.c", "int main(int n, char **_) {\n    return n += 0x7fffffff;\n}")
    build(project, "cc", "-g", "-fsanitize=undefined", "a.c", "-o", "a")
    reply = await agent("launch", program="a", adapter=adapter, stop_on_entry=False)
    assert "exception · main at a.c:2" in reply and "Sanitizer: signed integer overflow" in reply
    assert (await agent("continue")).startswith("exited with code 0")
