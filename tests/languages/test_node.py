"""TypeScript, child processes and workers."""

import asyncio
import json
import re
import subprocess

import httpx2
import psutil
import pytest
from debuggers import TOOLS, build, free_port, need
from support import printed, viewed

from dbgtui.backends.dap.adapters.node.debuggee import NodeDebuggee
from dbgtui.backends.dap.client import DapClient

TYPESCRIPT = """
    interface Item { price: number }

    function total(items: Item[]): number {
      let sum: number = 0;
      for (const item of items) sum += item.price;
      return sum;
    }

    const items: Item[] = [{ price: 4 }, { price: 5 }];
    console.log(total(items));
"""


@pytest.fixture(autouse=True)
async def node(use_debugger):
    await use_debugger("node")


@pytest.fixture
def node_modules(project):
    need((TOOLS / "node_modules/tsx").exists(), "run: npm install --prefix .tools tsx typescript")
    (project.folder / "node_modules").symlink_to(TOOLS / "node_modules")


@pytest.mark.parametrize("program", ["shop.ts", "dist/shop.js"])
@pytest.mark.thorough
async def test_typescript_through_tsx_and_through_source_maps(
    project, agent, node_modules, program
):
    project.write("shop.ts", TYPESCRIPT)
    if program.endswith(".js"):
        build(
            project,
            f"{TOOLS}/node_modules/.bin/tsc",
            "shop.ts",
            "--sourceMap",
            "--outDir",
            "dist",
            "--target",
            "es2020",
        )
    reply = await agent("launch", program=program)
    assert "· entry ·" in reply and "at shop.ts:9" in reply
    await agent("set_breakpoint", location="shop.ts:6")
    reply = await agent("continue")
    assert "total at shop.ts:6" in reply and "sum = 9" in reply
    assert await agent("variables", path="items[1].price") == "price = 5"
    assert (await agent("continue")).startswith("exited with code 0")


async def test_forks_and_workers_are_followed(project, agent):
    project.write("task.js", "const who = process.argv[2];\nconsole.log('did', who);")
    project.write(
        "main.mjs",
        """
        import { fork } from "node:child_process";
        import { Worker } from "node:worker_threads";
        fork("task.js", ["child"]).on("exit", () => new Worker("./task.js", { argv: ["worker"] }));
        """,
    )
    reply, seen = await agent("launch", program="main.mjs", breakpoints=["task.js:2"]), []
    while reply.startswith("stop"):
        seen.append((await agent.value("who"), reply.splitlines()[0].split(" · ")[-1].split()[0]))
        reply = await agent("continue")
    assert seen == [("'child'", "process"), ("'worker'", "worker")]
    assert reply.startswith("exited with code 0")


async def test_a_source_that_only_the_adapter_has(project, agent):
    project.write(
        "made.js",
        "const f = new Function('n', 'const twice = n * 2; debugger; return twice');\nf(4);",
    )
    reply = await agent("launch", program="made.js", stop_on_entry=False)
    assert "const twice = n * 2; debugger" in reply and "twice = 8" in reply
    assert "function anonymous" in await agent("source")


async def test_caught_exceptions_and_an_idle_program(project, agent):
    project.write("idle.js", "try { JSON.parse('{'); } catch {}\nsetInterval(() => {}, 50);")
    await agent("set_breakpoint", location="exception:all")
    assert "SyntaxError" in await agent("launch", program="idle.js")
    await agent("continue", timeout=0.2)
    assert "· pause ·" in await agent("pause")


async def test_the_inspector_does_not_wait_for_a_delayed_ack(project, agent, session):
    from dbgtui.backends.dap.adapters.node.nagle import borrowed_sockets

    project.write("one.js", "const one = 1;")
    await agent("launch", program="one.js")
    pid = session.control.stop.process.debuggee.pid
    delays = [each.getsockopt(6, 1) for each in borrowed_sockets(pid)]
    need(delays, "this system does not lend sockets (pidfd_getfd)")
    assert all(delays)


async def test_a_process_that_is_not_node_is_not_signalled(agent, use_debugger):
    await use_debugger("node")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        assert "not node" in await agent.refused("attach", pid=other.pid, adapter="node")
    assert other.returncode == 0


