import pytest
from support import JOB, SPINNER, eventually, printed

SHAPES = """
    class Square:
        def area(self, scale):
            return 4 * scale

    class Circle:
        def area(self, scale):
            return 3 * scale

    def everything():
        return [shape.area(n) for n in (1, 2, 3) for shape in (Square(), Circle())]

    areas = everything()
    print(areas)
"""


async def values_at_each_stop(agent, program, expression):
    reply, values = await agent("launch", program=program), []
    while reply.startswith("stop"):
        values.append(await agent.value(expression))
        reply = await agent("continue")
    return values


@pytest.mark.parametrize(
    ("terms", "prices"),
    [
        ({"condition": "price > 4"}, "56"),
        ({"hit_condition": 3}, "3"),
        ({"hit_condition": ">=5"}, "56"),
        ({"hit_condition": "%3"}, "36"),
        ({"condition": "price % 2 == 0", "hit_condition": "2"}, "4"),
    ],
)
async def test_conditions_and_hit_counts(project, agent, terms, prices):
    project.write("job.py", JOB)
    await agent("set_breakpoint", location="job.py:4", **terms)
    assert await values_at_each_stop(agent, "job.py", "price") == list(prices)


async def test_a_hit_count_survives_changes_to_other_breakpoints(project, agent):
    project.write("job.py", JOB)
    await agent("set_breakpoint", location="job.py:4", hit_condition="4")
    await agent("set_breakpoint", location="job.py:3", condition="acc == 6")
    assert "breakpoint 2" in await agent("launch", program="job.py")
    await agent("remove_breakpoint", location="2")
    await agent("continue")
    assert await agent.value("price") == "4"


async def test_a_log_message_logs_and_does_not_stop(project, agent):
    project.write("job.py", JOB)
    message = "{{100%}} {str(price)} of { {'n': len(prices)} } {price % 2} é"
    await agent("set_breakpoint", location="job.py:4", condition="price > 4", log_message=message)
    reply = await agent("launch", program="job.py")
    assert reply.startswith("exited with code 0")
    assert [line.strip() for line in reply.splitlines() if "[log" in line] == [
        "[log 1] {100%} '5' of {'n': 6} 1 é",
        "[log 1] {100%} '6' of {'n': 6} 0 é",
    ]


async def test_log_messages_miss_no_thread(project, agent, session):
    project.write(
        "many.py",
        """
        import threading
        def work(n):
            for i in range(20):
                done = i
        threads = [threading.Thread(target=work, args=(n,)) for n in range(5)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        end = True
        """,
    )
    await agent("set_breakpoint", location="many.py:4", log_message="{n} {i}")
    await agent("launch", program="many.py", breakpoints=["many.py:8"])
    assert sorted(printed(session)) == sorted(
        f"[log 1] {n} {i}" for n in range(5) for i in range(20)
    )


@pytest.mark.parametrize(
    ("name", "terms", "stops"),
    [
        ("area", {"condition": "scale == 2"}, ["'Square2'", "'Circle2'"]),
        ("Circle.area", {}, ["'Circle1'", "'Circle2'", "'Circle3'"]),
        ("shapes.Square.area", {"hit_condition": "2"}, ["'Square2'"]),
    ],
)
async def test_function_breakpoints(project, agent, name, terms, stops):
    project.write("shapes.py", SHAPES)
    await agent("set_breakpoint", location=name, **terms)
    expression = "type(self).__name__ + str(scale)"
    assert await values_at_each_stop(agent, "shapes.py", expression) == stops


async def test_a_step_is_finished_when_a_breakpoint_on_the_way_only_logs(project, agent):
    project.write("shapes.py", SHAPES)
    await agent("set_breakpoint", location="Circle.area", log_message="scale {scale}")
    await agent("launch", program="shapes.py", breakpoints=["shapes.py:/areas = /"])
    reply = await agent("step")
    assert reply.startswith("stop 2 · step · <module> at shapes.py:13")
    assert reply.endswith("[log 1] scale 1\n  [log 1] scale 2\n  [log 1] scale 3")


