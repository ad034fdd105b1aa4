"""A program's output and exit code are the same under `dbgtui record` as alone."""

import os
import re
import subprocess
import sys

import pytest
from debuggers import TOOLS, need, python_at
from origin_programs import Program
from support import DBGTUI

from dbgtui.backends.recording.file import read_recording
from dbgtui.session.recording.run.caveats import caveats_of
from dbgtui.session.recording.store.layout import FIRST_SITE, LINK_TAGS, Fixed, Tag

LANGUAGE = """
    '''The docstring.'''
    import collections, gc, signal, sys, traceback, weakref
    def show(*values): print(*values)

    class Loud:
        def __init__(self, name, truth=True): self.name, self.truth = name, truth
        def __bool__(self):
            show("tested", self.name)
            return self.truth
        def __lt__(self, other): return Loud("less", False)
        def __hash__(self): return show("hashed") or 1
        def __eq__(self, other): return show("compared")
        def __del__(self): show("freed", self.name)
    def tests():
        if Loud("a", False) or Loud("b"): pass
        if not (Loud("c") and Loud("d", False)): pass
        if Loud("e") < Loud("f") < Loud("g"): pass
        chosen = Loud("h", False) and 1
        return [1 for _ in "x" if Loud("i") if Loud("j", False)]
    tests()
    ordered = collections.OrderedDict([(Loud("k"), 1), (Loud("l"), 2)])
    del ordered

    class Spy(dict):
        def __getitem__(self, key): return show("get", key) or super().__getitem__(key)
        def __setitem__(self, key, value): show("set", key) or super().__setitem__(key, value)
    class Meta(type):
        def __prepare__(*_): return Spy()
    class Made(metaclass=Meta):
        first, second = 1, 2
        def method(self): pass
    def said(value): return show("said", value) or value
    spy, rows = Spy(a=[1]), [[0, 1]]
    said(spy)[said("a")] += said([2])
    said(rows)[said(0)][said(0):said(1)] *= said(2)
    show(spy, rows, [name for name in globals() if " " in name])

    def lives():
        thing = Loud("m")
        reference = weakref.ref(thing)
        show(sys.getrefcount(thing), weakref.getweakrefcount(thing), len(gc.get_referrers(thing)))
        Loud("n").name += "!"
        del thing
        show(reference(), sorted(locals()))
    lives()
    nameless = {}
    exec("Nameless = type('Nameless', (), {})", {"__builtins__": __builtins__}, nameless)
    instance, model = nameless["Nameless"](), [1]
    def release(argument):
        global model
        del model
    release(model)

    def endless(n): return endless(n)
    try:
        endless(1)
    except RecursionError as error:
        show("chained:", error.__context__)
        deepest = traceback.extract_tb(error.__traceback__)[-1]
        show(deepest.name, deepest.lineno)
    again = lambda: again()
    def calls_again(): again()
    try:
        calls_again()
    except RecursionError as error:
        show(traceback.extract_tb(error.__traceback__)[-1].name)
    class Late(Exception): pass
    def ring(*_): raise Late
    signal.signal(signal.SIGALRM, ring)
    class Row: pass
    def work():
        while True:
            row = Row()
    for _ in range(40):
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.002)
            work()
        except Late:
            pass
    def fails(text):
        return (text
                .strip()
                .missing())
    class Odd:
        def strip(self): return self
        def missing(self): raise ValueError(__doc__)
    fails(Odd())
"""


def outcomes(project, python, *words, **variables):
    """Returns what a command printed and how it ended: alone, and then recorded."""
    found = []
    for start in ([python], [DBGTUI, "record", "-o", "run.rec", "--python", python]):
        ended = subprocess.run(
            [*start, *words],
            cwd=project.folder,
            env=os.environ | {"NO_COLOR": "1", "PYTHONUNBUFFERED": "1"} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=100,
        )
        text = re.sub(r"dbgtui: saved .*\n| in \d+\.\d+s", "", ended.stdout)
        found.append((text.replace(f"{project.folder}/", "").splitlines(), ended.returncode))
    return found


