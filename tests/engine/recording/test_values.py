"""How values show in the past, and when they are marked as doubtful."""

import re

import pytest

pytestmark = pytest.mark.parametrize("python", ["3.8", "3.14"], indirect=True)


async def in_the_past(python, source):
    await python.launch(source + "\npass", record=True)
    await python.agent("step", kind="back")


async def test_everyday_values_show_as_themselves(python, agent, probes):
    shown = {
        "decimal.Decimal('1.10')": "Decimal('1.10')",
        "datetime.date(2020, 1, 2)": "datetime.date(2020, 1, 2)",
        "datetime.time(1, 2, tzinfo=Zone())": "datetime.time(1, 2, 0, 0, tzinfo=<Zone>)",
        "datetime.timedelta(hours=1)": "datetime.timedelta(seconds=3600)",
        "pathlib.Path('/a') / 'b//c.txt'": "PosixPath('/a/b/c.txt')",
        "Colour.RED": "Colour.RED",
        "uuid.UUID(int=255)": "UUID('00000000-0000-0000-0000-0000000000ff')",
        "fractions.Fraction(2, 6)": "Fraction(1, 3)",
        "Name('ann')": "Name('ann')",
        "Count(3)": "Count(3)",
        "2**70": str(2**70),
        "b'\\xff'": "b'\\xff'",
        "Pair(1, {2})": "Pair(left=1, right={2})",
    }
    lines = [
        "import collections, datetime, decimal, enum, fractions, pathlib, uuid",
        "class Zone(datetime.tzinfo): pass",
        "class Colour(enum.IntEnum): RED = 1",
        "class Name(str): __repr__ = None",
        "class Count(int): pass",
        "Pair = collections.namedtuple('Pair', 'left right')",
        *(f"v{n} = {made}" for n, made in enumerate(shown)),
    ]
    await in_the_past(python, "\n".join(lines))
    assert [await agent.value(f"v{n}") for n in range(len(shown))] == list(shown.values())
    worked_out = {"v0 * 2": "Decimal('2.20')", "v1.year": "2020", "v5 is Colour.RED": "True"}
    assert {each: await agent.value(each) for each in worked_out} == worked_out


async def test_containers_are_whole_and_have_identity(python, agent):
    source = """
rows = [n * n for n in range(500)]
alias, twin = rows, list(rows)
rows[250] = -1
table = {}
for n in range(20_000):
    table[n] = n + 1
table[7] = "seven"
many = []
for n in range(20_000):
    many.append(-n)
stack, counts = [0], {"a": 0, "b": 0}
for n in range(20_000):
    stack.append(n)
    stack.pop(0)
    counts["a"] += 1"""
    await in_the_past(python, source)
    worked_out = {
        "(stack, counts)": "([19999], {'a': 20000, 'b': 0})",
        "rows[249:252]": "[62001, -1, 63001]",
        "sum(twin)": str(sum(n * n for n in range(500))),
        "(alias is rows, twin is rows, twin is not None)": "(True, False, True)",
        "(len(table), table[7], table[19_999])": "(20000, 'seven', 20000)",
        "(len(many), many[12_345], many[-1])": "(20000, -12345, -19999)",
    }
    assert {each: await agent.value(each) for each in worked_out} == worked_out
    assert "[499] = 249001" in await agent("variables", path="rows", start=490)
    assert "· many.append(-n) · -12345" in await agent("why", path="many[12345]")
    assert (await agent("history", name="table[7]")).endswith("· 8 → 'seven'")
    assert "· stack.append(n) · 19999" in await agent("why", path="stack[0]")
    assert '· stack, counts = [0], {"a": 0, "b": 0} · 0' in await agent("why", path="counts['b']")
    assert "no table[-1]" in await agent.refused("why", path="table[-1]")
    assert "no rows[500]" in await agent.refused("why", path="rows[500]")
    assert "has no .size" in await agent.refused("why", path="n.size")


