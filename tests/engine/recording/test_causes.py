"""Why something did not happen, whole calls, objects' lives, and the causes told at a failure."""

import re
import subprocess
import sys

import pytest

ACCOUNTS = """
    CACHE = {}
    class Account:
        def __init__(self):
            self.fee = 0
            self.log = []
    def notify(account):
        account.log.append("sent")
    def settle(account, amounts):
        total = 0
        for amount in amounts:
            if amount < 0:
                continue
            total += amount
        if total > 100:
            account.fee = 5
            notify(account)
        account.log.append(total)
        return total
    def account_of(name):
        if name not in CACHE:
            CACHE[name] = Account()
        return CACHE[name]
    def serve(name, amounts):
        account = account_of(name)
        settle(account, amounts)
        first = account.log[0]
        return account  # here
    serve("a", [1, -2, 3, 4, 5])
    serve("a", [7])
"""


def position_of(reply, text):
    return re.search(rf"(@\d+) .*{re.escape(text)}", reply)[1]


async def test_a_value_names_the_write_that_did_not_run(python, agent):
    await python.launch(ACCOUNTS, "here", record=True)
    reply = await agent("why", path="account.fee")
    assert "app.py:15 · account.fee = 5 · did not run" in reply
    assert "if total > 100: · false, with total = 13" in reply


async def test_a_function_that_was_never_called_is_followed_to_its_caller(python, agent, project):
    project.write("unused.py", "n = 1")
    await python.launch(ACCOUNTS, "here", record=True)
    reply = await agent("why", location="app.py:7")
    assert re.search(r"(?s)notify was never called.*app.py:16.*false, with total = 13", reply)
    assert "its module was never imported" in await agent("why", location="unused.py:1")
    assert "true, with amount = -2" in await agent("why", location="app.py:12")


async def test_a_part_of_a_line_is_asked_about_at_a_position(python, agent):
    await python.launch(ACCOUNTS, "here", record=True)
    at = position_of(await agent("why", location="app.py:12"), "if amount < 0")
    assert (await agent("why", path="amount<0", at=at)).startswith("amount<0 = True\n")
    assert "one of path, location and output" in await agent.refused("why")
    assert "no part of a line" in await agent.refused("why", path="len(amounts)")


async def test_state_that_an_earlier_call_has_left_is_said_to_be_so(python, agent):
    await python.launch(ACCOUNTS, "here", record=True)
    await agent("continue")
    assert "(in an earlier call of serve)" in await agent("why", path="first")


async def test_an_objects_life(python, agent):
    await python.launch(ACCOUNTS, "here", record=True)
    await agent("continue")
    number = re.search(r"<Account (#\d+)>", await agent("calls", function="settle"))[1]
    birth, changes, holders = re.split("changes:|held by:", await agent("history", name=number))
    assert "app.py:21 · CACHE[name] = Account() · is its birth" in birth
    assert ".fee = 0" in changes and ".log = []" in changes
    assert "CACHE[name]" in holders and "account, a variable" in holders
    assert "There is no object #9999" in await agent.refused("history", name="#9999")


async def test_one_call_is_told_whole(python, agent):
    await python.launch(ACCOUNTS, "here", record=True)
    reply = await agent("calls", at=position_of(await agent("calls", function="settle"), "settle"))
    lines, effects = reply.split("it changed outside itself:")
    assert "amounts=[1, -2, 3, 4, 5]) → 13" in lines.splitlines()[0]
    assert "5 rounds:" in lines and "… 3 more rounds" in lines
    assert re.findall(r"· total = (\d+)$", lines, re.MULTILINE) == ["0", "1", "13"]
    assert effects.strip().endswith("account.log.append(total) · left [13]")


async def test_a_reply_keeps_to_its_size_and_says_how_to_get_the_rest(python, agent):
    lines = [f"n{n} = {n}" for n in range(64)]
    lines += [f"n{64 + n} = n{2 * n} + n{2 * n + 1}" for n in range(63)]
    await python.launch("\n".join([*lines, "end = 1  # here"]), "here", record=True)
    reply = await agent("why", path="n126")
    assert len(reply.splitlines()) <= 27 and len(reply) < 3_000
    path, at = re.search(r"is left out; for one, ask why (\w+), at=(@\d+)", reply).groups()
    assert f"· {path} = " not in reply
    assert (await agent("why", path=path, at=at)).startswith(f"{path} = ")


CART = """
    class Cart:
        def __init__(self, name):
            self.name = name
            self.off = 0
        def add(self, price, count):
            if price < 2:
                self.label = "cheap"
            if count > 10:
                self.off = 20
            self.gross = price * count
            return self
        def receipt(self):
            net = self.gross - self.off
            return {"name": self.name, "net": net}
"""
TESTS = """
    from shop import Cart
    def test_one():
        assert Cart("a").add(5, 2).receipt() == {"name": "a", "net": 10}
    def test_two():
        assert Cart("b").add(7, 1).receipt() == {"name": "b", "net": 7}
    def test_bulk():
        assert Cart("c").add(1, 12).receipt() == {"name": "c", "net": 11}
"""


