"""Answers whose cause is not on the value's own way: a change in place, a loss or an omission."""

import re

import pytest

pytestmark = pytest.mark.parametrize("python", ["own"], indirect=True)


async def ask(python, source, tool="why", **question):
    """Run a program to its end, and return the answer and the lines that its rows name."""
    await python.launch(f"{source}\npass  # here", "here", record=True)
    reply = await python.agent(tool, **question)
    return reply, [int(line) for line in re.findall(r"(?m)^ *@\d+ .*? at app\.py:(\d+)", reply)]


ALTERED = {
    "a removal": ("it = [1, 2, 3]\nit.pop()\nit.remove(1)", [3, 2, 1]),
    "a deleted key": ("it = {'a': 1, 'b': 2}\ndel it['b']", [2, 1]),
    "a sort": ("it = [3, 1, 2]\nit.sort()", [2, 1]),
    "a discard": ("it = {1, 2}\nit.discard(1)", [2, 1]),
    "a shuffle": ("import random; it = [*'abcd']\nrandom.Random(1).shuffle(it)\nid(it)", [2, 1]),
    "an early item of many": ("it = [0] * 20\nit[0] = 1", [2, 1]),
    "a nested store": ("it = {'db': {'port': 1}}\nit['db']['port'] = 2", [2, 1]),
    "an alias of a part": ("it = ([1, 2],)\npart, = it\npart.reverse()", [3, 1]),
    "a part that has left": ("it = [[1], [2]]\npart = it.pop()\npart.append(3)", [2, 1]),
    "a field": ("from types import SimpleNamespace as N; it = N(a=1)\nit.a = 2", [2, 1]),
    "another object's __init__": (
        "class A: ...\nclass B:\n    def __init__(self, a): a.size = 1\nit = A(); B(it)",
        [3, 4],
    ),
    "no change": ("it = {'a': [1]}\nit.setdefault('a', [])\nit['a'].count(1)", [1]),
}


@pytest.mark.parametrize(("source", "lines"), ALTERED.values(), ids=ALTERED)
async def test_why_names_each_statement_that_has_changed_the_value(python, source, lines):
    assert (await ask(python, source, path="it"))[1] == lines


async def test_a_sorted_list_that_was_never_used_again_is_marked(python):
    reply, _ = await ask(python, "it = [3, 1, 2]\nit.sort()", path="it")
    assert re.match(r"it = \[3, 1, 2\] \(last seen @\d+\)\n", reply)


async def test_a_printed_dataclass_leads_to_the_writes_to_its_fields(python):
    source = (
        "import dataclasses\n@dataclasses.dataclass\nclass User: age: int\n"
        "user = User(30)\nolder = 31\nuser.age = older\nprint(user)"
    )
    reply, lines = await ask(python, source, output="age=31")
    assert lines == [7, 6, 4, 5] and "with age = 31" in reply


async def test_a_view_is_explained_by_what_its_dict_held_when_it_was_read(python):
    source = "by = {'a': 1}\nvalues = by.values()\nby['a'] = 10\ntotal = sum(values)\nby['a'] = 7"
    reply, lines = await ask(python, source, path="total")
    assert "by = {'a': 10}" in reply and 3 in lines and 5 not in lines


async def test_a_later_write_to_the_whole_does_not_explain_a_part(python):
    source = "import json\nfor row in map(json.loads, ['[1, 2]']):\n    row[0] = 5\n    it = row[1]"
    assert 3 not in (await ask(python, source, path="it"))[1]


async def test_a_value_with_very_many_parts_says_that_not_all_were_searched(python):
    reply, _ = await ask(python, "it = [[n] for n in range(300)]\nit[299].pop()", path="it")
    assert "only 200 of its parts" in reply


async def test_a_history_has_the_changes_inside_a_container_while_they_were_inside(python):
    source = (
        "by, part = {}, [0]\npart.append(1)\nby['a'] = part\n"
        "by.setdefault('a', []).append(2)\ndel by['a']\npart.append(3)"
    )
    reply, lines = await ask(python, source, "history", name="by")
    assert lines == [1, 3, 4, 5] and "inside it, [0, 1] → [0, 1, 2]" in reply


