"""Threads and child processes."""

import psutil
import pytest
from support import eventually, is_gone


async def test_a_subprocess_is_followed_and_its_parent_goes_on(project, agent):
    project.write("child.py", "import sys\nword = sys.argv[1]\nprint(word * 2)")
    project.write(
        "parent.py",
        "import subprocess, sys\nsubprocess.run([sys.executable, 'child.py', 'ab'])\nprint('done')",
    )
    reply = await agent("launch", program="parent.py", breakpoints=["child.py:3"])
    pid = await agent.value("__import__('os').getpid()")
    assert reply.splitlines()[0].endswith(f"child.py:3 · thread 2 MainThread · process {pid}")
    assert f"following child process {pid}" in reply
    assert "(running)" in await agent("status")
    assert await agent("continue") == "exited with code 0\noutput:\n  abab\n  done"


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
async def test_every_worker_at_a_breakpoint_is_shown_once(project, agent, method):
    project.write(
        "pool.py",
        f"""
        import multiprocessing
        def square(n):
            return n * n
        if __name__ == "__main__":
            with multiprocessing.get_context("{method}").Pool(3) as pool:
                print(pool.map(square, range(5), chunksize=1))
        """,
    )
    reply, seen = await agent("launch", program="pool.py", breakpoints=["pool.py:3"]), []
    while reply.startswith("stop"):
        seen.append(int(await agent.value("n")))
        reply = await agent("continue")
    assert sorted(seen) == [0, 1, 2, 3, 4]
    assert reply.startswith("exited with code 0") and "[0, 1, 4, 9, 16]" in reply


@pytest.mark.parametrize(
    "reload",
    [
        "sys.exit(subprocess.call([sys.executable, __file__, 'again']))",
        "os.execv(sys.executable, [sys.executable, __file__, 'again'])",
    ],
)
async def test_a_reloader_is_followed(project, agent, reload):
    project.write(
        "server.py",
        f"import os, subprocess, sys\nif len(sys.argv) == 1:\n    {reload}\nsys.exit(4)",
    )
    assert "server.py:4" in await agent("launch", program="server.py", breakpoints=["server.py:4"])
    assert await agent.value("sys.argv[1]") == "'again'"
    assert (await agent("continue")).startswith("exited with code 4")


async def test_one_pause_and_one_continue_serve_all_processes(project, agent, session):
    project.write(
        "pair.py",
        """
        import os, time
        child = os.fork()
        print("up")
        while not os.path.exists("go"):
            time.sleep(0.01)
        if child:
            os.wait()
        """,
    )
    await agent("launch", program="pair.py", stop_on_entry=False, timeout=0)
    await eventually(lambda: session.output.end == 2)
    await agent("pause")
    await eventually(lambda: all(target.stop for target in session.control.run.processes))
    assert (await agent("stack", thread="all")).count("<module> at pair.py") == 2
    assert {await agent.value("child > 0", thread=n) for n in (1, 2)} == {"True", "False"}
    project.write("go", "")
    assert (await agent("continue")).startswith("exited with code 0")


async def test_threads_have_their_own_stacks_and_values(project, agent):
    project.write(
        "threads.py",
        """
        import threading
        def work(label):
            return label
        worker = threading.Thread(target=work, args=("inner",), name="helper")
        label = "outer"
        worker.start(); worker.join()
        """,
    )
    reply = await agent("launch", program="threads.py", breakpoints=["threads.py:3"])
    assert reply.splitlines()[0].endswith("thread 2 helper")
    stacks = await agent("stack", thread="all")
    assert "thread 1 MainThread" in stacks and "#0 work at threads.py:3" in stacks
    assert await agent.value("label") == "'inner'"


async def test_terminate_ends_even_children_that_left_the_session(project, agent):
    project.write(
        "daemon.py",
        """
        import subprocess
        sleeper = subprocess.Popen(["nohup", "sleep", "500"], start_new_session=True)
        print(sleeper.pid)
        """,
    )
    await agent("launch", program="daemon.py", breakpoints=["daemon.py:3"])
    sleeper = psutil.Process(int(await agent.value("sleeper.pid")))
    await agent("terminate")
    await eventually(lambda: is_gone(sleeper))


async def test_no_thread_slips_past_a_breakpoint_while_another_is_stopped(project, agent):
    project.write(
        "pool.py",
        """
        from concurrent.futures import ThreadPoolExecutor
        import threading
        together = threading.Barrier(4)
        def job(n):
            together.wait()
            return n * n
        with ThreadPoolExecutor(4) as pool:
            print(sum(pool.map(job, range(8))))
        """,
    )
    reply, seen = await agent("launch", program="pool.py", breakpoints=["pool.py:6"]), []
    while reply.startswith("stop"):
        seen.append(int(await agent.value("n")))
        reply = await agent("continue")
    assert sorted(seen) == list(range(8))


async def test_a_pause_shows_the_stacks_of_a_program_that_is_blocked(project, agent, session):
    project.write("stuck.py", "def ask():\n    return input('?')\nanswer = ask()\nprint(answer)")
    await agent("launch", program="stuck.py", stop_on_entry=False, timeout=0)
    await eventually(lambda: session.output.end)
    reply = await agent("pause")
    assert "pause · ask at stuck.py:2" in reply and "blocked in a call" in reply
    assert "blocked in a call" in await agent.refused("evaluate", expression="x = 1")
    await agent("continue", timeout=0)
    await agent("send_input", text="yes")
    assert (await agent("wait")).startswith("exited with code 0")


async def test_a_daemon_whose_parent_is_gone_is_followed(project, agent):
    daemon = """
        import os, time
        if os.fork() == 0:
            if os.fork():
                os._exit(0)
            role = "daemon"
            print(role)
        time.sleep(500)
    """
    project.write("app.py", daemon)
    assert "role = 'daemon'" in await agent("launch", program="app.py", breakpoints=["app.py:6"])


async def test_steps_stay_with_their_thread_while_others_reach_the_breakpoint(project, agent):
    busy = """
        import threading, time
        def serve(n):
            first = n
            time.sleep(0.05)
            time.sleep(0.05)
            return first
        for n in range(4):
            threading.Timer(n * 0.03, serve, [n]).start()
    """
    project.write("app.py", busy)
    await agent("launch", program="app.py", breakpoints=["app.py:3"])
    served = [await agent.value("n")]
    for line in (4, 5, 6):
        assert f"step · serve at app.py:{line}" in await agent("step")
        assert await agent.value("n") == served[0]
    while "breakpoint 1" in await agent("continue"):
        served.append(await agent.value("n"))
    assert sorted(served) == list("0123")


async def test_a_step_stays_with_its_worker_while_others_wait(project, agent, session):
    pool = """
        import multiprocessing
        def work(n):
            square = n * n
            return square
        if __name__ == "__main__":
            multiprocessing.Pool(3).map(work, range(3), 1)
    """
    project.write("app.py", pool)
    await agent("launch", program="app.py", breakpoints=["app.py:3"])
    run = session.control.run
    await eventually(lambda: sum(bool(each.stop) for each in run.processes) == 3)
    assert "step · work at app.py:4" in await agent("step")


async def test_a_workers_traceback_keeps_its_end(project, agent):
    pool = "import multiprocessing\ndef work(n): 1 // n\nmultiprocessing.Pool(1).map(work, [0])"
    project.write("app.py", pool)
    assert "line 2, in work" in await agent("launch", program="app.py", stop_on_entry=False)
