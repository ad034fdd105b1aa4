"""Tables, as an agent reads them, and values that must not reach for a database."""

import pytest
from debuggers import python_with_applications

from dbgtui.session.inspection.pretty import pretty, pretty_json

DATA = """
    import collections, dataclasses, numpy, pandas, polars
    records = [{"name": n, "price": p} for n, p in [("tea", 3.5), ("Rice", None), ("steak", 20.0)]]
    Row = collections.namedtuple("Row", "name price")
    tuples = [Row(**each) for each in records]
    objects = [dataclasses.make_dataclass("Item", ["name", "price"])(**each) for each in records]
    frame, lazy = pandas.DataFrame(records), polars.DataFrame(records)
    series, cube = frame["price"], numpy.arange(2400).reshape(600, 2, 2)
    breakpoint()
"""


def rows_of(reply):
    return [line for line in reply.splitlines() if line[:1].isdecimal() and " | " in line]


async def test_a_key_that_one_record_has_is_a_column(run, agent):
    await run("rows = [{'a': n} for n in range(20_000)]\nrows[9_999]['rare'] = 7\nbreakpoint()")
    reply = await agent("variables", path="rows", filter="rare = 7")
    assert rows_of(reply) == ["9999 | 9999 | 7"]


async def test_tables(run, agent):
    reply = await run(DATA)
    assert "frame = DataFrame 3×2 [name, price]" in reply
    assert "series = Series 3 float64 [3.5, nan, 20.0]" in reply
    assert "cube = ndarray 600×2×2 int64 [[[" in reply
    for path in ("records", "tuples", "objects", "frame", "lazy"):
        reply = await agent("variables", path=path, sort="-price")
        assert [row.split(" | ")[1] for row in rows_of(reply)] == ["steak", "tea", "Rice"]
        assert "1 missing · 3.5 to 20.0 ▕█        █▏" in reply
        for wanted, found in {"price > 4": "2", "price = missing": "1", "rice": "1"}.items():
            reply = await agent("variables", path=path, filter=wanted)
            assert [row[0] for row in rows_of(reply)] == [found]
    reply = await agent("variables", path="cube", filter="1,0 >= 2394 and 0,0 != 2396")
    assert rows_of(reply) == ["598 | 2392 | 2393 | 2394 | 2395"]
    assert rows_of(await agent("variables", path="series", start=2)) == ["2 | 20.0"]
    assert "name one of name, price" in await agent.refused("variables", path="frame", sort="cost")
    assert "no data frame" in await agent.refused("variables", path="Row", sort="x")


TYPED = """
    import numpy, pandas, polars
    days = pandas.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03"])
    frame = pandas.DataFrame({
        "day": days, "wait": pandas.to_timedelta([2, 10, 100], unit="D"),
        "share": numpy.float32([0.3, 0.1, 0.2]),
        "level": pandas.Categorical(["hi", "lo", "mid"], ["lo", "mid", "hi"], ordered=True),
    })
    lazy = polars.DataFrame({name: frame[name].to_numpy() for name in ("day", "wait", "share")})
    array, bare = frame.iloc[:, :3].to_records(index=False), frame[[]]
    breakpoint()
"""


async def test_cells_are_compared_as_their_type_has_it(run, agent):
    async def labels(**query):
        return "".join(row[0] for row in rows_of(await agent("variables", **query)))

    await run(TYPED)
    found = {"day = 2024-01-02": "1", "day <= 2024-01-02": "01", "wait > 5 days": "12"}
    for path in ("frame", "lazy", "array"):
        for wanted, rows in {**found, "share = 0.1": "1"}.items():
            assert await labels(path=path, filter=wanted) == rows, (path, wanted)
    assert await labels(path="frame", sort="level") == "120"
    assert await labels(path="frame", filter="level > lo") == "02"
    assert "is no time" in await agent.refused("variables", path="frame", filter="day > soon")
    assert "\n2" in await agent("variables", path="bare")


EXACT = """
    import datetime, fractions, numpy, pandas, polars
    from decimal import Decimal
    columns = {
        "price": [Decimal("9.99"), Decimal("10.10"), Decimal("19.99")], "ok": [False, True, None],
        "big": [1, 2**60, 2**60 + 1], "word": ["missing", "10", None],
        "day": [datetime.date(2024, 1, 9), datetime.date(2024, 1, 10), None],
    }
    records = [dict(zip(columns, row)) for row in zip(*columns.values())]
    frame, lazy = pandas.DataFrame(columns), polars.DataFrame(columns)
    shares = [0.3, 0.1, 0.123456789]
    frame["share"] = pandas.array(shares, dtype="Float32")
    frame["at"] = pandas.to_datetime(["2024-01-01", "2024-07-01", None]).tz_localize("Europe/Paris")
    lazy = lazy.with_columns(
        share=polars.Series(shares, dtype=polars.Float32),
        level=polars.Series(["hi", "lo", "mid"], dtype=polars.Enum(["lo", "mid", "hi"])),
    )
    for record, share in zip(records, shares):
        record.update(share=numpy.float32(share), third=fractions.Fraction(record["big"], 3))
    breakpoint()
"""


