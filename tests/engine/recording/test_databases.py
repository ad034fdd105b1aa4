"""Queries on real servers: their effects, their place in `why`, and their credentials."""

import re

import database_servers
import pytest
from database_servers import PASSWORD
from effect_checks import (
    all_effects,
    by_mark,
    check_harmless,
    mark_of,
    outside_of,
    record,
    saved_bytes,
    steady,
    twin_if_thorough,
)

SETTINGS = f"""
    import os, traceback, urllib.parse
    FOLDER, WORDS = os.environ["SOCKET_FOLDER"], {PASSWORD!r}
    QUOTED = urllib.parse.quote(WORDS, safe="")
    URL = f"postgresql://shop:{{QUOTED}}@/postgres?host={{FOLDER}}"
    KEYWORDS = dict(host=FOLDER, user="shop", password=WORDS, database="postgres")
    LINE = f"host={{FOLDER}} user=shop password = '{{WORDS}}' dbname=postgres"
    def report(): print(traceback.format_exc().expandtabs())
"""


@pytest.fixture(scope="session")
def postgresql_server():
    with database_servers.postgresql() as server:
        yield server


@pytest.fixture(scope="session")
def mysql_server():
    with database_servers.mysql() as server:
        yield server


def using(server, project, monkeypatch):
    """Returns a function that gives what the server has logged during this test."""
    project.write("login.py", SETTINGS)
    monkeypatch.setenv("SOCKET_FOLDER", str(server.folder))
    start = server.log.stat().st_size
    return lambda: server.log.read_bytes()[start:].decode()


@pytest.fixture
def postgresql(postgresql_server, project, monkeypatch):
    return using(postgresql_server, project, monkeypatch)


@pytest.fixture
def mysql(mysql_server, project, monkeypatch):
    return using(mysql_server, project, monkeypatch)


