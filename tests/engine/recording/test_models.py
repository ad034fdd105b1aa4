"""`why` across the constructors of pydantic and attrs."""

import re

from effect_checks import record, steady

PYDANTIC = """
    from typing import List
    from pydantic import BaseModel, Field
    class Line(BaseModel):
        count: int
        rate: float = 0.2
    class Order(BaseModel):
        lines: List[Line] = []
        name: str = Field("nobody", alias="userName")
        tags: list = Field(default_factory=list)
    count = 1 + 2
    text = "4" + "2"
    line = Line(count=count)
    same = Line(count=count, rate=0.2)
    converted = Line(count=text)
    data = {"count": count, "rtae": 0.5}
    spread = Line(**data)
    parsed = Line.model_validate(data)
    order = Order(userName=text, lines=[data])
    empty = Order()
    copied = line.model_copy(update={"count": text})
    print()  # ask
"""
ATTRS = """
    import attr, attrs
    @attrs.define
    class Line:
        count: int = attrs.field(converter=int)
        rate: float = 0.2
        _note: str = ""
        tags: list = attrs.Factory(list)
    @attr.s(frozen=True)
    class Old:
        count = attr.ib(default=1)
    count = 1 + 2
    text = "4" + "2"
    line = Line(count, note=text)
    same = Line(count=count, rate=0.2)
    converted = Line(text)
    evolved = attrs.evolve(line, rate=text)
    old = Old(count)
    print()  # ask
"""


async def trail_of(service, path):
    """Returns the names that the rows of `why` assign to, and "default" where a row says so."""
    reply = await service.agent("why", path=path)
    assert not re.search("unknown|not recorded|part of", reply), reply
    rows = filter(None, (re.search(r" at app.py:\d+ · (\w+)", it) for it in steady(reply)))
    return " ".join(row[1] + " default" * ("takes its default" in row.string) for row in rows)


async def test_why_crosses_pydantic(service):
    is_first = service.version == "3.8"
    old = PYDANTIC.replace("model_validate", "parse_obj").replace("model_copy", "copy")
    await record(service, old if is_first else PYDANTIC)
    expected = {
        "line.count": "line count",
        "line.rate": "line default rate",
        "same.rate": "same",
        "converted.count": "converted text",
        "spread.count": "spread data count",
        "spread.rate": "spread default rate",
        "parsed.count": "parsed data count",
        "parsed.rate": "parsed default rate",
        "order.name": "order text",
        "order.tags": "order default",
        "order.lines[0].count": "order data count",
        "order.lines[0].rate": "order default rate",
        "empty.name": "empty default name",
        "copied.count": "copied text",
        "copied.rate": "copied line default rate",
    }
    assert {path: await trail_of(service, path) for path in expected} == expected
    assert "(inferred)" in await service.agent("why", path="order.name")


async def test_why_crosses_attrs(service):
    await record(service, ATTRS)
    expected = {
        "line.count": "line count",
        "line.rate": "line default rate",
        "line._note": "line text",
        "line.tags": "line default",
        "same.rate": "same",
        "same._note": "same default _note",
        "converted.count": "converted text",
        "evolved.rate": "evolved text",
        "evolved.count": "evolved line count",
        "old.count": "old count",
    }
    assert {path: await trail_of(service, path) for path in expected} == expected
