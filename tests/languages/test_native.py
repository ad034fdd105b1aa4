"""C++, Rust and Fortran, and binaries that lack something."""

import itertools
import os
import re
import shutil
import signal

import pytest
from debuggers import build
from support import eventually, printed, viewed

from dbgtui.settings.loading import Settings

C = "int twice(int n) {\n    return 2 * n;\n}\nint main(void) {\n    return twice(2);\n}"


@pytest.fixture(params=["gdb", "lldb-dap-19", "lldb-dap-21"])
async def adapter(request, use_debugger):
    return await use_debugger(request.param)


async def test_cpp_containers_steps_and_exceptions(project, agent, adapter):
    project.write(
        "shop.cpp",
        """
        #include <map>
        #include <stdexcept>
        #include <string>
        #include <vector>
        namespace shop {
        int check(const std::vector<int> &prices) {
            if (prices.size() > 2) throw std::runtime_error("too many");
            return 0;
        }
        }
        int main() {
            std::vector<int> prices{4, 5};
            std::string name = "tea";
            prices.push_back(6);
            try { shop::check(prices); } catch (...) {}
            return shop::check(prices);
        }
        """,
    )
    build(project, "c++", "-g", "shop.cpp", "-o", "shop")
    await agent("launch", program="shop", adapter=adapter, breakpoints=["shop.cpp:14"])
    assert '"tea"' in await agent("variables", path="name")
    assert "main at shop.cpp:15" in await agent("step", kind="in")
    assert await agent("variables", path="prices[2]") == "[2] = 6"
    thrown = "exception:throw" if adapter == "gdb" else "exception:cpp_throw"
    assert "not bound" not in await agent("set_breakpoint", location=thrown)
    assert re.search(r"· exception · shop::check.* at shop.cpp:7", await agent("continue"))
    await agent("remove_breakpoint", location=thrown)
    await agent("set_breakpoint", location="shop::check")
    assert "breakpoint 3" in await agent("continue")
    reply = await agent("continue")
    assert "SIGABRT" in reply and "at shop.cpp:7" in reply.splitlines()[0] and "too many" in reply


async def test_rust_values_and_panics(project, agent, adapter):
    project.write(
        "shop.rs",
        """
        fn pick(prices: &Vec<i32>, index: usize) -> i32 {
            prices[index]
        }
        fn main() {
            let prices = vec![4, 5, 6];
            let name = String::from("tea");
            let best = Some(7);
            println!("{} {:?}", name, best);
            pick(&prices, 9);
        }
        """,
    )
    build(project, "rustc", "-g", "shop.rs")
    assert "entry · shop::main at shop.rs:5" in await agent(
        "launch", program="shop", adapter=adapter
    )
    await agent("continue", to="shop.rs:8")
    assert '"tea"' in await agent("variables", path="name")
    assert await agent("variables", path="prices[2]") == "[2] = 6"
    assert re.search(r"Some.*7", await agent("variables", path="best"), re.DOTALL)
    reply = await agent("continue")
    assert "· exception · shop::pick at shop.rs:2" in reply and "index out of bounds" in reply
    assert "index = 9" in reply
    assert (await agent("continue")).startswith("exited with code 101")


async def test_fortran(project, agent, use_debugger):
    project.write(
        "sums.f90",
        "program sums\n  integer :: v(3)\n  v = [4, 5, 6]\n  print *, sum(v)\nend program",
    )
    build(project, "gfortran", "-g", "sums.f90", "-o", "sums")
    assert "at sums.f90:3" in await agent(
        "launch", program="sums", adapter=await use_debugger("gdb")
    )
    await agent("step")
    assert await agent("variables", path="v[3]") == "[3] = 6"


async def test_a_step_off_the_end_of_main_runs_to_the_exit(project, agent, adapter):
    project.write("small.c", C)
    build(project, "cc", "-g", "small.c", "-o", "small")
    await agent("launch", program="small", adapter=adapter)
    assert (await agent("step", count=5)).startswith("exited with code 4")


@pytest.mark.parametrize("flags", [[], ["-s"]], ids=["symbols", "stripped"])
async def test_without_debug_information_it_says_so_and_shows_instructions(
    project, agent, adapter, flags
):
    project.write("small.c", C)
    build(project, "cc", *flags, "small.c", "-o", "small")
    reply = await agent("launch", program="small", adapter=adapter)
    assert "· entry ·" in reply and "\n→ 0x" in reply and "has no debug information" in reply
    assert "\n→ 0x" in await agent("step", kind="instruction")
    assert (await agent("continue")).startswith("exited with code 4")