PSYCOPG = """
    import asyncio, psycopg
    from psycopg import sql
    from login import URL, LINE, report
    class Loud(int): pass
    class Dumper(psycopg.adapt.Dumper):
        def dump(self, value): return print("dumped") or b"2"
    db = psycopg.connect(LINE, autocommit=True)
    db.adapters.register_dumper(Loud, Dumper)
    db.execute("create temp table t (n int)")  # create
    cursor = db.cursor()
    cursor.executemany("insert into t values (%s)", [(1,), (2,), (3,)])  # many
    least = 1 + 1
    cursor.execute("select n from t where n >= %(n)s", params={"n": least})  # select
    first = cursor.fetchone()[0]
    pieces = sql.Identifier("t"), sql.Literal(Loud(2)), sql.Placeholder()
    cursor.execute(sql.SQL("update {} set n = {} where n = {}").format(*pieces), [3])  # composed
    with db.transaction(), db.cursor("far") as far:
        far.execute("select n + 10 from t")  # far
        for (distant,) in far: pass
    for (streamed,) in cursor.stream("select n + 20 from t"):  # stream
        pass
    try:
        db.execute("select missing from t")  # fails
    except psycopg.Error:
        report()
    try:
        psycopg.connect(LINE, port=1)
    except psycopg.Error:
        report()
    async def main():
        async with await psycopg.AsyncConnection.connect(URL) as db:
            cursor = await db.execute("select generate_series(1, %s::int)", [4])  # async
            return await cursor.fetchall()
    found = asyncio.run(main())
    print(first, distant, streamed, found)  # ask
"""
PSYCOPG2 = """
    import psycopg2, psycopg2.extras
    from psycopg2 import sql
    from login import URL, report
    db = psycopg2.connect(URL)
    cursor = db.cursor(cursor_factory=psycopg2.extras.RealDictCursor)
    cursor.execute("create temp table t (n int)")  # create
    cursor.executemany("insert into t values (%s)", [(1,), (2,), (3,)])  # many
    psycopg2.extras.execute_values(cursor, "insert into t values %s", [(4,), (5,)])  # values
    least = 1 + 1
    cursor.execute("select n from t where n >= %(n)s", vars={"n": least})  # select
    first = cursor.fetchone()["n"]
    pieces = sql.Identifier("t"), sql.Literal(2), sql.Placeholder()
    cursor.execute(sql.SQL("update {} set n = {} where n = {}").format(*pieces), [3])  # composed
    far = db.cursor("far")
    far.execute("select n + 10 from t")  # far
    for (distant,) in far: pass
    try:
        db.cursor().execute("select missing from t")  # fails
    except psycopg2.Error:
        report()
    try:
        psycopg2.connect(URL, port=1)
    except psycopg2.Error:
        report()
    print(first, distant)  # ask
"""
ASYNCPG = """
    import asyncio, asyncpg
    from login import URL, KEYWORDS, report
    async def count(pool, up_to):
        return await pool.fetch("select generate_series(1, $1::int)", up_to)  # pool
    async def main():
        db = await asyncpg.connect(**KEYWORDS)
        await db.execute("create temp table t (n int)")  # create
        await db.executemany("insert into t values ($1)", [(1,), (2,), (3,)])  # many
        least = 1 + 1
        first = (await db.fetch("select n from t where n >= $1", least))[0]["n"]  # select
        await db.execute("update t set n = 2 where n = $1", 3)  # update
        prepared = await db.prepare("select n from t where n = $1")
        twos = await prepared.fetch(2)  # prepared
        await prepared.fetchrow(9)  # none
        async with db.transaction():  # transaction
            async for (distant,) in db.cursor("select n + 10 from t"):  # far
                pass
        try:
            await db.fetchval("select missing from t")  # fails
        except asyncpg.PostgresError:
            report()
        try:
            await asyncpg.connect(**KEYWORDS, port=1)
        except OSError:
            report()
        async with asyncpg.create_pool(URL, min_size=2, max_size=2) as pool:
            four, five = await asyncio.gather(count(pool, 4), count(pool, 5))
        await db.close()
        print(first, distant, twos, four, five)  # ask
    asyncio.run(main())
"""
PYMYSQL = """
    import pymysql
    from login import FOLDER, WORDS, report
    settings = dict(user="shop", password=WORDS, database="shop")
    db = pymysql.connect(unix_socket=f"{FOLDER}/mysql.sock", **settings)
    cursor = db.cursor(pymysql.cursors.DictCursor)
    cursor.execute("create temporary table t (n int)")  # create
    cursor.executemany("insert into t values (%s)", [(1,), (2,), (3,)])  # many
    least = 1 + 1
    cursor.execute("select n from t where n >= %(n)s", args={"n": least})  # select
    first = cursor.fetchone()["n"]
    far = db.cursor(pymysql.cursors.SSCursor)
    far.execute("select n + 10 from t")  # far
    for (distant,) in far: pass
    try:
        cursor.execute("select missing from t")  # fails
    except pymysql.Error:
        report()
    try:
        pymysql.connect(unix_socket=f"{FOLDER}/none.sock", **settings)
    except pymysql.Error:
        report()
    print(first, distant)  # ask
"""
MODELS = """
    from sqlalchemy import Column, ForeignKey, Integer, String
    from sqlalchemy.orm import declarative_base, relationship
    Base = declarative_base()
    class Customer(Base):
        __tablename__ = "customer"
        id = Column(Integer, primary_key=True)
        name = Column(String(20))
    class Sale(Base):
        __tablename__ = "sale"
        id = Column(Integer, primary_key=True)
        customer_id = Column(ForeignKey("customer.id"))
        customer = relationship(Customer)
    def fill(db):
        Base.metadata.drop_all(db)
        Base.metadata.create_all(db)
        numbers = range(1, 81)
        db.execute(Customer.__table__.insert(), [dict(id=n, name=f"c{n}") for n in numbers])
        db.execute(Sale.__table__.insert(), [dict(id=n, customer_id=n) for n in numbers])
"""
ALCHEMY = """
    from sqlalchemy import create_engine, select
    from sqlalchemy.orm import Session
    from login import URL
    from models import Customer, Sale, fill
    engine = create_engine(URL.replace("postgresql", "postgresql+psycopg2"))
    with engine.begin() as db:
        fill(db)
    engine = create_engine(engine.url)
    with Session(engine) as session:
        least = 1 - 1
        sales = session.scalars(select(Sale).where(Sale.id > least).order_by(Sale.id)).all()  # all
        for sale in sales:
            name = sale.customer.name  # lazy
        again = sales[4].customer
        other = sales[4].customer.name
        number = sales[4].customer_id
        session.commit()
        fresh = sale.customer_id  # expired
        print(name, other, number, fresh)  # ask
"""
ASYNC_ALCHEMY = """
    import asyncio
    from sqlalchemy import select, text
    from sqlalchemy.exc import DBAPIError
    from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
    from login import URL, report
    from models import Customer, Sale, fill
    def names_of(_, sales):
        return [sale.customer.name for sale in sales]  # lazy
    async def main():
        engine = create_async_engine(URL.replace("postgresql", "postgresql+asyncpg"))
        async with engine.begin() as db:
            await db.run_sync(fill)
        async with AsyncSession(engine) as session:
            least = 1 - 1
            result = await session.execute(select(Sale).where(Sale.id > least))  # all
            sales = result.scalars().all()
            number = sales[4].customer_id
            name = (await session.run_sync(names_of, sales))[-1]
            try:
                await session.execute(text("select missing from sale"))  # fails
            except DBAPIError:
                report()
        await engine.dispose()
        print(name, number)  # ask
    asyncio.run(main())
"""
DJANGO = """
    import asyncio, django
    from asgiref.sync import sync_to_async
    from django.conf import settings
    from django.db import connection, models
    from login import FOLDER, WORDS
    database = dict(NAME="postgres", USER="shop", PASSWORD=WORDS, HOST=FOLDER)
    database["ENGINE"] = "django.db.backends.postgresql"
    settings.configure(DATABASES={"default": database})
    django.setup()
    class Customer(models.Model):
        name = models.CharField(max_length=20)
        class Meta: app_label = "shop"
    class Sale(models.Model):
        customer = models.ForeignKey(Customer, models.CASCADE)
        class Meta: app_label = "shop"
    with connection.schema_editor() as editor:
        editor.execute("drop table if exists shop_sale, shop_customer")
        editor.create_model(Customer)
        editor.create_model(Sale)
    Customer.objects.bulk_create([Customer(id=n, name=f"c{n}") for n in range(1, 81)])
    Sale.objects.bulk_create([Sale(id=n, customer_id=n) for n in range(1, 81)])
    least = 1 - 1
    sales = Sale.objects.filter(id__gt=least).order_by("id")
    for sale in sales:  # all
        name = sale.customer.name  # lazy
    again = sales[4].customer
    other = sales[4].customer.name
    number = sale.customer_id
    async def main():
        return await sync_to_async(Customer.objects.get)(id=least + 7)  # async
    fresh = asyncio.run(main()).name
    names = [each.name for each in Customer.objects.filter(id=least + 9)]
    print(name, other, number, fresh)  # ask
"""
TEMPLATES = """
    import psycopg
    from login import URL
    name, least = "n", 2
    limit = t"limit {least + 1:l}"
    db = psycopg.connect(URL)
    db.execute(t"select {name:i} from generate_series(1, 9) n where n > {least} {limit:q}")  # one
    with db.cursor().copy("copy (select 1) to stdout") as copy:  # copy
        print(list(copy.rows()))
    print()  # ask
"""
STAND_INS = """
    import asyncio, copy, inspect, pickle, warnings
    from unittest import mock
    import asyncpg, flask, httpx, psycopg, psycopg2.extensions, pymysql, requests, urllib.request
    import django.core.handlers.base, starlette.applications, wsgiref.handlers
    warnings.simplefilter("always")
    watched = [
        (psycopg.Cursor, "execute"), (psycopg.AsyncCursor, "execute"), (psycopg.Cursor, "stream"),
        (psycopg.conninfo, "make_conninfo"), (psycopg2, "connect"), (asyncpg.Connection, "fetch"),
        (pymysql.cursors.Cursor, "execute"), (pymysql.connections.Connection, "__init__"),
        (requests.Session, "send"), (httpx.Client, "send"), (httpx.AsyncClient, "send"),
        (urllib.request.AbstractHTTPHandler, "do_open"), (wsgiref.handlers.BaseHandler, "run"),
        (flask.Flask, "wsgi_app"), (django.core.handlers.base.BaseHandler, "get_response_async"),
        (starlette.applications.Starlette, "__call__"),
    ]
    for owner, name in watched:
        function = getattr(owner, name)
        print(function.__module__, function.__qualname__, function.__name__, bool(function.__doc__))
        print(list(inspect.signature(function).parameters), inspect.isfunction(function))
        print(inspect.iscoroutinefunction(function), inspect.isgeneratorfunction(function))
        print(inspect.getsourcelines(function)[1], inspect.getfullargspec(function)[:3])
        print(pickle.loads(pickle.dumps(function)) is function, copy.deepcopy(function) is function)
        with mock.patch.object(owner, name, autospec=True) as fake:
            print(list(inspect.signature(fake).parameters), type(fake).__name__)
        print(getattr(owner, name) is function)
    method = psycopg2.extensions.cursor.execute
    print(method, pickle.loads(pickle.dumps(method)) is method)
    with mock.patch("requests.Session.send", autospec=True) as send:
        requests.get("http://127.0.0.1/")
        print([type(each).__name__ for each in send.call_args[0]])
    fake = mock.create_autospec(httpx.AsyncClient, instance=True)
    print(type(asyncio.run(fake.send(None))).__name__)
    pending = httpx.AsyncClient().send(None)
    print(inspect.iscoroutine(pending), asyncio.iscoroutine(pending))
    del pending
    async def main():
        async def slow(request):
            await asyncio.sleep(9)
        client = httpx.AsyncClient(transport=httpx.MockTransport(slow))
        task = asyncio.create_task(client.send(httpx.Request("GET", "http://127.0.0.1/")))
        await asyncio.sleep(0)
        task.cancel()
        print([type(each) for each in await asyncio.gather(task, return_exceptions=True)])
    asyncio.run(main())
    print()  # ask
"""
SELECTED = "select n from t where n >= %(n)s"
NO_COLUMN = 'column "missing" does not exist'
FROM_LEAST = ["made from least = 2"]
LAZY = re.compile(r'sql ×80 SELECT .* FROM "?(shop_)?customer.* → 1 row at app\.py:(\d+) …')


