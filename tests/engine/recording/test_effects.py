"""Effects through the standard library, and how a list of effects is folded and searched."""

import re

import pytest
from effect_checks import check_harmless


def without_times(reply):
    return re.sub(
        r"(?m)^( *)@\d+ | · [\d.,]+ m?s(?: in all)?|(?<=pid )\d+", r"\1", reply
    ).splitlines()


SHOP = """
    import sqlite3
    db = sqlite3.connect(":memory:")
    db.execute("create table price (id, cents)")
    db.executemany("insert into price values (?, ?)", [(n, 5 * n) for n in range(80)])
    def cents_of(id):
        cursor = db.cursor()
        cursor.execute("select cents from price where id = :id", {"id": id})
        return cursor.fetchone()[0]
    def total():
        return sum(map(cents_of, range(80)))
    whole, third = total(), cents_of(1 + 2)
    try:
        db.execute("select none")
    except sqlite3.Error:
        pass
    reader = db.cursor()
    reader.execute("select 1")
    reader.execute("select cents from price where id > ?", (78,))
    for (last,) in reader:
        pass
    end = 1  # here
"""


async def test_queries_are_folded_searched_and_visited(python, agent, probes):
    await python.launch(SHOP, "here", record=True)
    reply = await agent("effects")
    rows = without_times(reply)
    assert rows[1].endswith("→ 80 rows at app.py:4")
    assert rows[2:4] == [
        "sql ×81 select cents from price where id = :id with {'id': 0} → 1 row fetched"
        " at app.py:7 …",
        "sql select none → raised OperationalError('no such column: none') at app.py:13",
    ]
    one = await agent("effects", kind="sql", match="{'ID': 41}")
    position = re.fullmatch(r"(@\d+) sql select .*", one)[1]
    whole = await agent("effects", under=position)
    assert "parameters: {'id': 41}" in whole and "total at app.py:10" in whole
    assert "id = 41" in await agent("continue", to=position)
    call = (await agent("calls", function="total")).split()[0]
    assert "×80 " in await agent("effects", under=call)
    assert "there are 86 sql" in await agent.refused("effects", kind="http")


async def test_why_ends_at_the_query_and_goes_on_into_its_parameters(python, agent):
    await python.launch(SHOP, "here", record=True)
    third = await agent("why", path="third")
    assert "with {'id': 3} → 1 row fetched" in third and "passes id = 3" in third
    last = await agent("why", path="last")
    assert "where id > ? with (78,)" in last and "select 1" not in last


SYSTEM = """
    import logging, os, pathlib, subprocess, sys, warnings
    logging.basicConfig(stream=sys.stdout, format="%(funcName)s:%(lineno)d %(message)s")
    logging.getLogger("shop").warning("only %d left", 3)
    logging.getLogger("shop").info("not enabled")
    warnings.warn("old", stacklevel=1)
    pathlib.Path("rate.txt").write_text("0.25")
    with open("rate.txt") as file:
        rate = float(file.read())
    os.environ["MODE"], os.environ["API_TOKEN"] = "fast", "abc123def"
    del os.environ["API_TOKEN"]
    os.chdir(".")
    subprocess.run(["sh", "-c", "exit 3"])
    import random, time, datetime
    mode, again = os.environ["MODE"], os.getenv("MODE")
    when, day, luck = time.time(), datetime.date.today(), random.randint(1, 6)
    try:
        open("none.txt")  # here
    except OSError:
        import traceback; print(traceback.format_exc())
"""


async def test_logs_files_processes_and_the_environment(python, agent, probes):
    await python.launch(SYSTEM, "here", record=True)
    assert without_times(await agent("effects"))[:9] == [
        "log WARNING shop: only 3 left at app.py:3",
        "log UserWarning: old at app.py:5",
        "file open rate.txt (w) at app.py:6",
        "file open rate.txt (r) at app.py:7",
        "process setenv MODE=fast at app.py:9",
        "process setenv API_TOKEN=[masked] at app.py:9",
        "process unsetenv API_TOKEN at app.py:10",
        "process chdir . at app.py:11",
        "process run sh -c exit 3 → exited with code 3 at app.py:12",
    ]
    for name, origin in {
        "rate": "file open rate.txt (r)",
        "mode": "the environment's MODE",
        "again": "the environment's MODE",
        "when": "the clock",
        "day": "the clock",
        "luck": "a random draw",
    }.items():
        assert origin in await agent("why", path=name), name
    await check_harmless(python)


async def test_a_handler_that_looks_for_its_caller_meets_no_frame_of_ours(python, probes):
    source = """
        import logging, sys
        class Intercepting(logging.Handler):
            def emit(self, record):
                frame = sys._getframe(1)
                while frame.f_code.co_filename == logging.__file__:
                    frame = frame.f_back
                print(frame.f_code.co_name, frame.f_lineno, self.format(record))
        logging.getLogger().addHandler(Intercepting())
        logging.warning("only %d left", 3)
        print()  # here
    """
    await python.launch(source, "here", record=True)
    await check_harmless(python)


async def test_a_watched_function_passes_for_the_original(python, probes):
    source = """
        import inspect, io, os, pickle, sqlite3, subprocess, types, unittest.mock as mock
        print(open, open is io.open, inspect.isbuiltin(open), open.__name__, open.__doc__[:9])
        print(pickle.loads(pickle.dumps(open)) is open, os.chdir in os.supports_fd)
        print(inspect.signature(subprocess.Popen.wait), inspect.isfunction(subprocess.Popen.wait))
        class Holder:
            opener = open
        print(Holder().opener(__file__).read(6))
        with mock.patch.object(subprocess.Popen, "poll", autospec=True) as poll:
            child = subprocess.Popen(["true"])
            child.poll(), child.wait()
            print(poll.call_args.args == (child,))
        class Own(sqlite3.Cursor):
            def execute(self, sql):
                return super().execute(sql + " + 1")
        print(sqlite3.connect(":memory:").cursor(Own).execute("select 1").fetchmany(size=1))
    """
    await python.launch(source, record=True)
    await python.prints_as_alone()


@pytest.mark.parametrize("python", ["own"], indirect=True)
async def test_what_pytest_imports_and_the_debugger_do_is_no_effect(python, project, agent):
    project.write("test_it.py", "def test_it():\n    import decimal, mimetypes\n    assert 0")
    await agent("launch", module="pytest", python=python.executable, record=True)
    await agent("evaluate", expression="open('test_it.py').close()")
    assert "No query" in await agent.refused("effects")
