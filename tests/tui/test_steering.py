"""The breakpoint dialog, exception filters, jumps and aimed steps."""

from support import JOB


async def test_one_dialog_for_a_breakpoints_terms(open_tui):
    async with open_tui(JOB) as tui:
        await tui.shows("STOPPED")
        await tui.press("j", "j", "j", "B", *"price > 2", "tab", *"often", "enter")
        await tui.shows("Breakpoint at app.py:4", "often", "is not a hit count")
        await tui.press(*["backspace"] * 5, "2", "enter", "c")
        await tui.shows("◐ 1 app.py:4 if price > 2 hit 2", "price = 4  int")
        await tui.press("B", "down", "backspace", "down", *"p={price}", "enter", "c")
        await tui.shows("[log 1] p=5", "[log 1] p=6", "exited with code 0")


async def test_exception_filters(open_tui):
    async with open_tui("try:\n    1 / 0\nexcept ArithmeticError:\n    pass") as tui:
        await tui.shows("STOPPED")
        await tui.press(":", *"exceptions", "enter", *"raised", "enter", "escape", "c")
        await tui.shows("1 exception:raised", "<module> at app.py:2", "ZeroDivisionError")


async def test_setting_the_next_line(open_tui):
    async with open_tui(JOB, "app.py:5") as tui:
        await tui.shows("acc = 42")
        await tui.press("k", "k", "k", "J")
        await tui.shows("total at app.py:2")
        await tui.press("n")
        await tui.shows("acc ≔ 0")
        await tui.press("G", "J")
        await tui.shows("set the next line → The program cannot go", "total at app.py:3")


async def test_choosing_the_call_to_step_into(open_tui):
    calls = "def inner(): return 1\ndef outer(n): return n\nouter(inner())"
    async with open_tui(calls, "app.py:3") as tui:
        await tui.shows("STOPPED")
        await tui.press("I", *"out", "enter")
        await tui.shows("outer at app.py:2", "n = 1")


async def test_tasks_and_a_deadlock_show_beside_the_threads(open_tui, project):
    stuck = """
        import asyncio, threading
        held = threading.Lock()
        def worker(): held.acquire()
        async def reader(queue): await queue.get()
        async def main():
            held.acquire()
            threading.Thread(target=worker, name="helper", daemon=True).start()
            task = asyncio.create_task(reader(asyncio.Queue()), name="reader")
            print("stuck")
            await task
        asyncio.run(main())
    """
    async with open_tui(stuck, stop_on_entry=False) as tui:
        await tui.shows("│ stuck")
        await tui.press("p")
        await tui.shows("helper  worker app.py:3", "Task-1  main app.py:10  awaits reader")
        await tui.click("reader app.py:4  awaits Queue.get")
        await tui.press("b")
        await tui.shows("1 app.py:4")
