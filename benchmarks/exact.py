"""Whether the past is right about others' code: `uv run python benchmarks/exact.py [SUITE…]`.

A recording has its own oracle, since it holds the value that each expression really gave. This
command goes to the start of a statement, works one of its expressions out from what was known
until then, and compares the two. It also asks `why` of every fifth, which must not crash.
"""

import argparse
import contextlib
import random
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from engine import pythons
from harmless import SUITES, run
from harness import DBGTUI, judge, table, verdicts

from dbgtui.backends.recording.expressions import Expression
from dbgtui.backends.recording.file import read_recording
from dbgtui.backends.recording.rebuilding import Rebuilder
from dbgtui.session.base.errors import DebugError
from dbgtui.session.past.rows import Rows
from dbgtui.session.past.why import Why
from dbgtui.session.recording.flow.writes import LAST_SEEN, marked_text
from dbgtui.session.recording.run.events import Moment, event_of
from dbgtui.session.recording.run.values import Kind, plain
from dbgtui.session.recording.state.copies import copy_of, key_of
from dbgtui.session.recording.state.readings import Reading
from dbgtui.session.recording.state.showing import text_at
from dbgtui.session.recording.store.layout import Shape
from dbgtui.session.recording.store.log import Query
from dbgtui.session.source.sources import Sources

READING = ("local", "read", "attribute", "item")
SAMPLES_PER_WHY = 5
USUAL_SUITES = [name for name in SUITES if name != "pyparsing"]
"""pyparsing's recording is so long that its samples take more time than all the others."""
OUTCOMES = ("right", "marked", "refused", "not compared", "wrong", "crashed")


def sampled_events(recording, count, chance):
    """Each expression counts once, however often it ran, or a few hot loops would be all."""
    process = max(recording.processes, key=lambda it: it.log.end)
    whole = range(process.log.end)
    runs = [
        (site, times)
        for site, times in recording.counts(process, whole).items()
        if site.expression.kind in (*READING, "operator") and site.statement.kind != "function"
    ]
    for site, times in chance.sample(runs, min(count, len(runs))):
        entry = process.log.nth(Query([site.number]), whole, chance.randrange(times))
        yield event_of(process, entry)


def start_of_quiet_stretch(event):
    """Returns the moment at the statement's start, unless something may have changed since."""
    start = event.call.statement_at(event.place)
    if start is None or start.site is not event.site.statement:
        return None
    between = range(start.place + 1, event.place)
    own = set(event.site.expression.and_operands())
    is_quiet = not any(event.call.callees(between)) and all(
        it.site.kind in READING or (it.site in own and it.site.kind == "operator")
        for it in event.call.events(None, between)
    )
    return Moment(event.call, start.place + 1) if is_quiet else None


def outcome_of(event, at):
    """Returns one of the OUTCOMES, and what the past has said."""
    try:
        worked = Expression(event.site.expression.text, at)
    except DebugError as refusal:
        return "refused", str(refusal)
    is_recorded = isinstance(worked.result, Reading)
    value = worked.result.value if is_recorded else plain(worked.result)
    if worked.seen is not None:
        return "marked", ""
    if isinstance(worked.result, type):  # A name such as `int` gives Python's own class.
        is_right = worked.result is Rebuilder(at).built_in_class(Reading(event.value))
        return "right" if is_right else "wrong", repr(worked.result)
    if not (is_recorded or event.value.is_plain):
        return "not compared", ""  # The past has computed a container, which has no number.
    if is_same(value, event):
        return "right", ""
    text = marked_text(at, value)  # What is inside a value may give it a mark too.
    return "marked" if text.endswith(LAST_SEEN) else "wrong", text


def is_same(value, event):
    """Python keeps one empty tuple, and may fold equal ones, so tuples go by their items."""
    birth = copy_of(event.process, event.value, event.place)
    if birth and birth.shape == Shape.TUPLE:
        ours, theirs = (key_of(event.process, it, event.place) for it in (value, event.value))
        return ours == theirs or event.value.is_same(value)
    return event.value.is_same(value)


def check(name, path, count, seed):
    recording, _ = read_recording(path)
    outcomes, sources, slowest = Counter(), Sources(Path.cwd(), Path.cwd()), 0
    for event in sampled_events(recording, count, random.Random(seed)):
        is_value = event.value and event.value.kind not in (Kind.METHOD, Kind.BUILTIN)
        if not is_value or (at := start_of_quiet_stretch(event)) is None:
            continue
        text, began = event.site.expression.text, time.perf_counter()
        try:
            outcome, said = outcome_of(event, at)
            with contextlib.suppress(DebugError):
                if not outcomes.total() % SAMPLES_PER_WHY:
                    Why(recording, Rows(sources, recording)).of_value(Moment.after(event), text)
        except Exception:
            outcome, said = "crashed", traceback.format_exc()
        outcomes[outcome] += 1
        slowest = max(slowest, time.perf_counter() - began)
        if outcome in ("wrong", "crashed"):
            truth = text_at(Moment.after(event), event.value)
            place = f"{event.site.path.name}:{event.site.line} @{at.position}"
            print(f"{name}: {outcome} at {place}: {text} was {truth[:80]}, not {said[-1500:]}")
    judge(f"{name}: no value is wrong without a mark", not outcomes["wrong"])
    judge(f"{name}: no question crashes", not outcomes["crashed"])
    return [
        name,
        outcomes.total(),
        *(outcomes[outcome] for outcome in OUTCOMES),
        f"{slowest:.1f} s",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} or a file")
    parser.add_argument("--samples", type=int, default=1_000, help="for each suite; default: 1000")
    parser.add_argument("--seed", type=int, default=0)
    given, rows = parser.parse_args(), []
    sys.stdout.reconfigure(line_buffering=True)
    for name in given.suites or USUAL_SUITES:
        saved = Path(name).resolve()
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            if name in SUITES:
                saved = Path("suite.rec").resolve()
                run(name, "3.12", DBGTUI, "record", "-o", saved, "--python", pythons()["3.12"])
            rows.append(check(name, saved, given.samples, given.seed))
    table(["suite", "expressions", *OUTCOMES, "slowest"], *rows)
    return all(verdicts.values())


if __name__ == "__main__":
    sys.exit(not main())
