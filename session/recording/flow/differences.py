"""The part in which the two sides of a failed comparison differ."""

import ast
import difflib
import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

from dbgtui.session.recording.flow.pieces import text_of
from dbgtui.session.recording.flow.reads import member_of
from dbgtui.session.recording.flow.trails import label_of
from dbgtui.session.recording.run.events import Event, Moment
from dbgtui.session.recording.run.values import Kind, Value, plain
from dbgtui.session.recording.state.copies import Copy, copy_of
from dbgtui.session.recording.state.fields import field_names
from dbgtui.session.recording.state.heap import Arguments, contents_of, held_by
from dbgtui.session.recording.state.readings import declaration_of
from dbgtui.session.recording.state.showing import text_at
from dbgtui.session.recording.state.sources import Derived, Source
from dbgtui.session.recording.state.uses import Use

Key = TypeVar("Key")
_COMPARES = re.compile(r"assert(?!Count)(?:\w*Equals?|_equal)|eq_")
_MEMBER_AS_KEY = re.compile(r"\[[A-Za-z_]\w*\.\w+\]")
_HAS_SEVERAL_SPELLINGS = re.compile(r"^(Decimal|Fraction)\(|tzinfo=")
_LEFT_OUT = re.compile(r"\b(compare|eq) *= *False")
_FALSE = plain(False)
_DEEPEST = 8
_LEAST_LIKENESS = 0.5
"""Texts that are less alike than this are reported whole."""
_MOST_COMPARED = 2_000
_BIND_LOOSELY = (ast.BinOp, ast.BoolOp, ast.UnaryOp, ast.IfExp, ast.Compare, ast.Await)


@dataclass(frozen=True)
class Side:
    """One side of a comparison, narrowed to the part that differs."""

    label: str
    source: Source
    piece: range | None = None
    """The piece is the stretch of a string that differs."""
    lacks: Source | None = None
    """Only the other side has this item or key."""
    has_its_like: bool = False
    """This side has an item that equals the one which it lacks."""
    is_part: bool = False


def sides_compared(statement: Event, before: int) -> tuple[Side, Side, Moment] | None:
    """Return the differing parts of a statement's last false `==`, or of its `assertEqual`."""
    call = statement.call
    for site in reversed(call.sites("operator", "call")):
        use = Use(site, call, before)
        has_run = use.event is not None and use.event.place > statement.place
        if site.statement is not statement.site:
            continue
        if site.name == "Eq" and len(site.operands) == 2 and has_run and use.value == _FALSE:
            given = [Source.of(operand) for _, operand in use.operands]
        elif site.kind == "call" and _COMPARES.fullmatch(site.name) and not has_run:
            use = Use(site, call, before, is_unfinished=True)
            given = Arguments(use).positional[:2]
        else:
            continue
        if len(given) == 2:
            at = Moment(call, use.end)
            left, right = (Side(label_of(source), source) for source in given)
            return *_Comparer(at).narrowed(left, right, 0), at
    return None


class _Verdict(IntEnum):
    ALIKE, UNSURE, DIFFERENT = range(3)
    """Values are UNSURE if they look different but may be equal, as anything is to `ANY`."""


def _first_difference(verdicts: Mapping[Key, _Verdict]) -> Key | None:
    """Return the first part that surely differs, or else the only one that may."""
    unsure = [key for key, verdict in verdicts.items() if verdict is _Verdict.UNSURE]
    sure = (key for key, verdict in verdicts.items() if verdict is _Verdict.DIFFERENT)
    return next(sure, unsure[0] if len(unsure) == 1 else None)