async def test_only_what_unrecorded_code_could_have_changed_is_doubtful(python, agent, probes):
    source = """
import json, queue, random
class Box: pass
def main():
    box, plain, shuffled, kept = Box(), [1, 2], [3, 3], [4]
    box.rows, box.lent = [5], [6, 7]
    print(json.dumps(plain), len(box.rows))
    random.shuffle(shuffled)
    random.shuffle(box.lent)
    waiting = queue.Queue()
    waiting.put(kept)
    pass  # here
main()"""
    await in_the_past(python, source)
    await agent("continue", back=True, to="app.py:/# here/")
    paths = ["plain", "shuffled", "box.rows", "box.lent", "kept"]
    doubtful = [path for path in paths if "last seen" in await agent.value(path)]
    assert doubtful == ["box.lent", "kept"]


async def test_each_write_names_its_thread_or_task(python, agent, probes):
    source = """
        import asyncio, threading, time
        class Box: pass
        box = Box()
        def write(letter):
            for _ in range(25):
                box.v = letter
                time.sleep(0)
        threads = [threading.Thread(target=write, args=each) for each in "AB"]
        for each in threads: each.start()
        for each in threads: each.join()
        async def mark(letter):
            await asyncio.sleep(0)
            box.w = letter
        async def main():
            await asyncio.gather(mark("C"), mark("D"))
        asyncio.run(main())
    """
    await python.launch(source, record=True)
    writes = set(re.findall(r"'(\w)' \(in thread (\d)\)", await agent("history", name="box.v")))
    assert writes == {("A", "2"), ("B", "3")}
    tasks = re.findall(r"'(\w)' \(in task mark @(\d+)\)", await agent("history", name="box.w"))
    assert [letter for letter, _ in tasks] == ["C", "D"] and tasks[0][1] != tasks[1][1]


async def test_what_the_console_changes_is_seen(python, agent):
    source = "LIMIT = 1\ndef main():\n    rows = [1]\n    pass  # here\n    pass\nmain()"
    await python.launch(source, "here", record=True)
    await agent("evaluate", expression="rows.append(2); LIMIT = 5")
    await agent("continue")
    await agent("continue", back=True, to="app.py:5")
    assert (await agent.value("rows"), await agent.value("LIMIT")) == ("[1, 2]", "5")


async def test_screening_a_condition_leaves_out_no_hit(python, agent):
    source = """
        class Box: pass
        def work(box, limit):
            for n in range(30_000):
                box.size, word = n % 1000, "odd" if n % 2 else None
                box.half = n / 2
                if n == 777:
                    setattr(box, "half", -1)
                pass  # here
        work(Box(), 29_998)
    """
    await python.launch(source, record=True)
    expected = {
        "n > limit": [29_999],
        "n % 10_000 == 5 and word == 'odd'": [5, 10_005, 20_005],
        "box.half == 12.5 or box.half < 0": [25, 777],
        "word is None and not n > 2": [0, 2],
    }
    for condition, hits in expected.items():
        table = await agent(
            "trace", location="app.py:/# here/", expressions=["n"], condition=condition, past=True
        )
        assert [int(row.split()[-1]) for row in table.splitlines()[1:]] == hits, condition


async def test_a_global_list_shows_as_sorted_before_it_is_used_again(python):
    await python.launch(
        "rows = [3, 1, 2]\nrows.sort()\nid(1)\nid(rows)\nid(2)  # ask\n", "ask", record=True
    )
    await python.agent("continue", to="app.py:3", back=True)
    assert await python.agent("evaluate", expression="rows") == "[1, 2, 3]"


async def test_the_past_does_not_guess_at_the_value_of_an_enum(python):
    source = """
        import enum
        class Size(enum.IntEnum):
            def __new__(cls, inches):
                member = int.__new__(cls, inches * 2)
                member._value_ = inches * 2
                return member
            SMALL = 5
        size = Size.SMALL
        id(1)
        id(2)  # ask
    """
    await python.launch(source, "ask", record=True)
    await python.agent("step", back=True)
    assert await python.agent("evaluate", expression="size == Size.SMALL") == "True"
    assert "would run code" in await python.agent.refused("evaluate", expression="size.value")
    assert await python.agent.value("size == 5, size == 10") == "(False, True)"


