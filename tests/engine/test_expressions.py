"""What is typed at a stop means what it would mean in the program, and does what it would do."""

import pytest

ACCOUNT = """
    class Base:
        def __init__(self): self.__cents = "the base's"
        def fee(self): return 3
    class _Account(Base):
        def __init__(self):
            super().__init__()
            self.__cents = 100
        def fee(self):
            __extra = 2
            self.__cents -= 10
            total = super().fee() + __extra
            self.__cents -= total
            return total  # here
        def plain(self):
            def inner():
                return self  # inner
            return inner()  # plain
    account = _Account()
    account.fee(), account.fee(), account.plain()
    print(sorted(vars(account).items()))  # outside
"""


@pytest.mark.every_version
async def test_private_names_and_super_are_those_of_the_frames_class(python, agent):
    await python.launch(ACCOUNT, "here", "plain", "inner", "outside")
    assert await agent.value("self.__cents, __extra, super().fee()") == "(85, 2, 3)"
    assert await agent.value("[self.__cents + __n for __n in [super().fee()]]") == "[88]"
    assert "85" in await agent("variables", path="self.__cents")
    assert "2" in await agent("variables", path="__extra")
    await agent("evaluate", expression="self.__cents = 1000")
    await agent("set_breakpoint", location="watch:self.__cents")
    assert "self.__cents is now 990, and was 1000" in await agent("continue")
    await agent("remove_breakpoint", location="watch:self.__cents")
    await agent("continue")
    assert "plain at" in await agent("continue")
    assert await agent.value("super().fee()") == "3"
    assert "inner at" in await agent("continue")
    assert await agent.value("self.__cents") == "985"
    await agent("continue")
    assert "no attribute '__cents'" in await agent.refused("evaluate", expression="account.__cents")
    assert "did you mean _" in await agent.refused("variables", path="account.__cents")
    printed = """[('_Account__cents', 985), ('_Base__cents', "the base's")]"""
    assert printed in await agent("continue")


async def test_conditions_and_log_messages_have_private_names_too(python, agent):
    python.project.write("app.py", ACCOUNT)
    await agent(
        "set_breakpoint", location="app.py:11", log_message="{self.__cents} {super().fee()}"
    )
    await agent("set_breakpoint", location="app.py:13", condition="self.__cents < 80 + __extra")
    reply = await python.launch(ACCOUNT)
    assert "90 3" in reply and "75 3" in reply and "condition failed" not in reply
    assert await agent.value("self.__cents") == "70"


COMPREHENSION = """
    i, k, other = "kept", 1, "too"
    before = [other for other in "a"]
    result = [
        i * k  # here
        for i in range(2)
    ]
    print(result, i, other, globals().get("new"))
"""


@pytest.mark.every_version
@pytest.mark.parametrize("python", ["3.12", "3.13", "3.14", "3.15"], indirect=True)
async def test_an_assignment_in_a_comprehension_at_the_top_level_holds(python, agent):
    await python.launch(COMPREHENSION, "here")
    for statement in ("i = 50", "k = 2", "other = 'changed'", "new = 7"):
        await agent("evaluate", expression=statement)
    assert "step out of it" in await agent.refused("evaluate", expression="del i")
    await agent("remove_breakpoint", location="all")
    assert "[100, 2] kept changed 7" in await agent("continue")


async def test_a_value_that_cannot_be_read_hides_no_other(python):
    source = """
        def make(name, **members):
            return eval("type(name, (), members)", {"name": name, "members": members})
        class Meta(type):
            def __eq__(cls, other): raise RuntimeError("no")
        def main():
            swig, odd, plain = make("Swig", __repr__=lambda _: "<swig>")(), Meta("Odd", (), {})(), 1
            return swig  # here
        main()
    """
    reply = await python.launch(source, "here")
    assert "swig = <swig>" in reply and "plain = 1" in reply and "odd = <" in reply


POOL = """
    import asyncio, threading
    from concurrent.futures import ThreadPoolExecutor
    loop, pool = asyncio.new_event_loop(), ThreadPoolExecutor(1)
    threading.Thread(target=loop.run_forever, daemon=True).start()
    async def seven(): return 7
    def count(): return asyncio.run_coroutine_threadsafe(seven(), loop).result()
    def square(n):
        return n * n
    ticks = 0
    def tick():
        global ticks
        while True: ticks += 1; threading.Event().wait(0.001)
    threading.Thread(target=tick, daemon=True).start()
    print(count(), pool.submit(square, 3).result())
    print("done")  # here
"""


async def test_other_threads_run_only_for_an_expression_that_waits(python, agent):
    await python.launch(POOL, "here")
    for expression, value in {"count()": "7", "pool.submit(square, 4).result()": "16"}.items():
        reply = await agent("evaluate", expression=expression)
        assert reply.startswith(f"{value}\n") and "the other threads ran" in reply
    busy = "(lambda was: sum(n for n in range(10**7)) and ticks - was)(ticks)"
    assert await agent("evaluate", expression=busy) in ("0", "1")
    assert "done" in await agent("continue")


async def test_an_await_runs_a_task_that_an_earlier_one_has_woken(python, agent):
    source = """
        import asyncio
        async def answer(queue, replies):
            await replies.put(await queue.get() + 41)
        async def other():
            print("other")
        async def main():
            queue, replies = asyncio.Queue(), asyncio.Queue()
            task = asyncio.ensure_future(answer(queue, replies))
            await asyncio.sleep(0)
            later = asyncio.ensure_future(other())
            await task  # here
            await later
        asyncio.run(main())
    """
    await python.launch(source, "here")
    assert "other" not in await agent("evaluate", expression="await queue.put(1)")
    assert await agent.value("await replies.get()") == "42"
    assert "exited with code 0" in await agent("continue")
