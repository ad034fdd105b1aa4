"""What the text of a question stands for: a path, a part of a line, an object or a stretch."""

import ast
import contextlib
import re
from dataclasses import dataclass

from dbgtui.session.base.errors import DebugError
from dbgtui.session.recording.flow.conditions import Decision
from dbgtui.session.recording.flow.omissions import Omission, omissions
from dbgtui.session.recording.flow.paths import (
    NoSuchPathError,
    Slot,
    find_path,
    is_path,
    member_at,
    split_path,
)
from dbgtui.session.recording.flow.pieces import text_of
from dbgtui.session.recording.flow.trace import source_at_birth
from dbgtui.session.recording.flow.writes import DELETED, writes_to
from dbgtui.session.recording.run.events import Moment, following
from dbgtui.session.recording.run.sites import STATEMENTS, WRITES, Site
from dbgtui.session.recording.state.copies import Copy, copy_of, first_copy, key_of
from dbgtui.session.recording.state.heap import contents_of, held_by
from dbgtui.session.recording.state.readings import may_be_computed
from dbgtui.session.recording.state.showing import text_at
from dbgtui.session.recording.state.sources import UNSEEN, Source
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.state.variables import Variable

_OBJECT = re.compile(r"#([0-9]{1,9})")
_STRETCH = re.compile(r"(.+)\[\s*(-?[0-9]{1,9})?\s*:\s*(-?[0-9]{1,9})?\s*\]")
_NO_EXPRESSIONS = (*STATEMENTS, *WRITES, "function", "cells", "look", "store", "remove", "return")


@dataclass(frozen=True)
class Subject:
    """The value that a question is about."""

    source: Source
    at: Moment
    place: Variable | Slot | None = None
    piece: range | None = None
    holder: Slot | None = None
    """`holder` is set for the item that a question such as `3 in result` has found."""


@dataclass(frozen=True)
class Missing:
    """An item or a key that a container lacks."""

    container: Subject
    slot: Slot
    name: str
    """The name shows the item, or is what the question has called it."""
    has_own_equality: bool
    """The item's class has an `__eq__`, which may take one of those that are there for it."""


@dataclass(frozen=True)
class Unset:
    """A variable or an attribute that has no value, with its deletion and its skipped writes."""

    causes: list[Decision | Omission]


def _why_unset(place: Variable | Slot, at: Moment, path: str) -> list[Decision | Omission]:
    last = next(writes_to(place, range(at.place), backward=True), None)
    since = last.event.place if last else 0
    if isinstance(place, Variable) and place.has_open_door(range(since, at.place)):
        raise NoSuchPathError(_cannot_tell(path))
    if last and "until" in last.event.site.facts:
        return [Decision(last.event, "set it only until the handler's end")]
    if at.process.lacks_past(at.place) or (last and last.new() != DELETED):
        return []
    skipped = (it for it in omissions(place, at.place) if it.turning.event.place > since)
    return [*skipped, *([Decision(last.event, "deleted it")] if last else [])]


def _missing(at: Moment, container: Subject, slot: Slot, key: str) -> Missing:
    value = None
    with contextlib.suppress(DebugError):  # The key may be a literal.
        value = (source := find_path(at, key).source) and source.value
    birth = copy_of(at.process, value, at.place)
    name = text_at(at, value) if value else _without_spaces(key)
    return Missing(container, slot, name, birth is not None and birth.kind.overrides("__eq__"))


def object_named(at: Moment, text: str) -> Copy | None:
    """Return the object that a text such as `#6` names, or None for any other text."""
    if not (match := _OBJECT.fullmatch(text.strip())):
        return None
    if birth := first_copy(at.process, int(match[1]), at.process.log.end):
        return birth
    raise DebugError(
        f"There is no object {match[0]}; take a number from a value, as in <Order #6>."
    )


def subject_of(at: Moment, text: str) -> Subject | Missing | Unset:
    text = text.strip()
    if birth := object_named(at, text):
        return Subject(source_at_birth(birth) or Source.unknown(UNSEEN, birth.value), at)
    try:
        if is_path(text) and not _STRETCH.fullmatch(text):
            return _at_path(at, text)
    except NoSuchPathError:
        if found := _evaluated(at, text):
            return found
        raise
    try:
        tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        raise DebugError(f"{text} is no Python expression; correct it, and ask again.") from None
    written = _missing_in(at, tree) or _evaluated(at, text) or _stretch(at, text)
    if subject := written or _member_of_expression(at, tree):
        return subject
    if _sites_with_text(at, text):
        raise DebugError(f"{at.call.name} has not run {text} yet; step over it, and ask again.")
    raise DebugError(
        f"{text} is no part of a line of {at.call.name}. The past runs no code, so name a "
        "variable, a path such as order.rows[0], or a part of a line as it is written there."
    )


