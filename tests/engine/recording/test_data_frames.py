"""Arrays and data frames in a recording. The libraries' own answers are the truth."""

import ast
import random
import re
import subprocess

import pytest
from debuggers import python_with

pytestmark = pytest.mark.parametrize("python", ["own"], indirect=True)


@pytest.fixture(params=["applications", "old-libraries", "new-frames"])
def python(request, python):
    python.executable = python_with(request.param)
    return python


PANDAS = {
    "start": [
        "import pandas as pd",
        'df = pd.DataFrame({"k": [1, 2, 3, 4], "c0": [4.0, 3.0, 2.0, 1.0]})',
        'some = pd.DataFrame({"k": [1, 2, 3], "rate": [0.5, 1.0, 2.0]})',
    ],
    "clean": [
        'df["{new}"] = df["{old}"] * 2',
        'df = df.assign({new}=df["{old}"] + 1)',
        'df = df.sort_values("k", ascending=False).assign({new}=df["{old}"] - 1)',
        'df = df.copy(); df["{new}"] = df["{old}"].abs()',
        'df.loc[:, "{new}"] = df["{old}"] / 4',
    ],
    "spoiling": [
        'df["{new}"] = df["{old}"] * df["k"].map({{1: 1.0, 2: 2.0}})',
        'df = df.merge(some, on="k", how="left"); df["{new}"] = df["{old}"] * df["rate"]',
        'df["{new}"] = df["{old}"] + 0; df.loc[df["k"] == 2, "{new}"] = None',
    ],
    "other": 'df["x{new}"] = df["k"].map({{1: 0.5}})',
    "result": 'total = df["{old}"].to_numpy().sum()',
    "truth": "(df.shape, int(df.isna().sum().sum()))",
}
POLARS = {
    "start": [
        "import polars as pl",
        'df = pl.DataFrame({"k": [1, 2, 3, 4], "c0": [4.0, 3.0, 2.0, 1.0]})',
        'some = pl.DataFrame({"k": [1, 2, 3], "rate": [0.5, 1.0, 2.0]})',
    ],
    "clean": [
        'df = df.with_columns((pl.col("{old}") * 2).alias("{new}"))',
        'df = df.with_columns({new}=pl.col("{old}") + 1)',
        'df = df.sort("k").with_columns(df["{old}"].abs().alias("{new}"))',
        'df = df.lazy().with_columns({new}=pl.col("{old}") - 1).collect()',
    ],
    "spoiling": [
        'df = df.with_columns({new}=pl.col("{old}").shift(1))',
        'df = df.join(some, on="k", how="left")'
        '.with_columns({new}=pl.col("{old}") * pl.col("rate"))',
    ],
    "other": 'df = df.with_columns(x{new}=pl.col("k").shift(1))',
    "result": 'total = df["{old}"].to_numpy().sum()',
    "truth": "(df.shape, sum(df.null_count().row(0)))",
}


def pipeline(library, seed):
    """Returns its lines, and the one that spoils the column from which the result is made."""
    rng, lines = random.Random(seed), list(library["start"])
    steps = rng.sample(library["clean"], len(library["clean"]))
    spoiling = library["spoiling"][seed % len(library["spoiling"])]
    steps.insert(rng.randrange(len(steps)), spoiling)
    for n, step in enumerate(steps):
        names = {"old": f"c{n}", "new": f"c{n + 1}"}
        lines += [library["other"].format(**names)] * (rng.random() < 0.4)
        lines.append(step.format(**names))
        if step is spoiling:
            spoiled = len(lines)
    return [*lines, library["result"].format(old=f"c{len(steps)}")], spoiled


@pytest.mark.parametrize(
    ("library", "seed"), [(PANDAS, 0), (PANDAS, 1), (PANDAS, 2), (POLARS, 0), (POLARS, 1)]
)
async def test_each_step_is_kept_and_a_nan_is_followed_to_its_step(python, agent, library, seed):
    lines, spoiled = pipeline(library, seed)
    telling = [f"{line}; print({library['truth']})" if n else line for n, line in enumerate(lines)]
    printed = subprocess.check_output([python.executable, "-c", "\n".join(telling)], text=True)
    await python.launch("\n".join([*lines, "end = 1  # here"]), "here", record=True)
    assert re.search(rf"app.py:{spoiled} .* first appear here", await agent("why", path="total"))
    for line, truth in enumerate(printed.splitlines()[:-1], 3):
        (rows, columns), missing = ast.literal_eval(truth)
        shown = await agent("trace", location=f"app.py:{line}", expressions=["df"], past=True)
        assert f" {rows} × {columns} [" in shown and "last seen" not in shown
        await agent("continue", back=True, to=f"app.py:{line}")
        whole = await agent("evaluate", expression="df")
        assert whole.endswith(f", {missing} missing>" if missing else "]>")
        await agent("continue", to="@now")