def with_libraries():
    python = TOOLS / "recorded/bin/python"
    need(python.exists(), "install the libraries that recording is tried with")
    return str(python)


@pytest.mark.parametrize("version", ["3.8", "3.9", "3.10", "own", "3.12", "3.14", "3.15"])
def test_the_language_does_what_it_does_alone(project, probes, version):
    project.write("app.py", LANGUAGE)
    alone, recorded = outcomes(project, python_at(version), "app.py")
    assert recorded == alone and alone[0][-1] == "ValueError: The docstring."


SETS = """
    CODES, RATES = {200, 301, 404, 500, 503}, {8.0, -16.0, 24.0, 0.0, 32.0}
    print(CODES, RATES, {(1, 2), (3, 4), (5, 6), (7, 8)}, {2 * 8, 32, 64, 8}, {1, 9, 17, 25})
    for code in {200, 301, 404, 500, 503}: print(code)
    print([it for it in {"pen", "ink", "nib", "cap", "pad"}], [it for it in {1.0, 9.0, 17.0, 25.0}])
    print(*(it for it in {8, 0}), {*{24, 16, 8}})
    low = -7.5
    print(low is (lambda: -7.5)())
"""


@pytest.mark.parametrize("version", ["3.8", "3.10", "own", "3.12", "3.14", "3.15"])
def test_a_set_of_constants_keeps_its_order_also_from_the_cache(project, version):
    project.write("app.py", SETS)
    for _ in range(2):
        alone, recorded = outcomes(project, python_at(version), "app.py", PYTHONHASHSEED="1")
        assert recorded == alone and alone[1] == 0


FAILED_FRAMES = """
    import asyncio, contextlib, inspect, sys, traceback
    def plain():
        1 / 0
        return 2
    def returns_late():
        with contextlib.nullcontext():
            return plain()
    def cleans_up():
        try:
            return returns_late()
        finally:
            len("")
    def passes_on():
        for _ in "ab":
            try: cleans_up()
            except KeyError: pass
    def updates(rows):
        rows[len(rows) - 1] += passes_on()
    def generates():
        yield updates([1])
    async def waits():
        return list(generates())
    async def main():
        task = asyncio.create_task(waits())
        await asyncio.wait([task])
        task.print_stack(file=sys.stdout)
        for frame, _ in traceback.walk_tb(task.exception().__traceback__):
            print(inspect.getframeinfo(frame).lineno, sys.exc_info())
    asyncio.run(main())
"""


@pytest.mark.parametrize("version", ["3.10", "own", "3.12", "3.13", "3.14", "3.15"])
def test_a_frame_that_has_failed_keeps_its_line(project, probes, version):
    project.write("app.py", FAILED_FRAMES)
    alone, recorded = outcomes(project, python_at(version), "app.py")
    assert recorded == alone and alone[0][-1] == "3 (None, None, None)"


@pytest.mark.parametrize("version", ["3.12", "3.13", "3.14", "3.15"])
def test_the_count_of_an_immortal_object_never_drifts(project, version):
    source = "import sys\nfor n in range(1000): pair = [isinstance(n, int), int, None]\n"
    project.write("app.py", f"{source}print(*map(sys.getrefcount, pair))")
    alone, recorded = outcomes(project, python_at(version), "app.py")
    assert recorded == alone and alone[1] == 0


@pytest.mark.parametrize("version", ["3.8", "own", "3.14"])
def test_a_syntax_error_in_an_imported_module_has_its_usual_traceback(project, version):
    project.write("broken.py", "def (")
    project.write("app.py", "import broken")
    alone, recorded = outcomes(project, python_at(version), "app.py")
    assert recorded == alone and alone[0][-1].startswith("SyntaxError")