async def test_a_history_has_the_changes_to_an_inner_container_that_left_long_ago(python):
    source = "it = [[3, 1]]\nit[0].sort()\nit.pop()\nfor n in range(5): it.append(n)"
    reply, lines = await ask(python, source, "history", name="it")
    assert lines[:3] == [1, 2, 3] and "inside it, [3, 1] → [1, 3]" in reply


async def test_answers_say_so_when_inner_containers_have_changed_too_often(python):
    source = "it = [[], [], []]\nfor n in range(2000):\n    for row in it: row.append(n)"
    assert "only 2 of its parts" in (await ask(python, source, path="it"))[0]
    assert "inside it are left out" in await python.agent("history", name="it")


NO_BEARING = {
    "a removal further on": ("rows = [1, 2, 3]\nrows.pop(2)\nit = rows[0]", 2),
    "an item that product has not seen": (
        "import itertools; rows = [1]; pairs = itertools.product(rows)\n"
        "rows.append(2)\nit = list(pairs)",
        2,
    ),
    "a store under another key": (
        "by, key = {'a': 1}, 'a'\nif not by:\n    key = 'b'\n    by[key] = 2\nit = by['a']",
        4,
    ),
}


@pytest.mark.parametrize(("source", "line"), NO_BEARING.values(), ids=NO_BEARING)
async def test_why_leaves_out_a_statement_without_bearing(python, source, line):
    assert line not in (await ask(python, source, path="it"))[1]


async def test_a_key_that_only_the_model_lacks_is_not_called_missing(python):
    assert "no such key" not in (await ask(python, "it = {1 + 0j: 2}.get(1)", path="it"))[0]


NEVER_LOST = {
    "a skipped removal": "it = {}\nfor key in [1]:\n    if key in it: del it[key]",
    "a skipped store at that index": "it = [5, 5]\nfor n in range(2):\n    if not it: it[n] = 0",
    "a helper that was passed another list": (
        "def add(out, n):\n    if n != 1: out.append(n)\nit = []\nadd(it, 0); add([], 1)"
    ),
    "a break after the item's round": (
        "it = []\nfor n in [1, 2, 3]:\n    if n == 2: break\n    it.append(-n)"
    ),
    "a zip that has passed it on": "it = dict(zip('ab', [1, 2]))",
    "a generator's inner loop": (
        "def each(ns):\n    for n in ns:\n        for _ in 'ab': pass\n        yield n\n"
        "given = each(range(3)); next(given), next(given)\nit = list(given)"
    ),
}


@pytest.mark.parametrize("source", NEVER_LOST.values(), ids=NEVER_LOST)
async def test_a_statement_that_would_not_have_added_an_item_is_not_blamed(python, source):
    await python.launch(f"{source}\npass  # here", "here", record=True)
    assert "no filter or removal is known" in await python.agent.refused("why", path="1 in it")


LOST = {
    "in a helper": (
        "def add(out, n):\n    if n != 1:\n        out.append(n)\nit = []\nadd(it, 1); add(it, 2)",
        r":2 .* false, with n = 1",
    ),
    "by the shorter of zip's operands": (
        "keys = [3, 2, 1]\nit = dict(zip(keys, 'ab'))",
        r":2 .* left it out",
    ),
    "by a slice that replaces the list": ("it = [0, 1]\nit = it[:1]", r"out, with it = \[0, 1\]"),
    "by a break": (
        "it = []\nfor n in [3, 2, 1]:\n    if n == 2:\n        break\n    it.append(n)",
        r":4 · break · left the loop before it\n.*:3 .* true, with n = 2",
    ),
    "by a break in the first round, as part of a pair": (
        "it = {}\nfor n, key in enumerate([3, 1]):\n    if not n: break\n    it[key] = n",
        r"left the loop before it.*\(inferred\)",
    ),
}


