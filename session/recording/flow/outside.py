"""Where a value has entered the program: a query, a response, a file, the clock and the like."""

import itertools
import re

from dbgtui.session.recording.flow.steps import Step, made_from
from dbgtui.session.recording.run.effects import Effect, effects_in
from dbgtui.session.recording.run.events import Call, Event, events_in, mentions_of
from dbgtui.session.recording.run.values import Value, contradicts
from dbgtui.session.recording.state.births import first_mention
from dbgtui.session.recording.state.copies import Copy, copy_of, names_of_class
from dbgtui.session.recording.state.heap import Arguments
from dbgtui.session.recording.state.sources import Initial, Source
from dbgtui.session.recording.state.uses import Use

FROM_THE_CLOCK, A_RANDOM_DRAW = "it comes from the clock", "it is a random draw"
_MOST_EFFECTS = 3
_MOST_QUERIES_BACK = 200
_MOST_READS_BACK = 5_000
_LOOPS = ("next", "comprehension")
_CHANNELS = (
    *(
        "Connection",
        "AsyncConnection",
        "connection",
        "PoolConnectionProxy",
        "Engine",
        "AsyncEngine",
    ),
    *("Pool", "ConnectionPool", "AsyncConnectionPool", "Session", "AsyncSession", "scoped_session"),
    *("Manager", "InstrumentedAttribute", "Client", "AsyncClient", "TestClient", "_Environ"),
)
_SETTING_UP = re.compile(
    r"(?i)\s*(begin|commit|rollback|savepoint|release|set|show|pragma)\b"
    r"|select (pg_catalog\.version|version|current_schema|database|set_config|@@|t\.oid,)"
)
"""A library sends these statements for itself when it connects or begins a transaction."""
_CLOCK = re.compile(
    r"time:(time|monotonic|perf_counter|process_time)(_ns)?|django\.utils\.timezone:now"
    r"|(datetime|date|Timestamp)\.(now|utcnow|today)"
)
_CHANCE = re.compile(
    r"(random|secrets|numpy\.random[\w.]*):[\w.]*[a-z]\w*|uuid:uuid4|(posix|nt):urandom"
    r"|(Random|SystemRandom|Generator|RandomState)\.\w+"
)
_NO_DRAWS = ("Random", "SystemRandom", "default_rng", "RandomState", "seed")


def is_channel(birth: Copy) -> bool:
    """Tell whether an object is a library's connection, whose origin says nothing of its data."""
    return birth.kind.name in _CHANNELS and _is_of_library(birth)


def _is_of_library(copy: Copy) -> bool:
    return copy.process.file_of_module(copy.kind.facts.get("module", "")) is None


def brought_by_effects(use: Use) -> Step | None:
    """Return the step to the effects during a call, an `await` or a lazy attribute's read."""
    effects = _bringing(use.call, range(use.begin, use.end)) if use.event else []
    if not effects:
        return None
    # A cursor would lead on to the query that it had run before this one.
    operands = [operand for operand in made_from(use).operands if not _cursor(use, operand.value)]
    return Step(operands=operands, effects=effects)


def _bringing(call: Call, span: range) -> list[Effect]:
    """Return the last few effects that could have brought a value."""
    found = itertools.islice(effects_in(call.process, span, call, True), _MOST_QUERIES_BACK)
    bringing = [effect for effect in found if effect.kind != "log" and not _only_sets(effect)]
    wanted = [
        effect
        for effect in bringing
        if not (effect.kind == "sql" and _SETTING_UP.match(effect.what))
    ]
    return (wanted or bringing[:1])[:_MOST_EFFECTS][::-1]


def loaded_earlier(use: Use, found: Source | None) -> Source | None:
    """Return the earlier read of an attribute that has loaded its value."""
    owner = use.operand("owner")
    birth = owner and copy_of(use.process, owner.value, use.end)
    loaded = birth and last_loaded(birth, use.site.name, use.end, found)
    return loaded if loaded and not contradicts(loaded.value, use.value) else None


