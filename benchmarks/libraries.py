"""What recording costs a data pipeline and a web service, beside the prints that it replaces."""

import http.client
import math
import os
import socket
import statistics
import subprocess
import time
from pathlib import Path

from harness import TOOLS, judge, ms, table
from recording import TWIN, recorded, seconds_of

PYTHON = str(TOOLS / "applications/bin/python")
_ROUNDS, _REQUESTS, _WARM_UP = 5, 400, 50

_DATA = """\
import sys, time
import numpy as np, {library} as lib
count, rng = 1_000_000, np.random.default_rng(1)
columns = {{
    "customer": rng.integers(0, 50_000, count),
    "currency": rng.choice(["USD", "EUR", "GBP", "eur"], count).tolist(),
    "amount": rng.random(count) * 100,
    "quantity": rng.integers(1, 9, count),
}}
regions = {{"customer": np.arange(50_000), "region": rng.choice(list("nesw"), 50_000).tolist()}}
rates = {{"USD": 1.0, "EUR": 1.1, "GBP": 1.3}}
began = time.perf_counter()
df, customers = lib.DataFrame(columns), lib.DataFrame(regions)
{steps}
with open("took", "w") as file:
    file.write(str(time.perf_counter() - began))
"""
_STEPS = {
    "pandas": [
        'df = df.merge(customers, on="customer")',
        'df["rate"] = df["currency"].map(rates)',
        'df["usd"] = df["amount"] * df["rate"] * df["quantity"]',
        'df.loc[df["usd"] > 900, "usd"] = 900',
        'df = df[df["quantity"] > 1]',
        'df = df.dropna().sort_values("usd")',
        'df = df.groupby(["region", "currency"])["usd"].sum().reset_index()',
    ],
    "polars": [
        'df = df.join(customers, on="customer")',
        'df = df.with_columns(rate=lib.col("currency").replace_strict(rates, default=None))',
        'df = df.with_columns(usd=df["amount"] * df["rate"] * df["quantity"])',
        'df = df.with_columns(lib.col("usd").clip(upper_bound=900))',
        'df = df.filter(lib.col("quantity") > 1)',
        'df = df.drop_nulls().sort("usd")',
        'df = df.group_by("region", "currency").agg(lib.col("usd").sum())',
    ],
}
_SERVICE = """\
import sys
import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from sqlalchemy import ForeignKey, create_engine, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship
class Base(DeclarativeBase):
    pass
class Customer(Base):
    __tablename__ = "customer"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
class Order(Base):
    __tablename__ = "orders"
    id: Mapped[int] = mapped_column(primary_key=True)
    cents: Mapped[int]
    customer_id: Mapped[int] = mapped_column(ForeignKey("customer.id"))
    customer: Mapped[Customer] = relationship()
class Line(BaseModel):
    customer: str
    euros: float
engine = create_engine("sqlite:///shop.db", echo=bool(sys.argv[2:]))
Base.metadata.drop_all(engine)
Base.metadata.create_all(engine)
with Session(engine) as session:
    customers = [Customer(name=f"customer {n}") for n in range(3)]
    session.add_all(Order(cents=n, customer=customers[n % 3]) for n in range(200))
    session.commit()
app = FastAPI()
@app.get("/orders")
def orders(least: int) -> list[Line]:
    with Session(engine) as session:
        found = session.scalars(select(Order).where(Order.cents >= least).limit(10))
        return [Line(customer=order.customer.name, euros=order.cents / 100) for order in found]
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
"""


async def pipeline():
    """The time from making the frames to the result, without the imports."""
    rows = []
    for library, steps in _STEPS.items():
        printing = [f"{step}; print(df.shape, df.head())" for step in steps]
        for name, lines in (("plain.py", steps), ("printing.py", printing)):
            Path(name).write_text(_DATA.format(library=library, steps="\n".join(lines)))
        runs = {
            "bare": ([PYTHON, "plain.py"], None),
            "recorded": ([*recorded(PYTHON, "run.rec"), "plain.py"], None),
            "twin": ([*recorded(PYTHON, "run.rec"), "plain.py"], TWIN),
            "printing": ([PYTHON, "printing.py"], None),
        }
        best = dict.fromkeys(runs, math.inf)
        for name, (command, variables) in [*runs.items()] * _ROUNDS:
            Path("took").unlink(missing_ok=True)
            seconds_of(*command, variables=variables)
            best[name] = min(best[name], float(Path("took").read_text()))
        bare, *others = best.values()
        rows.append([library, ms(bare), *(f"{each / bare:.2f}×" for each in others)])
        target = f"a {library} pipeline on a million rows runs at most 1.5 times as long"
        judge(target, best["recorded"] <= 1.5 * bare)
    table(["", "alone", "recorded", "with probes in Python", "a print after each step"], *rows)


async def service():
    """The median time of a request over a kept connection, which makes four queries."""
    Path("service.py").write_text(_SERVICE)
    runs = {
        "bare": ([PYTHON], [], {}),
        "recorded": (recorded(PYTHON, "run.rec"), [], {}),
        "twin": (recorded(PYTHON, "run.rec"), [], TWIN),
        "echo": ([PYTHON], ["echo"], {}),
    }
    best = dict.fromkeys(runs, math.inf)
    for name, run in [*runs.items()] * _ROUNDS:
        best[name] = min(best[name], _median_request(*run))
    bare, *others = best.values()
    table(
        ["", "alone", "recorded", "with probes in Python", "SQLAlchemy's echo=True"],
        ["a request", f"{bare * 1000:.2f} ms", *(f"{each / bare:.2f}×" for each in others)],
    )
    judge("a service's request takes at most 1.3 times as long", best["recorded"] <= 1.3 * bare)


def _median_request(start, arguments, variables):
    with socket.socket() as finder:
        finder.bind(("127.0.0.1", 0))
        port = finder.getsockname()[1]
    command = [*start, "service.py", str(port), *arguments]
    with subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.DEVNULL) as server:
        try:
            return statistics.median(_times_of_requests(port, server)[_WARM_UP:])
        finally:
            server.terminate()


def _times_of_requests(port, server):
    connection, times = http.client.HTTPConnection("127.0.0.1", port), []
    while connection.sock is None:
        assert server.poll() is None, "The service has ended."
        try:
            connection.connect()
        except ConnectionRefusedError:
            time.sleep(0.1)
    for n in range(_WARM_UP + _REQUESTS):
        began = time.perf_counter()
        connection.request("GET", f"/orders?least={n % 100}")
        with connection.getresponse() as response:
            assert response.status == 200 and response.read()
        times.append(time.perf_counter() - began)
    connection.close()
    return times