async def test_an_operand_is_read_in_the_columns_own_type(run, agent):
    async def labels(path, wanted):
        reply = await agent("variables", path=path, filter=wanted)
        return "".join(row[0] for row in rows_of(reply))

    await run(EXACT)
    found = {
        "price = 10.10": "1",
        "price > 19.99": "",
        "price >= 19.99": "2",
        "ok = true": "1",
        "ok = False": "0",
        "ok != TRUE": "02",
        f"big > {2**60}": "2",
        "share = 0.1": "1",
        "share = 0.123456789": "2",
        "share > 0.3": "",
        "word = 'missing'": "0",
        "word = missing": "2",
        "day > 2024-01-09": "1",
    }
    for path in ("records", "frame", "lazy"):
        assert {it: await labels(path, it) for it in found} == found, path
        for wanted, cause in {"price > ten": "no number", "ok = yes": "neither true"}.items():
            assert cause in await agent.refused("variables", path=path, filter=wanted)
    assert await labels("records", "third = 1/3") == "0"
    assert await labels("frame", "at = 2024-07-01") == "1"
    assert await labels("lazy", "level > lo") == "02"


DJANGO = """
    import django, dataclasses
    from django.conf import settings
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
    settings.configure(DEBUG=True, DATABASES={"default": database})
    django.setup()
    from django.db import connection, models
    class Book(models.Model):
        class Meta: app_label = "shop"
    with connection.schema_editor() as editor: editor.create_model(Book)
    held = dataclasses.make_dataclass("Page", ["books"])(Book.objects.all())
    queries = lambda: len(connection.queries)
    before = queries()
    breakpoint()
"""
SQLALCHEMY = """
    import sqlalchemy as sa
    from sqlalchemy import orm
    class Base(orm.DeclarativeBase): pass
    class Book(Base):
        __tablename__, id = "book", sa.Column(sa.Integer, primary_key=True)
        shelf = sa.Column(sa.ForeignKey("shelf.id"))
    class Shelf(Base):
        __tablename__, id = "shelf", sa.Column(sa.Integer, primary_key=True)
        books = orm.relationship(Book)
        def __repr__(self): return f"Shelf({self.books})"
    engine, sent = sa.create_engine("sqlite://"), []
    sa.event.listen(engine, "before_cursor_execute", lambda *given: sent.append(1))
    Base.metadata.create_all(engine)
    session, held = orm.Session(engine), Shelf()
    session.add(held)
    session.commit()
    queries = lambda: len(sent)
    before = queries()
    breakpoint()
"""


@pytest.mark.parametrize("source", [DJANGO, SQLALCHEMY], ids=["django", "sqlalchemy"])
async def test_looking_sends_no_query(run, agent, source):
    assert "would query the database" in await run(source)
    await agent("variables", path="held")
    assert await agent.value("queries() - before") == "0"
    assert "[]" in await agent.value("held.books")
    assert await agent.value("queries() > before") == "True"


def test_text_is_laid_out_by_its_brackets():
    text = "{'a': [1, 2], 'b, (': Point(x=10000, y=20000)}"
    assert (
        pretty(text, 28) == "{\n  'a': [1, 2],\n  'b, (': Point(\n    x=10000,\n    y=20000\n  )\n}"
    )
    assert pretty("[" * 50, 10) == "[" * 50
    laid_out = pretty_json('{"price":1.10,"tags":["a, b: c","a rather longer tag"],"price":2}')
    assert laid_out.splitlines()[1:4] == ['  "price": 1.10,', '  "tags": [', '    "a, b: c",']


async def test_a_column_that_no_path_reaches_is_not_called_missing(project, agent):
    project.write("app.py", "import pandas\ndf = pandas.DataFrame({'g': [1, 2]})\ndone = True")
    given = {"python": python_with_applications(), "breakpoints": ["app.py:3"]}
    await agent("launch", program="app.py", **given)
    refusal = await agent.refused("variables", path='df["g"]')
    assert "has no" not in refusal and 'evaluate df["g"]' in refusal