async def fail_a_test(project, agent):
    project.write("test_shop.py", TESTS)
    return await agent("launch", module="pytest", python=sys.executable, record=True)


async def test_a_line_of_a_passing_test_is_not_said_to_be_only_in_this_run(project, agent):
    tests = """
        from shop import shipping
        def test_small(): assert shipping(10) == 5
        def test_large(): assert shipping(120) == 0
        def test_edge(): assert shipping(100) == 0
    """
    project.write("shop.py", "def shipping(n):\n    if n > 100:\n        return 0\n    return 5")
    project.write("test_shop.py", tests)
    await agent("launch", module="pytest", python=sys.executable, record=True)
    reply = await agent("why", location="shop.py:3")
    assert "true, with n = 120" in reply and "only in this run" not in reply


async def test_a_failure_starts_from_the_part_that_differs(project, agent):
    project.write("shop.py", CART)
    reply = await fail_a_test(project, agent)
    assert re.search(r"they differ at .*\['net'\] = -8, against .*\['net'\] = 11", reply)
    first = reply.partition("judged by 2 tests that passed:\n")[2].splitlines()[0]
    assert first.endswith("shop.py:9 · self.off = 20 · 20 (only in this run)")


async def test_a_line_that_git_does_not_have_is_ranked_higher(project, agent):
    project.write("shop.py", CART.replace("price * count", "count * price"))
    git = ["git", "-C", project.folder, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for words in (["init"], ["add", "shop.py"], ["commit", "-m", "Start"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    project.write("shop.py", CART)
    causes = (await fail_a_test(project, agent)).partition("likeliest causes")[2].splitlines()
    assert any(it.endswith("price * count · 12 (uncommitted)") for it in causes[1:3])


async def test_compare_puts_first_what_the_failure_depends_on(project, agent):
    project.write("shop.py", CART)
    await fail_a_test(project, agent)
    related, unrelated = (await agent("compare")).split("not known to depend on these:")
    assert "-8, and there 7 to 10, with self.gross = 12; self.off = 20" in related
    assert "if count > 10: · only here led to line 9, with count = 12" in related
    assert "if price < 2:" in unrelated
    assert "self.name = name" not in related + unrelated


async def test_compare_finds_the_number_that_an_edit_has_changed(project, agent):
    source = "import sys\nn = int(sys.argv[1])\nrate = {}\ntax = n * rate\nprint(tax)"
    for rate, n in (("0.2", "10"), ("0.25", "30")):
        project.write("app.py", source.format(rate))
        await agent("launch", program="app.py", args=[n], record=True, stop_on_entry=False)
    [_, row] = (await agent("compare")).splitlines()
    assert row.endswith("app.py:3 · rate = 0.25 · 0.25, and there 0.2")


async def test_code_in_the_tests_own_file_is_suspect_if_no_other_has_run(project, agent):
    source = """
        def reward(tier):
            points = 0
            if tier == "gold":
                points += 25
            return points
        def test_gold():
            tier = "Gold"
            assert reward(tier) == 25
    """
    project.write("test_points.py", source)
    reply = await agent("launch", module="pytest", python=sys.executable, record=True)
    causes = reply.partition("likeliest causes")[2].partition("output:")[0]
    assert "points += 25 · did not run, since line 3 was false" in causes
    assert "false, with tier = 'Gold'" in causes and "test_gold" not in causes


async def test_what_a_failed_assertion_runs_for_its_message_is_no_cause(project, agent):
    source = """
        class Box:
            def __repr__(self):
                return "Box"
            def size(self, n):
                return n * 2
    """
    project.write("box.py", source)
    tests = "def test_0(): assert Box().size(0) == 0\ndef test_3(): assert Box().size(3) == 9"
    project.write("test_box.py", f"from box import Box\n{tests}")
    reply = await agent("launch", module="pytest", python=sys.executable, record=True)
    causes = reply.partition("likeliest causes")[2].partition("output:")[0]
    assert "return n * 2" in causes.splitlines()[1] and "__repr__" not in causes


SWALLOWING = """
    def numbers(data):
        new = {}
        for key, value in sorted(data.items()):
            try:
                n = int(key)
                half = n / 2
            except ValueError:
                pass
            else:
                new[key] = value
        return new
    def conf(strict):
        return {"extra": not strict}
    total = sum(n for n in (1, 2))
    empty = numbers({})
    new, title = numbers({"bar": 2}), conf(True) and "abc"
    end = total * 2  # here
"""


@pytest.mark.parametrize("python", ["own"], indirect=True)
async def test_a_swallowed_exception_is_why_a_line_did_not_run(python, agent):
    await python.launch(SWALLOWING, "here", record=True)
    lines = ({"location": f"app.py:{n}"} for n in (6, 10))
    for question in ({"path": '"bar" in new'}, *lines):
        first = (await agent("why", **question)).splitlines()[1]
        assert first.endswith("n = int(key) · raised an exception, with key = 'bar'")
    assert "<genexpr>() has not returned" not in await agent("calls", at="@0")


@pytest.mark.parametrize("python", ["own"], indirect=True)
async def test_each_question_that_has_no_answer_gets_its_own_reason(python, agent):
    await python.launch(SWALLOWING, "here", record=True)
    assert "made from strict = True" in await agent("why", path="conf(True)['extra']")
    for path, reason in {
        "1 +": "no Python expression",
        "title[90:99]": "title has 3 characters",
        "1 in rows": "has no rows in <module>",
        "total * 2": "has not run total * 2 yet",
        "total * 3": "no part of a line",
    }.items():
        assert reason in await agent.refused("why", path=path)


async def test_a_jump_past_an_else_is_why_it_never_ran(python, agent):
    source = """
        def load(text):
            try:
                if not text:
                    return None
            except ValueError:
                pass
            else:
                print("parsed")
        load("")
        for n in [0, 1]:
            if n == 1:
                break
        else:
            print("not found")
        pass  # here
    """
    await python.launch(source, "here", record=True)
    assert "· return None · went past it" in await agent("why", location="app.py:8")
    reply = await agent("why", location="app.py:14")
    assert "· break · went past it" in reply and "has an item (" not in reply


async def test_a_failure_shows_its_operands_as_they_were_before_its_handler(python, agent):
    source = """
        def mean(values):
            return sum(values) / len(values)
        prices = []
        try:
            mean(prices)
        except ZeroDivisionError:
            prices.append(9)
        pass  # here
    """
    await python.launch(source, "here", record=True)
    assert "raised an exception, with values = []" in await agent("why", location="app.py:7")


async def test_a_text_from_two_prints_leads_to_both(python, agent):
    source = """
        tens, ones = 1, 0
        print("total", tens, end="")
        print(ones)
        pass  # here
    """
    await python.launch(source, "here", record=True)
    reply = await agent("why", output="total 10")
    assert re.findall("printed '(.*)'", reply) == ["total 1", "0"] and "ones = 0" in reply


async def test_a_default_is_not_said_to_come_from_the_environment(python, agent):
    source = """
        import os
        level, port = os.environ.get("NO_LEVEL", "0"), os.getenv("NO_PORT")
        os.environ["MODE"] = "dev"
        mode = os.environ["MODE"]
        pass  # here
    """
    await python.launch(source, "here", record=True)
    assert "the default, unless the environment's NO_LEVEL" in await agent("why", path="level")
    assert "the environment has no NO_PORT" in await agent("why", path="port")
    assert "setenv MODE=dev" in await agent("why", path="mode")


async def test_an_item_that_filter_has_left_out(python, agent):
    await python.launch("kept = list(filter(None, [0, 1]))\npass  # here", "here", record=True)
    assert "was given it, and left it out" in await agent("why", path="0 in kept")


async def test_a_call_lists_every_way_in_which_it_has_changed_its_arguments(python, agent):
    source = """
        import heapq
        def fill(rows, seen, heap, box, count):
            rows += [7]
            seen |= {4}
            heapq.heappush(heap, 1)
            setattr(box, "is_full", True)
            count += 1
            pass  # here
        class Box: ...
        fill([], set(), [], Box(), 0)
    """
    await python.launch(source, "here", record=True)
    position = re.search(r"@\d+(?= fill)", await agent("calls", function="fill"))[0]
    outside = (await agent("calls", at=position)).partition("it changed outside itself:")[2]
    assert re.findall(r"app.py:(\d+)", outside) == ["3", "4", "5", "6"]


async def test_an_object_is_held_by_what_was_filled_with_it(python, agent):
    source = """
        class Row: ...
        row, first, second, third = Row(), [], [], {}
        first += [row]
        second.extend([row])
        third.update(k=row)
        pass  # here
    """
    await python.launch(source, "here", record=True)
    number = re.search(r"#\d+", await agent("why", path="row"))[0]
    held = (await agent("history", name=number)).partition("held by:")[2]
    assert re.findall(r"(?m)· (\w+)$", held) == ["first", "second", "third"]


async def test_a_coroutine_that_never_began_and_a_generator_that_was_dropped(python, agent):
    source = """
        async def save():
            print("saved")
        def pages():
            yield 1
            print("more")
        save().close()
        next(pages())
        pass  # here
    """
    await python.launch(source, "here", record=True)
    assert "or never awaited" in await agent("why", location="app.py:2")
    assert "· yield 1 · was never resumed" in await agent("why", location="app.py:5")