async def check_no_password(service):
    """The password is in the program's source, its variables, a URL and a connection string."""
    asked = [
        service.agent("effects"),
        service.agent("evaluate", expression="__import__('login').WORDS"),
        service.agent("evaluate", expression="__import__('login').LINE"),
        service.agent("why", location="login.py:/QUOTED =/"),
        service.agent("why", location="login.py:2"),
    ]
    replies = "\n".join([await each for each in asked])
    assert "Tr0ub" not in replies and "[masked]" in replies
    saved = await saved_bytes(service)
    assert b"Tr0ub" not in saved and b"user=shop password" in saved


def check_server_got(log, service, *marks):
    """The server has logged each of these queries, with other signs for their parameters."""
    effects = [it for it in all_effects(service, "sql") if mark_of(service, it) in marks]
    assert len(effects) >= len(marks)
    for effect in effects:
        pieces = re.split(r"%s|%\(\w+\)s", effect.what)
        assert re.search(r"\S+".join(map(re.escape, pieces)), log()), effect.what


@twin_if_thorough
async def test_psycopg(service, probes, postgresql):
    await record(service, PSYCOPG)
    assert by_mark(service, "sql") == {
        "create": ["create temp table t (n int) →"],
        "many": ["insert into t values (%s) [(1,), (2,), (3,)] → 3 rows"],
        "select": [f"{SELECTED} {{'n': 2}} → 2 rows"],
        "composed": ['update "t" set n = Loud(2) where n = %s [3] → 1 row'],
        "far": ["select n + 10 from t → streamed"],
        "stream": ["select n + 20 from t → streamed"],
        "fails": [f"select missing from t → raised UndefinedColumn({NO_COLUMN!r})"],
        "async": ["select generate_series(1, %s::int) [4] → 4 rows"],
    }
    check_server_got(postgresql, service, "create", "many", "select", "far", "stream", "async")
    assert (await outside_of(service, "first"))[:2] == [
        f"sql {SELECTED} with {{'n': 2}} → 2 rows at app.py:13",
        *FROM_LEAST,
    ]
    for path, query in {"distant": "n + 10", "streamed": "n + 20", "found[1][0]": "gen"}.items():
        [row] = await outside_of(service, path)
        assert row.startswith(f"sql select {query}")
    await check_no_password(service)
    assert (await check_harmless(service)).count("dumped") == 1


