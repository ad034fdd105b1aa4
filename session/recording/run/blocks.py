"""How a function's statements are nested, and so which of them decide whether another runs.

The nesting is read from the indentation, since our own Python may be too old to parse the recorded
source.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import final

from dbgtui.session.recording.run.sites import STATEMENTS, Site

_KEYWORD = re.compile(r"(?:async\s+)?(\w*)")
_CLAUSE = re.compile(r"(\s*)(else|except|finally|case)\b")


@final
@dataclass(eq=False)
class Statement:
    """A statement with its place among the blocks of its function."""

    site: Site
    keyword: str
    """The keyword is the statement's first word, whatever that is, not counting `async`."""
    parent: "Statement | None" = None
    clause: str = ""
    """The parent's clause around the statement is named by its keyword, or "" for the first."""
    earlier: "Statement | None" = None
    """`earlier` is the statement before this one in the same block."""
    inner: list["Statement"] = field(default_factory=list)

    @property
    def is_conditional(self) -> bool:
        return self.site.kind != "statement"

    @property
    def opens(self) -> str:
        """Return the keyword of the clauses that are indented further than the statement."""
        return "case" if self.keyword == "match" else ""

    @property
    def is_loop(self) -> bool:
        return self.keyword in ("for", "while")

    @property
    def is_jump(self) -> bool:
        return self.keyword in ("return", "raise", "break", "continue")

    def and_parents(self) -> Iterator["Statement"]:
        statement: Statement | None = self
        while statement:
            yield statement
            statement = statement.parent

    def holds(self, other: "Statement") -> bool:
        return self in other.and_parents()

    def first_of_block(self) -> "Statement":
        first = self
        while first.earlier:
            first = first.earlier
        return first

    def way_here(self) -> Iterator["Statement"]:
        """Yield the statements that are passed or entered before this one, the nearest first."""
        step = self.earlier or self.parent
        while step:
            yield step
            step = step.earlier or step.parent

    @cached_property
    def exits(self) -> list["Statement"]:
        """Return the jumps in this statement that skip the statements after it."""
        if self.is_jump:
            return [self]
        return [
            jump for it in self.inner for jump in it.exits if it.clause or self._is_left_by(jump)
        ]

    def _is_left_by(self, jump: "Statement") -> bool:
        """Tell whether a jump in this statement's first block is sure to go past all of it.

        A handler may take a `raise`. If none does, the exception's own entry tells of that.
        """
        if jump.keyword == "raise":
            return all(inner.clause != "except" for inner in self.inner)
        return jump.keyword == "return" or not self.is_loop

    def jumps_past_else(self, wanted: "Statement") -> list["Statement"]:
        """Return the jumps in the body of a loop or a `try` that skip a statement of its `else`."""
        is_in_else = any(it.parent is self and it.clause == "else" for it in wanted.and_parents())
        if not (is_in_else and (self.is_loop or self.keyword == "try")):
            return []
        jumps = (jump for inner in self.inner if not inner.clause for jump in inner.exits)
        return [jump for jump in jumps if not (self.is_loop and jump.keyword == "continue")]

    @cached_property
    def never_falls_through(self) -> bool:
        if self.keyword not in ("if", "elif"):
            return self.is_jump
        return {inner.clause for inner in self.inner if inner.never_falls_through} == {"", "else"}

    def point_of_no_return(self, wanted: "Statement") -> "Statement | None":
        """Return the outermost test after which the run had to take this jump past `wanted`."""
        found = None
        for step in self.and_parents():
            if step.parent is None or step.parent.holds(wanted):
                break
            rest = step.parent.inner[step.parent.inner.index(step) :]
            if step.parent.site.kind == "test" and any(
                later.never_falls_through for later in rest if later.clause == step.clause
            ):
                found = step.parent
        return found

    @cached_property
    def guards(self) -> dict[Site, "Statement | None"]:
        """Return the tests and loops that decide whether this statement runs.

        A test that could have jumped past the statement maps to that jump. A test or loop that
        encloses the statement maps to None.
        """
        found: dict[Site, Statement | None] = {}
        for step in self.way_here():
            if step.holds(self):
                if step.is_conditional:
                    return found | {step.site: None}
                continue
            for jump in step.exits:
                found |= {test.site: jump for test in jump.deciders if step.holds(test)}
        return found

    @property
    def deciders(self) -> Iterator["Statement"]:
        """Yield the tests around this statement, or for a loop's `else` those around a `break`."""
        for step in self.and_parents():
            if (outer := step.parent) and outer.is_loop and step.clause == "else":
                tests = (test for jump in outer.jumps_past_else(self) for test in jump.deciders)
                yield from (test for test in tests if test is not outer and outer.holds(test))
            elif outer and outer.site.kind == "test":
                yield outer

    @property
    def catcher(self) -> "Statement | None":
        """Return the `try` whose handler has this statement, unless a test stands between."""
        for step in self.and_parents():
            if step.clause == "except":
                return step.parent
            if step.parent and step.parent.is_conditional:
                break
        return None


def statement_of(site: Site) -> Statement | None:
    """Return a site's statement, or None in a lambda or a generator expression."""
    function, known = site.function, site.file.derived
    if function not in known:
        known[function] = _nested(function)
    return known[function].get(site.statement)  # type: ignore[no-any-return]


def _nested(function: Site) -> dict[Site, Statement]:
    lines = function.file.lines
    sites = [site for site in function.file.sites_in(function) if site.kind in STATEMENTS]
    found: dict[Site, Statement] = {}
    around: list[Statement] = []
    top = Statement(function, "")
    last_line = 0
    for site in sorted(sites, key=lambda site: list(site.span[:2])):
        first_word = _KEYWORD.match(site.text)
        own = Statement(site, first_word[1] if first_word else "")
        # A statement on the line of an `else:` belongs just inside that, wherever it starts.
        after = _CLAUSE.match(lines[site.line - 1])
        column = min(len(after[1]) + 1, site.span[1]) if after else site.span[1]
        while around and around[-1].site.span[1] >= column + (own.keyword == "elif"):
            around.pop()
        parent = around[-1] if around else top
        own.parent = None if parent is top else parent
        first = parent.site.line if not parent.inner else last_line
        clauses = (_CLAUSE.match(line) for line in lines[first : site.line])
        opened = [
            clause[2]
            for clause in clauses
            if clause and (len(clause[1]) == parent.site.span[1] or clause[2] == parent.opens)
        ]
        if own.keyword == "elif":
            own.clause = "else"
        elif opened and own.parent:
            own.clause = opened[-1]
        elif parent.inner:
            own.earlier = parent.inner[-1]
            own.clause = own.earlier.clause
        parent.inner.append(own)
        found[site], last_line = own, site.line
        if site.span[3] < 0:
            around.append(own)
    return found