@pytest.mark.parametrize(("source", "row"), LOST.values(), ids=LOST)
async def test_why_names_the_statement_that_has_lost_an_item(python, source, row):
    assert re.search(row, (await ask(python, source, path="1 in it"))[0])


EQUALS = """\
import enum
class User:
    def __init__(self, number): self.number = number
    def __eq__(self, other): return self.number == other.number
    def __hash__(self): return 1
class Role(enum.Enum): GUEST = 1
user, admins, roles, guest = User(1), [User(1)], {User(1): "admin"}, Role.GUEST
kept, others = [it for it in [user] if not it], [it for it in Role if not it]"""


async def test_an_item_with_its_own_equality_is_not_said_to_be_missing_for_sure(python):
    reply, _ = await ask(python, EQUALS, path="user in kept")
    assert re.match(r"<User #\d+> is missing, unless its __eq__", reply)
    assert (await python.agent("why", path="guest in others")).startswith("Role.GUEST is missing\n")
    for path in ("user in admins", "roles[user]"):
        assert "Only its class's code" in await python.agent.refused("why", path=path)


async def test_a_variable_that_was_never_set_leads_to_the_write_that_was_skipped(python):
    reply, _ = await ask(python, "size = 3\nif size > 5:\n    rate = 1", path="rate")
    assert re.match(r"rate is not set\n.*:3 .* did not run\n.*:2 .* false, with size = 3", reply)


@pytest.mark.parametrize("path", ["it", "Box.size"])
async def test_a_name_that_was_deleted_leads_to_its_deletion(python, path):
    source = f"class Box: ...\nif not Box:\n    {path} = 1\n{path} = 2\ndel {path}"
    reply, lines = await ask(python, source, path=path)
    assert "deleted it" in reply and lines[0] == 5 and 3 not in lines


async def test_a_handlers_name_is_said_to_end_with_the_handler(python):
    reply, _ = await ask(python, "try: 1 / 0\nexcept Exception as it: pass\npass", path="it")
    assert "only until the handler's end" in reply


@pytest.mark.parametrize("path", ["15000 in it", "math.pi", "n"])
async def test_what_was_never_copied_is_not_called_absent(python, path):
    source = "import math\nit, n = list(range(20000)), 1\ndel n\nglobals()['n'] = 2"
    await ask(python, source, "calls")
    assert "The recording cannot tell" in await python.agent.refused("why", path=path)


async def test_a_condition_shows_the_variable_that_a_comprehension_had_hidden(python):
    source = "x, rows = 1, [8]\nif [x for x in rows] and x == 1:\n    it = 2"
    assert "true, with rows = [8]; x = 1" in (await ask(python, source, path="it"))[0]


async def test_a_raise_that_is_caught_decides_nothing_after_its_try(python):
    source = "n = 1\ntry:\n    if n == 2: raise KeyError\nexcept KeyError: pass\nit = 5"
    assert (await ask(python, source, path="it"))[1] == [5]


async def test_a_break_decides_that_a_loops_else_does_not_return(python):
    source = (
        "def find(n):\n    while n > 0:\n        if n == 2: break\n        n -= 1\n"
        "    else: return 0\n    return 1\nit = find(3)"
    )
    assert (
        "if n == 2: break · true, so no return at line 5"
        in (await ask(python, source, path="it"))[0]
    )


FIXTURES = """
import pytest
@pytest.fixture
def rate():
    return 1
@pytest.fixture
def fee(rate):
    yield rate
@pytest.fixture(scope="module")
def shared():
    return 1
def test_first(shared): pass
LOW = 1
@pytest.fixture
def capped(request):
    return 1
@pytest.mark.parametrize(("size",), [(1,)])
class TestAll:
    @pytest.mark.parametrize("capped", [1], indirect=True)
    @pytest.mark.parametrize("name", ["pen"])
    @pytest.mark.parametrize("low, high", [(0, 0), (LOW, 2), pytest.param(LOW, 3)])
    def test_total(self, fee, shared, low, high, capped, size, name, rate=1):
        assert high != 3
"""


