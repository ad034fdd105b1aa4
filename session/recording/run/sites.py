"""The code that was recorded: its files, and the functions, statements and expressions in them."""

import importlib.util
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, final

from dbgtui.session.base.masking import safe_end
from dbgtui.session.recording.store import texts

STATEMENTS = ("statement", "test", "loop")
WRITES = ("write", "parameter", "delete")
READS = ("local", "read")
RESULTS = ("return", "yield")
_WITHOUT_ENTRY = ("local", "choice", "parts", "slice", "next", "entered", "caught", "import")
_LONGEST_TEXT = 100


@final
@dataclass(eq=False, slots=True)
class Site:
    """A function, a statement or an expression of the recorded source.

    docs/architecture.md lists the kinds of site.
    """

    number: int
    kind: str
    file: "SourceFile"
    span: Sequence[int]
    """The span is the site's first line and column, and its last line and column."""
    name: str
    facts: dict[str, Any]
    enclosing: "Site | None" = None
    """An expression is enclosed by its statement, and a statement or parameter by its function."""
    operands: Sequence[tuple[str, "Site"]] = ()
    """Each operand has a label that names its role, such as "owner" or "key"."""
    parent: "Site | None" = None
    """The parent is the site that has this one as an operand."""

    @property
    def line(self) -> int:
        return self.span[0]

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def text(self) -> str:
        return str(self.facts.get("text") or self.file.text_of(*self.span))

    @property
    def function(self) -> "Site":
        return (
            self if self.kind == "function" or self.enclosing is None else self.enclosing.function
        )

    @property
    def statement(self) -> "Site":
        """Return the site's statement, or the whole of a lambda or generator expression."""
        is_whole = self.kind == "function" or self.kind in STATEMENTS
        return self if is_whole or self.enclosing is None else self.enclosing

    @property
    def style(self) -> str:
        """Return a function's sort: "module", "class", "lambda", "generator" or "function"."""
        return str(self.facts.get("style", ""))

    def linked(self, fact: str) -> "Site | None":
        number = self.facts.get(fact)
        return None if number is None else self.file.sites[number]

    @property
    def scope(self) -> "Site":
        """Return the function or the comprehension that this site's variable belongs to."""
        return self.file.sites[int(self.facts["home"])]

    @property
    def branch_targets(self) -> list["Site"]:
        """Return the first statement of each block that a test or a loop chooses among."""
        return [self.file.sites[number] for number in self.facts.get("ways", ())]

    @property
    def entry_site(self) -> "Site | None":
        """Return the site that logs this one's value, or None if the value follows from others."""
        if "logged_as" in self.facts:
            return self.linked("logged_as")
        is_known = self.kind in _WITHOUT_ENTRY or "value" in self.facts or "string" in self.facts
        return None if is_known and "is_logged" not in self.facts else self

    @property
    def expression(self) -> "Site":
        """Return the expression whose value this site logs, which may be its operand."""
        source = self.operand("")
        return source if source and source.entry_site is self else self

    @property
    def consumer(self) -> tuple["Site | None", str]:
        """Return the site that takes this one's value as an operand, and the operand's label."""
        site = self
        while site.parent and site.parent.kind == "choice" and site.parent.entry_site is None:
            if site.parent.label_of(site):
                return None, ""
            site = site.parent
        return site.parent, site.parent.label_of(site) if site.parent else ""

    def is_on_line(self, line: int | None) -> bool:
        return line is not None and self.span[0] <= line <= self.span[2]

    def operand(self, label: str) -> "Site | None":
        return next((site for own, site in self.operands if own == label), None)

    def label_of(self, operand: "Site") -> str:
        return next(label for label, site in self.operands if site is operand)

    def and_operands(self) -> Iterator["Site"]:
        yield self
        for _, operand in self.operands:
            yield from operand.and_operands()

    @property
    def is_hidden(self) -> bool:
        """Tell whether pytest or the recorder has added this variable to hold a value briefly."""
        return self.kind in (*READS, *WRITES) and not self.name.isidentifier()


@final
@dataclass(eq=False)
class SourceFile:
    """A recorded file. Its sites are parsed on demand, since a question meets few files."""

    path: Path
    module: str
    first: int
    count: int
    read_declaration: Callable[[], bytes] = field(repr=False)
    is_decoded: bool = False
    """If `is_decoded` is set, the source is in UTF-8, whatever encoding it declares."""
    derived: dict[object, Any] = field(default_factory=dict, repr=False)
    """`derived` keeps what has been worked out from the file for the next question."""

    @cached_property
    def _texts(self) -> list[bytes]:
        return self.read_declaration().split(b"\n", 2)[2].split(texts.SEPARATOR)

    @cached_property
    def lines(self) -> Sequence[str]:
        """Return the source, in which a masked secret keeps its length so that columns hold."""
        source = self._texts[0].replace(texts.MASKED, b"*").replace(texts.PADDING, b"*")
        data = source.decode(errors="replace").encode("latin-1", "replace")
        text = data.decode() if self.is_decoded else importlib.util.decode_source(data)
        return tuple(text.removesuffix("\n").split("\n"))

    def string(self, number: int) -> bytes:
        return self._texts[1 + number]

    @cached_property
    def sites(self) -> list[Site]:
        rows = json.loads(self.read_declaration().split(b"\n", 2)[1])
        sites = [
            Site(number, row[0], self, row[1:5], row[6], row[8])
            for number, row in enumerate(rows, self.first)
        ]
        for site, row in zip(sites, rows, strict=True):
            site.enclosing = None if row[5] is None else sites[row[5]]
            site.operands = [(label, sites[number]) for label, number in row[7]]
            for _, operand in site.operands:
                operand.parent = site
        # Two threads may have read the sites at once, and only one set of them may be in use.
        return vars(self).setdefault("_first_read", sites)  # type: ignore[no-any-return]

    @cached_property
    def variables(self) -> dict[Site, dict[str, list[Site]]]:
        """Return the sites that read or write each variable, by its scope and then its name."""
        found: dict[Site, dict[str, list[Site]]] = defaultdict(dict)
        for site in self.sites:
            if site.kind in READS or site.kind in WRITES:
                found[site.scope].setdefault(site.name, []).append(site)
        return found

    @cached_property
    def _by_function(self) -> dict[Site, list[Site]]:
        found = defaultdict(list)
        for site in self.sites:
            found[site.function].append(site)
        return dict(found)

    def sites_in(self, function: Site) -> list[Site]:
        return self._by_function.get(function, [])

    @property
    def functions(self) -> list[Site]:
        return list(self._by_function)

    def may_have(self, name: str) -> bool:
        """Tell whether any site may have a name, without parsing the file's sites."""
        return json.dumps(name).encode()[1:] + b",[" in self.read_declaration()

    def text_of(self, first: int, column: int, last: int, end: int) -> str:
        chosen = [
            line.encode() for line in self.lines[first - 1 : min(last, first + _LONGEST_TEXT)]
        ]
        if not chosen:
            return ""
        chosen[-1] = chosen[-1] if end < 0 else chosen[-1][:end]
        chosen[0] = chosen[0][column:]
        code = (line.strip() for line in chosen if not line.lstrip().startswith(b"#"))
        text = b" ".join(code).strip().decode(errors="replace")
        return text if len(text) <= _LONGEST_TEXT else text[: safe_end(text, _LONGEST_TEXT)] + "…"
