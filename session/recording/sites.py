"""The code that was recorded: its files, and the statements and expressions in them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any


class Kind(IntEnum):
    """What an entry says. docs/recording-format.md describes each."""

    LINE, AGAIN, VALUE, WRITE, CHANGE, CALL, RESUME, RAISE, END, ASSIGN = range(10)
    OUTPUT, SEEN, CHANGED, FIELDS, OWNER, CALLER = range(10, 16)


KINDS = 32
STATEMENT_STARTS = (Kind.LINE, Kind.AGAIN)
STATEMENTS = ("statement", "test", "loop")


@dataclass(eq=False)
class SourceFile:
    path: Path
    lines: Sequence[str]
    sites: list["Site"] = field(default_factory=list)
    shared: dict[tuple[str, str], list["Site"]] = field(default_factory=lambda: defaultdict(list))
    """By home and name, the sites of the variables that more than one call can reach."""


@dataclass(eq=False, slots=True)
class Site:
    """A function, a statement or an expression."""

    number: int
    kind: str
    file: SourceFile
    line: int
    text: str
    name: str = ""
    home: str | None = None
    """For a variable that other calls can write: its function, or empty if it is a global."""
    holder: "Site | None" = None
    """The statement of an expression, and the function of a statement or a parameter."""
    operands: Sequence[tuple[str, "Site"]] = ()
    """What it is made from, each with a label that says what becomes of it."""
    branch: "Site | None" = None
    """The test that decides whether a statement runs."""
    ways: Sequence["Site"] = ()
    """The first statement of each block that a test chooses among."""
    last_line: int = 0
    """For a loop: where its body ends."""
    is_partial: bool = False
    """The statement can fail after it has set a variable, and before that is logged."""
    unseen: Sequence[str] = ()
    """The variables of a function that it also sets in code which is not recorded."""
    variables: dict[str, list["Site"]] | None = None
    """For a function: the sites at which it reads or writes each name."""
    results: Sequence["Site"] = ()
    """Where a function returns or yields a value."""

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def function(self) -> "Site":
        return self if self.kind == "function" or self.holder is None else self.holder.function

    @property
    def statement(self) -> "Site":
        is_whole = self.kind in ("function", *STATEMENTS)
        return self if is_whole or self.holder is None else self.holder

    @property
    def is_yield(self) -> bool:
        return self.kind == "result" and self.text.startswith("yield")

    def word(self, kind: Kind) -> int:
        return self.number * KINDS + kind

    def and_operands(self) -> Iterator["Site"]:
        yield self
        for _, operand in self.operands:
            yield from operand.and_operands()


def words_of(sites: Iterable[Site], *kinds: Kind) -> set[int]:
    return {site.word(kind) for site in sites for kind in kinds}


class RecordedProcess:
    """Each process numbers its own sites. A forked one starts with its parent's."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.sites: dict[int, Site] = {}
        self.files: list[SourceFile] = []
        self.functions: list[Site] = []
        self.stores: dict[str, list[Site]] = defaultdict(list)
        """The writes to each attribute, such as ".total". Those to items are all under "[]"."""
        self.statement_words: set[int] = set()
        self.caller_words: set[int] = set()
        self.totals: Counter[int] = Counter()
        """How often each word has been logged, in the part that was dropped too."""

    def inherit(self, parent: "RecordedProcess", count: int) -> None:
        for file in parent.files:
            if file.sites and file.sites[0].number < count:
                self._index(file)

    def add_file(self, path: str, source: str, first: int, sites: list[dict[str, Any]]) -> None:
        file = SourceFile(Path(path), tuple(source.removesuffix("\n").split("\n")))
        by_number = {
            number: Site(number, row["kind"], file, row["line"], row["text"], row.get("name", ""))
            for number, row in enumerate(sites, first)
        }
        file.sites = list(by_number.values())
        for site, row in zip(file.sites, sites, strict=True):
            site.home, site.holder = row.get("home"), by_number.get(row["in"])
            site.operands = [(label, by_number[n]) for label, n in row.get("operands", ())]
            site.branch = by_number.get(row.get("branch", -1))
            site.ways = tuple(by_number[number] for number in row.get("ways", ()))
            site.is_partial, site.unseen = row.get("is_partial", False), row.get("unseen", ())
            site.last_line = row.get("last_line", 0)
            if site.kind == "function":
                site.variables = {}
            elif site.kind == "result":
                site.function.results = (*site.function.results, site)
            elif site.kind in ("read", "write", "parameter"):
                assert site.function.variables is not None
                site.function.variables.setdefault(site.name, []).append(site)
                if site.home is not None:
                    file.shared[site.home, site.name].append(site)
        self._index(file)

    def _index(self, file: SourceFile) -> None:
        self.files.append(file)
        for site in file.sites:
            self.sites[site.number] = site
            if site.kind in STATEMENTS:
                self.statement_words |= words_of([site], *STATEMENT_STARTS)
            elif site.kind == "function":
                self.functions.append(site)
                self.caller_words.add(site.word(Kind.CALLER))
            elif site.kind == "store":
                self.stores[site.name].append(site)