async def test_a_tests_parameter_leads_to_its_fixture_or_its_case(python, project):
    project.write("test_it.py", FIXTURES)
    report = await python.agent("launch", module="pytest", args=["test_it.py"], record=True)
    assert "high = 3 comes from" in report and "runner" not in report
    origins = {"fee": 4, "shared": 10, "low": 12, "capped": 15, "size": 16, "name": 19, "high": 20}
    for path, line in (origins | {"rate": 21}).items():
        reply = await python.agent("why", path=path)
        assert re.findall(r"(?m)^@\d+ .*? at test_it.py:(\d+)", reply)[-1] == str(line), reply
        assert ("inferred" in reply) == (path in ("shared", "low")), reply


async def test_a_callbacks_parameter_is_not_taken_for_a_fixture(python, project):
    source = """
        import contextlib, pytest
        @pytest.fixture
        def limit(): return 3
        def check(limit): assert not limit
        def test_it(limit):
            with contextlib.ExitStack() as stack: stack.callback(check, int("3"))
    """
    project.write("test_it.py", source)
    await python.agent("launch", module="pytest", args=["test_it.py"], record=True)
    reply = await python.agent("why", path="limit")
    assert "def check(limit)" in reply and "unknown" in reply


async def test_why_names_a_change_that_a_helper_has_skipped(python):
    reply, _ = await ask(python, LOST["in a helper"][0], path="it")
    assert re.search(r"app\.py:3 .* did not run that time\n.*app\.py:2 .* false, with n = 1", reply)


async def test_an_exceptions_arguments_are_followed_by_their_index(python):
    reply, lines = await ask(python, "number = 2\nit = OSError(number, 'gone')", path="it.args[0]")
    assert reply.startswith("it.args[0] = 2\n") and lines == [2, 1]
    assert "Only its class's code" in await python.agent.refused("why", path="it.errno")


async def test_a_result_is_followed_through_as_completed_by_its_value(python):
    source = (
        "import asyncio\nasync def slow():\n    await asyncio.sleep(0); return 1\n"
        "async def quick(): return 2\nasync def main():\n"
        "    return [await done for done in asyncio.as_completed([slow(), quick()])]\n"
        "it = asyncio.run(main())"
    )
    reply, lines = await ask(python, source, path="it[1]")
    assert lines[-1] == 3 and "(inferred" in reply


async def test_a_packages_attribute_is_marked_once_a_submodule_has_replaced_it(python):
    (package := python.project.folder / "shop").mkdir()
    (package / "__init__.py").write_text("cart = 1")
    (package / "cart.py").write_text("size = 2")
    await ask(python, "import shop\npass\nimport shop.cart\npass", "calls")
    await python.agent("step", back=True)
    assert "(last seen @" in await python.agent("evaluate", expression="shop.cart")
    await python.agent("continue", to="app.py:2", back=True)
    assert await python.agent("evaluate", expression="shop.cart") == "1"


ORDERS = """\
orders = [dict(id=2, qty=9, state="void"), dict(id=3, qty=2, state="draft"), dict(id=4, state="")]
by_id, later = {}, []
for o in orders:
    if o["state"] == "void": continue
    if o["state"] == "draft": continue
    by_id[o["id"]] = o
    number = o["id"]
    later.append(number)
ids = [o["id"] for o in orders if not o["state"]]
texts = [str(o["id"]) for o in orders if not o["state"]]
squares = [n * n for n in range(5) if n % 2 == 0]
evens = [n for n in range(5) if n % 2 == 0]
ordered, doubled = sorted(evens), [2 * n for n in evens]"""


@pytest.mark.parametrize("question", ["2 in by_id", "2 in later", "2 in ids"])
async def test_a_missing_item_is_blamed_on_the_round_that_would_have_given_it(python, question):
    reply, _ = await ask(python, ORDERS, path=question)
    assert "'void'" in reply.split("\n", 1)[1] and "= 'draft'" not in reply
    assert "inferred" not in reply


