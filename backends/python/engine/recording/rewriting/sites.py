"""The sites of one source file, and the probes that log them. Both are numbered from zero."""

from __future__ import annotations

from _struct import pack
from collections.abc import Sequence
from typing import Any

from ...base.syntax import NODES, kind_of
from ...base.wire import encode
from .. import layout
from .nodes import (
    LOAD,
    constant,
    first_to_run,
    last_to_run,
    load,
    new,
    placed,
    span_of,
    statement_of,
)

PROBE, OPERATOR = 7.654321e-301, 7.654321e-302
"""A complex constant with one of these real parts holds the place of a probe, or of an operator's
function. The compiler cannot fold a subscript of it, and `marshal` can write it."""
_OPERANDS, _EXTRA = 7, 8


class Logged:
    """A value for a probe: the node that gives it, its site, and what is known of it."""

    def __init__(self, node: Any, site: int, flags: int = 0) -> None:
        self.node = node
        self.site = site
        self.flags = flags


class Sites:
    """The table of a file's sites, and the maker of the nodes that stand for its probes."""

    def __init__(self, packs_values: bool) -> None:
        self.rows: list[list[Any]] = []
        self.probes: list[list[int]] = []
        """Each probe is described by the numbers that layout.py lists."""
        self.entries: list[tuple[int, str]] = []
        """Each ENTER probe is listed as its index and its function's name."""
        self.texts: list[str] = []
        """String constants are kept apart from the rows, so that secrets in them can be masked."""
        self.holder: int | None = None
        """New sites belong to this statement, or else to this function."""
        self.function = 0
        """New probes run in calls of the function with this site."""
        self.depth = 0
        """This many frames of comprehensions stand between a probe and its call's frame."""
        self.nesting = 0
        """The expression that is being rewritten stands inside this many calls."""
        self.packs_values = packs_values

    def add(
        self, kind: str, node: Any, name: str = "", operands: Sequence[Any] = (), **extra: object
    ) -> int:
        """Add a site and return its number. `operands` has a label and a site for each part."""
        self.rows.append([kind, *span_of(node), self.holder, name, list(operands), extra])
        return len(self.rows) - 1

    def table(self, source: bytes) -> bytes:
        """Return the sites, the source and its strings, as dbgtui reads them. The source stays
        undecoded, because decoding it would import `tokenize`."""
        texts = (
            text.encode("utf-8", "surrogatepass")
            for text in (source.decode("latin-1"), *self.texts)
        )
        return b"%b\n%b" % (encode(self.rows), b"\xfb".join(texts))

    def described_probes(self) -> bytes:
        numbers = [number for probe in self.probes for number in probe]
        return pack(f"{len(numbers)}I", *numbers)

    def kind(self, site: int) -> str:
        return str(self.rows[site][0])

    def operands(self, site: int) -> list[Any]:
        return self.rows[site][_OPERANDS]  # type: ignore[no-any-return]

    def extra(self, site: int) -> dict[str, Any]:
        return self.rows[site][_EXTRA]  # type: ignore[no-any-return]

    def probe(
        self,
        operation: int,
        values: Sequence[Logged],
        like: Any = None,
        *,
        site: int | None = None,
        mode: int = 0,
        then: int = 0,
    ) -> Any:
        """Return an expression that logs the values, and gives the first of them or None."""
        first = first_to_run(values[0].node) if like is None else like
        like = last_to_run(values[0].node) if like is None else like
        is_packed = len(values) > 1 or (self.packs_values and bool(values))
        if is_packed:
            given = new("Tuple", like, [value.node for value in values], LOAD)
        else:
            given = values[0].node if values else constant(None, like)
        targets = [part for value in values for part in (value.site, value.flags)]
        placeholder = constant(complex(PROBE, len(self.probes)), first)
        site = (self.holder or 0) if site is None else site
        head = [operation, site, self.function, self.depth, mode, then, len(values)]
        self.probes.append(head + targets)
        return new("Subscript", like, placeholder, _as_key(given), LOAD)

    def logged(
        self, value: Logged, names: Sequence[Logged] = (), operation: int = layout.VALUES
    ) -> Any:
        """Wrap a value in a probe. The variables in `names` are read again, only to be logged."""
        like = last_to_run(value.node)
        again = [Logged(load(name.node.id, like), name.site, name.flags) for name in names]
        return self.probe(operation, [value, *again])

    def passing(self, values: Sequence[Logged], like: Any, operation: int = layout.VALUES) -> Any:
        """Return an expression that logs variables or constants at a place, and is always true."""
        always = Logged(constant(True, like), 0, layout.IS_SKIPPED)
        for value in values:
            placed(value.node, like)
        return self.probe(operation, [always, *values], like)

    def starting(self, tag: int, site: int, like: Any) -> Any:
        """Return a probe that logs the start of a statement, with MARK, or of a ROUND."""
        return self.probe(layout.VALUES, [], like, site=site, then=site << 8 | tag)

    def start(self, tag: int, site: int, like: Any, before: Sequence[Any] = ()) -> list[Any]:
        """Return the statements that log the start of a statement or of a loop's round.

        If the last statement of `before` ends in a probe, that probe logs the start too, and no
        statement is needed.
        """
        last = before[-1] if before else None
        is_name = kind_of(last) == "Assign" and list(map(kind_of, last.targets)) == ["Name"]  # type: ignore[union-attr]
        node = last.value if last and (is_name or kind_of(last) == "Expr") else None
        placeholder = getattr(getattr(node, "value", None), "value", None)
        if (
            kind_of(node) == "Subscript"
            and type(placeholder) is complex
            and placeholder.real == PROBE
        ):
            probe = self.probes[int(placeholder.imag)]
            if probe[layout.OPERATION] in (layout.VALUES, layout.ENTER) and not probe[layout.THEN]:
                probe[layout.THEN] = site << 8 | tag
                return []
        return [statement_of(self.starting(tag, site, like))]

    def statement(self, operation: int, like: Any, values: Sequence[Logged] = ()) -> Any:
        return statement_of(self.probe(operation, values, like))

    def enter_function(self, site: int) -> tuple[Any, ...]:
        """Give new sites and probes to a function, and return what `leave_function` needs."""
        outside = self.holder, self.function, self.depth
        self.holder, self.function, self.depth = site, site, 0
        return outside

    def leave_function(self, outside: tuple[Any, ...]) -> None:
        self.holder, self.function, self.depth = outside


def _as_key(node: Any) -> Any:
    """Wrap a subscript's key in an `Index` node, where Python 3.8 needs one."""
    index = getattr(NODES, "Index", None)
    return index(node) if index else node
