import pytest
from support import JOB


async def test_assigning_a_global_from_a_functions_frame(python, agent):
    source = "LIMIT = 1\ndef f():\n    a = 1\n    print(a + LIMIT)  # here\nf()"
    await python.launch(source, "here")
    await agent("evaluate", expression="LIMIT = 9")
    await agent("evaluate", expression="a += 100")
    assert "110" in await agent("continue")


@pytest.mark.parametrize("kind", ["over", "in"])
async def test_one_step_passes_a_comprehension(python, agent, kind):
    await python.launch(
        """
        i, rows = "kept", [1, 2, 3]
        out = [i * j for i in rows for j in rows]  # here
        table = {
            key: key + 1
            for key in rows
        }
        print(len(out), i, "j" in globals())
        """,
        "here",
    )
    assert "app.py:7" not in await agent("step", kind=kind)
    await agent("set_breakpoint", location="app.py:7")
    assert "breakpoint 2" in await agent("continue")
    assert await python.prints_as_alone() == "9 kept False\n"


async def test_the_frames_of_a_cause_can_be_selected(python, agent):
    await python.launch(
        """
        def parse(text):
            return int(text)
        try:
            parse("seven")
        except ValueError as error:
            raise RuntimeError("bad order") from error
        """
    )
    assert "parse [caused by ValueError] at app.py:2" in await agent("stack")
    assert await agent.value("text", frame=1) == "'seven'"


@pytest.mark.parametrize("python", ["own", "3.14"], indirect=True)
async def test_so_can_those_of_a_groups_members(python, agent):
    await python.launch(
        """
        def attempt(divisor):
            try:
                1 / divisor
            except Exception as error:
                return error
        raise ExceptionGroup("both", [attempt(0), attempt("x")])
        """
    )
    assert "attempt [member TypeError]" in await agent("stack")
    assert [await agent.value("divisor", frame=n) for n in (1, 2)] == ["0", "'x'"]


async def test_a_function_breakpoint_says_whether_it_is_bound(python, project, agent):
    project.write("shop.py", "class Order:\n    def total(self):\n        return 3")
    await python.launch("pass  # here\nimport shop\nshop.Order().total()", "here")
    for name in ("Order.total", "totl"):
        assert "no function of that name" in await agent("set_breakpoint", location=name)
    assert "total at shop.py:2" in await agent("continue")
    assert [each.binding.bound for each in agent.host.session.breakpoints] == [True, True, False]


async def test_a_condition_is_checked_when_it_is_set(python, agent):
    await python.launch(JOB, stop_on_entry=True)
    reply = await agent.call("set_breakpoint", location="app.py:4", condition="price = 3")
    assert "SyntaxError" in reply.text


async def test_hits_are_counted_across_processes(python, project, agent):
    source = """
        import subprocess, sys
        for n in range(3):
            last = n
        if not sys.argv[1:]:
            subprocess.run([sys.executable, __file__, "child"])
    """
    project.write("app.py", source)
    await agent("set_breakpoint", location="app.py:3", hit_condition="5")
    await python.launch(source)
    assert await agent.value("sys.argv[1:], n") == "(['child'], 1)"
    await agent("continue")
    assert [each.hits for each in agent.host.session.breakpoints] == [6]