@pytest.mark.parametrize("question", ["9 in by_id", "9 in ids", "3 in squares"])
async def test_no_round_is_blamed_for_an_item_that_none_would_have_given(python, question):
    await python.launch(f"{ORDERS}\npass  # here", "here", record=True)
    assert "no filter or removal is known" in await python.agent.refused("why", path=question)


@pytest.mark.parametrize(
    ("question", "is_inferred"),
    [("3 in ordered", False), ("3 in doubled", True), ("9 in texts", True)],
)
async def test_a_loss_is_inferred_if_the_item_would_have_been_computed(
    python, question, is_inferred
):
    reply, _ = await ask(python, ORDERS, path=question)
    assert "filtered it out" in reply and ("(inferred)" in reply) == is_inferred


SKIPPED = """\
settings, result = {"debug": False, "other": 0}, None
def run(key):
    settings[key] = True
    int("x")
    settings[key] = False
    settings["other"] = 1
try: run("debug")
except ValueError: pass
try: result = int("y")
except ValueError: pass"""


async def test_why_names_a_write_that_an_exception_has_cut_off(python):
    reply, lines = await ask(python, SKIPPED, path="settings['debug']")
    assert re.search(r"app\.py:5 .* did not run\n.*app\.py:4 .* raised an exception", reply)
    assert 6 not in lines
    assert re.search(r"app\.py:9 .* did not finish", await python.agent("why", path="result"))


FAILING = {
    "a removal": ("rows = [1, 2]\nrows.pop()\nassert len(rows) == 2", "rows.pop()"),
    "a dict under its loop": ("by = {1: 0, 2: 0}\nfor key in by:\n    del by[key]", "del by[key]"),
    "a later round": (
        "bad = []\nfor n in 0, 1:\n    if n:\n        bad.append(n)\nassert not bad",
        "bad.append(n) · with",
    ),
    "a swallowed exception": (
        "ns = []\nfor it in '1x':\n    try: ns.append(int(it))\n    except: pass\nassert ns[1:]",
        "ns.append(int(it)) · raised an exception",
    ),
    "a later round's item": (
        "def get(key): {'1': 0}[key]\nfor key in ['1', 2]:\n    get(key)",
        "['1', 2]: · 2",
    ),
    "a call in a generator expression": (
        "def add(n): return n + 1\nlist(add(n) for n in 'a')",
        "app.py:2 · add(n) · ran",
    ),
    "a sort's key": ("ns = [9, 10]\nns.sort(key=str)\nassert ns[0] == 9", "reordered the items"),
}


@pytest.mark.parametrize(("source", "cause"), FAILING.values(), ids=FAILING)
async def test_a_failure_lists_the_change_in_place_among_its_causes(python, source, cause):
    reply = await python.launch(source, record=True)
    assert cause in reply.partition("likeliest causes")[2] and "did not run" not in reply


async def test_a_missing_attribute_lists_the_write_that_was_skipped(python):
    source = "class Job:\n    def start(self, n):\n        if n:\n            self.tries = n\n"
    reply = await python.launch(f"{source}job = Job()\njob.start(0)\njob.tries + 1", record=True)
    assert "self.tries = n · did not run, since line 3 was false" in reply


async def test_a_surplus_duplicate_is_not_said_to_be_lacking_altogether(python):
    reply = await python.launch(
        "got, wanted = [1, 2, 2], [1, 2]\nassert got == wanted", record=True
    )
    assert "wanted, which lacks another 2" in reply


async def test_a_decorated_name_leads_to_what_its_decorator_has_returned(python):
    source = "known = []\ndef register(f):\n    known.append(f)\n@register\ndef up(): ..."
    reply, lines = await ask(python, source, path="up")
    assert lines == [5, 3] and "returns = None" in reply