async def test_a_missing_source_is_named_and_values_still_show(project, agent, adapter):
    source = project.write("elsewhere/small.c", C)
    build(project, "cc", "-g", source, "-o", "small")
    shutil.rmtree(source.parent)
    reply = await agent("launch", program="small", adapter=adapter, breakpoints=["twice"])
    assert "small.c is not on this machine" in reply and "\n→ 0x" in reply and "n = 2" in reply


async def test_a_call_that_crashes_leaves_the_stop_usable(project, agent, adapter):
    project.write("small.c", "int crash(void) { return *(volatile int *)0; }\n" + C)
    build(project, "cc", "-g", "small.c", "-o", "small")
    await agent("launch", program="small", adapter=adapter, breakpoints=["twice"])
    await agent.refused("evaluate", expression="crash()")
    assert await agent.value("n") == "2"
    assert (await agent("continue")).startswith("exited with code 4")


@pytest.mark.parametrize("adapter", ["gdb"], indirect=True)
async def test_a_condition_that_fails_is_not_taken_for_true(project, agent, adapter):
    project.write("small.c", C)
    build(project, "cc", "-g", "small.c", "-o", "small")
    terms = {"location": "small.c:2", "condition": "*(int *)0 > 1"}
    await agent("set_breakpoint", log_message="it held", **terms)
    reply = await agent("launch", program="small", adapter=adapter, stop_on_entry=False)
    assert "[log 1] Its condition failed" in reply and "it held" not in reply
    await agent("set_breakpoint", hit_condition="1000", **terms)
    assert "Its condition failed" in await agent("restart")


async def test_a_condition_that_fails_at_run_time_stops_and_says_so(project, agent, adapter):
    project.write("small.c", C)
    build(project, "cc", "-g", "small.c", "-o", "small")
    await agent("set_breakpoint", location="small.c:2", condition="*(int *)0 > 1")
    reply = await agent("launch", program="small", adapter=adapter) + await agent("status")
    assert "breakpoint 1" in reply and re.search("condition failed|error evaluating cond", reply)


@pytest.mark.parametrize("settings", [Settings(evaluate_timeout=1)])
async def test_gdb_breaks_off_a_call_that_never_returns(project, agent, use_debugger):
    project.write("small.c", "int spin(void) { for (;;); }\n" + C)
    build(project, "cc", "-g", "small.c", "-o", "small")
    await agent("launch", program="small", adapter=await use_debugger("gdb"), breakpoints=["twice"])
    assert "timed out" in await agent.refused("evaluate", expression="spin()")
    assert await agent.value("n") == "2"
    assert (await agent("continue")).startswith("exited with code 4")


@pytest.mark.parametrize("adapter", ["gdb", "lldb-dap-19", "lldb-dap-21"])
@pytest.mark.thorough
async def test_a_filled_hash_map_is_not_shown_as_empty(project, agent, use_debugger, adapter):
    source = """
        #include <bits/stdc++.h>
        struct P { int x; std::string name; };
        int main() {
            std::unordered_map<int, P> odd{{1, {255, "one"}}};
            std::unordered_set<int> plain{7, 8};
            return odd.size() + plain.size();
        }
    """
    project.write("app.cpp", source)
    build(project, "c++", "-g", "app.cpp", "-o", "app")
    where = {"adapter": await use_debugger(adapter), "breakpoints": ["app.cpp:6"]}
    await agent("launch", program="app", **where)
    odd, plain = [await agent("variables", path=name) for name in ("odd", "plain")]
    assert "one" in odd or ("size=1" in odd and "LLDB cannot list them" in odd), odd
    assert "= 7" in plain or ("size=2" in plain and "LLDB cannot list them" in plain), plain


@pytest.mark.parametrize("adapter", ["lldb-dap-19", "lldb-dap-21"])
async def test_resizing_does_not_upset_a_start(project, agent, session, use_debugger, adapter):
    project.write("app.c", "int main(void) {\n    return 0;\n}")
    build(project, "cc", "-g", "app.c", "-o", "app")
    await agent("launch", program="app", adapter=await use_debugger(adapter), timeout=0)
    widths = itertools.cycle([50, 60])
    await eventually(
        lambda: session.programs.resize_terminals(next(widths), 9) or session.control.stop
    )
    assert "entry · main at app.c:2" in await agent("wait")


async def test_a_function_on_one_line_has_its_arguments(project, agent, adapter):
    project.write(
        "it.c",
        """
        static int twice(int n){ return n * 2; }
        int main(void) {
            int sum = twice(21);
            for (int i = 0; i < 5; i++) sum += twice(i);
        }
        """,
    )
    build(project, "cc", "-g", "it.c", "-o", "it")
    await agent("launch", program="it", adapter=adapter)
    assert "n = 21" in await agent("step", kind="in")
    await agent("set_breakpoint", location="twice", condition="n == 2")
    assert re.search(r"breakpoint 1 · twice(?s:.*)n = 2\b", await agent("continue"))
    await agent("set_breakpoint", location="it.c:1")
    await agent("continue")
    assert await agent.value("n") == "3"