@pytest.mark.parametrize("service", ["services"], indirect=True)
async def test_psycopg_with_template_strings_and_copy(service, postgresql):
    await record(service, TEMPLATES)
    assert by_mark(service, "sql") == {
        "one": ['select "n" from generate_series(1, 9) n where n > %s limit 3 [2] → 3 rows'],
        "copy": ["copy (select 1) to stdout → streamed"],
    }
    await service.prints_as_alone()


async def test_psycopg2(service, probes, postgresql):
    await record(service, PSYCOPG2)
    assert by_mark(service, "sql") == {
        "create": ["create temp table t (n int) →"],
        "many": ["insert into t values (%s) [(1,), (2,), (3,)] → 3 rows"],
        "values": ["insert into t values (4),(5) → 2 rows"],
        "select": [f"{SELECTED} {{'n': 2}} → 4 rows"],
        "composed": ['update "t" set n = 2 where n = %s [3] → 1 row'],
        "far": ["select n + 10 from t → streamed"],
        "fails": [f"select missing from t → raised UndefinedColumn({NO_COLUMN!r})"],
    }
    check_server_got(postgresql, service, "create", "many", "values", "select", "composed", "far")
    assert (await outside_of(service, "first"))[1:2] == FROM_LEAST
    assert await outside_of(service, "distant") == [
        "sql select n + 10 from t → streamed at app.py:15"
    ]
    await check_no_password(service)
    await check_harmless(service)


