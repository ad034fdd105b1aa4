"""Where a value has entered the program: a query, a response, a file, the clock and the like."""

import itertools
import re

from dbgtui.session.recording.flow.steps import Step, made_from
from dbgtui.session.recording.run.effects import Effect, effects_in
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.copies import copy_of, names_of_class
from dbgtui.session.recording.state.heap import Arguments
from dbgtui.session.recording.state.uses import Use

_MOST_EFFECTS = 3
_MOST_QUERIES_BACK = 200
_CLOCK = re.compile(
    r"time:(time|monotonic|perf_counter|process_time)(_ns)?|django\.utils\.timezone:now"
    r"|(datetime|date|Timestamp)\.(now|utcnow|today)"
)
_CHANCE = re.compile(
    r"(random|secrets|numpy\.random[\w.]*):[\w.]*[a-z]\w*|uuid:uuid4|(posix|nt):urandom"
    r"|(Random|SystemRandom|Generator|RandomState)\.\w+"
)
_NO_DRAWS = ("Random", "SystemRandom", "default_rng", "RandomState", "seed")


def brought_by_effects(use: Use) -> Step | None:
    """For a call, an `await` or a lazy attribute during which the program turned to the world."""
    found = effects_in(use.process, range(use.begin, use.end), use.call, True) if use.event else ()
    bringing = (it for it in found if it.kind != "log" and not _only_sets(it))
    effects = list(itertools.islice(bringing, _MOST_EFFECTS))
    return Step(operands=made_from(use).operands, effects=effects[::-1]) if effects else None


def _only_sets(effect: Effect) -> bool:
    return effect.kind == "process" and not effect.what.startswith("run ")


def last_query_of_cursor(use: Use) -> Step | None:
    """What is fetched from a cursor comes from its last query, and not from where it was made."""
    birth = copy_of(use.process, use.value, use.end)
    if birth is None or "cursor" not in birth.kind.name.lower():
        return None
    earlier = effects_in(use.process, range(birth.place, use.end), backward=True)
    for effect in itertools.islice(earlier, _MOST_QUERIES_BACK):
        call = _call_behind(effect) if effect.kind == "sql" else None
        if call and birth.value.is_same(call.callee.receiver):
            arguments = Arguments(call)
            return Step(
                operands=[*arguments.positional, *arguments.named.values()], effects=[effect]
            )
    return None


def _call_behind(effect: Effect) -> Use | None:
    """The last entry before an effect is an operand's, or under `await` the call's own."""
    cause = effect.cause
    site = cause and cause.site.expression
    is_awaited = site and site.parent and site.parent.kind == "await"
    site = site if is_awaited else site and site.parent
    while site and site.kind != "call":
        site = site.parent
    return cause and site and Use(site, cause.call, effect.place, is_unfinished=not is_awaited)


def note_on_origin(use: Use) -> str:
    """Says so if a call or an item has read the clock, chance or the environment."""
    owner = use.operand("owner")
    if use.site.kind == "item":
        key = use.operand("key")
        return _variable(key and key.value) if owner and _is_environment(use, owner.value) else ""
    callee = use.callee
    birth = copy_of(use.process, callee.receiver, use.end)
    method = re.split("[.:]", callee.name)[-1]
    names = [callee.name, *(f"{it}.{method}" for it in (names_of_class(birth) if birth else ()))]
    if callee.name == "os:getenv" or (method == "get" and _is_environment(use, callee.receiver)):
        key_given = Arguments(use).get(0, "key")
        return _variable(key_given and key_given.value)
    if any(map(_CLOCK.fullmatch, names)):
        return "it comes from the clock"
    if any(map(_CHANCE.fullmatch, names)) and method not in _NO_DRAWS:
        return "it is a random draw"
    return ""


def _is_environment(use: Use, value: Value | None) -> bool:
    birth = copy_of(use.process, value, use.end)
    return birth is not None and birth.kind.full_name == "os:_Environ"


def _variable(name: Value | None) -> str:
    return f"it comes from the environment's {name.data if name and name.is_plain else 'variables'}"
