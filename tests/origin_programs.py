"""Random programs that only move values about, so that each value can carry its own origin.

`NEW` stands for a fresh value. In one version of a program it becomes the number of its own line,
so the program itself tells where each value came from. In the other, every `NEW` becomes the same
number. No branch depends on a value, so both versions take the same way.
"""

import random
import sys
import textwrap

PRELUDE = """\
import asyncio, collections, copy, dataclasses, heapq, itertools, threading
LEVEL = NEW
class Config:
    size = NEW
class Box:
    shared = NEW
    def __init__(self, x):
        self.x = x
        self.__hidden = NEW
    @property
    def hidden(self):
        return self.__hidden
    @hidden.setter
    def hidden(self, value):
        self.__hidden = value
    def __add__(self, other):
        return other
    def __radd__(self, other):
        return self.x
    def __getitem__(self, key):
        return key
    def __call__(self, first, second):
        return second
    def __enter__(self):
        return self.x
    def __exit__(self, *_):
        pass
    def swap(self, value):
        old, self.x = self.x, value
        return old
class Slim:
    __slots__ = ("x",)
@dataclasses.dataclass
class Point:
    x: int
    y: int = NEW
Pair = collections.namedtuple("Pair", "left right")
def same(value):
    return value
def second(first, other=NEW, *more, last=None):
    return other
def relay(*args, **kwargs):
    return second(*args, **kwargs)
def deep(count, value):
    return deep(count - 1, value) if count else value
def set_level(value):
    global LEVEL
    LEVEL = value
def put(holder, key, value):
    holder[key] = value
def cell(value):
    def get():
        return value
    def set_(new):
        nonlocal value
        value = new
    return get, set_
def both(one, other):
    yield one
    yield other
def through(one, other):
    yield from both(one, other)
    yield from [other, one]
def echo():
    got = yield
    yield got
def sent(value):
    generator = echo()
    next(generator)
    return generator.send(value)
def caught(one, other):
    try:
        raise KeyError(one, other)
    except KeyError as error:
        return error.args[1]
def in_thread(value):
    result = {}
    def work():
        result["value"] = value
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    return result["value"]
async def later(value, turns):
    for _ in range(turns):
        await asyncio.sleep(0)
    return value
async def gathered(one, other):
    slow, quick = await asyncio.gather(later(one, 2), later(other, 0))
    return slow
async def as_task(one, other):
    tasks = [asyncio.create_task(later(each, 1)) for each in (one, other)]
    await tasks[0]
    return await tasks[1]
def main():
    a = NEW
    b = NEW
    c = NEW
    i, yes, no, key = 1, True, False, "k"
    items = alias = [a, b, c]
    long = [NEW] * 300
    table = {"k": a, "j": b, (1, 2): c}
    nested = {"in": {"rows": [[a, b], [c, a]]}}
    groups = collections.defaultdict(list, red=[b])
    queue = collections.deque([a, b, c], maxlen=3)
    ordered = collections.OrderedDict(p=a, q=b)
    heap, turn = [(5, a), (9, b)], itertools.count(10)
    box, other_box, slim, point, pair = Box(a), Box(b), Slim(), Point(c), Pair(a, c)
    slim.x = b
    get, set_ = cell(a)
    get_other, set_other = cell(b)
"""
PLACES = [
    *("a", "b", "c", "items[0]", "items[1]", "alias[2]", "long[0]", "long[151]", "long[299]"),
    *("table['k']", "table['j']", "table[(1, 2)]", "nested['in']['rows'][1][0]", "queue[1]"),
    *("groups['red'][0]", "ordered['p']", "box.x", "other_box.x", "slim.x", "point.x", "point.y"),
    *("LEVEL", "Config.size"),
]
"""What can be read, written and asked about. Their containers are never replaced."""
EXPRESSIONS = [
    *("items[-1]", "items[i]", "long[i * 150 + 1]", "table[key]", "table.get('j')", "pair.left"),
    *("pair[1]", "box.hidden", "box.shared", "getattr(box, 'x')", "get()", "get_other()"),
    *("second(0)", "groups['red'][-1]", "heap[0][1]", "items[1:][1]", "items.copy()[0]"),
    *("(items + long)[154]", "list(queue)[2]", "tuple(reversed(items))[0]", "dict(table)['j']"),
    *("list(table.values())[1]", "list(ordered.items())[0][1]", "copy.copy(point).x"),
    *("copy.deepcopy(nested)['in']['rows'][0][1]", "[x for x in items][1]", "(lambda: b)()"),
    *(
        "{n: x for n, x in enumerate(items)}[2]",
        "list(zip(items, queue))[1][1]",
        "[*items, *queue][4]",
    ),
    *("sorted(items, key=lambda _: 0)[1]", "list(x for x in queue)[1]", "{**table}['k']"),
    *("dataclasses.replace(point, x=0).y", "pair._replace(left=0).right", "next(iter(items))"),
    *(
        "list(filter(lambda _: yes, items))[1]",
        "list(map(same, items))[2]",
        "list(itertools.chain(items, queue))[3]",
        "(items * 2)[4]",
    ),
    *(
        "[x for row in nested['in']['rows'] for x in row][2]",
        "Point(0).y",
        "sorted(ordered.items())[0][1]",
    ),
]
COMBINATIONS = [
    *("same({e})", "second({e}, {e})", "relay({e}, {e})", "relay({e}, other={e})", "deep(3, {e})"),
    *("second(*[{e}, {e}])", "second(0, **dict(other={e}))", "({e} if yes else {e})"),
    *("({e} if no else {e})", "({e} or {e})", "({e} and {e})", "[{e}, {e}][i]", "({e}, {e})[0]"),
    *("dict(x={e}, y={e})['y']", "table.get('none', {e})", "(box + {e})", "({e} + other_box)"),
    *("box[{e}]", "box({e}, {e})", "Box({e}).x", "Point({e}, {e}).y", "Point(y={e}, x={e}).x"),
    *("Pair({e}, {e}).right", "next(both({e}, {e}))", "list(through({e}, {e}))[3]", "sent({e})"),
    *("(lambda p, q: q)({e}, {e})", "caught({e}, {e})", "in_thread({e})", "(w := {e})"),
    *("asyncio.run(gathered({e}, {e}))", "asyncio.run(as_task({e}, {e}))", "box.swap({e})"),
    *("sorted([(2, {e}), (1, {e})])[0][1]", "dict(zip('xy', [{e}, {e}]))['y']"),
    "min([(2, {e}), (1, {e})])[1]",
]
SIMPLE = [
    *["{p} = NEW"] * 12,
    *["{p} = {e}"] * 6,
    *(
        "{p}, {p} = {e}, {e}",
        "{p} = {p} = {e}",
        "{p}, (_, {p}) = {e}, [{e}, {e}]",
        "{n}, *_ = items",
    ),
    *("*_, {n} = queue", "_, *rest = items\n{n} = rest[1]", "{n}, {n} = both({e}, {e})"),
    *("items[i + 1] = {e}", "alias[-1] = {e}", "put(table, key, {e})", "put(long, 151, {e})"),
    *(
        "items.append({e})\n{n} = items.pop(0)",
        "items.insert(1, {e})\ndel alias[3]",
        "items.reverse()",
    ),
    *("items.extend(both({e}, {e}))\ndel items[:2]", "items += [{e}]\nitems.pop(i)"),
    *("items[:2] = [{e}, {e}]", "items.sort(key=lambda _: 0)", "long.insert(0, {e})\nlong.pop()"),
    *("table.update(k={e})", "table.update([('j', {e})])", "table.setdefault('k', {e})"),
    *("{n} = table.pop('j')\ntable.setdefault('j', {n})", "groups['red'].insert(0, {e})"),
    *(
        "groups[next(turn)].append({e})",
        "queue.append({e})",
        "queue.appendleft({e})",
        "queue.rotate()",
    ),
    *("ordered.move_to_end('p')", "heapq.heappush(heap, (-next(turn), {e}))"),
    *("heapq.heappush(heap, (next(turn), {e}))\n_, {n} = heapq.heappop(heap)", "box.hidden = {e}"),
    *(
        "setattr(box, 'x', {e})",
        "Box.shared = {e}",
        "set_({e})",
        "set_other({e})",
        "set_level({e})",
    ),
    *("pair = Pair({e}, {e})", "get, set_ = cell({e})", "assert ({n} := {e})"),
    *("with box as {n}:\n    pass", "try:\n    items[9] = {e}\nexcept IndexError:\n    pass"),
    "class Local:\n    size = {p}\n{n} = Local.size",
]
COMPOUND = [
    "if {flag}:\n{block}\nelse:\n{block}",
    "for {n} in list(items):\n{block}",
    "for _, {n} in enumerate([{e}, {e}]):\n{block}",
    "for {n}, {n} in zip(list(queue), [{e}, {e}]):\n{block}",
    "for _, {n} in dict(ordered).items():\n{block}",
    "for {n} in through({e}, {e}):\n{block}",
    "try:\n{block}\n    raise ValueError\nexcept ValueError:\n{block}",
]


