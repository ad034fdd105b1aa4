import pytest

SHOP = """
    class Order:
        total = 0
        def add(self, price):
            self.total += price
    calls = 0
    def count():
        global calls
        calls += 1
    def main():
        order, rows, prices, n = Order(), [[1]], {"tea": 2}, 0
        alias = rows[0]  # here
        order.add(5)
        count()
        alias.append(2)
        prices["milk"] = 1
        prices["tea"] = 3
        n = 7
        return n
    main()
    print("end")
"""


@pytest.mark.parametrize(
    ("expression", "line", "change"),
    [
        ("order.total", 4, "is now 5, and was 0"),
        ("calls", 8, "is now 1, and was 0"),
        ("rows", 14, "is now [[1, 2]], and was [[1]]"),
        ("prices['tea']", 16, "is now 3, and was 2"),
        ("n", 17, "is now 7, and was 0"),
    ],
)
async def test_it_stops_at_the_line_that_made_the_change(python, agent, expression, line, change):
    await python.launch(SHOP, "here")
    await agent("set_breakpoint", location=f"watch:{expression}")
    reply = await agent("continue")
    assert f"app.py:{line}" in reply.splitlines()[0] and f"{expression} {change}" in reply
    assert (await agent("continue")).startswith("exited with code 0")


async def test_what_cannot_be_watched_is_refused_with_the_reason(python, agent):
    await python.launch(SHOP, "here")
    for place, reason in [
        ("watch:nothing", "NameError"),
        ("watch:n + 1", "only a variable, an attribute or an item"),
    ]:
        assert reason in (await agent.call("set_breakpoint", location=place)).text


async def test_a_change_by_another_thread_and_a_condition(python, agent):
    await python.launch(
        """
        import threading
        seen = []
        def fill():
            for n in range(5):
                seen.append(n)
        thread = threading.Thread(target=fill)  # here
        thread.start()
        thread.join()
        """,
        "here",
    )
    await agent("set_breakpoint", location="watch:seen", condition="len(seen) == 3")
    reply = await agent("continue")
    assert "seen is now [0, 1, 2], and was [0, 1]" in reply and "fill at" in reply