class _Comparer:
    """A search through two values for the first part in which they differ."""

    def __init__(self, at: Moment) -> None:
        self._at = at
        self._process = at.process

    def _likeness(self, value: Value | None, depth: int = 0) -> object:
        """Return a key that is equal for two values that look alike in all their parts."""
        birth = copy_of(self._process, value, self._at.place)
        if value is None or birth is None or depth > _DEEPEST:
            compared = value and value.as_compared
            return compared.data if compared and compared.is_plain else value and value.identity
        contents = contents_of(self._process, value, self._at.place)
        if contents and contents.is_sequence:
            items = contents.items(0, _MOST_COMPARED)
            return birth.shape, *(self._likeness(item.value, depth + 1) for item in items)
        members = self._members(Source(value, Derived([])))
        inside = frozenset(
            (n, self._likeness(member.value, depth + 1)) for n, member in members.items()
        )
        return inside if members or contents else value.identity

    def _verdict(self, one: Source, other: Source, depth: int = 0) -> _Verdict:
        if self._likeness(one.value, depth) == self._likeness(other.value, depth):
            return _Verdict.ALIKE
        first, second = (copy_of(self._process, it.value, self._at.place) for it in (one, other))
        if not (first and second and first.kind == second.kind) or depth > _DEEPEST:
            has_own_rule = any(
                birth and birth.kind.overrides("__eq__") for birth in (first, second)
            )
            is_unsure = has_own_rule or _may_equal_its_unlike(one.value, other.value)
            return _Verdict.UNSURE if is_unsure else _Verdict.DIFFERENT
        verdicts = self._of_members(self._parts(one), self._parts(other), depth + 1)
        # A Counter, for one, has an `==` of its own, to which a missing key is a count of zero.
        is_lenient = not first.is_instance and first.kind.overrides("__eq__")
        return _Verdict.UNSURE if is_lenient else max(verdicts.values(), default=_Verdict.DIFFERENT)

    def _of_members(
        self, ours: Mapping[Key, Source], theirs: Mapping[Key, Source], depth: int
    ) -> dict[Key, _Verdict]:
        # A key that only one side has may be there as an enum's member on the other.
        has_member = any(
            _MEMBER_AS_KEY.fullmatch(str(name)) for name in ours.keys() ^ theirs.keys()
        )
        lacking = _Verdict.UNSURE if has_member and len(ours) == len(theirs) else _Verdict.DIFFERENT
        return {
            name: self._verdict(ours[name], theirs[name], depth)
            if name in ours and name in theirs
            else lacking
            for name in {**ours, **theirs}
        }

    def _parts(self, whole: Source) -> dict[str, Source]:
        contents = contents_of(self._process, whole.value, self._at.place)
        if contents and contents.is_sequence:
            return {f"[{n}]": item for n, item in enumerate(contents.items(0, _MOST_COMPARED))}
        return self._members(whole)

    def _is_compared(self, birth: Copy, name: str) -> bool:
        """A dataclass or an attrs class may leave a field out of its `==`."""
        found = (declaration_of(self._process, it, name, birth.end) for it in birth.kind.bases)
        declared = next(filter(None, found), None) if name in birth.kind.fields else None
        return declared is None or not _LEFT_OUT.search(declared.site.statement.text)

    def _members(self, owner: Source) -> dict[str, Source]:
        """Return a dict's values, a set's items, or the attributes of an object with `__eq__`."""
        at, birth = self._at, copy_of(self._process, owner.value, self._at.place)
        if contents := contents_of(self._process, owner.value, at.place):
            pairs = itertools.islice(contents.pairs.values(), _MOST_COMPARED)
            return {self._step_to(key): contents.shown(item) for key, item in pairs}
        if birth is None or not birth.is_instance or not birth.kind.overrides("__eq__"):
            return {}
        every = field_names(birth, at.place, is_brief=True)
        names = [name for name in every if self._is_compared(birth, name)]
        found = (
            member_of(owner, self._process, name, at.place, is_attribute=True) for name in names
        )
        return {f".{name}": member for name, member in zip(names, found, strict=True) if member}

    def _step_to(self, key: Source) -> str:
        """Spell equal keys alike, such as 1, 1.0, True and an IntEnum's member."""
        value = key.value and key.value.as_compared
        number = value.data if value and value.is_plain else None
        is_whole = isinstance(number, int | float) and number % 1 == 0
        return f"[{int(number or 0) if is_whole else text_at(self._at, value)}]"

    def narrowed(self, left: Side, right: Side, depth: int) -> tuple[Side, Side]:
        sides = left, right
        one, other = (text_of(side.source.value) for side in sides)
        if one is not None and other is not None:
            return _with_pieces(left, right, one, other)
        first, second = (
            copy_of(self._process, side.source.value, self._at.place) for side in sides
        )
        if not (first and second and first.shape == second.shape) or depth > _DEEPEST:
            return sides
        contents = [contents_of(self._process, side.source.value, self._at.place) for side in sides]
        if contents[0] and contents[1] and contents[0].is_sequence:
            items = contents[0].items(0, _MOST_COMPARED), contents[1].items(0, _MOST_COMPARED)
            return self._of_sequences(left, right, items, depth)
        ours, theirs = self._members(left.source), self._members(right.source)
        name = _first_difference(self._of_members(ours, theirs, 0))
        if name is None:
            return sides
        if name not in theirs:
            return _inside(left, name, ours[name]), self._lacking(right, left, name)
        if name not in ours:
            return self._lacking(left, right, name), _inside(right, name, theirs[name])
        inner = _inside(left, name, ours[name]), _inside(right, name, theirs[name])
        return self.narrowed(*inner, depth + 1)

    def _lacking(self, side: Side, other: Side, name: str) -> Side:
        contents = contents_of(self._process, other.source.value, self._at.place)
        keys = (key for key, _ in contents.pairs.values()) if contents else ()
        key = next((key for key in keys if self._step_to(key) == name), None)
        return Side(side.label, side.source, lacks=key)

    def _of_sequences(
        self, left: Side, right: Side, items: tuple[list[Source], list[Source]], depth: int
    ) -> tuple[Side, Side]:
        ours, theirs = ([self._likeness(source.value) for source in own] for own in items)
        extra = len(ours) - len(theirs)
        verdicts = dict(enumerate(map(self._verdict, *items)))
        verdicts[len(verdicts)] = _Verdict.DIFFERENT if extra else _Verdict.ALIKE
        if (index := _first_difference(verdicts)) is None:
            return left, right

        def item(side: Side, own: list[Source]) -> Side:
            return _inside(side, f"[{index}]", held_by(own[index], side.source) or own[index])

        def lacking(side: Side, item: Source, has_its_like: bool) -> Side:
            return Side(side.label, side.source, lacks=item, has_its_like=has_its_like)

        if extra > 0 and (index == len(theirs) or theirs[index] in ours[index + 1 :]):
            return item(left, items[0]), lacking(right, items[0][index], ours[index] in theirs)
        if extra < 0 and (index == len(ours) or ours[index] in theirs[index + 1 :]):
            return lacking(left, items[1][index], theirs[index] in ours), item(right, items[1])
        return self.narrowed(item(left, items[0]), item(right, items[1]), depth + 1)


