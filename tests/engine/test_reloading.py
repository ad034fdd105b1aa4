"""Fixing a mistake and going on."""

import textwrap

import pytest

from dbgtui.session.base.model import PERSON, Move

SHOP = """
    class Cart:
        def total(self, prices, rate=2):
            acc = 0
            for price in prices:
                acc -= price * rate  # here
            return acc
    def counter(count):
        return lambda: count
    LIMIT, cart, count = 0, Cart(), counter(1)
    STEP = 1
    print("loading")
    print("first", cart.total([1, 2]))
    print("second", cart.total([5]), count())
"""


@pytest.fixture
def edit(project):
    def change(source, *pairs):
        text = textwrap.dedent(source)
        for old, new in pairs:
            text = text.replace(old, new)
        path = project.folder / "app.py"
        before = path.stat().st_mtime_ns
        project.write("app.py", text)
        assert path.stat().st_mtime_ns > before

    return change


@pytest.mark.parametrize("record", [False, True])
async def test_edited_functions_take_over_and_breakpoints_follow(python, agent, edit, record):
    await python.launch(SHOP, "here", record=record)
    added = "import math\nclass Cart:\n    def __sign(self): return super() and math.floor(1.5)\n"
    edit(
        SHOP,
        ("class Cart:\n", added),
        ("-= price", "+= self.__sign() * price"),
        ("rate=2", "rate=3"),
        ("lambda: count", "lambda: 7"),
        ("STEP = 1", "STEP = 2"),
        ("class Cart:", "class Cart(dict):"),
    )
    reply = await agent("reload", path="app.py")
    assert reply.startswith("replaced in app.py: math (new), __sign (new), Cart.total, counter\n")
    assert "STEP keeps its value" in reply and "a call of total is under way" in reply
    assert "Cart keeps its old decorators and bases" in reply and "total keeps" not in reply
    assert "counter.<lambda> now uses other variables" in reply
    assert "total [old code]" in await agent("stack")
    reply = await agent("continue")
    assert "first -6" in reply and "total at app.py:7" in reply
    assert "second 15 1" in await agent("continue")
    if record:
        assert "acc += self" in await agent("continue", back=True)
        await agent("continue", back=True, to="Cart.total")
        await agent("continue", back=True, to="Cart.total")
        assert "acc -= price" in await agent("source")


async def test_a_frame_runs_again_in_the_new_code_and_its_caller_gets_that_result(
    python, agent, edit
):
    await python.launch(SHOP, "here")
    await agent("remove_breakpoint", location="all")
    assert "total at app.py:3" in await agent("reload", path="app.py", again=0)
    edit(SHOP, ("-=", "+="))
    assert "total at app.py:3" in await agent("reload", path="app.py", again=0)
    assert "(return) total = 6" in await agent("continue")
    reply = await agent("continue")
    assert "first 6" in reply and "second 10" in reply and "loading" not in reply


async def test_a_script_goes_on_after_a_crash(python, agent, edit):
    source = """
        print('loading')
        def mean(rows):
            return sum(rows) / 0
        print('mean', mean([2, 4]))
        print('done')
    """
    assert "ZeroDivisionError" in await python.launch(source)
    edit(source, ("/ 0", "/ count"), ("def", "# a new line\ndef"))
    await agent("reload", path="app.py", again=1)
    assert "NameError" in await agent("continue")
    edit(source, ("/ 0", "/ len(rows)"), ("def", "# a new line\ndef"))
    await agent("reload", path="app.py", again=1)
    reply = await agent("continue")
    assert reply == "exited with code 0\noutput:\n  mean 3.0\n  done"


@pytest.mark.parametrize("python", ["own"], indirect=True)
async def test_a_line_added_above_the_crash_is_run(python, agent, edit):
    source = "print('loading')\nsizes = {}\nfor key in 'b':\n    print(sizes[key])"
    assert "KeyError" in await python.launch(source)
    edit(source, ("for", "sizes['b'] = 7\nfor"))
    await agent("reload", path="app.py", again=0)
    assert await agent("continue") == "exited with code 0\noutput: 7"


@pytest.mark.parametrize("python", ["own"], indirect=True)
async def test_a_file_that_does_not_compile_changes_nothing(python, agent, edit):
    await python.launch(SHOP, "here")
    edit(SHOP, ("-=", "+=="))
    assert "Nothing was reloaded: SyntaxError" in await agent.refused("reload", path="app.py")


@pytest.mark.parametrize("record", [False, True])
async def test_only_this_lines_calls_are_offered(python, agent, session, record):
    source = (
        "def f(n): return n\ndef g(n):\n    return n\nrows = [1]\nx = g(f(len(rows)))  # here\nf(2)"
    )
    await python.launch(source, "here", record=record)
    calls = await session.control.calls_on_line(session.control.stop.thread)
    assert list(calls.values()) == ["len", "f", "g"]
    await session.control.step(PERSON, Move.IN, target=list(calls)[-1])
    assert "g at app.py:3" in await agent("wait")


GENERICS = """
    def first[T](items: list[T]) -> T:
        return items[0]
    class Stack[T]:
        def top[U](self):
            return 100
    ready = True  # here
    print(first([1, 2]), Stack().top())
"""


@pytest.mark.parametrize("python", ["3.12", "3.15"], indirect=True)
async def test_generic_definitions_are_reloaded_and_found_by_name(python, agent, edit):
    await python.launch(GENERICS, "here")
    edit(GENERICS, ("items[0]", "items[1]"), ("100", "200"))
    reply = await agent("reload", path="app.py")
    assert "Stack.top" in reply and "first" in reply and "gone" not in reply
    for name in ("app.first", "app.Stack.top"):
        assert "not bound" not in await agent("set_breakpoint", location=name)
    assert "first at app.py" in await agent("continue")
    assert "top at app.py" in await agent("continue")
    assert "output: 2 200" in await agent("continue")