class _Writer:
    """`format_map` asks it anew for each field."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.results = []
        self.blocks = self.operands = 0

    def __getitem__(self, field):
        if field == "e":
            return self.expression()
        if field == "block":
            return self.block(2)
        choices = {"n": "abc", "p": [it for it in PLACES if it != "LEVEL"], "flag": ("yes", "no")}
        return self.random.choice(choices[field])

    def expression(self):
        forms = self.random.choice([PLACES, EXPRESSIONS, *[COMBINATIONS] * (2 - self.operands)])
        self.operands += 1
        form = self.random.choice(forms)
        text = form.format_map(self) if forms is COMBINATIONS else form
        self.operands -= 1
        return text

    def block(self, count):
        self.blocks += 1
        lines = []
        for _ in range(count):
            forms = SIMPLE + (COMPOUND * 2 if self.blocks < 3 else [])
            lines.append(self.random.choice(forms).format_map(self))
            if self.blocks == 1:
                self.results.append(f"r{len(self.results)}")
                lines.append(f"{self.results[-1]} = {self.expression()}")
        self.blocks -= 1
        return textwrap.indent("\n".join(lines), "    ")


class Program:
    def __init__(self, seed, statements=40):
        writer = _Writer(seed)
        self._text = f"{PRELUDE}{writer.block(statements)}\n    pass  # ask\nmain()\n"
        self.paths = [*PLACES, *writer.results]

    def source(self, *, are_equal):
        lines = enumerate(self._text.split("\n"), 1)
        return "\n".join(line.replace("NEW", "7" if are_equal else str(n)) for n, line in lines)

    def true_values(self):
        """Runs it alone. Returns the values that each path has had, as seen at every line."""
        values, frames = {path: [] for path in self.paths}, []
        codes = {path: compile(path, "path", "eval") for path in self.paths}
        last = len(PRELUDE.split("\n"))

        def look(frame, *_):
            if frame.f_code.co_filename != "generated":
                return None
            if frame.f_code.co_name == "main" and not frames and frame.f_lineno >= last:
                frames.append(frame)
            for main in frames:
                own = dict(main.f_locals)
                for path, seen in values.items():
                    try:
                        value = eval(codes[path], main.f_globals, own)
                    except (NameError, LookupError):
                        continue  # It is not set yet, or its list is being sorted.
                    seen += [value] if seen[-1:] != [value] else []
            return look

        earlier = sys.gettrace()
        sys.settrace(look)
        try:
            exec(compile(self.source(are_equal=False), "generated", "exec"), {"__name__": __name__})
        finally:
            sys.settrace(earlier)
        return values