async def compare_with_live(agent, sure, unsure):
    """Step back over a line that does nothing. Only the `unsure` may be refused or marked."""
    truth = {expression: await agent.value(expression) for expression in (*sure, *unsure)}
    await agent("step", back=True)
    for expression, value in truth.items():
        reply = await agent.call("evaluate", expression=expression)
        is_declined = expression in unsure and (reply.is_error or "last seen" in reply.text)
        assert (is_declined or reply.text == value) and "Unique" not in reply.text, expression
        assert "was not there" not in reply.text, expression


UNLIKE_THEIR_LOOKS = """
import collections, decimal, enum, http, types
first, second = (collections.OrderedDict.fromkeys(keys) for keys in ("ab", "ba"))
queue, nan = collections.deque([1]), float("nan")
nans = [nan]
class Blind(str):
    def __eq__(self, other): return self.lower() == other.lower()
class Level(enum.IntEnum): LOW = 1
class Headers(dict):
    def __contains__(self, key): return dict.__contains__(self, key.lower())
class Attributes(dict):
    __getattr__, __setattr__ = dict.__getitem__, dict.__setitem__
class Idle: ...
class Busy: ...
class Key:
    def __init__(self, name, note): self.name, self.note = name, note
    def __eq__(self, other): return self.name == other.name
    def __hash__(self): return 1
blind, level, headers, box, machine = Blind("AB"), Level.LOW, Headers(a=1), Attributes(), Idle()
box.x = 2
box["x"] = 3
machine.__class__ = Busy
decimal.getcontext().prec = 3
rate = decimal.Decimal("1.10")
class State(str, enum.Enum):
    OPEN = "open"
    NEW = "open"
class Colour(enum.Enum):
    RED = enum.auto()
    BLUE = enum.auto()
class Size(enum.Enum):
    TINY, SMALL = enum.auto(), enum.auto()
    LARGE = enum.auto()
state, by_text, by_state, colour = State.OPEN, {"open": 1}, {State.OPEN: 2}, Colour.BLUE
status, spaces = http.HTTPStatus.OK, [types.SimpleNamespace(x=1) for _ in "ab"]
ring, rows, counts, cut = collections.deque([1], 1), [3, 1, 2], collections.Counter(), slice(1, 2)
by_key, key = {}, Key("a", 3)
by_key[Key("a", 1)] = 1
by_key[Key("a", 2)] = 2
pass"""


async def test_the_past_agrees_with_the_live_program_or_says_that_it_cannot(python, agent):
    await python.launch(UNLIKE_THEIR_LOOKS + "\npass  # here", "here", record=True)
    sure = [
        *("first == second", "queue == [1]", "level + 1", "state in by_text", "by_state['open']"),
        *("state is State.NEW", "colour.value", "colour == 2", "len(ring + ring)", "rows[level]"),
        *(
            "sorted(rows, reverse=True)",
            "list(by_text)",
            "status in {200}",
            "by_text == {'open': 1}",
            "round(2.5)",
        ),
    ]
    unsure = [
        *("nan in nans", "blind == 'ab'", "'A' in headers", "box.x", "rate * rate * rate"),
        *("len(by_key)", "status + 1", "spaces[0] == spaces[1]"),
        *("rows[cut]", "counts['z']", "Size.LARGE.value", "by_key[key]"),
    ]
    await compare_with_live(agent, sure, unsure)
    assert "last seen" in await agent("evaluate", expression="machine")
    assert "Only its class's code" in await agent.refused("why", path="'A' in headers")


async def test_built_in_functions_work_in_the_past_whatever_the_program_has_used(python, agent):
    source = """
import collections, enum
class Level(enum.IntEnum): LOW = 1
rows, level, groups = [1, 2], Level.LOW, collections.defaultdict(int)
used = len(rows), str(rows), min(rows), int("1")
def max(rows): return 0"""
    await in_the_past(python, source)
    assert await agent.value("len(rows), str(rows), min(rows), int('3')") == "(2, '[1, 2]', 1, 3)"
    for expression in ("max(rows)", "str(level)", "str(groups)"):
        assert "would run code" in await agent.refused("evaluate", expression=expression)


