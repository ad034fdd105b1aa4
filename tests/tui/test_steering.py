"""The breakpoint dialog, exception filters, jumps and aimed steps."""

import re

from support import JOB, ROOT


async def test_one_dialog_for_a_breakpoints_terms(open_tui):
    async with open_tui(JOB) as tui:
        await tui.status.shows("STOPPED")
        await tui.press("j", "j", "j", "B", *"price > 2", "tab", *"often", "enter")
        await tui.dialog.shows("Breakpoint at app.py:4", "often", "is not a hit count")
        await tui.press(*["backspace"] * 5, "2", "enter", "c")
        await tui.breakpoints.shows("◐ 1 app.py:4 if price > 2 hit 2")
        await tui.variables.shows("price = 4  int")
        await tui.press("B", "down", "backspace", "down", *"p={price}", "enter", "c")
        await tui.output.shows("[log 1] p=5", "[log 1] p=6")
        await tui.status.shows("exited with code 0")


async def test_exception_filters(open_tui):
    async with open_tui("try:\n    1 / 0\nexcept ArithmeticError:\n    pass") as tui:
        await tui.status.shows("STOPPED")
        await tui.press(":", *"exceptions", "enter", *"raised", "enter", "escape", "c")
        await tui.breakpoints.shows("1 exception:raised")
        await tui.status.shows("<module> at app.py:2", "ZeroDivisionError")


async def test_setting_the_next_line(open_tui):
    async with open_tui(JOB, "app.py:5") as tui:
        await tui.variables.shows("acc = 42")
        await tui.press("k", "k", "k", "J")
        await tui.status.shows("total at app.py:2")
        await tui.press("n")
        await tui.variables.shows("acc ≔ 0")
        await tui.press("G", "J")
        await tui.toasts.says("The program cannot go")
        await tui.status.shows("total at app.py:3")


async def test_choosing_the_call_to_step_into(open_tui):
    calls = "def inner(): return 1\ndef outer(n): return n\nouter(inner())"
    async with open_tui(calls, "app.py:3") as tui:
        await tui.status.shows("STOPPED")
        await tui.press("I", *"out", "enter")
        await tui.status.shows("outer at app.py:2")
        await tui.variables.shows("n = 1")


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
        await tui.output.shows("│ stuck")
        await tui.press("p")
        await tui.threads.shows(
            "helper  worker app.py:3  waits for held", "Task-1  main app.py:10  awaits reader"
        )
        await tui.threads.click("reader app.py:4  awaits Queue.get")
        await tui.press("b")
        await tui.breakpoints.shows("1 app.py:4")


async def test_the_threads_of_a_deadlock_say_who_holds_the_lock_that_each_waits_for(open_tui):
    source = (ROOT / "examples/deadlock.py").read_text()
    async with open_tui(source, stop_on_entry=False) as tui:
        await tui.output.shows("ada pays grace", "grace pays ada")
        await tui.press("p")
        await tui.threads.shows(
            "waits for target.lock, which thread 2 has", "waits for target.lock, which thread 3 has"
        )
        await tui.threads.click("MainThread")
        await tui.press("z")
        await tui.threads.shows("has held since app.py:12 (deadlock)")
        waits = r"(\d) Thread-.* transfer app.py:15 .*\n.* which thread (\d) has held"
        assert re.findall(waits, tui.threads.text) == [("2", "3"), ("3", "2")]