TARGETS = """
    import os, py_compile, subprocess, sys, zipapp
    os.makedirs("tool", exist_ok=True)
    with open("tool/__main__.py", "w") as file:
        file.write("import atexit, sys\\n")
        file.write("print(sys.argv, sys.path[:2], __file__, type(__loader__), bool(__spec__))\\n")
        file.write("atexit.register(lambda: print(sys.modules['__main__'].atexit.__name__))")
    zipapp.create_archive("tool", "packed")
    py_compile.compile("tool/__main__.py", "compiled.pyc")
    for target in ("tool", "packed", "compiled.pyc", "absent.py"):
        for options in ([], ["-I"]):
            print(subprocess.run([sys.executable, *options, target, "word"]).returncode)
"""


@pytest.mark.parametrize("version", ["3.8", "own", "3.14"])
def test_a_child_runs_any_target_as_python_does(project, version):
    project.write("app.py", TARGETS)
    alone, recorded = outcomes(project, python_at(version), "app.py")
    assert recorded == alone and alone[0].count("atexit") == 6 and alone[0][-1] == "2"


def test_an_error_in_print_has_no_frame_of_ours(project):
    project.write("app.py", "print('é')")
    alone, recorded = outcomes(project, sys.executable, "app.py", PYTHONIOENCODING="ascii")
    assert recorded == alone and alone[0][-1].startswith("UnicodeEncodeError")


def test_a_result_of_unittests_takes_what_is_no_test(project):
    project.write("app.py", "import unittest\nunittest.TestResult().addSuccess(None)")
    assert outcomes(project, sys.executable, "app.py") == [([], 0), ([], 0)]


def test_lazy_imports_stay_lazy(project, probes):
    project.write("heavy.py", "print('loading')\nSIZE = 3")
    project.write("app.py", "lazy import heavy\nprint('before')\nprint(heavy.SIZE)")
    alone, recorded = outcomes(project, python_at("3.15"), "app.py")
    assert recorded == alone == (["before", "loading", "3"], 0)


@pytest.mark.slow
def test_libraries_that_look_at_code_or_references(project, probes):
    project.write(
        "app.py",
        """
        import cloudpickle, joblib, numba, numpy, pickle, wrapt
        def weigh(n, table={}):
            table[n] = grams = n * 28
            table[n] += 1
            return [grams for _ in "ab"]
        print(pickle.loads(cloudpickle.dumps(weigh))(2))
        print(joblib.Parallel(n_jobs=2)(joblib.delayed(weigh)(n) for n in (1, 2)))
        @numba.njit
        def total(n):
            found = 0
            for i in range(n):
                found += i
            return found
        def grow():
            array = numpy.zeros(3)
            array.resize(6)
            return array.shape
        print(total(10), grow(), wrapt.ObjectProxy({"a": 1})["a"])
        """,
    )
    alone, recorded = outcomes(project, with_libraries(), "app.py")
    assert recorded == alone and alone[0][-1] == "45 (6,) 1"


async def test_a_module_that_an_import_hook_has_changed_is_left_alone(project, agent):
    project.write("word.py", 'WORD = "plain"')
    project.write(
        "app.py",
        """
        import importlib.machinery, importlib.util, sys
        class Loader(importlib.machinery.SourceFileLoader):
            def source_to_code(self, data, path, **_):
                return super().source_to_code(data.replace(b"plain", b"changed"), path)
        sys.dont_write_bytecode = True
        loader = Loader("word", "word.py")
        spec = importlib.util.spec_from_file_location("word", "word.py", loader=loader)
        word = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(word)
        said = word.WORD
        print(said)
        """,
    )
    alone, recorded = outcomes(project, sys.executable, "app.py")
    assert recorded == alone == (["changed"], 0)
    await agent("attach", dump=str(project.folder / "run.rec"))
    reply = await agent("why", path="said")
    assert "word, which is not recorded since an import hook has changed its code" in reply