async def test_a_rejection_stops_only_if_nothing_is_about_to_handle_it(project, agent):
    project.write(
        "rejects.js",
        """
        new Promise((_, no) => no(new Error("first"))).catch(() => console.log("caught"));
        Promise.reject(new Error("second"))
          .then(() => {}, () => console.log("caught too"));
        async function fail() {
          const n = 42;
          throw new Error("unhandled " + n);
        }
        setTimeout(fail, 1);
        """,
    )
    reply = await agent("launch", program="rejects.js", stop_on_entry=False)
    assert "exception · Timeout.fail at rejects.js:6" in reply and "n = 42" in reply
    assert "caught too" in reply


async def test_the_inspector_does_not_tell_its_secret(project, agent, session):
    project.write("one.js", "const one = 1;")
    await agent("launch", program="one.js")
    program = psutil.Process(session.control.stop.process.debuggee.pid)
    [address] = [it.laddr for it in program.net_connections() if it.status == "LISTEN"]
    async with httpx2.AsyncClient(trust_env=False, timeout=30) as http:
        answer = await http.get(f"http://127.0.0.1:{address.port}/json/list")
    assert address.ip == "127.0.0.1" and "ws://" not in answer.text


async def test_attach_simple_port(project, agent):
    port = free_port()
    project.write("one.js", "const one = 1;\nconsole.log(one);")
    entry = {"name": "it", "type": "node", "program": "one.js", "attachSimplePort": port}
    entry["runtimeArgs"] = [f"--inspect-brk=127.0.0.1:{port}"]
    project.write(".vscode/launch.json", json.dumps({"configurations": [entry]}))
    assert "one = 1" in await agent("launch", config="it", breakpoints=["one.js:2"])


@pytest.mark.parametrize(
    "source",
    [
        "Promise.reject(new Error('lost')).catch();",
        "async function f() { Promise.reject(new Error('lost')); }\nf().catch(() => {});",
    ],
)
async def test_a_handler_that_is_only_near_does_not_hide_a_rejection(project, agent, source):
    project.write("a.js", source)
    assert "exception ·" in await agent("launch", program="a.js", stop_on_entry=False)


@pytest.mark.parametrize("report", [{"hitBreakpointIds": []}, {"reason": "pause"}], ids=str)
async def test_a_breakpoint_that_js_debug_cannot_name(project, agent, monkeypatch, report):
    """Its own breakpoint at the top of a file sometimes shows, by a race that is staged here."""
    project.write(
        "two.js",
        """
        function total() {
          let sum = 40; // js-debug's
          sum += 2;
          return sum; // ours
        }
        total();
        """,
    )
    request, halt_of = DapClient.request, NodeDebuggee.halt_of

    async def with_one_more(client, command, arguments=None, *rest, **more):
        if command == "setBreakpoints" and arguments["breakpoints"]:
            arguments["breakpoints"].append({"line": 2})
        return await request(client, command, arguments, *rest, **more)

    monkeypatch.setattr(DapClient, "request", with_one_more)
    monkeypatch.setattr(NodeDebuggee, "halt_of", lambda it, body: halt_of(it, body | report))
    reply = await agent("launch", program="two.js", breakpoints=["two.js:/ours/"])
    assert "breakpoint 1 · total at two.js:4" in reply and "sum = 42" in reply


async def test_a_debugger_statement_stops_beside_a_breakpoint_after_an_edit(project, agent):
    source = "let n = 1;\nn += 1; // here\ndebugger;\nn += 1;"
    project.write("a.js", source)
    await agent("launch", program="a.js", breakpoints=["a.js:/here/"])
    project.write("a.js", f"// A new first line.\n{source}")
    assert "breakpoint · <anonymous> at a.js:3" in await agent("continue")


FAIL = "async function fail(n) { throw new Error('no ' + n); }\n"


