"""What is said of a test that has failed: where it opens, what differs, and what went otherwise."""

import subprocess

import pytest
from support import DBGTUI


async def opened(project, agent, source, runner="pytest"):
    project.write("test_app.py", source)
    command = [DBGTUI, "record", "-o", "run.rec", "-m", runner]
    subprocess.run(command, cwd=project.folder, capture_output=True, check=False)
    return await agent("attach", dump="run.rec")


@pytest.mark.parametrize(
    ("left", "right", "part"),
    [
        ('{"id": 77, "kind": "x"}', '{"id": ANY, "kind": "y"}', "['kind']"),
        ("[0.1 + 0.2, 3]", "[pytest.approx(0.3), 4]", "[1]"),
        ("[0.1, 3]", "[pytest.approx(0.3), 3]", "[0]"),
        ("[State.OPEN, 1]", '["open", 2]', "[1]"),
        ('{State.OPEN: 1, "n": 1}', '{"open": 1, "n": 2}', "['n']"),
        ('{1: {1, 2}, "n": 1}', '{1.0: {True, 2}, "n": 2}', "['n']"),
        ("[math.nan, Counter(a=0), 1]", "[math.nan, Counter(), 2]", "[2]"),
        ("Row(1, 5)", "Row(2, 6)", ".total"),
    ],
)
async def test_the_part_that_is_named_is_one_that_differs(project, agent, left, right, part):
    source = f"""
        import dataclasses, enum, math, pytest
        from collections import Counter
        from unittest.mock import ANY
        class State(str, enum.Enum):
            OPEN = "open"
        @dataclasses.dataclass
        class Row:
            stamp: int = dataclasses.field(compare=False)
            total: int = 0
        def test_it():
            got, wanted = {left}, {right}
            assert got == wanted
    """
    assert f"they differ at got{part} = " in await opened(project, agent, source)


@pytest.mark.parametrize(
    ("body", "how"),
    [
        ('return "ok" if text.islower() else "bad"', 'it came to "bad"'),
        ('return text.islower() and "ok" or "bad"', 'it came to "bad"'),
        ('return "".join(["ok" for it in text if it.islower()])', "it.islower() left an item out"),
        ('for _ in text.strip("Z"):\n        return "ok"', "it had no item"),
        (
            'try:\n        return int(text, 16) and "ok"\n    except ValueError:\n        pass',
            "an exception was caught",
        ),
    ],
)
async def test_compare_finds_every_way_of_choosing(project, agent, body, how):
    project.write("shop.py", f"def judge(text):\n    {body}\n")
    source = """
        import pytest, shop
        @pytest.mark.parametrize("text", "abZ")
        def test_it(text):
            assert shop.judge(text) == "ok"
    """
    await opened(project, agent, source)
    assert f"only here {how}" in await agent("compare")


async def test_a_failed_subtest_opens_at_its_line(project, agent):
    source = """
        import unittest
        class Fees(unittest.TestCase):
            def test_fails(self):
                for fee in (-5, 10):
                    with self.subTest(fee=fee):
                        self.assertGreater(fee, 0)
            def test_passes(self):
                self.assertEqual(1, 1)
    """
    reply = await opened(project, agent, source, "unittest")
    assert "test_fails at test_app.py:6" in reply and "fee = -5" in reply


async def test_a_cause_shows_its_operands_as_it_found_them(project, agent):
    project.write("shop.py", "def add(key, seen=[]):\n    seen.append(key)\n    return len(seen)")
    reply = await opened(project, agent, "import shop\ndef test_it():\n    assert shop.add(1) == 0")
    assert "seen.append(key) · with seen = []; key = 1" in reply


async def test_what_a_librarys_exit_may_have_filled_is_marked(project, agent):
    source = """
        import pytest
        def test_it():
            with pytest.raises(KeyError) as caught:
                {}["rate"]
            assert False
    """
    await opened(project, agent, source)
    assert "last seen" in await agent("evaluate", expression="caught")


async def test_what_ran_at_import_is_not_said_to_be_the_failing_tests_alone(project, agent):
    project.write("shop.py", "class Api:\n    rate = 1")
    source = "import shop\ndef test_one(): assert shop.Api.rate\ndef test_two(): assert 0"
    await opened(project, agent, source)
    assert "only in this run" not in await agent("why", location="shop.py:2")


async def test_a_run_without_a_failure_opens_after_its_last_statement(project, agent):
    source = "for count in (5, 50):\n    size = 1 if count < 10 else 0\ntotal = size + 1"
    await opened(project, agent, source, "test_app")
    assert await agent.value("total") == "1"
    assert "chosen by" not in await agent("why", path="count < 10")