def _may_equal_its_unlike(one: Value | None, other: Value | None) -> bool:
    """Tell whether two values may be equal, as an enum's member may be to a text."""
    if one is None or other is None:
        return True
    if Kind.EVERYDAY not in (one.kind, other.kind):
        return one.is_same(other)  # Inside a container, a NaN equals itself.
    return one.kind != other.kind or bool(_HAS_SEVERAL_SPELLINGS.search(one.data))


def _inside(side: Side, step: str, source: Source) -> Side:
    return Side(f"{as_owner(side.label)}{step}", source, is_part=True)


def _with_pieces(left: Side, right: Side, one: str, other: str) -> tuple[Side, Side]:
    """Narrow two strings to their first difference, or to the characters around a gap."""
    matcher = difflib.SequenceMatcher(None, one, other, autojunk=False)
    change = next((opcode for opcode in matcher.get_opcodes() if opcode[0] != "equal"), None)
    if change is None or matcher.ratio() < _LEAST_LIKENESS:
        return left, right

    def narrowed(side: Side, text: str, start: int, end: int) -> Side:
        piece = range(start, end) or range(max(start - 1, 0), min(end + 1, len(text)))
        return Side(side.label, side.source, piece or None)

    return narrowed(left, one, *change[1:3]), narrowed(right, other, *change[3:])


def as_owner(label: str) -> str:
    """Put an expression in parentheses, if an index after it would bind to its last part only."""
    try:
        node = ast.parse(label, mode="eval").body
    except SyntaxError:
        return label
    return f"({label})" if isinstance(node, _BIND_LOOSELY) else label