RATES = """
    import pandas as pd
    orders = pd.DataFrame({"customer": [1, 2, 3], "currency": ["USD", "eur", "EUR"], "n": 1})
    customers = pd.DataFrame({"customer": [1, 2, 3, 3], "region": ["n", "s", "e", "w"]})
    df = orders.merge(customers, on="customer")
    df["rate"] = df["currency"].map({"USD": 1.0, "EUR": 1.1})
    df = df.fillna(0)
    del df["n"]
    end = 1  # here
"""


def changes_in(reply):
    return [row.rpartition(" · ")[2] for row in reply.splitlines()]


async def test_a_frame_and_a_column_each_have_a_history(python, agent, probes):
    await python.launch(RATES, "here", record=True)
    assert changes_in(await agent("history", name="df")) == [
        "3 × 3 → 4 × 4, added region",
        "4 × 4 → 4 × 5, added rate, 1 missing in rate",
        "4 × 5, 1 → 0 missing in rate",
        "4 × 5 → 4 × 4, dropped n",
    ]
    before = "float64 [1.0, nan, 1.1, 1.1], 1 missing"
    assert changes_in(await agent("history", name='df["rate"]')) == [
        before,
        f"{before} → float64 [1.0, 0.0, 1.1, 1.1] (inferred)",
    ]
    assert "app.py:3 " in await agent("why", path='df["region"]')
    assert "no column ['nothing']" in await agent.refused("why", path="df['nothing']")


IN_PLACE = """
    import numpy as np, pandas as pd
    class Job:
        def __init__(self):
            self.df = pd.DataFrame({"a": [1.0, None, 3.0]})
    def work():
        own = pd.DataFrame({"a": [1.0, None, 3.0]})
        own.loc[0, "a"] = 5
        own.dropna(inplace=True)
        own += 1
        job = Job()
        job.df["b"] = 2
        job.df.fillna(0, inplace=True)
        grid = np.zeros(3)
        view = grid[1:]
        view[0] = 9
        first = grid.sum()
        grid += 1
        done = job.df.shape  # late
        return 1  # here
    work()
"""


async def test_changes_in_place_are_told_and_what_may_be_stale_is_marked(python, agent, probes):
    await python.launch(IN_PLACE, "here", record=True)
    assert changes_in(await agent("history", name="own"))[1:] == [
        "3 × 1, changed a",
        "3 × 1 → 2 × 1, 1 → 0 missing in a",
        "2 × 1, changed a",
    ]
    history = await agent("history", name="job.df")
    assert re.findall(r"app.py:(\d+)", history) == ["4", "11", "12"]
    assert "view[0] = 9 · 3 float64 [0.0, 0.0, 0.0] → 3 float64 [0.0, 9.0, 0.0] (inferred)" in (
        await agent("history", name="grid")
    )
    await agent("continue", back=True, to="app.py:/late/")
    for name, is_stale in {"own": False, "grid": False, "view": True, "job.df": True}.items():
        assert ("last seen" in await agent("evaluate", expression=name)) == is_stale, name


async def test_the_past_says_what_it_has_not_kept_of_a_table(python, agent):
    source = """
        import numpy as np, pandas as pd
        df = pd.DataFrame({"x": np.arange(1000.0), "name": "a"})
        df.loc[500, "x"] = None
        n, small, is_on, name = np.int64(3), np.float32(0.1), np.bool_(True), np.str_("a")
        pass
        end = 1  # here
    """
    await python.launch(source, "here", record=True)
    await agent("step", back=True)
    table = await agent("variables", path="df")
    assert "x: float64 · 1 missing" in table and "7 | 7.0 | a\n500 | nan | a" in table
    assert table.endswith("(only 9 of its rows were kept)")
    assert "has kept 9 rows" in await agent.refused("variables", path="df", sort="x")
    worked = await agent("evaluate", expression="(df.shape, len(df), n + 1, small, is_on, name)")
    assert worked == "((1000, 2), 1000, 4, 0.1, True, 'a')"
    assert "would run code" in await agent.refused("evaluate", expression="df.mean()")


async def test_nothing_lazy_is_computed_and_no_code_of_the_programs_runs(python, probes):
    source = """
        import warnings, numpy as np, pandas as pd, polars as pl
        class Loud:
            def __repr__(self): print("repr"); return "Loud"
            def __eq__(self, other): print("eq"); return False
            __hash__ = object.__hash__
        class Frame(pd.DataFrame):
            def __getattribute__(self, name):
                counts.append(name)
                return super().__getattribute__(name)
        counts = []
        own = Frame({"a": [Loud(), None]})
        print(len(counts))
        things = np.array([Loud()])
        lazy = pl.LazyFrame({"a": [1]}).map_batches(lambda df: print("computed") or df)
        huge = np.broadcast_to(np.float64(1), (10**6, 10**6))
        df = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            df[df["a"] > 1]["b"] = 0
            df["a"][0] = 7
        print([it.category.__name__ for it in caught], df["a"].tolist())
    """
    await python.launch(source, record=True)
    await python.prints_as_alone()