async def test_setting_disabling_and_enabling_while_running(project, agent, session):
    project.write("spin.py", SPINNER)
    await agent("launch", program="spin.py", stop_on_entry=False, timeout=0)
    await eventually(lambda: printed(session))
    await agent("set_breakpoint", location="spin.py:5", condition="ticks > 1")
    assert "breakpoint 1" in await agent("wait")
    assert "if ticks > 1 (disabled" in await agent("set_breakpoint", location="1", enabled=False)
    assert (await agent("continue", timeout=0.3)).startswith("still running")
    await agent("set_breakpoint", location="spin.py:5", enabled=True)
    assert "breakpoint 1" in await agent("wait")


async def test_a_breakpoint_that_moves_says_so(project, agent):
    project.write("job.py", JOB)
    reply = await agent("launch", program="job.py", breakpoints=["job.py:6"])
    assert "<module> at job.py:8" in reply
    assert "breakpoint 1 at job.py:8 (moved from line 6, which has no code to stop at)" in reply
    reply = await agent("set_breakpoint", location="job.py:7")
    assert "not bound: it would land on the line of breakpoint 1" in reply


async def test_a_breakpoint_in_a_file_that_has_gone_says_so(project, agent):
    project.write("job.py", JOB)
    gone = project.write("gone.py", "x = 1")
    await agent("set_breakpoint", location="gone.py:1")
    gone.unlink()
    assert "not bound: Breakpoint in file that does not exist" in await agent(
        "launch", program="job.py"
    )


async def test_a_condition_that_fails_stops_and_says_why(project, agent):
    project.write("job.py", JOB)
    await agent("set_breakpoint", location="job.py:4", condition="prize > 1")
    reply = await agent("launch", program="job.py")
    assert "Its condition failed: NameError: name 'prize' is not defined" in reply


async def test_a_breakpoint_in_a_library_holds(project, agent):
    project.write("use.py", "import json\njson.dumps([1])")
    location = "json/encoder.py:/chunks = self.iterencode(o, _one_shot=True)/"
    reply = await agent("launch", program="use.py", breakpoints=[location])
    assert "breakpoint 1 · encode at json/encoder.py:" in reply and "o = [1]" in reply


async def test_breakpoint_in_the_program_stops(project, agent):
    project.write("stop.py", "x = 1\nbreakpoint()\nx = 2")
    assert "at stop.py:" in await agent("launch", program="stop.py", stop_on_entry=False)
    assert await agent.value("x") == "1"


async def test_an_agent_removes_only_its_own_with_all(project, agent, session):
    from dbgtui.session.base.model import PERSON

    project.write("job.py", JOB)
    await session.breakpoints.set(PERSON, session.locate(PERSON, "job.py:2"))
    await agent("set_breakpoint", location="job.py:4")
    assert await agent("remove_breakpoint", location="all") == "removed breakpoint 2 at job.py:4"
    assert [each.id for each in session.breakpoints] == [1]


async def test_a_log_message_takes_formats_and_survives_a_failing_expression(project, agent):
    project.write("job.py", JOB)
    await agent("set_breakpoint", location="job.py:5", log_message="{acc:.1f} {rate=} {nope}")
    assert "[log 1] 42.0 rate=2 <NameError: name 'nope' is not defined>" in await agent(
        "launch", program="job.py"
    )


@pytest.mark.parametrize("adapter", ["python", "debugpy"])
@pytest.mark.parametrize("how", [{"program": "app.py"}, {"module": "app"}], ids=["file", "module"])
async def test_a_function_of_the_main_module(project, agent, how, adapter):
    project.write("other.py", "def f(n):\n    return n")
    project.write("app.py", "import other\ndef f(n):\n    return n\nother.f(1)\nf(2)")
    assert "n = 2" in await agent("launch", **how, adapter=adapter, breakpoints=["__main__.f"])
