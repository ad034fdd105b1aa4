"""The histories of names that are written in more than one way."""

import re

import pytest

pytestmark = pytest.mark.parametrize("python", ["own"], indirect=True)


async def history_of(python, name):
    """Return each row's line and text, without the objects' numbers."""
    reply = re.sub(r" #\d+>", ">", await python.agent("history", name=name))
    return [(int(line), text) for line, text in re.findall(r"(?m)\.py:(\d+) · .* · (.*)$", reply)]


async def test_an_update_in_place_shows_the_contents_before_it(python):
    source = """
        class Box: ...
        rows, box = [1], Box()
        rows += [2]
        box.seen = {1}
        box.seen |= {2}
        print(rows)  # here
    """
    await python.launch(source, "here", record=True)
    assert await history_of(python, "rows") == [(2, "[1]"), (3, "[1] → [1, 2]")]
    assert await history_of(python, "box.seen") == [(4, "{1}"), (5, "{1} → {1, 2}")]


async def test_each_round_of_an_update_has_one_row(python):
    source = """
        class Box: ...
        box, count, rows = Box(), 0, []
        box.count, box.rows = 0, []
        for n in (1, 2):
            count += n
            rows += [n]
            box.count += n
            box.rows += [n]
        print(rows)  # here
    """
    await python.launch(source, "here", record=True)
    for owner in ("", "box."):
        counts, lists = [await history_of(python, owner + name) for name in ("count", "rows")]
        assert [text for _, text in counts] == ["0", "0 → 1", "1 → 3"]
        assert [text for _, text in lists] == ["[]", "[] → [1]", "[1] → [1, 2]"]


async def test_what_a_librarys_update_has_left_is_marked(python, agent):
    source = """
        from collections import Counter
        counts = Counter(a=1)
        counts += Counter(a=2, b=1)
        done = True  # here
    """
    await python.launch(source, "here", record=True)
    assert (await history_of(python, "counts"))[-1][1].endswith("(last seen)")
    for key in "ab":
        assert "(last seen @" in await agent("why", path=f"{key!r} in counts")


async def test_a_classs_attribute_has_generated_inits_setattr_and_dicts(python):
    source = """
        from dataclasses import dataclass, replace
        from typing import NamedTuple
        @dataclass
        class Order:
            total: int
        class Rush(Order): ...
        class Row(NamedTuple):
            total: int
        order, row = Order(5), Row(1)
        for name in ("total", "other"):
            setattr(order, name, 6)
        replace(order, total=7)
        Rush(8).total = 9
        vars(order)["total"] = 10
        del order.total
        print(row)  # here
    """
    await python.launch(source, "here", record=True)
    assert await history_of(python, "Order.total") == [
        (9, "5 of <Order>"),
        (11, "5 → 6 of <Order>"),
        (12, "7 of <Order>"),
        (13, "8 of <Rush>"),
        (13, "8 → 9 of <Rush>"),
        (14, "6 → 10 of <Order>"),
        (15, "10 → (deleted) of <Order>"),
    ]
    assert await history_of(python, "Row.total") == [(9, "1 of Row(total=1)")]


async def test_a_class_has_its_changes_in_place_and_names_a_subclass(python):
    source = """
        class Plugin:
            known = {}
        class Extra(Plugin): ...
        Plugin.known["a"] = 1
        Extra.known = None
        print(Plugin.known)  # here
    """
    await python.launch(source, "here", record=True)
    assert await history_of(python, "Plugin.known") == [
        (2, "{}"),
        (4, "{} → {'a': 1}"),
        (5, "{'a': 1} → None of <type Extra>"),
    ]


SETTERS = {
    "property": """
        @property
        def total(self): return self.__dict__["total"] * 2
        @total.setter
        def total(self, total): self.__dict__["total"] = total + 1
    """,
    "descriptor": """
        class Doubled:
            def __get__(self, order, owner=None): return order._total * 2
            def __set__(self, order, total): order._total = total
        total = Doubled()
    """,
    "__setattr__": """
        def __getattr__(self, name): return self.kept[name]
        def __setattr__(self, name, value): self.kept[name] = value
        # The values are kept in the class.
        kept = {}
    """,
}