def _member_of_expression(at: Moment, tree: ast.expr) -> Subject | Missing | Unset | None:
    """Return the subject of `load()["rate"]`, where the source has only `load()`."""
    if not isinstance(tree, ast.Subscript | ast.Attribute):
        return None
    if isinstance(tree, ast.Subscript) and isinstance(tree.slice, ast.Slice):
        raise DebugError(
            f"No line has made the slice {ast.unparse(tree)}; ask about one of its items."
        )
    path = ast.unparse(tree.value)
    step = f".{tree.attr}" if isinstance(tree, ast.Attribute) else f"[{ast.unparse(tree.slice)}]"
    owner = subject_of(at, path)
    if not isinstance(owner, Subject):
        return owner
    found = member_at(owner.at, owner.source, path, step)
    if found.source:
        return Subject(found.source, owner.at, found.place)
    if isinstance(found.place, Slot) and not found.place.is_attribute:
        return _missing(at, owner, found.place, step[1:-1])
    return None


def _at_path(at: Moment, path: str) -> Subject | Missing | Unset:
    found = find_path(at, path)
    if found.source:
        return Subject(found.source, at, found.place)
    if isinstance(found.place, Slot) and found.place.is_attribute:
        if may_be_computed(found.place.owner, str(found.place.key), at.place):
            raise NoSuchPathError(_needs_code(path))
        if found.place.last_seen(at.place) is not None:
            raise NoSuchPathError(_cannot_tell(path))
    if isinstance(found.place, Slot) and not found.place.is_attribute:
        step = split_path(path).steps[-1]
        container = subject_of(at, path.removesuffix(step))
        if isinstance(container, Subject):
            return _missing(at, container, found.place, step[1:-1])
    elif causes := _why_unset(found.place, at, path):
        return Unset(causes)
    raise NoSuchPathError(f"There was no {path} then; check the name, or ask at another position.")


def _needs_code(text: str) -> str:
    return f"Only its class's code could tell {text}; ask where the program has worked it out."


def refuse_if_maybe_there(missing: Missing, at: Moment, text: str) -> None:
    if missing.has_own_equality:
        raise DebugError(_needs_code(text))
    if missing.slot.last_seen(at.place) is not None:
        raise DebugError(_cannot_tell(text))


def _cannot_tell(text: str) -> str:
    return (
        f"The recording cannot tell {text}, since code that is not recorded may have set it. "
        "Ask where the program reads it."
    )


def _missing_in(at: Moment, tree: ast.expr) -> Subject | Missing | None:
    """Return the subject of `3 in result`: the item if it is there, or else its absence."""
    match tree:
        case ast.Compare(item, [ast.In() | ast.NotIn()], [whole]):
            container = subject_of(at, ast.unparse(whole))
            value = container.source.value if isinstance(container, Subject) else None
            contents = contents_of(at.process, value, at.place)
            if not (contents and isinstance(container, Subject) and _is_key(item)):
                return None
            slot, text = Slot(contents.birth, _key_for(at, item), False), ast.unparse(tree)
            if contents.birth.kind.overrides("__contains__"):
                if evaluated := _evaluated(at, text):
                    return evaluated
                raise DebugError(_needs_code(text))
            keys = [held for held, _ in contents.pairs.values()] or contents.items()
            there = (held for held in keys if contents.key_of(held.value) == slot.key)
            found = held_by(next(there, None), container.source)
            if found is None and (contents.missing or not all(held.value for held in keys)):
                if evaluated := _evaluated(at, text):
                    return evaluated
                raise DebugError(_cannot_tell(text))
            if found is None:
                return _missing(at, container, slot, ast.unparse(item))
            return _evaluated(at, text) or Subject(found, at, holder=slot)
    return None


def _is_key(item: ast.expr) -> bool:
    with contextlib.suppress(ValueError, TypeError):
        hash(ast.literal_eval(item))
        return True
    return is_path(ast.unparse(item))


def _key_for(at: Moment, item: ast.expr) -> object:
    with contextlib.suppress(ValueError):
        return ast.literal_eval(item)
    source = find_path(at, ast.unparse(item)).source
    return key_of(at.process, source and source.value, at.place)


def _evaluated(at: Moment, text: str) -> Subject | None:
    """Find the call's last evaluation of an expression, up to the end of its current statement."""
    call, run = at.call, at.statement
    after = run and following(run)
    end = after.place if after else max(at.place, call.span.stop)
    fitting = [Use(site, call, end) for site in _sites_with_text(at, text)]
    use = max(fitting, key=lambda use: use.place, default=None)
    return Subject(Source.of(use), Moment(call, use.end + 1)) if use and use.place >= 0 else None


def _sites_with_text(at: Moment, text: str) -> list[Site]:
    function, wanted = at.call.function, _without_spaces(text)
    sites = (site for site in function.file.sites_in(function) if site.kind not in _NO_EXPRESSIONS)
    return [site for site in sites if _without_spaces(site.text) == wanted]


def _without_spaces(code: str) -> str:
    with contextlib.suppress(SyntaxError, ValueError, RecursionError):
        return ast.unparse(ast.parse(f"({code})", mode="eval"))
    return "".join(code.split())


def _stretch(at: Moment, text: str) -> Subject | None:
    match = _STRETCH.fullmatch(text)
    whole = match and subject_of(at, match[1])
    if match and isinstance(whole, Subject) and (string := text_of(whole.source.value)):
        bounds = (int(bound) if bound else None for bound in match.groups()[1:])
        if piece := range(len(string))[slice(*bounds)]:
            return Subject(whole.source, whole.at, whole.place, piece)
        raise DebugError(f"{match[1]} has {len(string):,} characters; name a stretch within them.")
    return None