@pytest.mark.parametrize("caller", ["jobs = (clean() for _ in 'ab')", "done = [] and clean()"])
async def test_a_call_in_a_part_of_a_line_that_was_passed_over_is_said_to_be_so(python, caller):
    reply, _ = await ask(python, f"def clean():\n    print(1)\n{caller}", location="app.py:2")
    assert "names it, but that part was never evaluated" in reply


CIRCUMSTANCES = {
    "a sort": (
        "rows = [{'n': '9'}, {'n': '10'}]\nrows.sort(key=lambda r: r['n'])\nit = rows[-1]['n']",
        r":2 .* reordered the items",
    ),
    "a shift": ("rows = [1, 2]\nrows.pop(0)\nit = rows[0]", r":2 .* shifted items"),
    "a missed key": (
        "by = {'a': 1}\ndel by['a']\nit = by.get('a', 0)",
        r"found no such key, with by = \{\}\n.*:2 · del",
    ),
    "no return": (
        "def find(rows):\n    for row in rows:\n        if row: return row\nit = find([0])",
        r":3 .* false, so no return at line 3, with row = 0",
    ),
    "a used iterator": (
        "numbers = map(int, '12')\nsum(numbers)\nit = list(numbers)",
        r":2 .* had the iterator before",
    ),
    "a used generator": (
        "def rows(): yield 1\ngiven = rows()\nsum(1 for _ in given)\nit = list(given)",
        r":3 .* used the generator up",
    ),
    "an attribute": (
        "class Box: ...\nit = Box()\nit.size = 3",
        r":3 .* <Box #\d+> with size = 3",
    ),
}


@pytest.mark.parametrize(("source", "row"), CIRCUMSTANCES.values(), ids=CIRCUMSTANCES)
async def test_why_names_what_has_decided_a_value_without_handing_it_on(python, source, row):
    assert re.search(row, (await ask(python, source, path="it"))[0])


async def test_no_circumstance_is_named_that_has_no_bearing(python):
    source = "rows, by = [2, 1], {'a': 0}\nrows.sort()\nrows.append(3)\nit = rows[2] + by.get('a')"
    reply, lines = await ask(python, source, path="it")
    assert 2 not in lines and "no such key" not in reply


async def test_an_item_of_a_list_that_was_never_used_after_its_sort_is_marked(python):
    reply, _ = await ask(python, "it = [3, 1]\nit.sort()", path="it[0]")
    assert "(last seen @" in reply and "(inferred)" in reply and "reordered the items" in reply


async def test_a_missing_item_is_found_among_many_rounds(python):
    reply, _ = await ask(python, "it = [n for n in range(1500) if n != 1400]", path="1400 in it")
    assert "filtered it out, with n = 1400" in reply


async def test_a_call_shows_what_its_whole_line_has_left(python):
    source = "def add(index): index.setdefault('a', []).append(1)\nadd({})"
    reply, _ = await ask(python, source, "calls", function="add")
    assert "left {'a': [1]}" in await python.agent("calls", at=reply.split()[0])


async def test_a_call_of_a_redefinition_is_not_taken_for_one_of_the_function(python):
    source = "def handle():\n    print(1)\ndef handle(): ...\nhandle()"
    reply, _ = await ask(python, source, location="app.py:2")
    assert "got another function of that name" in reply and "and ran" not in reply


async def test_a_trail_ends_at_a_built_in_name(python):
    reply, lines = await ask(python, "it = int", path="it")
    assert lines == [1] and "unknown" not in reply


@pytest.mark.parametrize("call", ["super().__init__('bad')", "Exception.__init__(self, 'bad')"])
async def test_an_exception_keeps_its_attributes_when_its_base_sets_its_arguments(python, call):
    source = (
        "class Bad(Exception):\n    def __init__(self, code):\n        self.code = code\n"
        f"        {call}\n        pass\nit = Bad(404)"
    )
    assert (await ask(python, source, path="it.code"))[1] == [3, 6]
    await python.agent("continue", to="app.py:5", back=True)
    assert "(last seen @" in await python.agent("evaluate", expression="self")