def last_loaded(birth: Copy, name: str, before: int, found: Source | None) -> Source | None:
    """Return the last read of an attribute that had an effect, such as a lazy query.

    An ORM keeps what it has loaded where no recorded write shows it. `found` is then only the
    class's descriptor or an older value.
    """
    process = birth.process
    is_own = found is not None and isinstance(found.origin, Initial)
    if not birth.is_instance or (is_own and not birth.kind.intercepts(name)):
        return None
    write = found.write if found and not found.is_unknown else None
    span = range(max(birth.end, write.place if write else 0), before)
    later = itertools.islice(effects_in(process, span), _MOST_READS_BACK)
    first = next((effect for effect in later if effect.kind in ("sql", "http")), None)
    if first is None:
        return None
    sites = process.sites_named(name, ("attribute",))
    logged = [site.entry_site for site in sites if site.entry_site]
    events = events_in(process, logged, range(first.place, before))
    for read in map(Use.of, itertools.islice(events, _MOST_READS_BACK)):
        owner = read.operand("owner")
        if owner and birth.value.is_same(owner.value) and _has_effects(read):
            return Source.of(read)
    return None


def _has_effects(use: Use) -> bool:
    return bool(_bringing(use.call, range(use.begin, use.end)))


def query_that_filled(use: Use) -> list[Effect]:
    """Return the query of a Django QuerySet, which runs when a loop first takes an item."""
    parent = use.site.parent
    if parent is None or parent.kind not in (*_LOOPS, "item"):
        return []
    birth = copy_of(use.process, use.value, use.end + 1)
    if birth is None or "QuerySet" not in names_of_class(birth):
        return []
    mentions = mentions_of(use.process, birth.number, range(birth.end, use.end + 1))
    for event in itertools.islice(mentions, _MOST_QUERIES_BACK):
        loop = event.site.expression.parent
        if loop and loop.kind in _LOOPS:
            end = use.process.log.end
            following = next(event.call.events(None, range(event.place + 1, end)), None)
            return _bringing(event.call, range(event.place, following.place if following else end))
    return []


def _only_sets(effect: Effect) -> bool:
    return effect.kind == "process" and not effect.what.startswith("run ")


def _cursor(use: Use, value: Value | None) -> Copy | None:
    birth = copy_of(use.process, value, use.end)
    return birth if birth and _is_cursor(birth) else None


def _is_cursor(copy: Copy) -> bool:
    return "cursor" in copy.kind.name.lower()


def fetching_of(birth: Copy) -> Event | None:
    """Return the event that fetched a row which was first seen in its cursor, as PyMySQL's are."""
    outer = first_mention(birth)
    if isinstance(outer, Copy) and outer.is_birth and not _is_cursor(outer):
        outer = first_mention(outer)
    if not (isinstance(outer, Copy) and _is_cursor(outer) and _is_of_library(outer)):
        return None
    process = birth.process
    return next(mentions_of(process, birth.number, range(birth.end, process.log.end)), None)


def last_query_of_cursor(use: Use) -> Step | None:
    """Return the step from a cursor to its last query, which is where its rows come from."""
    if (birth := _cursor(use, use.value)) is None:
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
    """Return the call that had an effect.

    The last entry before an effect belongs to an operand, or under `await` to the call itself.
    """
    cause = effect.cause
    site = cause and cause.site.expression
    is_awaited = site and site.parent and site.parent.kind == "await"
    site = site if is_awaited else site and site.parent
    while site and site.kind != "call":
        site = site.parent
    return cause and site and Use(site, cause.call, effect.place, is_unfinished=not is_awaited)


def note_on_origin(use: Use) -> str:
    """Return a note if a call has read the clock or chance."""
    callee = use.callee
    birth = copy_of(use.process, callee.receiver, use.end)
    method = re.split("[.:]", callee.name)[-1]
    names = [
        callee.name,
        *(f"{base}.{method}" for base in (names_of_class(birth) if birth else ())),
    ]
    if any(map(_CLOCK.fullmatch, names)):
        return FROM_THE_CLOCK
    if any(map(_CHANCE.fullmatch, names)) and method not in _NO_DRAWS:
        return A_RANDOM_DRAW
    return ""