@pytest.mark.parametrize(
    ("source", "stops"),
    [
        ("Promise.allSettled([fail(1), Promise.reject(2)]);", False),
        ("Promise.allSettled([1, 2].map((n) => fail(n)));", False),
        ("Promise.allSettled(\n  [1].map(async (n) => {\n    throw n;\n  }),\n);", False),
        ("const all = [1].map(fail);\nconsole.log(1);\nawait Promise.allSettled(all);", False),
        ("Promise.all([fail(1)]).catch(() => {});", False),
        ("Promise.all([fail(1)]);", True),
        ("const lost = fail(1), all = [];\nawait Promise.allSettled(all);", True),
    ],
)
async def test_a_rejection_that_is_gathered_does_not_stop(project, agent, source, stops):
    project.write("a.js", f"{FAIL}setTimeout(async () => {{\n{source}\n}});")
    reply = await agent("launch", program="a.js", stop_on_entry=False)
    assert ("exception · " if stops else "exited with code 0") in reply


async def test_a_condition_on_a_private_field(project, agent):
    source = (
        "class Meter {\n#ticks = 0;\nadd(n) {\nthis.#ticks += n;\n}\n}\nconst it = new Meter();"
    )
    project.write("a.js", f"{source}\nfor (const n of [1, 2, 3, 4]) it.add(n);")
    await agent("set_breakpoint", location="a.js:4", condition="this.#ticks > 2")
    assert "n = 3" in await agent("launch", program="a.js")
    changed = await agent("set_breakpoint", location="1", condition="this.#ticks > 5")
    assert changed == "breakpoint 1 at a.js:4 if this.#ticks > 5"
    assert "n = 4" in await agent("continue")


async def test_a_change_that_js_debug_need_not_know_leaves_a_breakpoint_bound(project, agent):
    project.write("a.js", "for (const n of [1, 2, 3, 4]) {\n  console.log(n);\n}")
    await agent("launch", program="a.js", breakpoints=["a.js:2"])
    assert "not bound" not in await agent("set_breakpoint", location="1", hit_condition="2")
    assert "n = 3" in await agent("continue")


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        ["npx", "vitest", "run"],
        ["sh", "-c", "npx vitest run --pool=threads"],
        pytest.param(["vitest", "run", "--pool=vmThreads"], marks=pytest.mark.thorough),
        pytest.param(["vitest", "run", "--pool=vmForks"], marks=pytest.mark.thorough),
        ["jest", "--no-cache"],
    ],
    ids=" ".join,
)
async def test_a_stop_does_not_count_against_a_tests_time_limit(
    project, agent, node_modules, command
):
    project.write("package.json", "{}")
    project.write(
        "it.test.js",
        f"""
        {'import { test } from "vitest";' if command[0] != "jest" else "// jest has globals."}
        test("is stopped", async () => {{
          const n = 7;
          await new Promise((done) => setTimeout(done, n));
        }}, 1500);
        test("hangs", () => new Promise(() => {{}}), 50);
        """,
    )
    given = {"env": {"NO_COLOR": "1", "npm_config_update_notifier": "false"}, "timeout": 50}
    assert "n = 7" in await agent("launch", command=command, breakpoints=["it.test.js:4"], **given)
    await asyncio.sleep(1.6)
    await agent("continue", timeout=50)
    assert re.search(r"1 failed\W+1 passed", "\n".join(printed(agent.host.session)))


async def test_a_long_string_is_shown_whole_or_said_to_be_cut(project, agent, session):
    project.write(
        "a.js",
        """
        const q = "a".repeat(2000) + "MIDDLE" + "z".repeat(2000), huge = "b".repeat(300000);
        const o = { q, "a b": [q] }, short = "so…";
        let calls = 0;
        function f() {
          const call = () => (calls++, q);
          console.log(o, huge.length, short, call);
        }
        f();
        """,
    )
    await agent("launch", program="a.js", breakpoints=["a.js:6"])
    whole = f"'{'a' * 2000}MIDDLE{'z' * 2000}'"
    for text in ("o.q", 'o["a b"][0]', "o.q + ''", "call()"):
        assert await viewed(session, text) == whole, text
    assert await agent.value("o.q") == whole
    assert "cut short" in await agent.value("call()") and await agent.value("calls") == "2"
    assert await viewed(session, "short") == "'so…'"
    for text in ("huge", "o"):
        assert "cut short" in await viewed(session, text), text