async def test_a_librarys_global_is_marked_in_the_past(python):
    source = "import tempfile\ntempfile.tempdir = None\ntempfile.gettempdir()\npass"
    await ask(python, source, "calls")
    await python.agent("step", back=True)
    assert "(last seen @" in await python.agent("evaluate", expression="tempfile.tempdir")


async def test_an_attribute_that_is_still_none_names_the_method_that_was_never_called(python):
    source = """
        class Client:
            def __init__(self): self.link = None
            def connect(self): self.link = {}
        class Other:
            def open(self): self.link = {}
        client = Client()
        client.link["a"]
    """
    report = await python.launch(source, record=True)
    for reply in (report, await python.agent("why", path="client.link")):
        assert "Client.connect would set it at app.py:3, and had not been called" in reply
        assert "Other.open" not in reply


async def test_a_result_that_a_finally_may_have_cancelled_is_inferred(python):
    source = (
        "def f():\n    try: return 'kept'\n    finally:\n        for _ in 'a':\n"
        "            try: return 'cancelled'\n            finally: break\nf()"
    )
    assert "→ 'cancelled' (inferred)" in (await ask(python, source, "calls"))[0]


async def test_a_trail_that_is_too_long_says_that_it_goes_on(python):
    source = "free = [7]\nfor _ in range(2000):\n    it = free.pop()\n    free.append(it)"
    assert "the trail goes on" in (await ask(python, source, path="it"))[0]


SPREAD_OUT = """\
def pick(command):
    if not command:
        raise ValueError(
            "empty"
        )
    match command:
        case "go":
            return 1
        case [first]:
            return 2
pick("go")"""


@pytest.mark.parametrize(("line", "meant"), [(4, 3), (5, 3), (9, 10)])
async def test_a_line_stands_for_the_statement_that_it_is_part_of(python, line, meant):
    reply, _ = await ask(python, SPREAD_OUT, location=f"app.py:{line}")
    assert re.match(rf"app\.py:{meant} · .* never ran", reply)


async def test_a_line_is_counted_in_every_process(python):
    source = "import os\ndef work():\n    return 0\nwork()\n"
    source += "if not os.fork(): os._exit(work())\nos.wait()"
    assert "ran 2 times" in (await ask(python, source, location="app.py:3"))[0]


async def test_a_lambda_that_has_raised_is_not_said_to_be_running(python):
    source = "try: (lambda: 1 / 0)()\nexcept ZeroDivisionError: pass"
    assert "<lambda>() raised an exception" in (await ask(python, source, "calls"))[0]


HISTORIES = {
    "a handler's name": ("try: 1 / 0\nexcept Exception as it: pass\nit = 2", "it", r"it = 2 · 2$"),
    "another thread's attribute": (
        "import threading\nit = threading.local()\nit.n = 1\ndef work(): it.n = 2\n"
        "thread = threading.Thread(target=work); thread.start(); thread.join()\nit.n += 10",
        "it.n",
        r"it\.n = 2 · 2 .*\n.* · 1 \(last seen\) → 11",
    ),
    "an extend that has failed halfway": (
        "it = [1]\ntry: it.extend(map(int, '2x'))\nexcept ValueError: pass\nit.append(9)",
        "it",
        r"\[1\] \(last seen\) → ",
    ),
    "an owner that was replaced": (
        "it = {'n': 0}\nit['n'] = 5\nit = {'n': 1}",
        "it['n']",
        r"\(it has had other values",
    ),
    "delattr": (
        "class Box: ...\nit = Box()\nit.n = 1\ndelattr(it, 'n')",
        "Box.n",
        r"1 → \(deleted",
    ),
}


@pytest.mark.parametrize(("source", "name", "row"), HISTORIES.values(), ids=HISTORIES)
async def test_a_history_claims_no_more_than_it_knows(python, source, name, row):
    assert re.search(row, (await ask(python, source, "history", name=name))[0])