@pytest.mark.parametrize("setter", SETTERS)
async def test_a_computed_attribute_has_what_its_setter_was_given(python, agent, setter):
    uses = 'order = Order()\norder.total = 1\nsetattr(order, "total", 5)\npass\npass  # here'
    await python.launch(f"class Order:{SETTERS[setter].rstrip()}\n{uses}", "here", record=True)
    given = [(7, "1, given to the setter"), (8, "5, given to the setter")]
    assert await history_of(python, "order.total") == given
    of_all = [(line, f"{text} of <Order>") for line, text in given]
    assert (await history_of(python, "Order.total"))[-2:] == of_all
    assert "Only its class's code could tell" in await agent.refused("why", path="order.total")
    await agent("step", back=True)
    assert "would run code" in await agent.refused("evaluate", expression="order.total")


async def test_a_cached_property_has_each_time_that_it_was_worked_out(python):
    source = """
        from functools import cached_property
        class Order:
            @cached_property
            def total(self): return 5
        order = Order()
        order.total
        del order.total
        order.total
        print(order)  # here
    """
    await python.launch(source, "here", record=True)
    assert [line for line, _ in await history_of(python, "order.total")] == [4, 7, 4]


async def test_a_global_has_the_writes_from_inside_and_outside_its_module(python, project):
    project.write("config.py", "DEBUG = 0\ndef set_to(level):\n    global DEBUG\n    DEBUG = level")
    source = """
        import config
        config.DEBUG = 1
        config.set_to(2)
        print(config.DEBUG)  # here
    """
    await python.launch(source, "here", record=True)
    for name in ("config.DEBUG", "DEBUG"):
        assert await history_of(python, name) == [(1, "0"), (2, "0 → 1"), (4, "1 → 2")]


async def test_a_star_import_is_a_write(python, project, agent):
    project.write("base.py", "LIMIT = RATE = 5\ndef tune():\n    global LIMIT\n    LIMIT = 5")
    project.write("more.py", "__all__ = ['RATE']\nLIMIT = 7\nRATE = 5")
    source = """
        LIMIT = pi = 30
        from base import *
        from more import *
        tune()
        print(RATE)  # here
        from math import *
        pass  # later
    """
    await python.launch(source, "here", record=True)
    assert await history_of(python, "LIMIT") == [(1, "30"), (2, "30 → 5")]
    for name, origin in (("LIMIT", "base.py:1"), ("RATE", "more.py:3")):
        assert re.findall(r"\w+\.py:\d+", await agent("why", path=name))[-1] == origin
    await agent("continue", to="app.py:7")
    assert "(inferred)" in await agent("why", path="pi")


async def test_an_inherited_attribute_has_the_writes_to_the_classes_between(python):
    source = """
        class Base: rate = 1
        class Order(Base): ...
        order = Order()
        Order.rate = 2
        del Order.rate
        print(order.rate)  # here
    """
    await python.launch(source, "here", record=True)
    assert [line for line, _ in await history_of(python, "order.rate")] == [1, 4, 5]


async def test_a_negative_index_says_which_item_it_means(python, agent):
    await python.launch(
        "stack = [1]\nstack[-1] = 5\nstack.append(4)\npass  # here", "here", record=True
    )
    assert "the writes to index 1, which [-1] means" in await agent("history", name="stack[-1]")


async def test_an_item_of_a_librarys_container(python, agent):
    source = """
        from collections import UserDict
        class Prices(UserDict):
            def raise_to(self, price): self.data["pen"] = price
        prices = Prices(pen=1)
        prices["ink"] = 2
        prices.update(pen=3)
        prices.raise_to(4)
        del prices["pen"]
        prices["cap"] = 4
        print(prices)  # here
    """
    await python.launch(source, "here", record=True)
    assert await history_of(python, 'prices["pen"]') == [
        (4, "1 (inferred)"),
        (6, "3 (inferred)"),
        (3, "4 (inferred)"),
        (8, "(deleted) (inferred)"),
    ]
    assert "cannot tell" in await agent.refused("why", path='prices.data["cap"]')
    assert "collections.UserDict.__init__, which is not" in await agent("why", path="prices")


