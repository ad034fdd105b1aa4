"""What a report says of a failure that comes only in some runs."""

import shlex

from dbgtui.session.base.launch import Launch
from dbgtui.session.base.text import plural
from dbgtui.session.explaining.failures import Failed
from dbgtui.session.past.rows import Rows, short
from dbgtui.session.recording.flow.chance import Chance, entries_of_chance
from dbgtui.session.recording.run.events import Event, Moment
from dbgtui.session.recording.state.heap import source_written_by
from dbgtui.session.recording.state.showing import text_at
from dbgtui.session.trials.repeats import CHECKS, HASH_SEED, Repeats

_DOUBT = 0.05


def rarity_of(runs: int) -> str:
    """Say how rare a failure could still be, after this many runs that have all passed."""
    rate = 1 - _DOUBT ** (1 / runs)
    return (
        f"{plural(runs, 'run')} passed. A failure that comes in {rate:.{0 if rate > 0.1 else 1}%} "
        "of runs or more would have shown, with 95% confidence; a rarer one may not have."
    )


def value_written_at(event: Event) -> str:
    if event.site.kind == "remove":
        return "nothing"
    value = source_written_by(event).value if event.site.kind == "store" else event.value
    return short(text_at(Moment.after(event), value))


def tell_chance(failed: Failed, repeats: Repeats, rows: Rows, *, is_race: bool) -> None:
    rows.heading(f"it failed in {repeats.failures} of {plural(repeats.runs, 'run')}")
    if repeats.passing is None or repeats.failing is None:
        return
    entries = dict(reversed(list(entries_of_chance(failed.analysis.slice))))
    if repeats.sure_hash_seed and not is_race:
        likely = [Chance.SET_ORDER]
    else:
        likely = [Chance.RANDOM_DRAW] if repeats.is_seed_sure else [Chance.CLOCK, *Chance]
    sort = None if is_race else next((chance for chance in likely if chance in entries), None)
    if repeats.sure_hash_seed and sort:
        rows.heading(f"the hash seed decides it, through {Chance.SET_ORDER}:")
    elif sort:
        rows.heading(f"{sort} {'decides' if repeats.is_seed_sure else 'may decide'} it:")
    elif not is_race:
        rows.heading("what decides it is not in the recording")
    if sort:
        rows.of(entries[sort], f"{sort} enters here{_taken(entries[sort])}", 1)
    if command := _sure_command(repeats, repeats.failing.launch):
        rows.heading(f"this failed {CHECKS} times of {CHECKS}: {command}")


def _taken(event: Event) -> str:
    return f": {value_written_at(event)}" if event.value else ""


def _sure_command(repeats: Repeats, launch: Launch) -> str:
    start = [*launch.command] or (["-m", launch.module] if launch.module else [launch.title])
    words = [*start, *launch.args]
    if repeats.sure_hash_seed:
        is_script = bool(launch.module) or launch.title.endswith(".py")
        return f"{HASH_SEED}={repeats.sure_hash_seed} {shlex.join(['python'] * is_script + words)}"
    disturbing = ["--disturb"] if launch.trial and launch.trial.disturbs else []
    explaining = ["dbgtui", "explain", "--seed", str(launch.seed), *disturbing, *words]
    return shlex.join(explaining) if repeats.is_seed_sure else ""