@pytest.mark.slow
def test_pytest_with_its_plugins(project):
    project.write(
        "sign.py",
        """
        def sign(x):
            if x < 0:
                x = 0
            for i in range(x):
                if i:
                    x += 1
            while x > 2:
                x -= 1
            if x:
                print(x)
        """,
    )
    project.write("typed.py", "def half(n: int) -> int:\n    return n / 2")
    project.write(
        "test_all.py",
        """
        import pytest, sign, time, typed
        def test_sign():
            sign.sign(-1), sign.sign(2)
        def test_types():
            typed.half(2)
        def test_explained():
            rows = [1, 2]
            assert len(rows) > 1 and rows[0] == sum(rows), "the message"
        @pytest.mark.timeout(0.2)
        def test_hangs():
            time.sleep(50)
        """,
    )
    options = "-q -p no:cacheprovider --tb=short --cov=sign --cov-branch --typeguard-packages=typed"
    alone, recorded = outcomes(project, with_libraries(), "-m", "pytest", *options.split())
    assert recorded == alone and alone[0][-1] == "3 failed, 1 passed"
    assert any(re.fullmatch(r"sign\.py .* 100%", line) for line in alone[0])


def test_the_twin_writes_the_same_bytes(project):
    def entries(**variables):
        outcomes(project, python_at("3.12"), "app.py", **variables)
        [process] = read_recording(project.folder / "run.rec")[0].processes
        return [
            (site, tag, subject, value_of(process, tag, payload))
            for _, site, tag, subject, payload in process.log.entries(0, process.log.end)
            if site >= FIRST_SITE or site <= Fixed.SELF
        ]

    def value_of(process, tag, payload):
        """Threads, cells and texts lie elsewhere in each run, and so may dead objects."""
        if tag in (*LINK_TAGS, Tag.CELL, Tag.OBJECT, Tag.METHOD):
            return (
                None
                if tag == Tag.CELL
                else payload >> 32
                if tag > Tag.BUILTIN and tag not in LINK_TAGS
                else payload & 0xFFFFFFFF
            )
        return process.value(tag, payload)

    project.write("app.py", Program("twins").source(are_equal=False))
    compiled = entries()
    assert len(compiled) > 2_000 and entries(DBGTUI_PROBES="python") == compiled


async def test_a_breakpoint_on_line_256_does_not_stop_at_the_start_of_its_function(python):
    source = "#\n" * 249 + "def main():\n" + "    count = 1\n" * 5 + "    id(1)  # here\nmain()\n"
    reply = await python.launch(source, "here", record=True)
    assert "main at app.py:256" in reply and "count = 1" in reply.partition("locals:")[2]
    assert "exited with code 0" in await python.agent("continue")


async def test_a_breakpoint_on_a_final_pass_is_hit(python):
    source = "def main():\n    count = 1\n    pass  # here\nmain()\n"
    assert "main at app.py:3" in await python.launch(source, "here", record=True)


def test_a_recorded_handler_may_run_while_the_ring_is_full(project, probes):
    project.write(
        "app.py",
        """
        import signal
        rings = []
        def ring(*_): rings.append(1)
        signal.signal(signal.SIGALRM, ring)
        signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
        for number in range(1_100_000): pass
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(bool(rings))
        """,
    )
    assert outcomes(project, python_at("3.12"), "app.py") == [(["True"], 0)] * 2


def test_a_method_may_be_bound_twice(project, probes):
    source = "import types\nclass A:\n    def f(self, x): print(x)\ntypes.MethodType(A().f, 5)()\n"
    project.write("app.py", source)
    outcomes(project, python_at("own"), "app.py")
    assert not caveats_of(read_recording(project.folder / "run.rec")[0])


def test_reading_a_class_or_an_everyday_value_runs_none_of_its_code(project, probes):
    source = """
        import uuid
        class Identifier(uuid.UUID):
            def __init__(self): pass
            int = property(lambda self: print("int"))
        class Member:
            _member_map_ = None
            __dict__ = property(lambda self: print("dict"))
        class Name(str):
            def __eq__(self, other): print("eq")
            def __format__(self, spec): return print("format") or ""
            __hash__ = str.__hash__
        class Key:
            def __hash__(self): return print("hash") or 1
        Named = type(Name("Named"), (), {})
        made = Identifier(), Member(), type("Odd", (), {Key(): lambda self: 1, "x": Named()})()
    """
    project.write("app.py", source)
    alone, recorded = outcomes(project, python_at("own"), "app.py")
    assert recorded == alone == (["hash"], 0)