async def test_no_thread_loses_its_hit_in_a_function_on_one_line(project, agent, adapter, session):
    project.write(
        "it.c",
        """
        #include <pthread.h>
        static long twice(long n){ return n * 2; }
        void *work(void *first) {
            for (long n = 0; n < 5; n++) twice((long)first + n);
        }
        int main(void) {
            pthread_t threads[3];
            for (long i = 0; i < 3; i++) pthread_create(threads + i, 0, work, (void *)(5 * i));
            for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
        }
        """,
    )
    build(project, "cc", "-g", "-pthread", "it.c", "-o", "it")
    await agent("set_breakpoint", location="twice", log_message="{n}")
    assert "exited" in await agent("launch", program="it", adapter=adapter)
    assert sorted(int(line.split()[-1]) for line in printed(session)) == list(range(15))


async def test_a_signal_that_comes_during_a_stop_makes_no_second_hit(
    project, agent, adapter, session
):
    """Lending the terminal to a program sends it SIGWINCH, which curses handles."""
    project.write(
        "it.c",
        """
        #include <signal.h>
        volatile int handled, total;
        void handle(int number) { handled++; }
        int main(void) {
            signal(SIGWINCH, handle);
            for (int i = 0; i < 5; i++) {
                total += 100;
                total += 1;
            }
        }
        """,
    )
    build(project, "cc", "-g", "it.c", "-o", "it")
    await agent("launch", program="it", adapter=adapter, breakpoints=["it.c:7"])
    for move, total in (("continue", "101"), ("step", "201")):
        os.kill(session.control.stop.process.debuggee.pid, signal.SIGWINCH)
        await agent(move)
        assert await agent.value("total") == total
    assert await agent.value("handled") == "2"


async def test_a_signal_that_comes_during_a_stop_survives_the_first_expressions(
    project, agent, adapter, session
):
    project.write(
        "it.c",
        """
        #include <signal.h>
        volatile int handled, total;
        void handle(int number) { handled++; }
        int twice(int number) { return 2 * number; }
        int main(void) {
            signal(SIGWINCH, handle);
            total += 100;
            total += 1;
        }
        """,
    )
    build(project, "cc", "-g", "it.c", "-o", "it")
    await agent("launch", program="it", adapter=adapter, breakpoints=["it.c:7", "it.c:8"])
    os.kill(session.control.stop.process.debuggee.pid, signal.SIGWINCH)
    assert await agent.value("total + 1") == "1"
    assert await agent.value("twice(21)") == "42"
    await agent("continue")
    assert (await agent.value("total"), await agent.value("handled")) == ("100", "1")


async def test_a_path_leads_through_a_smart_pointer(project, agent, adapter):
    project.write(
        "it.cpp",
        """
        #include <memory>
        #include <vector>
        struct Cart { std::vector<int> items{4, 5}; int pointer = 3; };
        int main() {
            auto own = std::make_unique<Cart>();
            auto shared = std::make_shared<Cart>();
            return own->pointer;
        }
        """,
    )
    build(project, "c++", "-g", "it.cpp", "-o", "it")
    await agent("launch", program="it", adapter=adapter, breakpoints=["it.cpp:7"])
    assert await agent("variables", path="own->items[1]") == "[1] = 5"
    assert await agent("variables", path="shared->pointer") == "pointer = 3"
    assert await agent("variables", path="(*own).items[1]") == "[1] = 5"
    assert "is an expression" in await agent.refused("variables", path="*own")


async def test_a_long_string_is_viewed_whole(project, agent, adapter, session):
    project.write(
        "it.cpp",
        """
        #include <string>
        #include <vector>
        struct Row { std::string q; };
        int main() {
            std::string q = std::string(6000, 'a') + "END";
            const char *raw = q.c_str();
            Row row{q};
            std::vector<std::string> all{q};
            return 0;
        }
        """,
    )
    build(project, "c++", "-g", "it.cpp", "-o", "it")
    await agent("launch", program="it", adapter=adapter, breakpoints=["it.cpp:9"])
    for text in ("q", "raw", "row.q", "row", "all[0]", "all", "raw + 0"):
        shown = await viewed(session, text)
        assert f'"{"a" * 6000}END"' in shown and "cut short" not in shown, text
    if adapter == "lldb-dap":
        assert 'END"' in await agent.value("row.q")
        assert "= 1024" in await agent(
            "console", command="settings show target.max-string-summary-length"
        )