async def test_a_busy_librarys_container_denies_no_write(python):
    source = """
        from collections import ChainMap, UserDict
        prices, defaults = UserDict(), {}
        prices["pen"], settings = 1, ChainMap(defaults)
        for n in range(400):
            prices[n % 2] = n
        defaults["rate"] = 3
        print(prices)  # here
    """
    await python.launch(source, "here", record=True)
    assert await history_of(python, 'prices["pen"]') == [(3, "1 (inferred)")]
    assert await history_of(python, 'settings["rate"]') == [(6, "3 (inferred)")]


EQUAL_KEYS = {
    "State.OPEN": "'open'",
    "Level.LOW": "1",
    "http.HTTPStatus.OK": "200",
    "Name('ann')": "'ann'",
    "(State.OPEN, Level.LOW)": "('open', 1)",
    "Decimal('1.50')": "Decimal('1.5')",
    "Decimal('2.0')": "2",
    "Fraction(1, 4)": "0.25",
}


async def test_equal_keys_that_look_different_name_one_item(python, agent, probes):
    pairs = [*EQUAL_KEYS.items(), *map(reversed, EQUAL_KEYS.items())]
    lines = [
        "import enum, http; from decimal import Decimal; from fractions import Fraction",
        "class State(str, enum.Enum): OPEN = 'open'",
        "class Level(enum.IntEnum): LOW = 1",
        "class Name(str): pass",
    ]
    for n, (first, second) in enumerate(pairs):
        lines += [f"key{n} = {first}; by{n} = {{key{n}: 5}}", f"by{n}[{second}] += 1"]
    await python.launch("\n".join([*lines, "pass", "pass  # here"]), "here", record=True)
    await agent("step", back=True)
    for n in range(len(pairs)):
        rows = await history_of(python, f"by{n}[key{n}]")
        assert rows == [(5 + 2 * n, "5"), (6 + 2 * n, "5 → 6")]
        assert await agent.value(f"len(by{n}), by{n}[key{n}]") == "(1, 6)"


async def test_keys_that_only_look_alike_name_two_items(python):
    source = """
        import enum
        class State(enum.Enum): OPEN = "open"
        class Token(str): __eq__, __hash__ = object.__eq__, object.__hash__
        by = {State.OPEN: 1}
        by["shut"] = 2
        by[Token("shut")] = 3
        by["open"] = 4
        pass  # here
    """
    await python.launch(source, "here", record=True)
    assert await history_of(python, "by[State.OPEN]") == [(4, "1")]
    assert await history_of(python, "by['shut']") == [(5, "2")]


async def test_an_int_enum_is_an_index_and_a_priority(python, agent):
    source = """
        import enum, heapq
        class Level(enum.IntEnum): HIGH = 0; LOW = 1
        row, jobs = [7, 7], []
        row[Level.LOW] = 7
        heapq.heappush(jobs, (Level.LOW, "same"))
        heapq.heappush(jobs, (Level.HIGH, "same"))
        first = heapq.heappop(jobs)[1]
        pass  # here
    """
    await python.launch(source, "here", record=True)
    assert await history_of(python, "row[1]") == [(3, "7"), (4, "7 → 7")]
    reply = await agent("why", path="first")
    assert "app.py:6" in reply and "app.py:5" not in reply and "inferred" not in reply


@pytest.mark.parametrize("owner", ["Box", "sys.modules[__name__]", "patch", "error"])
async def test_setattr_on_a_parameter_is_a_write_whatever_the_owner_is(python, probes, owner):
    source = f"""
        import sys
        class Box: ...
        def patch(owner, value): setattr(owner, "size", value)
        error = ValueError()
        it = {owner}
        it.size = 1
        patch(it, 2)
        pass
        pass  # here
    """
    await python.launch(source, "here", record=True)
    await python.agent("step", back=True)
    assert await python.agent("evaluate", expression="it.size") == "2"
    assert [line for line, _ in await history_of(python, "it.size")] == [6, 3]
