import re

QUEUE = """
    import asyncio
    async def waiter(queue, secret):
        item = await queue.get()  # waits
        print("got", item)
    async def main():
        queue = asyncio.Queue()
        task = asyncio.ensure_future(waiter(queue, [41]))
        await asyncio.sleep(0)
        print("held")  # here
        if queue.empty() and not task.done():
            queue.put_nowait("late")
        await task
    asyncio.run(main())
"""


async def test_await_uses_the_programs_own_connection(python, agent):
    await python.launch(
        """
        import asyncio
        async def shout(reader, writer):
            writer.write((await reader.readline()).upper())
            writer.close()
        async def main():
            server = await asyncio.start_server(shout, "127.0.0.1", 0)
            reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            writer.write(b"hello\\n")
            writer.close()  # here
            print("end")
        asyncio.run(main())
        """,
        "here",
    )
    assert await agent.value("await reader.readline()") == r"b'HELLO\n'"
    reply = await agent("continue")
    assert reply.startswith("exited with code 0") and "Error" not in reply


async def test_a_waiting_tasks_locals(python, agent):
    await python.launch(QUEUE, "here")
    stacks = await agent("stack", thread="all")
    task = re.search(r"task Task-2 awaits Queue.get .*\(thread=(\d+)\)", stacks)
    assert task, stacks
    assert "secret = [41]" in await agent("variables", thread=int(task[1]), frame=1)


async def test_a_step_follows_its_task_across_an_await(python, agent):
    await python.launch(QUEUE, "waits")
    reply = await agent("step")
    assert "waiter at app.py:4" in reply and "item = 'late'" in reply


async def test_a_blocked_threads_values_open(python, agent):
    await python.launch(
        """
        import sys, threading, time
        def stuck(lock, order):
            lock.acquire()
        lock = threading.Lock()
        lock.acquire()
        threading.Thread(target=stuck, args=(lock, {"tea": [1, 2]}), name="w", daemon=True).start()
        def is_blocked(frame): return frame.f_code.co_name == "stuck" and frame.f_lineno == 3
        while not any(map(is_blocked, sys._current_frames().values())): time.sleep(0.01)
        print("held")  # here
        """,
        "here",
    )
    thread = int(re.search(r"thread (\d+) w\b", await agent("stack", thread="all"))[1])
    assert "[1] = 2" in await agent("variables", thread=thread, path="order['tea']")


async def test_a_step_of_a_waiting_task_ends_in_its_own_code(python, agent):
    await python.launch(QUEUE, "here")
    task = re.search(r"task Task-2 .*\(thread=(\d+)\)", await agent("stack", thread="all"))
    assert "waiter at app.py:4" in await agent("step", thread=int(task[1]))


async def test_a_step_out_of_a_task_does_not_leave_the_loop(python, agent):
    await python.launch(
        """
        import asyncio
        async def job():
            return 1  # here
        async def main():
            result = await asyncio.ensure_future(job())
            print(result)
        asyncio.run(main())
        """,
        "here",
    )
    assert "main at app.py:6" in await agent("step", kind="out")