async def test_a_deleted_variable_of_a_closure_is_gone(python, agent):
    source = """
def outer():
    rate = 1
    def inner(): return rate
    inner()
    del rate
    pass
    pass  # here
outer()"""
    await python.launch(source, "here", record=True)
    await agent("step", back=True)
    assert "rate" not in await agent("variables")


async def test_a_class_lacks_what_its_body_has_removed_or_replaced(python, agent):
    source = """
class Base:
    rate = 7
    try: 1 / 0
    except ZeroDivisionError as error: pass
class Order(Base):
    total = 1
    def total(self): pass
class Plain:
    rate = 1
    del rate"""
    await in_the_past(python, source)
    assert "was not set" in await agent.refused("evaluate", expression="Base.error")
    assert "was not set" in await agent.refused("evaluate", expression="Plain.rate")
    await agent.refused("evaluate", expression="Order.total")
    assert "1 → (deleted)" in await agent("history", name="Plain.rate")


SHOP = """
import abc, collections, numbers, unittest.mock
class Base:
    rate = label = None
    key = staticmethod(len)
class Order(Base):
    def __init__(self, number, total): self.number, self.total = number, total
    def label(self): return "order"
class Case(unittest.TestCase, Base): ...
class Shape(abc.ABC): ...
class Last(dict):
    def values(self): return [2]
class Lazy:
    @property
    def __class__(self): return Order
class Never(type):
    def __instancecheck__(cls, it): return False
class Picky(metaclass=Never): ...
class Child(Picky): ...
last, lazy, child, error = Last(a=1), Lazy(), Child(), KeyError()
Shape.register(Order)
orders, kind = [Order(1, 5), Order(2, 9)], int
order, case, stock, tags = orders[0], Case(), {"pen": 2, "ink": 0}, {"b", "a"}
counts, mocked = collections.Counter("aab"), unittest.mock.Mock(spec=Order)
numbers_of, Base.maxDiff = [it.number for it in orders], 1
pass"""


async def test_loops_and_classes_in_the_past_agree_with_the_live_program(python, agent):
    await python.launch(SHOP + "\npass  # here", "here", record=True)
    sure = [
        *("[it.number for it in orders if it.total > 5]", "sum(it.total for it in orders)"),
        *("{key: n + 1 for key, n in stock.items() if n}", "sum(stock.values())"),
        *("list(zip(stock, numbers_of))", "[n * it.total for n, it in enumerate(orders)]"),
        *("[(a, b) for a in range(2) for b in 'xy']", "max(counts.values())", "len(orders)"),
        *("any(order.total > 5 for order in orders), order.total", "sorted(stock.items())"),
        *("isinstance(order, Base)", "isinstance(order, (Case, dict))", "isinstance(counts, dict)"),
        *("isinstance(order.total, kind)", "isinstance(True, int)", "isinstance(stock, Order)"),
        *("any(1 / n for n in stock.values())", "isinstance(error, LookupError)"),
    ]
    unsure = [
        *("[tag for tag in tags]", "isinstance(order, Shape)", "isinstance(mocked, Order)"),
        *("order.label", "order.key", "Base.key", "case.maxDiff", "stock.values()"),
        *("list(last.values())", "isinstance(lazy, Order)", "isinstance(child, Picky)"),
    ]
    await compare_with_live(agent, sure, unsure)
    assert "was not set" in await agent.refused("evaluate", expression="it")
    endless = "[0 for a in range(99) for b in range(99)]"
    assert "too much" in await agent.refused("evaluate", expression=endless)


CHANGED_IN_PASSING = """
import collections, xml.etree.ElementTree
def main():
    scores, fields = collections.defaultdict(int), collections.defaultdict(str)
    sorted("ab", key=scores.__getitem__)
    template = "%(title)s"
    template % fields
    element = xml.etree.ElementTree.fromstring('<a x="1"/>')
    attributes = element.attrib
    element.set("x", "2")
    pass
    pass  # here
main()"""