async def test_asyncpg(service, probes, postgresql):
    await record(service, ASYNCPG)
    found = by_mark(service, "sql")
    assert all("RESET ALL" in each for each in found.pop(""))  # A task of the pool's own.
    assert sorted(found.pop("pool")) == [
        f"select generate_series(1, $1::int) ({count},) → {count} rows" for count in (4, 5)
    ]
    assert found == {
        "create": ["create temp table t (n int) →"],
        "many": ["insert into t values ($1) [(1,), (2,), (3,)] →"],
        "select": ["select n from t where n >= $1 (2,) → 2 rows"],
        "update": ["update t set n = 2 where n = $1 (3,) → 1 row"],
        "prepared": ["select n from t where n = $1 (2,) → 2 rows"],
        "none": ["select n from t where n = $1 (9,) → 0 rows"],
        "transaction": ["BEGIN; →"],
        "far": ["select n + 10 from t → streamed", "COMMIT; →"],
        "fails": [f"select missing from t → raised UndefinedColumnError({NO_COLUMN!r})"],
    }
    check_server_got(postgresql, service, "create", "many", "select", "prepared", "far", "pool")
    assert (await outside_of(service, "first"))[1:2] == FROM_LEAST
    assert (await outside_of(service, "five"))[:2] == [
        "sql select generate_series(1, $1::int) with (5,) → 5 rows at app.py:4",
        "made from up_to = 5",
    ]
    await check_no_password(service)
    await check_harmless(service)