async def test_a_container_that_c_code_has_changed_in_passing_is_marked(python, agent):
    await python.launch(CHANGED_IN_PASSING, "here", record=True)
    await compare_with_live(agent, [], ["len(scores)", "len(fields)", "attributes['x']"])


TEXTS = """
import collections, datetime, decimal, enum, fractions, pathlib, uuid
class Cents(int):
    def __repr__(self): return "5 cents"
class Level(enum.IntEnum): LOW = 1
class Order: ...
class Rush(Order): ...
Point = collections.namedtuple("Point", "x y")
price, name, nothing, raw, error = 1234.5678, "café", None, b"a", KeyError("pen")
rows, tags, point = [{"id": (1, 2.5)}, name], {"a", "b"}, Point(1, 2)
cents, level = Cents(5), Level.LOW
day, rate, path = datetime.date(2024, 2, 29), decimal.Decimal("1.25"), pathlib.Path("a/b")
half, key, order, kind, moved = fractions.Fraction(1, 2), uuid.UUID(int=1), Rush(), dict, Order()
groups, names, width = collections.defaultdict(list), ["b", "a"], 9
moved.__class__ = Rush
class Eager(dict):
    def __bool__(self): return True
eager, pairs, time = Eager(), {(1, it) for it in "abcdefgh"}, lambda: 0
pass"""


async def test_texts_and_types_in_the_past_agree_with_the_live_program(python, agent):
    await python.launch(TEXTS + "\npass  # here", "here", record=True)
    sure = [
        *("f'{name}: {price:,.2f}'", "f'{name!a:>{width}} {nothing} {raw} {rows}'", "f'{price=}'"),
        *("f'{day} {day:%d.%m.%Y} {day!r}'", "f'{rate:.1f} {half} {key} {path}'", "repr(name)"),
        *("repr(rows)", "str([day, rate])", "'-'.join(names)", "', '.join(str(n) for n in point)"),
        *("type(price) is float", "type(rows) == list", "type(rows[0]) is kind", "type(name)"),
        *("type(order) is Order", "type(order) in (Order, Rush)", "type(order).__name__"),
        *("type(error).__name__", "type(nothing).__name__", "type(point) is tuple"),
        *("type(error) is KeyError", "type(order) is type(point)", "divmod(width, 2)"),
        *("day > datetime.date(2024, 1, 1)", "(day - day).total_seconds()", "day.weekday()"),
    ]
    unsure = [
        *("str(cents)", "f'{cents}'", "repr([cents][0])", "f'{level}'", "f'{order}'", "repr(path)"),
        *("str((point,)[0])", "repr(groups)", "f'{tags}'", "''.join(tags)", "f'{day:%B}'"),
        *("type(cents) is int", "type([point][0]) is tuple", "type(level) is int", "f'{error}'"),
        *("type(moved) is Order", "type(day).__name__", "type(path).__name__", "f'{price:n}'"),
        *("type([order][0]).__name__", "type([groups][0]) is dict", "type(len).__name__"),
        *("bool(eager)", "not eager", "dict(pairs)", "time()"),
    ]
    await compare_with_live(agent, sure, unsure)
    await agent.refused("evaluate", expression="f'{width:99999999999}'")


async def test_a_class_is_known_as_its_decorator_has_left_it(python, agent, probes):
    source = """
import dataclasses
class Plugin:
    known = []
    def __init_subclass__(cls):
        cls.rank = len(cls.known)
        cls.known.append(cls)
@dataclasses.dataclass
class Point(Plugin):
    x: int
given = 1
one, other = Point(given), Point(1)
pass
pass  # here"""
    await python.launch(source, "here", record=True)
    await compare_with_live(agent, ["Plugin.known[0] is Point", "one.rank"], ["one == other"])
    assert "given = 1" in await agent("why", path="one.x")