@pytest.mark.slow
@twin_if_thorough
async def test_pymysql(service, probes, mysql):
    await record(service, PYMYSQL)
    found = by_mark(service, "sql")
    assert found.pop("fails")[0].endswith("""Error("Unknown column 'missing' in 'field list'")""")
    assert found == {
        "create": ["create temporary table t (n int) → 0 rows"],
        "many": ["insert into t values (1),(2),(3) → 3 rows"],
        "select": [f"{SELECTED} {{'n': 2}} → 2 rows"],
        "far": ["select n + 10 from t → streamed"],
    }
    check_server_got(mysql, service, "create", "many", "select", "far")
    assert (await outside_of(service, "first"))[1:2] == FROM_LEAST
    await check_no_password(service)
    await check_harmless(service)


async def check_orm(service, source, log, *lazy):
    """Each of `lazy` is a path, and the key of the customer that it has come from."""
    service.project.write("models.py", MODELS)
    await record(service, source)
    assert len(re.findall(r'FROM "?(shop_)?customer"?\s+WHERE .*= \S+( LIMIT 21)?\n', log())) >= 80
    [folded] = filter(None, map(LAZY.fullmatch, steady(await service.agent("effects", kind="sql"))))
    assert source.splitlines()[int(folded[2])].endswith("# lazy")
    for path, key in lazy:
        queries = [it for it in await outside_of(service, path) if it.startswith("sql")]
        assert len(queries) == 2 and re.search(rf"\b{key}(,\)|}}) → 1 row", queries[0]), queries
        assert "→ 80 rows" in queries[1]
    query, parameters, _ = await outside_of(service, "number")
    assert "→ 80 rows" in query and parameters == "made from least = 0"
    await check_no_password(service)


LOADED = [("name", 80), ("again", 5), ("other", 5), ("sale.customer", 80)]


@twin_if_thorough
async def test_sqlalchemy(service, probes, postgresql):
    await check_orm(service, ALCHEMY, postgresql, *LOADED, ("fresh", 80))
    await check_harmless(service)


@twin_if_thorough
async def test_async_sqlalchemy(service, probes, postgresql):
    await check_orm(service, ASYNC_ALCHEMY, postgresql, ("name", 80))
    [failure] = by_mark(service, "sql")["fails"]
    assert failure.startswith("select missing from sale → raised UndefinedColumnError")
    await check_harmless(service)


@twin_if_thorough
async def test_django(service, probes, postgresql):
    await check_orm(service, DJANGO, postgresql, *LOADED)
    assert "(7,) → 1 row" in (await outside_of(service, "fresh"))[0]
    assert "(9,) → 1 row" in (await outside_of(service, "names[0]"))[0]
    await check_harmless(service)


async def test_a_watched_function_passes_for_the_original(service, probes):
    await record(service, STAND_INS)
    assert by_mark(service, "http")[""] == ["GET http://127.0.0.1/ → raised CancelledError"]
    assert "was never awaited" in await service.prints_as_alone()


async def test_a_library_that_is_not_understood_is_not_recorded(python, monkeypatch):
    folder = python.project.folder / "site-packages"
    python.project.write("site-packages/pymysql.py", "def connect(): return 'connected'")
    python.project.write("site-packages/httpx/__init__.py", "from ._client import Client")
    clients = "class Client:\n    def send(self, other): return other\nclass AsyncClient: pass"
    python.project.write("site-packages/httpx/_client.py", clients)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    source = (
        "import httpx, pymysql\nprint(pymysql.connect(), httpx.Client().send(1))\nprint()  # ask"
    )
    await record(python, source)
    reply = await python.agent("effects")
    assert "http (not recorded: reading its call raised TypeError)" in reply
    assert "the effects of pymysql are not recorded, since this version is not understood" in reply
    assert await python.prints_as_alone() == "connected 1\n\n"


async def test_a_password_from_before_the_recorded_function_is_masked(service):
    source = """
        import contextlib, os, psycopg
        WORDS = "Outer-77"
        with contextlib.suppress(psycopg.Error):
            psycopg.connect(host=os.getcwd(), password=WORDS)
        def inner():
            held = WORDS, "Shown-1"
            return held  # ask
        inner()
    """
    assert "Outer" not in await service.launch(source, "ask", record=True, record_in=["inner"])
    saved = await saved_bytes(service)
    assert b"Outer-77" not in saved and b"Shown-1" in saved
